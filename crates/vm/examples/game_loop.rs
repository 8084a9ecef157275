//! Entity scripts on a budget for each frame. One of them never gives way, and harms nobody.

use cheney_vm::{Context, Program, Result, Step, Suspend, Task, Vm};

const FUEL_PER_FRAME: u64 = 200;

const SCRIPT: &str = "
fun patrol() {
  while (true) for (var step in [1, 1, 1, -1, -1, -1]) { move(step); nextFrame(); }
}
fun dash() {
  for (var i in range(3)) { move(5); nextFrame(); }
}
fun ponder() {
  while (true) {}
}
";

/// What the game lends to a script while it runs.
struct Body {
    x: f64,
}

struct Entity {
    name: &'static str,
    body: Body,
    brain: Option<Task>,
}

impl Entity {
    fn think(&mut self, vm: &mut Vm) -> Result<&'static str> {
        let Some(brain) = &self.brain else { return Ok("idle") };
        Ok(match vm.lend(&mut self.body).resume(brain, FUEL_PER_FRAME)? {
            Step::Done(()) => {
                self.brain = None;
                "done"
            }
            Step::Paused => "over budget",
            _ => "waiting",
        })
    }
}

fn main() -> Result<()> {
    let mut vm = Vm::builder().max_memory(8 << 20).build()?;
    vm.register("nextFrame", || Suspend::new(()))?;
    vm.register("move", |context: &mut Context, step: f64| -> Result<()> {
        context.state::<Body>()?.x += step;
        Ok(())
    })?;
    vm.run(&Program::compile("entities.lox", SCRIPT)?)?;

    let mut entities = Vec::new();
    for name in ["patrol", "dash", "ponder"] {
        let behaviour = vm.global(name)?;
        let brain = Some(vm.spawn(&behaviour, ())?);
        entities.push(Entity { name, body: Body { x: 0.0 }, brain });
    }
    for frame in 1..=5 {
        for entity in &mut entities {
            let status = entity.think(&mut vm)?;
            println!("frame {frame}: {:<6} at {:>2}, {status}", entity.name, entity.body.x);
        }
    }
    assert!(entities.iter().map(|entity| entity.body.x).eq([1.0, 15.0, 0.0]));
    Ok(())
}
