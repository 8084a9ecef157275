//! What made `host.state`.

use cheney_vm::{Call, HostObject, Members, Program, Record, Result, Suspend, Value, Vm};

struct Pet(String);

impl HostObject for Pet {
    const NAME: &str = "Pet";
    const SLOTS: usize = 1;

    fn define(members: &mut Members<Self>) {
        members.constructor(Pet).method("name", |pet: &Pet| pet.0.clone());
        members.saving(|pet| Ok(pet.0.clone().into()), |_| Err("unused".into()));
    }
}

#[derive(serde::Serialize)]
struct Point {
    x: u32,
}

const GAME: &str = r#"
import "rules" as rules;
class Base { points() { return VERSION; } }
class Hero < Base { hit() { ask(); return super.points() * 10 + VERSION; } }
class Bag { iterator() { return Fiber(fun () { yield(1); yield(2); }); } }
fun walk() { var sum = 0; for (var item in Bag()) sum += item; return sum; }
fun nested() { return Fiber(fun () => Fiber(fun () => each([ask, walk]) or ask()).resume()).resume(); }
var hero = Hero();
var rex = Pet("Rex");
var held = [world.size, loose, rex.name, world];
log.push(world.seen);
"#;

struct Rules(u32);

impl cheney_vm::ModuleLoader for Rules {
    fn resolve(&mut self, _: &str, path: &str) -> Result<String, cheney_vm::HostError> {
        Ok(path.into())
    }

    fn load(&mut self, _: &str) -> Result<String, cheney_vm::HostError> {
        Ok(format!("var limit = {0}; fun version() {{ return {0}; }}", self.0))
    }
}

fn game(version: u32) -> Result<Program> {
    let source = GAME.replace("VERSION", &version.to_string());
    Program::compile_with("game", &source, &mut Rules(version))
}

fn start(vm: &mut Vm, name: &str, callee: &str, fuel: Option<u64>) -> Result<()> {
    let callee = vm.eval(callee)?;
    let task = vm.spawn(&callee, ())?;
    fuel.map(|fuel| vm.resume::<()>(&task, fuel)).transpose()?;
    vm.keep_task(name, &task)
}

fn main() -> Result<(), cheney_vm::HostError> {
    let mut vm = Vm::builder().seed(7).build()?;
    vm.register("ask", || Suspend::new(()))?;
    vm.register("each", |all: Vec<Value>| Call::each(all, ()))?;
    vm.register_type::<Pet>()?;
    vm.register_in("world", "size", || 0)?;
    vm.register_value_in("world", "seen", [1])?;
    vm.register_value("log", ["start"])?;
    let loose = vm.function("loose", || 0)?;
    vm.set_global("loose", loose)?;
    vm.set_global("point", Record(Point { x: 3 }))?;
    vm.run(&game(1)?)?;
    let rex = vm.global("rex")?;
    vm.set_slot(&rex, 0, ["a bone"])?;
    vm.keep("pet", rex)?;

    start(&mut vm, "old hit", "hero.hit", Some(100))?;
    vm.reload(&game(2)?)?;
    start(&mut vm, "new hit", "hero.hit", None)?;
    start(&mut vm, "nested", "nested", Some(100))?;
    start(&mut vm, "native", "ask", Some(100))?;
    start(&mut vm, "returned", r#""ab".upper"#, Some(0))?;
    start(&mut vm, "ended", "walk", Some(100))?;
    for fuel in 0..14 {
        start(&mut vm, &format!("walk {fuel}"), "walk", Some(fuel))?;
    }
    Ok(vm.save(std::fs::File::create("host.state")?)?)
}
