//! A host, a state that has every kind of object, and all that can be done with a restored VM.

use cheney_vm::{
    Builder, Collector, ErrorKind, HostObject, Jit, Members, Program, Result, Suspend, TaskState,
    Value, Vm,
};

use crate::checksum::{HEADER, repaired};

const SOURCE: &str = r#"
fun make(step) {
  class Base { init(x) { this.x = x; } get() { yield(this.x); return step; } }
  class Derived < Base { get() { return super.get() + step; } }
  return Derived;
}
fun counter() { var n = 0; return fun () => n += 1; }
var next = counter();
var thing = make(2)(1.5);
var map = #{"a": 1, [thing]: [thing, -3], "c": nil};
map.remove("a");
var error;
try { nil.x; } catch (e) { error = e; }
var found = Regex("(b)|(é)").find("aé");
var rest = [range(3), "hi".encode(), WeakRef(thing), WeakRef("a constant"), math.sqrt, error, found];
var long = "é".repeat(96) + "a";
var longer = [long + "b", long];
long = nil;
var bound = [thing.get, rest.push, rest.map, token.id];
var waiting = Fiber(fun () { for (var k, v in map) for (var c in "éa") thing.get(); });
waiting.resume();
var fresh = Fiber(next);
fun probe() {
  for (var each in bound) try { Fiber(each).resume(); } catch {}
  for (var i in range(9)) print [next(), waiting.resume(), found.group(2), rest[2].get()];
  throw error;
}
fun main() {
  for (var item in Fiber(fun () {
    try { throw map; } finally { [3, 1, 2].sort(fun (a, b) => ask(a) < b); }
  })) print item;
}
fun spin() { for (var i = 0; true; i += 1) next(); }
"#;

pub struct Token(u8);

impl HostObject for Token {
    const NAME: &str = "Token";
    const SLOTS: usize = 1;

    fn define(members: &mut Members<Self>) {
        members.method("id", |token: &Token| token.0);
        members.saving(|it| Ok(vec![it.0]), |bytes| Ok(Token(*bytes.first().ok_or("no id")?)));
    }
}

fn prepare(vm: &mut Vm) -> Result<()> {
    vm.declare_type::<Token>()?;
    vm.register("ask", |_: Value| Suspend::new(()))
}

fn program() -> Program {
    Program::from_bytes(&Program::compile("sample", SOURCE).unwrap().to_bytes()).unwrap()
}

/// A state with tasks that are new, paused and suspended.
pub fn sample() -> Vec<u8> {
    let mut vm = Vm::new().unwrap();
    prepare(&mut vm).unwrap();
    vm.set_global("token", Token(7)).unwrap();
    vm.run(&program()).unwrap();
    for (name, fuel) in [("main", Some(1000)), ("spin", Some(20)), ("probe", None)] {
        let function = vm.global(name).unwrap();
        let task = vm.spawn(&function, ()).unwrap();
        fuel.map(|fuel| vm.resume::<()>(&task, fuel).unwrap());
        vm.keep_task(name, &task).unwrap();
    }
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    state
}

/// Where each of a state's programs is.
pub fn programs_in(state: &[u8]) -> Vec<std::ops::Range<usize>> {
    let starts = (0..state.len()).filter(|&at| state[at..].starts_with(b"\x89Lox"));
    let programs = starts.filter_map(|start| {
        let length = u64::from_le_bytes(*state.get(start + 8..)?.first_chunk()?);
        let end = usize::try_from(length).ok()?.checked_add(start + HEADER)?;
        (end <= state.len()).then_some(start..end)
    });
    programs.collect()
}

/// Mends every checksum, so that damage gets past them.
pub fn mended(mut state: Vec<u8>) -> Vec<u8> {
    for program in programs_in(&state).into_iter().take(8) {
        let sound = repaired(state[program.clone()].to_vec());
        state[program].copy_from_slice(&sound);
    }
    repaired(state)
}

fn builder(choice: usize) -> Builder {
    let builder = Vm::builder().fuel(1500).max_memory(16 << 20).max_depth(100);
    match choice % 16 {
        0 => builder.jit(Jit::Seeded(choice as u64)),
        1 => builder.gc_stress(7).gc_verify(true),
        2 => builder.collector(Collector::Incremental).gc_stress(7).gc_verify(true),
        3..8 => builder.collector(Collector::Semispace),
        _ => builder,
    }
}

/// Restores a state with the settings that a number picks, and runs, reloads and saves it. Tells
/// whether it was accepted. Panics if the VM does, or is left with a damaged heap.
pub fn restore_and_use(state: &[u8], choice: usize) -> bool {
    let mut vm = match builder(choice).restore(state, prepare) {
        Ok(vm) => vm,
        Err(error) => {
            let is_clear = matches!(error.kind(), ErrorKind::State | ErrorKind::OutOfMemory);
            assert!(is_clear && error.message().len() > 20, "{error:?}");
            return false;
        }
    };
    let check = |outcome: Result<()>| {
        let Err(error) = outcome else { return };
        assert!(!format!("{error:?}").starts_with("Panic"), "{error:?}");
    };
    vm.verify_heap().expect("the heap is sound");
    if choice.is_multiple_of(5) {
        check(vm.save(Vec::new()));
    }
    if choice.is_multiple_of(7) {
        check(vm.reload(&program()).map(drop));
    }
    vm.collect_garbage();
    for name in vm.kept_names().iter().take(8) {
        let Ok(task) = vm.kept_task(name) else { continue };
        for _ in 0..4 {
            let step = match vm.task_state(&task) {
                Ok(TaskState::Suspended) => vm.answer::<Value>(&task, 2, 80),
                _ => vm.resume(&task, 80),
            };
            check(step.map(drop));
        }
    }
    vm.collect_garbage();
    vm.verify_heap().expect("the heap is sound");
    check(vm.save(Vec::new()));
    true
}
