//! Conversions of collections, and the host's own.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_vm::{Context, ErrorKind, FromValue, IntoValue, Result, Value, Vm};

use crate::fixture::{VAST, assert_works, eval, failure, shown, stressed};

#[test]
fn collections_convert_both_ways() {
    let mut vm = stressed();
    let data = HashMap::from([("a".to_owned(), vec![Some(1), None]), ("b".to_owned(), vec![])]);
    vm.set_global("data", data.clone()).unwrap();
    assert_eq!(shown(&mut vm, r#"data["a"]"#), "[1, nil]");
    assert_eq!(vm.global::<HashMap<String, Vec<Option<i32>>>>("data").unwrap(), data);
    let error = vm.eval::<Vec<f64>>("[1, nil]").unwrap_err();
    assert_eq!(error.message(), "[1]: Expected a number, not nil.");
}

#[test]
fn integers_are_never_rounded() {
    let mut vm = stressed();
    let mut random = fastrand::Rng::with_seed(1);
    let edges = [0, 1 << 53, (1 << 53) + 1, 1 << 60, 1_152_921_504_606_847_000, i64::MAX, i64::MIN];
    for integer in edges.into_iter().chain((0..2000).map(|_| random.i64(..) >> random.u8(..10))) {
        let value = vm.value(integer).unwrap();
        assert_eq!(vm.show(&value).unwrap(), integer.to_string());
        assert_eq!(vm.convert::<i64>(&value).unwrap(), integer);
    }
    let most = vm.value(u128::MAX).unwrap();
    assert_eq!(vm.convert::<u128>(&most).unwrap(), u128::MAX);
    assert_eq!(
        vm.convert::<u64>(&most).unwrap_err().message(),
        format!("Expected an integer that fits in u64, not {}.", u128::MAX)
    );
    assert!(vm.convert::<f64>(&most).unwrap_err().message().contains("num(x)"));
    assert_eq!(eval::<u64>(&mut vm, "json.parse(`1234567890123456800`)"), 1234567890123456800);
    assert_eq!(eval::<u64>(&mut vm, "math.pow(2, 63)"), 1 << 63);
    for source in ["0.5", "0 / 0", "1 / 0", "9223372036854775808"] {
        assert!(vm.eval::<i64>(source).is_err(), "{source}");
    }
    assert!(vm.eval::<u8>("256").is_err() && vm.eval::<u8>("-1").is_err());
}

#[test]
fn a_host_can_add_conversions() {
    #[derive(Debug, PartialEq)]
    struct Pair(f64, f64);

    impl IntoValue for Pair {
        fn into_value(self, context: &mut Context) -> Result<Value> {
            context.value([self.0, self.1])
        }
    }

    impl FromValue for Pair {
        fn from_value(value: &Value, context: &mut Context) -> Result<Pair> {
            Ok(Pair(context.item(value, 0)?, context.item(value, 1)?))
        }
    }

    let mut vm = stressed();
    vm.register("swap", |pair: Pair| Pair(pair.1, pair.0)).unwrap();
    assert_eq!(eval::<Vec<Pair>>(&mut vm, "[swap([1, 2])]"), [Pair(2.0, 1.0)]);
}

#[test]
fn tuples_arrays_and_slices_are_lists() {
    let (mut vm, names) = (stressed(), vec!["a", "b"]);
    vm.set_global("all", (1, &names, &names[1..], [("c", true)])).unwrap();
    assert_eq!(shown(&mut vm, "all"), r#"[1, ["a", "b"], ["b"], [["c", true]]]"#);
    assert_eq!(
        (1, ['a', 'b'], vec!['b'], [('c', true)]),
        vm.global::<(u8, [char; 2], Vec<char>, _)>("all").unwrap()
    );
    let errors = [vm.eval::<(u8, u8)>("[1]").unwrap_err(), vm.eval::<[u8; 2]>("[1]").unwrap_err()];
    assert!(errors.iter().all(|error| error.message() == "Expected a list of length 2, not 1."));
}

#[test]
fn errors_give_the_path_in_both_directions() {
    let mut vm = stressed();
    vm.register("take", |_: Vec<BTreeMap<String, (u8, u8)>>| ()).unwrap();
    assert_eq!(
        failure(&mut vm, "take([#{}, #{size: [1, nil]}])").message(),
        "Argument 1 of take(): [1].size[1]: Expected a number, not nil."
    );
    let error = vm.value(BTreeMap::from([("a b", [Ok(0), "x".parse::<u8>()])])).unwrap_err();
    assert!(error.message().starts_with(r#"["a b"][1]: invalid digit"#), "{error}");
}

#[derive(Debug)]
struct Tree(Vec<Tree>);

impl FromValue for Tree {
    fn from_value(value: &Value, context: &mut Context) -> Result<Tree> {
        context.convert(value).map(Tree)
    }
}

impl IntoValue for Tree {
    fn into_value(self, context: &mut Context) -> Result<Value> {
        context.value(self.0)
    }
}

#[test]
fn a_recursive_conversion_of_the_hosts_nests_128_deep() {
    let mut vm = Vm::new().unwrap();
    let nested = |depth| (1..depth).fold(Tree(vec![]), |inner, _| Tree(vec![inner]));
    let deepest = vm.value(nested(128)).unwrap();
    vm.convert::<Tree>(&deepest).unwrap();
    let cyclic = vm.eval::<Tree>("var a = []; a.push(a); a").unwrap_err();
    for error in [cyclic, vm.value(nested(129)).unwrap_err()] {
        assert!(error.message().ends_with("nests more than 128 deep."), "{error}");
    }
    assert_works(&mut vm);
}

#[test]
fn limits_stop_a_vast_conversion_of_the_hosts() {
    let mut vm = Vm::builder().max_memory(1 << 20).build().unwrap();
    assert_eq!(vm.eval::<Tree>(&format!("{VAST} a")).unwrap_err().kind(), ErrorKind::OutOfMemory);

    let mut vm = Vm::new().unwrap();
    eval::<()>(&mut vm, VAST);
    vm.interrupter().interrupt();
    assert_eq!(vm.global::<Vec<Value>>("a").unwrap().len(), 2);
    assert_eq!(vm.global::<Tree>("a").unwrap_err().kind(), ErrorKind::Interrupted);
    assert_works(&mut vm);
}

#[test]
fn a_conversion_may_change_what_it_is_reading() {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Called;

    impl FromValue for Called {
        fn from_value(value: &Value, context: &mut Context) -> Result<Called> {
            context.call(value, ()).map(|()| Called)
        }
    }

    let mut vm = stressed();
    eval::<()>(&mut vm, "var all; fun clear() { all.clear(); }");
    let error = vm.eval::<Vec<Called>>("all = [clear, clear]").unwrap_err();
    assert_eq!(error.message(), "The list shrank while it was being read.");
    let map: BTreeMap<u8, Called> = eval(&mut vm, "all = #{1: clear, 2: clear}");
    assert_eq!(map, BTreeMap::from([(1, Called)]));
}

#[test]
fn a_conversion_that_panics_keeps_nothing_alive() {
    struct Broken;

    impl IntoValue for Broken {
        fn into_value(self, _: &mut Context) -> Result<Value> {
            panic!("boom")
        }
    }

    let mut vm = stressed();
    let list = eval(&mut vm, "var list = []; var weak = WeakRef(list); list");
    catch_unwind(AssertUnwindSafe(|| vm.call::<()>(&list, (&list, Broken)))).unwrap_err();
    drop(list);
    assert!(eval::<bool>(&mut vm, "list = nil; gc.collect(); weak.get() == nil"));
    assert_works(&mut vm);
}

#[test]
fn the_bits_of_a_nan_never_pass_for_another_value() {
    let mut vm = stressed();
    let check =
        eval(&mut vm, "fun (a, b) => [a, b[0], -a].all(fun (n) => type(n) == type(0) and n != n)");
    for bits in [0x7FFF << 48 | 0x1000, u64::MAX, u64::MAX - 3, 0x7FF7 << 48, 0xFFFF << 48] {
        let nan = f64::from_bits(bits);
        assert!(vm.call::<bool>(&check, (Value::from(nan), [nan])).unwrap());
    }
    assert!(vm.call::<bool>(&check, (f32::from_bits(u32::MAX >> 1), [f32::NAN])).unwrap());
}

#[test]
fn an_id_crosses_whole() {
    use cheney_vm::Id;

    let mut vm = crate::fixture::stressed();
    vm.register("next", |Id(id): Id| Id(id + 1)).unwrap();
    vm.set_global("id", Id(u64::MAX - 1)).unwrap();
    let source = "var seen = #{[next(id)]: id}; [seen[next(id)], next(id)]";
    assert_eq!(vm.eval::<Vec<Id>>(source).unwrap(), [Id(u64::MAX - 1), Id(u64::MAX)]);
    let mut message = |source| vm.eval::<()>(source).unwrap_err().to_string();
    assert_eq!(message("next(7)"), "Argument 1 of next(): Expected a string, not a number.");
    assert!(message(r#"next("-1")"#).starts_with("Argument 1 of next(): This is not an id: "));
}

#[test]
fn bytes_cross_as_bytes_by_the_hosts_choice() {
    use cheney_vm::Bytes;

    let mut vm = crate::fixture::stressed();
    vm.register("twice", |Bytes(data): Bytes| Bytes(data.repeat(2))).unwrap();
    vm.register("asList", |data: Vec<u8>| data).unwrap();
    let source =
        "var b = twice(Bytes([1, 255])); [type(b), b.hex(), asList(b), twice(Bytes(0)).len()]";
    assert_eq!(
        crate::fixture::shown(&mut vm, source),
        r#"["bytes", "01ff01ff", [1, 255, 1, 255], 0]"#
    );
    let error = vm.eval::<()>("twice([1])").unwrap_err();
    assert_eq!(error.message(), "Argument 1 of twice(): Expected bytes, not a list.");
}
