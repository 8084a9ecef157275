//! A small game host: a vector type, a `world` object, an event bus whose handlers wait and overrun
//! their budget, the incremental collector, and a reload in mid-game.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use cheney_vm::{
    Call, Collector, Context, HostObject, Program, Result, Step, Suspend, Task, TaskState, Value,
    Vm, members,
};

const FUEL_PER_FRAME: u64 = 500;

const SCRIPT: &str = r#"
var score = 0;

class Ship {
  init(name, at) { this.name = name; this.at = at; }
  velocity() { return Vec2(1, 0); }

  fly() {
    while (true) {
      this.at += 2 * this.velocity();
      world.place(this.name, this.at);
      if (this.at.x % 4 == 0) world.emit("coin", this);
      world.wait(1);
    }
  }
}

fun collect(ship) {
  world.wait(1); // The ship that sent the event waits too.
  score += 1;
}

fun ponder(_) {
  while (true) {}
}

world.on("coin", collect);
world.on("riddle", ponder);
world.spawn("scout", Ship("scout", Vec2(0, 0)).fly);
world.spawn("sphinx", fun () => world.emit("riddle", nil));
"#;

#[derive(Clone, Copy, Debug, PartialEq, HostObject)]
#[host(constructor, get, inline, equality)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[members]
impl Vec2 {
    #[host(operator = Add)]
    fn plus(self, other: Vec2) -> Vec2 {
        Vec2 { x: self.x + other.x, y: self.y + other.y }
    }

    #[host(operator = Multiply)]
    fn times(factor: f64, Vec2 { x, y }: Vec2) -> Vec2 {
        Vec2 { x: factor * x, y: factor * y }
    }
}

/// What scripts know as `world`.
#[derive(Default, HostObject)]
struct World {
    places: HashMap<String, Vec2>,
    handlers: HashMap<String, Vec<Value>>,
    /// Those that scripts have made during this frame.
    newcomers: Vec<Entity>,
}

#[members]
impl World {
    fn wait(&self, frames: u32) -> Suspend {
        Suspend::new(frames)
    }

    fn spawn(&mut self, context: &mut Context, name: String, behaviour: Value) -> Result<()> {
        let brain = context.spawn(&behaviour, ());
        brain.map(|brain| self.newcomers.push(Entity { name, brain, wakes_at: 0, overruns: 0 }))
    }

    fn place(&mut self, name: String, at: Vec2) {
        self.places.insert(name, at);
    }

    fn on(&mut self, event: String, handler: Value) {
        self.handlers.entry(event).or_default().push(handler);
    }

    /// Runs the handlers on the stack of the task that emits, and on its budget.
    fn emit(&self, event: &str, detail: Value) -> Call {
        Call::each(self.handlers.get(event).cloned().unwrap_or_default(), (detail,))
    }
}

struct Entity {
    name: String,
    brain: Task,
    wakes_at: u32,
    overruns: u32,
}

struct Game {
    vm: Vm,
    world: Value,
    entities: Vec<Entity>,
}

impl Game {
    fn play(&mut self, frames: RangeInclusive<u32>) -> Result<()> {
        for frame in frames {
            self.entities.append(&mut self.vm.object_mut::<World>(&self.world)?.newcomers);
            let (fuel_before, vm) = (self.vm.fuel_used(), &mut self.vm);
            for entity in self.entities.iter_mut().filter(|entity| entity.wakes_at <= frame) {
                let step = match vm.task_state(&entity.brain)? {
                    TaskState::Suspended => vm.answer::<()>(&entity.brain, (), FUEL_PER_FRAME)?,
                    _ => vm.resume(&entity.brain, FUEL_PER_FRAME)?,
                };
                match step {
                    Step::Paused => entity.overruns += 1,
                    Step::Suspended(wait) => entity.wakes_at = frame + wait.downcast().unwrap_or(1),
                    _ => entity.wakes_at = u32::MAX,
                }
            }
            let (fuel, (score, scout)) = (vm.fuel_used() - fuel_before, self.standing()?);
            println!("frame {frame}: score {score:>2}, {fuel} fuel, scout at {scout:?}");
            assert!(fuel <= FUEL_PER_FRAME * self.entities.len() as u64);
        }
        Ok(())
    }

    fn standing(&mut self) -> Result<(u32, Vec2)> {
        Ok((self.vm.global("score")?, self.vm.object::<World>(&self.world)?.places["scout"]))
    }
}

fn main() -> Result<()> {
    let mut vm = Vm::builder().collector(Collector::Incremental).max_memory(32 << 20).build()?;
    let world = vm.value(World::default())?;
    vm.register_value("world", &world)?;
    vm.register_type::<Vec2>()?;
    vm.run(&Program::compile("game.lox", SCRIPT)?)?;

    // The scout finds coins in frames 2 and 5, and is still collecting the second.
    let mut game = Game { vm, world, entities: Vec::new() };
    game.play(1..=5)?;
    assert_eq!(game.standing()?, (1, Vec2 { x: 8.0, y: 0.0 }));

    let edited = SCRIPT.replace("Vec2(1, 0)", "Vec2(1, 1)").replace("score += 1", "score += PRIZE");
    let worth = |prize| Program::compile("game.lox", &format!("{edited} var PRIZE = {prize};"));
    let failure = game.vm.reload(&worth("-nil")?);
    println!("not reloaded: {}", failure.expect_err("the new variable has no value"));
    let reload = game.vm.reload(&worth("10")?)?;
    println!("reloaded: added {:?}, changed {:?}", reload.added(), reload.changed());
    assert_eq!(reload.changed(), ["Ship.velocity", "collect"]);
    assert_eq!(game.standing()?.0, 1);

    // The handler that was waiting finishes in the old code. The next coin is worth ten.
    game.play(6..=9)?;
    assert_eq!(game.standing()?, (12, Vec2 { x: 12.0, y: 4.0 }));
    let overruns = game.entities.iter().map(|entity| (entity.name.as_str(), entity.overruns));
    assert!(overruns.eq([("scout", 0), ("sphinx", 9)]));
    Ok(())
}
