//! Every operation, on every kind of value, in random orders, across VMs and their forks.
//!
//! Set `CHENEY_LONG_TESTS` to try many more orders.

use cheney_vm::{
    Collector, Context, ErrorKind, HostObject, Members, Rest, Result, Step, Suspend, Task, Value,
    Vm,
};
use fastrand::Rng;

use crate::fixture::{assert_works, eval};

const SETUP: &str = r#"
class Point { init(x) { this.x = x; } toString() { return str(meddle()); } }
fun generate(x) { try { while (true) x = yield([x, ask(), meddle()]); } finally { meddle(); } }
fun sort(x) { var all = [3, 1, 2]; all.sort(fun (a, b) { meddle(); return a < b; }); return all; }
fun fail(x) { try { throw Error(str(x)); } finally { meddle(x); } }
fun nest(x) { return Fiber(fun () => Fiber(fun () => [ask(), meddle(), x]).resume()).resume(); }
var fiber = Fiber(generate);
[nil, 0, "x", [1, [2]], #{x: 1}, Point, Point(1), fiber, fiber.resume, yield, generate, sort, fail,
 nest, meddle, ask, exit, Cell, Cell().poke, Cell(), math, str, fun (x) { while (true) x = [x]; }]
"#;

const NAMES: [&str; 8] = ["x", "init", "push", "resume", "poke", "peek", "toString", ""];

/// All that the host holds, whichever VM it came from.
struct Pool {
    dice: Rng,
    values: Vec<Value>,
    tasks: Vec<Task>,
    /// How many more operations may start beneath the outermost one.
    allowance: u32,
}

struct Cell;

impl HostObject for Cell {
    const NAME: &str = "Cell";
    const SLOTS: usize = 1;

    fn define(members: &mut Members<Self>) {
        members.method("poke", |_: &mut Cell, context: &mut Context, _: Rest<()>| operate(context));
        members.getter("peek", |context: &mut Context, _: Value| operate(context));
        members.setter("x", |context: &mut Context, _: Value, _: Value| operate(context));
    }

    fn duplicate(&self) -> Option<Cell> {
        Some(Cell)
    }
}

/// Does one random operation, and may discard its error.
fn operate(context: &mut Context) -> Result<Value> {
    let pool = context.state::<Pool>()?;
    let Some(allowance) = pool.allowance.checked_sub(1) else { return Ok(Value::NIL) };
    pool.allowance = allowance;
    let [a, b] = [(); 2].map(|()| pool.dice.choice(&pool.values).cloned().unwrap_or_default());
    let task = pool.dice.choice(pool.tasks.iter().rev().take(4)).cloned();
    let (name, fuel) = (NAMES[pool.dice.usize(..NAMES.len())], pool.dice.u64(..12));
    let (choice, is_discarded) = (pool.dice.u8(..20), pool.dice.bool());
    let result_of = |step| if let Step::Done(value) = step { value } else { Value::NIL };
    let nil = |()| Value::NIL;
    let result = match (choice, task) {
        (0, _) => context.call(&a, ()),
        (1..=3, _) => context.call(&a, (b,)),
        (4, _) => context.call_method(&a, name, (b,)),
        (5, _) => context.field(&a, name),
        (6, _) => context.set_field(&a, name, b).map(nil),
        (7, _) => context.item(&a, b),
        (8, _) => context.set_item(&a, &b, &a).map(nil),
        (9, _) => context.set_slot(&a, 0, b).and_then(|()| context.slot(&a, 0)),
        (10, _) => context.show(&a).and_then(|text| context.value(text)),
        (11, _) => context.adopt(&a),
        (12..=14, Some(task)) => context.resume(&task, fuel).map(result_of),
        (15..=16, Some(task)) => context.answer(&task, a, fuel).map(result_of),
        _ => context.spawn(&a, (b,)).and_then(|task| {
            context.state::<Pool>()?.tasks.push(task);
            Ok(Value::NIL)
        }),
    };
    // The VM's own panic beneath a native function would come back as this kind.
    assert!(result.as_ref().err().is_none_or(|it| it.kind() != ErrorKind::Panic), "{result:?}");
    let kept = result.as_ref().map_or_else(|error| error.thrown(), |value| Some(value.clone()));
    context.state::<Pool>()?.values.extend(kept.filter(|it| it.is_truthy()));
    if is_discarded { Ok(result.unwrap_or_default()) } else { result }
}

/// Moves to a fork, and brings along most of what is held.
fn fork(vm: &mut Vm, pool: &mut Pool) -> Vm {
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    for value in pool.values.iter_mut().filter(|_| pool.dice.u8(..16) > 0) {
        *value = fork.adopt(value).unwrap_or_default();
    }
    pool.tasks.extend(pool.tasks.clone().iter().filter_map(|task| fork.adopt_task(task).ok()));
    fork
}

fn shuffle(seed: u64) {
    let collector =
        [Collector::Generational, Collector::Semispace, Collector::Incremental][seed as usize % 3];
    let mut vm = Vm::builder().collector(collector).gc_stress(1).gc_verify(true).build().unwrap();
    vm.register("meddle", |context: &mut Context, _: Rest<()>| operate(context)).unwrap();
    vm.register("ask", |_: Rest<()>| Suspend::new(())).unwrap();
    vm.register("Cell", |_: Rest<()>| Cell).unwrap();
    let values = eval(&mut vm, SETUP);
    let mut pool = Pool { dice: Rng::with_seed(seed), values, tasks: Vec::new(), allowance: 0 };
    for _ in 0..120 {
        vm.set_fuel(Some(pool.dice.u64(..60)));
        match pool.dice.u8(..40) {
            0 => vm = fork(&mut vm, &mut pool),
            1 => vm.interrupter().interrupt(),
            2 => vm.fail_allocation(Some(pool.dice.u64(1..8))),
            _ => {}
        }
        pool.allowance = 6;
        drop(operate(&mut vm.lend(&mut pool)));
        vm.fail_allocation(None);
    }
    vm.set_fuel(None);
    vm.interrupter().clear();
    assert_works(&mut vm);
}

#[test]
fn no_order_of_operations_harms_a_vm() {
    let seeds = if std::env::var_os("CHENEY_LONG_TESTS").is_some() { 1000 } else { 6 };
    (0..seeds).for_each(shuffle);
}
