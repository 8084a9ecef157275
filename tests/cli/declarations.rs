//! The file in which a host declares its names, from the VM that writes it to `vm check`.

use cheney_vm::{HostObject, Members, Rest, Value, Vm};
use serde_json::json;

use crate::sandbox::Sandbox;

struct Monster(f64);

impl HostObject for Monster {
    const NAME: &str = "Monster";

    fn define(members: &mut Members<Self>) {
        members.method("hit", |monster: &mut Monster, points: f64| monster.0 -= points);
        members.method("twin", |monster: &Monster| Monster(monster.0));
        members.getter("health", |monster: &Monster| monster.0);
        members.describe("hit(points)", "Takes away <health> & \"more\".");
    }
}

struct Spot;

impl HostObject for Spot {
    const NAME: &str = "Spot";

    fn define(members: &mut Members<Self>) {
        members.constructor(|| Spot).constructor(|_: f64, _: f64| Spot);
        members.describe("Spot(x, y)", "A place on the map.");
    }
}

fn game() -> Vm {
    let mut vm = Vm::new().unwrap();
    vm.register_in("world", "spawn", |_: &str, _: Option<f64>| Some(Monster(1.0))).unwrap();
    vm.register("log", |_: &str, _: Rest<Value>| {}).unwrap();
    vm.register("nearest", |it: Value| it).unwrap();
    vm.register_value("GRAVITY", 9.8).unwrap();
    vm.register_type::<Spot>().unwrap();
    vm.set_global("level", 1).unwrap();
    vm.describe("world.spawn(kind, level)", "Makes a monster.");
    vm.describe("nearest(spot) -> Monster", "Finds one.");
    vm
}

/// The declarations of a small game.
pub fn of_game() -> String {
    game().declarations().unwrap()
}

#[test]
fn a_vm_declares_its_names_with_their_types_and_help() {
    let file: serde_json::Value = serde_json::from_str(&of_game()).unwrap();
    let spawn = json!({
        "kind": "function", "parameters": ["kind", "level?"], "gives": ["Monster", "nil"], "help": "Makes a monster.",
    });
    assert_eq!(
        file["builtins"]["world"],
        json!({ "kind": "module", "members": { "spawn": spawn } })
    );
    assert_eq!(file["builtins"]["log"]["parameters"], json!(["string", "...value"]));
    assert_eq!(file["builtins"]["Spot"]["parameters"], json!(["x?", "y?"]));
    assert_eq!(file["builtins"]["nearest"]["gives"], json!(["Monster"]));
    assert_eq!(file["globals"], json!({ "level": { "kind": "value", "gives": ["number"] } }));
    // The VM has not met this type. It is known only as a function's result.
    let monster = &file["types"]["Monster"]["members"];
    assert_eq!(monster["hit"]["help"], "Takes away <health> & \"more\".");
    assert_eq!(monster["health"], json!({ "kind": "value", "gives": ["number"] }));
    let mut vm = game();
    assert_eq!(
        Vm::builder().fork(&vm.snapshot().unwrap()).unwrap().declarations().unwrap(),
        of_game()
    );
}

#[test]
fn a_description_that_does_not_fit_is_an_error() {
    for (signature, cause) in [
        ("world.spwan(kind)", "nothing of that name"),
        ("nearest(x, y)", "it takes 1 argument"),
        ("nearest(x", "')'"),
        ("nearest(x) -> Ghost", "no type 'Ghost'"),
    ] {
        let mut vm = game();
        vm.describe(signature, "");
        let message = vm.declarations().unwrap_err().message().to_owned();
        assert!(message.contains(signature) && message.contains(cause), "{message}");
    }
}

#[test]
fn the_checker_finds_the_file_above_a_script_or_is_given_it() {
    let sandbox = Sandbox::new();
    sandbox.write("game/lox-declarations.json", format!("\u{feff}{}", of_game()));
    let good =
        "var it = world.spawn(`orc`); if (it) it.twin().hit(GRAVITY * level); log(`a`, Spot(), 2);";
    sandbox.write("game/mods/good.lox", good).vm("check --strict game").prints("");
    sandbox.write("bad.lox", "world.spawn(`orc`).twin().hti(1); nearest(1).hit(); world.span;");
    let shown =
        ["A Monster has no member 'hti'.", "'hit' takes 1 argument", "Did you mean 'spawn'?"];
    sandbox.vm("check bad.lox --declarations game/lox-declarations.json").ends(0, &shown);
    sandbox.vm("check bad.lox").ends(0, &["Nothing defines 'world'"]);
}

#[test]
fn a_file_that_is_not_declarations_is_refused() {
    let sandbox = Sandbox::with("print 1;");
    for (text, cause) in [
        ("", "line 1"),
        ("{\"version\": 2, \"other\": 1}", "version 2"),
        ("{\"version\": 1,\n\"builtins\": {\"f\": {\"knid\": 1}}}", "line 2"),
        (
            &format!("{{\"version\": 1, \"builtins\": {}", "{\"a\": {\"members\": ".repeat(9999)),
            "line 1",
        ),
    ] {
        sandbox.write("lox-declarations.json", text);
        sandbox.vm("check main.lox").ends(2, &["lox-declarations.json", cause]);
    }
    sandbox.vm("check main.lox --declarations none.json").ends(74, &["none.json"]);
}
