//! Conversions by serde.

use std::collections::BTreeMap;

use cheney_vm::{ErrorKind, Serde, Vm};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value as Json;

use crate::fixture::{VAST, assert_works, eval, failure, stressed};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    items: Vec<Item>,
    note: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    qty: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f64),
    Line(i8, i128),
    Named { tags: BTreeMap<u8, char> },
}

struct Unwritable;

impl Serialize for Unwritable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom("unwritable"))
    }
}

#[test]
fn large_integers_keep_their_digits() {
    let mut vm = stressed();
    let data = (u64::MAX, i64::MIN, 1_234_567_890_123_456_800_u64, u128::MAX, i128::MIN);
    let value = vm.value(Serde(data)).unwrap();
    assert_eq!(vm.show(&value).unwrap(), format!("{data:?}").replace('(', "[").replace(')', "]"));
    assert_eq!(vm.convert::<Serde<(u64, i64, u64, u128, i128)>>(&value).unwrap().0, data);

    let text = "[9007199254740993,-9007199254740993,1234567890123456800]";
    let source = format!("json.parse(`{text}`)");
    assert_eq!(eval::<Serde<Json>>(&mut vm, &source).0.to_string(), text);
    assert!(vm.eval::<Serde<Vec<f64>>>(&source).unwrap_err().message().contains("num(x)"));
    let error = vm.eval::<Serde<Json>>("json.parse(`1`.repeat(50))").unwrap_err();
    assert!(error.message().contains("fits in 128 bits"), "{error}");
}

#[test]
fn a_number_of_arbitrary_precision_is_no_map() {
    /// What serde_json's `Number` serializes as when that feature is on.
    #[derive(Serialize)]
    struct Number(#[serde(serialize_with = "as_struct")] &'static str);

    fn as_struct<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        const TOKEN: &str = "$serde_json::private::Number";
        let mut fields = serializer.serialize_struct(TOKEN, 1)?;
        fields.serialize_field(TOKEN, text)?;
        fields.end()
    }

    let mut vm = stressed();
    let numbers = [Number("1.5"), Number("9007199254740993")];
    for value in [vm.value(Serde(&numbers)), vm.value(cheney_vm::Record(&numbers))] {
        assert_eq!(vm.show(&value.unwrap()).unwrap(), "[1.5, 9007199254740993]");
    }
}

#[test]
fn every_kind_of_data_goes_there_and_back() {
    let mut vm = stressed();
    let named = Shape::Named { tags: BTreeMap::from([(1, 'é')]) };
    let shapes = vec![Shape::Dot, Shape::Circle(2.0), Shape::Line(-1, -(1 << 70)), named];
    let value = vm.value(Serde(&shapes)).unwrap();
    assert_eq!(
        vm.show(&value).unwrap(),
        r#"["Dot", #{"Circle": 2}, #{"Line": [-1, -1180591620717411303424]}, #{"Named": #{"tags": #{1: "é"}}}]"#
    );
    assert_eq!(vm.convert::<Serde<Vec<Shape>>>(&value).unwrap().0, shapes);
}

#[test]
fn a_struct_can_be_read_from_an_instance() {
    let source = "class O { init() { this.items = [#{qty: -0}]; this.extra = fun () {}; } } O()";
    let Serde::<Order>(order) = eval(&mut stressed(), source);
    assert_eq!(order, Order { items: vec![Item { qty: 0 }], note: None });
}

#[test]
fn errors_give_the_path() {
    let mut vm = stressed();
    for qty in ["1.5", "-1", r#""two""#, "fun () {}", "1e30"] {
        let error = vm.eval::<Serde<Order>>(&format!("#{{items: [#{{qty: {qty}}}]}}")).unwrap_err();
        assert!(error.message().starts_with("items[0].qty: "), "{error}");
    }
    let error = vm.value(Serde(BTreeMap::from([("items", [None, Some(Unwritable)])]))).unwrap_err();
    assert!(error.message().starts_with("items[1]: unwritable"), "{error}");
    assert!(vm.eval::<Serde<(u8, u8)>>("[1, 2, 3]").is_err());
}

#[test]
fn nesting_is_limited_both_ways() {
    let mut vm = Vm::new().unwrap();
    let nested = |depth| (0..depth).fold(Json::Null, |inner, _| Json::Array(vec![inner]));
    let deepest = vm.value(Serde(nested(128))).unwrap();
    assert_eq!(vm.convert::<Serde<Json>>(&deepest).unwrap().0, nested(128));
    assert!(vm.value(Serde(nested(129))).is_err());
    let error = vm.eval::<Serde<Json>>("var a = []; a.push(a); a").unwrap_err();
    assert!(error.message().ends_with("nests more than 128 deep."), "{error}");
}

#[test]
fn limits_stop_a_vast_conversion() {
    let mut vm = Vm::builder().max_memory(2 << 20).build().unwrap();
    let error = vm.eval::<Serde<Json>>(&format!("{VAST} a")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_works(&mut vm);

    let mut vm = Vm::builder().fuel(1000).build().unwrap();
    vm.register("take", |_: Serde<Json>| ()).unwrap();
    assert_eq!(failure(&mut vm, &format!("{VAST} take(a)")).kind(), ErrorKind::OutOfFuel);
}

#[test]
fn a_type_that_wraps_itself_is_limited_too() {
    #[derive(Debug, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Onion(Option<Box<Onion>>);

    #[derive(Debug, Serialize, Deserialize)]
    struct Link {
        next: Option<Box<Next>>,
    }

    #[derive(Debug, Serialize, Deserialize)]
    struct Next(Link);

    let mut vm = Vm::new().unwrap();
    let onion = (0..300).fold(Onion(None), |inner, _| Onion(Some(inner.into())));
    for error in [vm.value(Serde(onion)).unwrap_err(), vm.eval::<Serde<Onion>>("1").unwrap_err()] {
        assert!(error.message().ends_with("nests more than 128 deep."), "{error}");
    }
    let chain =
        (1..128).fold(Link { next: None }, |next, _| Link { next: Some(Next(next).into()) });
    let chain = vm.value(Serde(chain)).unwrap();
    vm.convert::<Serde<Link>>(&chain).unwrap();
}

#[test]
fn a_careless_implementation_still_makes_one_value() {
    struct Careless;

    impl Serialize for Careless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(Some(usize::MAX))?;
            assert!(map.serialize_value("no key").is_err());
            assert!(map.serialize_entry("bad", &[Unwritable]).is_err());
            map.serialize_entry("a", &1)?;
            map.serialize_key("no value")?;
            map.end()
        }
    }

    let mut vm = stressed();
    let pair = eval(&mut vm, "fun (a, b) => str([a, b])");
    assert_eq!(vm.call::<String>(&pair, (Serde(Careless), 2)).unwrap(), r#"[#{"a": 1}, 2]"#);
}

#[test]
fn a_copy_is_measured_by_what_it_takes_in_rust() {
    let mut vm = cheney_vm::Vm::builder().max_memory(8 << 20).build().unwrap();
    let mut copy = |rows: usize, item: &str| {
        let source = format!("List.filled({rows}, List.filled(1000, {item}))");
        vm.eval::<Serde<serde_json::Value>>(&source).map(drop).map_err(|error| error.kind())
    };
    for (item, too_many) in [("#{a: 1}", 15), ("[1]", 70), ("nil", 300)] {
        assert_eq!(copy(too_many, item), Err(cheney_vm::ErrorKind::OutOfMemory), "{item}");
        assert_eq!(copy(too_many / 3, item), Ok(()), "{item}");
    }
}

#[test]
fn an_error_quotes_only_the_ends_of_a_long_string() {
    let mut vm = cheney_vm::Vm::new().unwrap();
    let long = vm.value("é".repeat(1 << 20)).unwrap();
    let wrong_type = vm.convert::<Serde<u32>>(&long).unwrap_err();
    let wrong_variant = vm.convert::<Serde<Result<u8, u8>>>(&long).unwrap_err();
    assert!(wrong_type.message().ends_with("é\", expected u32"));
    assert!(wrong_type.message().len() < 1000 && wrong_variant.message().len() < 1000);
}

#[test]
fn structs_can_arrive_as_records() {
    use cheney_vm::{Id, Record};
    use std::collections::BTreeMap;

    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Delivery {
        Post { days: u64 },
    }

    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Parcel {
        id: Id,
        parts: Vec<Parcel>,
        tags: BTreeMap<String, u8>,
        by: Option<Delivery>,
    }

    let part = Parcel { id: Id(u64::MAX), parts: vec![], tags: BTreeMap::new(), by: None };
    let (tags, by) = ([("a".to_owned(), 1)].into(), Some(Delivery::Post { days: 2 }));
    let mut parcel = Parcel { id: Id((1 << 53) + 1), parts: vec![part], tags, by };
    let mut vm = crate::fixture::stressed();
    vm.set_global("parcel", Record(&parcel)).unwrap();
    let source =
        r#"[parcel, parcel.id, parcel.parts[0].by, parcel.tags, parcel.by["Post"].days += 1]"#;
    assert_eq!(
        crate::fixture::shown(&mut vm, source),
        r#"[Parcel instance, "9007199254740993", nil, #{"a": 1}, 3]"#
    );
    assert_eq!(
        vm.eval::<String>("json.stringify(parcel.parts)").unwrap(),
        r#"[{"id":"18446744073709551615","parts":[],"tags":{},"by":null}]"#
    );
    assert_eq!(vm.eval::<()>("parcel.prats").unwrap_err().hint(), Some("Did you mean 'parts'?"));

    parcel.by = Some(Delivery::Post { days: 3 });
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    assert_eq!(fork.global::<Serde<Parcel>>("parcel").unwrap().0, parcel);

    #[derive(Serialize)]
    enum Lost {
        Post { days: Unwritable },
    }
    let error = fork.value(Record([Lost::Post { days: Unwritable }])).unwrap_err();
    assert!(error.message().starts_with("[0].Post.days: "), "{error}");
}

#[test]
fn what_serde_writes_as_bytes_becomes_bytes() {
    let mut vm = stressed();
    vm.set_global("name", Serde(c"hi")).unwrap();
    assert_eq!(vm.eval::<String>("name.hex()").unwrap(), "6869");
    assert_eq!(vm.eval::<Serde<std::ffi::CString>>("name").unwrap().0.as_c_str(), c"hi");
}

#[test]
fn a_field_can_be_bytes() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Packet {
        body: cheney_vm::Bytes,
        plain: Vec<u8>,
    }

    let packet = Packet { body: cheney_vm::Bytes(vec![1, 2]), plain: vec![3] };
    let mut vm = crate::fixture::stressed();
    vm.set_global("map", Serde(&packet)).unwrap();
    vm.set_global("record", cheney_vm::Record(&packet)).unwrap();
    let source = r#"[map["body"], map["plain"], record.body, record.plain].map(type)"#;
    assert_eq!(vm.eval::<Vec<String>>(source).unwrap(), ["bytes", "list", "bytes", "list"]);
    for source in ["map", "record", "#{body: [1, 2], plain: Bytes([3])}"] {
        assert_eq!(vm.eval::<Serde<Packet>>(source).unwrap().0, packet);
    }
    let json = vm.eval::<Serde<serde_json::Value>>("record").unwrap().0;
    assert_eq!(json, serde_json::to_value(&packet).unwrap());
}
