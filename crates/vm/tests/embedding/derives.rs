//! Host types that the macros define.

use std::collections::BTreeMap;

use cheney_vm::{Context, ErrorKind, HostObject, Result, Value, Vm, members};
use serde::{Deserialize, Serialize};

use crate::fixture::{eval, failure, shown, spawn, stress, stressed};

/// A place on the map.
#[derive(Clone, Copy, PartialEq, PartialOrd, HostObject, Serialize, Deserialize)]
#[host(name = "Point", constructor, get, set, inline, equality, ordering, saving)]
struct Position(#[host(name = "x")] f64, #[host(name = "y")] f64);

/// Something that fights.
#[derive(Clone, HostObject, Serialize, Deserialize)]
#[host(duplicate, saving, slots = 1, owned_bytes = |it| it.name.capacity())]
struct Monster {
    /// It dies at zero.
    #[host(get, set)]
    hit_points: u64,
    #[host(get)]
    r#type: String,
    #[host(get, set)]
    place: Position,
    name: String,
    loot: BTreeMap<String, f64>,
}

#[members]
impl Monster {
    const START: u64 = u64::MAX;

    /// Makes one at the origin.
    fn new(name: String, kind: Option<&str>) -> Self {
        let (r#type, loot) = (kind.unwrap_or("orc").to_owned(), BTreeMap::new());
        Monster { hit_points: Self::START, r#type, place: Position(0.0, 0.0), name, loot }
    }

    #[host(constructor)]
    fn nameless() -> Monster {
        Monster::new("it".to_owned(), None)
    }

    /// What others call it.
    #[host(getter)]
    fn full_name(&self) -> &str {
        &self.name
    }

    #[host(setter)]
    fn set_full_name(&mut self, name: &str) -> Result<(), &'static str> {
        (!name.is_empty()).then(|| name.clone_into(&mut self.name)).ok_or("It needs a name.")
    }

    /// Adds to its loot.
    ///
    /// The weight is in stones.
    #[host(name = "take")]
    fn pick_up(&mut self, item_name: String, weight: f64) {
        self.loot.insert(item_name, weight);
    }

    fn items(&self) -> impl Iterator<Item = &str> {
        self.loot.keys().map(String::as_str)
    }

    fn roars(&mut self, count: usize) -> Option<impl IntoIterator<Item = &String>> {
        (count > 0).then(|| std::iter::repeat_n(&self.name, count))
    }

    /// The name of a hidden item of `IntoValue`, which must not take its place.
    #[host(skip)]
    fn erase(&mut self) {
        self.name.clear();
    }

    #[host(operator = Index)]
    fn weight(&self, item: &str) -> Option<&f64> {
        self.loot.get(item)
    }

    fn greet(&self, context: &mut Context, other: &Self, voice: Value) -> Result<String> {
        context.call(&voice, (&self.name, &other.name))
    }

    fn befriend(&self, context: &mut Context, friend: Value) -> Result<()> {
        let this = context.this()?;
        context.set_slot(&this, 0, friend)
    }

    fn rest(&self) -> impl Future<Output = String> + use<> {
        let name = self.name.clone();
        async move { format!("{name} woke") }
    }

    #[host(skip)]
    fn secret<T: Default>() -> T {
        T::default()
    }

    #[cfg(any())]
    fn absent(&self) {}
}

#[derive(Clone, Copy, PartialEq, HostObject)]
#[host(equality)]
enum Mood {
    Calm,
}

#[derive(HostObject)]
#[host(get)]
struct Pair<T: cheney_vm::IntoValue + Clone + Send + 'static> {
    first: T,
    #[host(skip)]
    _second: std::time::Instant,
}

fn register(vm: &mut Vm) -> Result<()> {
    vm.register_type::<Monster>()?;
    vm.register_type::<Position>()
}

fn with_monster() -> Vm {
    let mut vm = stressed();
    register(&mut vm).unwrap();
    eval::<()>(&mut vm, r#"var m = Monster("Grub"); m.take("axe", 2); m.take("air", math.inf);"#);
    vm
}

#[test]
fn fields_and_functions_are_members() {
    let mut vm = with_monster();
    eval::<()>(&mut vm, r#"m.hitPoints = 5; m.fullName += "by"; m.place = Point(1, 2);"#);
    let all = r#"[m.hitPoints, m.type, m.fullName, m.place.y, m.items(), m["axe"], m["hat"], Monster().fullName]"#;
    assert_eq!(shown(&mut vm, all), r#"[5, "orc", "Grubby", 2, ["air", "axe"], 2, nil, "it"]"#);
    assert_eq!(shown(&mut vm, "m.greet(m, fun (a, b) => a + b)"), "GrubbyGrubby");
    assert_eq!(shown(&mut vm, "[m.place == Point(1, 2), m.place < Point(1, 1)]"), "[true, false]");
    assert_eq!(failure(&mut vm, r#"m.fullName = "";"#).message(), "It needs a name.");
    assert_eq!(failure(&mut vm, "m.type = 1;").message(), "Can't set 'type' on a Monster.");
    let monster: Value = vm.global("m").unwrap();
    let names = "befriend fullName greet hitPoints items place rest roars take type";
    assert_eq!(vm.member_names(&monster).join(" "), names);
    let task = spawn(&mut vm, "m.rest");
    assert_eq!(pollster::block_on(vm.drive::<String>(&task, 9, &mut ())).unwrap(), "Grubby woke");
    assert_eq!(Monster::secret::<u8>(), 0);
}

#[test]
fn an_iterator_that_borrows_is_read_within_the_limits() {
    let mut vm = with_monster();
    assert_eq!(shown(&mut vm, "[m.roars(2), m.roars(0)]"), r#"[["Grub", "Grub"], nil]"#);
    vm.set_fuel(Some(200));
    assert_eq!(failure(&mut vm, "m.roars(1e15)").kind(), ErrorKind::OutOfFuel);
}

#[test]
fn a_types_own_methods_are_not_hidden() {
    use cheney_vm::IntoValue;

    let mut monster = Monster::nameless();
    monster.erase();
    assert_eq!(monster.name, "");
    monster.into_value(&mut with_monster().context()).unwrap();
}

#[test]
fn an_enum_and_a_generic_type_need_no_block() {
    let mut vm = stressed();
    vm.register("calm", || Mood::Calm).unwrap();
    vm.set_global("pair", Pair { first: 7, _second: std::time::Instant::now() }).unwrap();
    assert_eq!(
        shown(&mut vm, "[calm() == calm(), type(pair), pair.first]"),
        r#"[true, "Pair", 7]"#
    );
    assert!(vm.snapshot().unwrap_err().message().contains("Pair"));
}

#[test]
fn clone_and_serde_give_forks_and_saved_states_every_value() {
    let mut vm = with_monster();
    eval::<()>(&mut vm, "var p = Point(-0, math.inf); m.befriend(p);");
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    let restored = stress().restore(&state[..], register).unwrap();
    for mut copy in [vm.snapshot().unwrap().fork().unwrap(), restored] {
        let all = shown(&mut copy, r#"[m.hitPoints, m["air"], 1 / p.x, p.y]"#);
        assert_eq!(all, "[18446744073709551615, inf, -inf, inf]");
        let monster = copy.global("m").unwrap();
        assert_eq!(copy.slot::<Position>(&monster, 0).unwrap().1, f64::INFINITY);
    }
}

#[test]
fn a_value_too_deep_to_restore_is_not_saved() {
    #[derive(HostObject, Serialize, Deserialize)]
    #[host(saving)]
    struct Tree {
        children: Vec<Tree>,
    }
    let tree = (0..70).fold(Tree { children: vec![] }, |tree, _| Tree { children: vec![tree] });
    let mut vm = stressed();
    vm.set_global("tree", tree).unwrap();
    assert!(vm.save(&mut Vec::new()).unwrap_err().message().contains("depth"));
}

#[cfg(feature = "declarations")]
#[test]
fn doc_comments_and_the_names_of_parameters_reach_the_editor() {
    use serde_json::json;

    let all: serde_json::Value =
        serde_json::from_str(&with_monster().declarations().unwrap()).unwrap();
    let (class, members) = (&all["builtins"]["Monster"], &all["types"]["Monster"]["members"]);
    assert_eq!(class["help"], "Something that fights.\n\nMakes one at the origin.");
    assert_eq!(class["parameters"], json!(["name?", "kind?"]));
    assert_eq!(all["builtins"]["Point"]["help"], "A place on the map.");
    assert_eq!(members["hitPoints"]["help"], "It dies at zero.");
    assert_eq!(members["fullName"]["help"], "What others call it.");
    assert_eq!(members["take"]["help"], "Adds to its loot.\n\nThe weight is in stones.");
    assert_eq!(members["take"]["parameters"], json!(["itemName", "weight"]));
    assert_eq!(members["greet"]["parameters"], json!(["other", "voice"]));
    assert_eq!(members["place"]["gives"], json!(["Point"]));
}
