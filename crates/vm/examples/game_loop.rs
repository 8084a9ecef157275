//! A small game host: a vector type, a `world` module, an event bus whose handlers wait and overrun
//! their budget, the incremental collector, and a reload in mid-game.

use std::collections::HashMap;

use cheney_vm::{
    Call, Collector, Context, HostObject, Members, Operator, Program, Result, Step, Suspend, Task,
    TaskState, Value, Vm,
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
world.spawn("scout", Ship("scout", Vec2.ZERO).fly);
world.spawn("sphinx", fun () => world.emit("riddle", nil));
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Vec2(f64, f64);

impl HostObject for Vec2 {
    const NAME: &str = "Vec2";

    fn define(members: &mut Members<Self>) {
        members.constructor(Vec2).equality();
        members.getter("x", |it: &Vec2| it.0).getter("y", |it: &Vec2| it.1);
        members.operator(Operator::Add, |a: &Vec2, b: &Vec2| Vec2(a.0 + b.0, a.1 + b.1));
        members.operator(Operator::Multiply, |it: &Vec2, k: f64| Vec2(it.0 * k, it.1 * k));
        members.operator(Operator::Multiply, |k: f64, it: &Vec2| Vec2(k * it.0, k * it.1));
    }
}

/// What the game lends to its scripts.
#[derive(Default)]
struct World {
    places: HashMap<String, Vec2>,
    handlers: HashMap<String, Vec<Value>>,
    /// Those that scripts have made during this frame.
    newcomers: Vec<Entity>,
}

struct Entity {
    name: String,
    brain: Task,
    wakes_at: u32,
    overruns: u32,
}

/// A script's request to sleep for so many frames.
struct Frames(u32);

fn equip(vm: &mut Vm) -> Result<()> {
    vm.register_type::<Vec2>()?;
    vm.register_value_in("Vec2", "ZERO", Vec2(0.0, 0.0))?;
    vm.register_in("world", "wait", |frames: u32| Suspend::new(Frames(frames)))?;
    vm.register_in("world", "spawn", |context: &mut Context, name: String, behaviour: Value| {
        let entity =
            Entity { name, brain: context.spawn(&behaviour, ())?, wakes_at: 0, overruns: 0 };
        context.state::<World>().map(|world| world.newcomers.push(entity))
    })?;
    vm.register_in("world", "place", |context: &mut Context, name: String, at: Value| {
        let at = *context.object::<Vec2>(&at)?;
        context.state::<World>().map(|world| world.places.extend([(name, at)]))
    })?;
    vm.register_in("world", "on", |context: &mut Context, event: String, handler: Value| {
        context.state::<World>().map(|world| world.handlers.entry(event).or_default().push(handler))
    })?;
    // The handlers run on the stack of the task that emits, and on its budget.
    vm.register_in("world", "emit", |context: &mut Context, event: &str, detail: Value| {
        let handlers = context.state::<World>().map(|world| world.handlers.get(event).cloned());
        handlers.map(|handlers| Call::each(handlers.unwrap_or_default(), (detail,)))
    })
}

struct Game {
    vm: Vm,
    world: World,
    entities: Vec<Entity>,
    frame: u32,
}

impl Game {
    fn play(&mut self, frames: u32) -> Result<()> {
        for _ in 0..frames {
            self.frame += 1;
            self.entities.append(&mut self.world.newcomers);
            let fuel_before = self.vm.fuel_used();
            for entity in self.entities.iter_mut().filter(|entity| entity.wakes_at <= self.frame) {
                let mut vm = self.vm.lend(&mut self.world);
                let step = match vm.task_state(&entity.brain)? {
                    TaskState::Suspended => vm.answer::<()>(&entity.brain, (), FUEL_PER_FRAME)?,
                    _ => vm.resume(&entity.brain, FUEL_PER_FRAME)?,
                };
                match step {
                    Step::Paused => entity.overruns += 1,
                    Step::Suspended(request) => {
                        entity.wakes_at = self.frame + request.downcast().map_or(1, |Frames(n)| n);
                    }
                    _ => entity.wakes_at = u32::MAX,
                }
            }
            let (fuel, scout) = (self.vm.fuel_used() - fuel_before, self.world.places["scout"]);
            let (frame, score) = (self.frame, self.score()?);
            println!("frame {frame}: score {score:>2}, {fuel} fuel, scout at {scout:?}");
            assert!(fuel <= FUEL_PER_FRAME * self.entities.len() as u64);
        }
        Ok(())
    }

    fn score(&mut self) -> Result<u32> {
        self.vm.global("score")
    }
}

fn main() -> Result<()> {
    let mut vm = Vm::builder().collector(Collector::Incremental).max_memory(32 << 20).build()?;
    equip(&mut vm)?;
    let mut world = World::default();
    vm.lend(&mut world).run(&Program::compile("game.lox", SCRIPT)?)?;

    // The scout finds coins in frames 2 and 5, and is still collecting the second.
    let mut game = Game { vm, world, entities: Vec::new(), frame: 0 };
    game.play(5)?;
    assert_eq!((game.score()?, game.world.places["scout"]), (1, Vec2(8.0, 0.0)));

    let edited = SCRIPT.replace("Vec2(1, 0)", "Vec2(1, 1)").replace("score += 1", "score += PRIZE");
    let failure =
        game.vm.reload(&Program::compile("game.lox", &format!("{edited} var PRIZE = -nil;"))?);
    println!("not reloaded: {}", failure.expect_err("the new variable has no value"));
    let reload =
        game.vm.reload(&Program::compile("game.lox", &format!("{edited} var PRIZE = 10;"))?)?;
    println!("reloaded: added {:?}, changed {:?}", reload.added(), reload.changed());
    assert_eq!(reload.changed(), ["Ship.velocity", "collect"]);
    assert_eq!(game.score()?, 1);

    // The handler that was waiting finishes in the old code. The next coin is worth ten.
    game.play(4)?;
    assert_eq!((game.score()?, game.world.places["scout"]), (12, Vec2(12.0, 4.0)));
    let overruns = game.entities.iter().map(|entity| (entity.name.as_str(), entity.overruns));
    assert!(overruns.eq([("scout", 0), ("sphinx", 9)]));
    Ok(())
}
