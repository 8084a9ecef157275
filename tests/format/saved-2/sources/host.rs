//! What made `host.state`.

use cheney_vm::{HostError, HostObject, Program, Vm};

struct Bus;

impl HostObject for Bus {
    const NAME: &str = "Bus";
    const SLOTS: usize = 2;
}

const GAME: &str = r#"
import "rules" as rules;
var speed = 1;
var admins = ADMINS;
fun limit() { return LIMIT; }
log.push("changed");
math.random();
"#;

fn main() -> Result<(), HostError> {
    let mut vm = Vm::builder().seed(7).build()?;
    vm.register_value("bus", Bus)?;
    vm.register_value("LIMIT", 1)?;
    vm.register_value("ADMINS", ["old"])?;
    vm.register_value("KEY", "withdrawn")?;
    vm.register_value("log", ["start"])?;
    let mut loader = |_: &str| Ok("var most = 3;".to_owned());
    vm.run(&Program::compile_with("game", GAME, &mut loader)?)?;
    // Only its global is left of this program.
    vm.run(&Program::compile("tuning", "var gravity = 10;")?)?;
    let (bus, handler) = (vm.global("bus")?, vm.eval::<cheney_vm::Value>("fun () => 42")?);
    vm.set_slot(&bus, 1, handler)?;
    Ok(vm.save(std::fs::File::create("host.state")?)?)
}
