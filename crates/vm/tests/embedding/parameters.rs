//! What native functions take and return besides plain values.

use std::cell::RefCell;

use cheney_vm::{Context, Error, ErrorKind, HostObject, Members, Result, Value, Vm};

use crate::fixture::{assert_works, eval, failure, shown, spawn, stress, stressed};

struct Note(RefCell<String>);

impl HostObject for Note {
    const NAME: &str = "Note";

    fn define(members: &mut Members<Self>) {
        members.constructor(|text: String| Note(text.into()));
        members.getter("text", |note: &Note| note.0.borrow().clone());
        members.method("clear", |note: &mut Note| note.0.get_mut().clear());
        members.method("around", |note: &Note, context: &mut Context, action: Value| {
            let inner: String = context.call(&action, ())?;
            Ok::<_, Error>(format!("{}{inner}", note.0.borrow()))
        });
        members.method("grow", |note: &Note, _: &mut Context| note.0.borrow_mut().reserve(8 << 20));
    }

    fn owned_bytes(&self) -> usize {
        self.0.borrow().capacity()
    }
}

#[derive(Clone, Copy)]
struct Metres(f64);

impl HostObject for Metres {
    const NAME: &str = "Metres";
}

fn with_notes(mut vm: Vm) -> Vm {
    vm.register_type::<Note>().unwrap();
    eval::<()>(&mut vm, "var note = Note(\"a\");");
    vm
}

#[test]
fn an_object_that_is_borrowed_beside_a_context_can_be_read_but_not_changed() {
    let mut vm = with_notes(stressed());
    let nested = "note.around(fun () => note.around(fun () => note.text))";
    assert_eq!(eval::<String>(&mut vm, nested), "aaa");
    let refusal = "Can't change this Note while it is borrowed.";
    assert_eq!(failure(&mut vm, "note.around(note.clear)").message(), refusal);
    vm.register("wipe", |context: &mut Context, _: &Note, same: Value| {
        context.object_mut::<Note>(&same).map(|note| note.0.get_mut().clear())
    })
    .unwrap();
    assert_eq!(failure(&mut vm, "wipe(note, note)").message(), refusal);
    assert_eq!(eval::<String>(&mut vm, "note.clear(); note.text"), "");
}

#[test]
fn a_borrow_ends_with_a_panic_and_growth_under_one_is_charged() {
    let mut vm = with_notes(stress().max_memory(4 << 20).build().unwrap());
    vm.register("fail", |_: &mut Context, _: &Note| -> () { panic!("the host gives up") }).unwrap();
    assert_eq!(failure(&mut vm, "fail(note)").kind(), ErrorKind::Panic);
    eval::<()>(&mut vm, "note.clear();");
    assert_eq!(failure(&mut vm, "note.grow()").kind(), ErrorKind::OutOfMemory);
}

#[test]
fn references_may_be_optional_with_a_context_or_without() {
    fn list(note: Option<&Note>, text: Option<&str>, bytes: Option<&[u8]>) -> String {
        format!("{:?} {text:?} {bytes:?}", note.map(|note| note.0.borrow().clone()))
    }
    let mut vm = with_notes(stressed());
    vm.register("plain", list).unwrap();
    let beside =
        |context: &mut Context, note: Option<&Note>, text: Option<&str>, bytes: Option<&[u8]>| {
            context.value(vec![1]).map(|_| list(note, text, bytes))
        };
    vm.register("beside", beside).unwrap();
    for name in ["plain", "beside"] {
        let all = format!("{name}(note, \"é\", Bytes([1, 2]))");
        assert_eq!(eval::<String>(&mut vm, &all), r#"Some("a") Some("é") Some([1, 2])"#);
        assert_eq!(eval::<String>(&mut vm, &format!("{name}(nil, \"\")")), r#"None Some("") None"#);
        assert_eq!(
            failure(&mut vm, &format!("{name}(nil, nil, \"12\")")).message(),
            format!("Argument 3 of {name}(): Expected bytes, not a string.")
        );
    }
}

#[test]
fn a_copy_type_goes_by_value_wherever_a_value_does() {
    let mut vm = stressed();
    vm.register("metres", Metres).unwrap();
    let sum = |all: Vec<Metres>, extra: Option<Metres>| {
        Metres(all.iter().chain(&extra).map(|it| it.0).sum())
    };
    vm.register("sum", sum).unwrap();
    assert_eq!(eval::<Metres>(&mut vm, "sum([metres(1), metres(2)], metres(4))").0, 7.0);
    let message = "Argument 2 of sum(): Expected an object of type Metres, not a number.";
    assert_eq!(failure(&mut vm, "sum([], 4)").message(), message);
}

#[cfg(feature = "serde")]
#[test]
fn a_record_is_read_from_a_record_or_a_map() {
    use cheney_vm::Record;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Order {
        qty: u32,
    }
    let mut vm = stressed();
    vm.register("more", |Record(order): Record<Order>| Record(Order { qty: order.qty + 1 }))
        .unwrap();
    assert_eq!(eval::<u32>(&mut vm, "more(more(#{\"qty\": 1})).qty"), 3);
}

#[test]
fn an_iterator_is_a_list_and_one_with_no_end_meets_the_limits() {
    let mut vm = stressed();
    vm.register("squares", |count: u32| (0..count).map(|n| n * n)).unwrap();
    vm.register("digits", |text: &str| text.parse::<u8>().map(|count| 0..count)).unwrap();
    assert_eq!(shown(&mut vm, "[squares(4), digits(\"2\")]"), "[[0, 1, 4, 9], [0, 1]]");
    assert_eq!(failure(&mut vm, "digits(\"x\")").message(), "invalid digit found in string");

    let limits = [
        (Vm::builder().fuel(1000), ErrorKind::OutOfFuel),
        (Vm::builder().max_memory(1 << 20), ErrorKind::OutOfMemory),
    ];
    for (builder, kind) in limits {
        let mut vm = builder.build().unwrap();
        vm.register("naturals", || 0_u32..).unwrap();
        assert_eq!(failure(&mut vm, "naturals()").kind(), kind);
    }
}

#[test]
fn an_async_function_is_awaited() {
    async fn fetch(key: String) -> Result<String> {
        if key.is_empty() { Err(Error::runtime("No key.")) } else { Ok(key.to_uppercase()) }
    }
    let mut vm = stressed();
    vm.register("fetch", fetch).unwrap();
    vm.register("twice", async |number: f64| 2.0 * number).unwrap();
    let body = r#"var all = [fetch("a"), twice(2)]; try { fetch(""); } catch (e) { all.push(e.message); }"#;
    let task = spawn(&mut vm, &format!("fun () {{ {body} return str(all); }}"));
    let result: String = pollster::block_on(vm.drive(&task, 100, &mut ())).unwrap();
    assert_eq!(result, r#"["A", 4, "No key."]"#);
    assert_eq!(failure(&mut vm, "twice(1)").message(), "Can't suspend outside a task.");
    assert_works(&mut vm);
}
