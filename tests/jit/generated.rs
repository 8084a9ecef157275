//! Random programs, run as tasks that pause every few steps, behave as they do with the JIT off.

use cheney_vm::{Jit, Program, Step, Value, Vm};

use crate::subject::{Failure, Written, failure, setting};
use crate::{bytecode, hot};

const FUEL: u64 = 4000;

#[derive(Debug, PartialEq)]
struct Outcome {
    /// The result, unless it was still paused when the fuel ran out.
    result: Option<Result<String, Failure>>,
    /// The fuel used and the length of the output, at each pause.
    pauses: Vec<(u64, usize)>,
    output: String,
}

/// What a program does, and how many times it was compiled.
fn run(program: &Program, seed: u64, jit: Jit) -> (Outcome, u64) {
    let (output, mut random) = (Written::default(), fastrand::Rng::with_seed(seed));
    let builder = Vm::builder().jit(jit).max_depth(60).max_memory(64 << 20);
    let mut vm = builder.jit_stress(seed as u32 % 2 * 23).output(output.clone()).build().unwrap();
    let script = vm.load(program).unwrap();
    let (task, mut result, mut pauses) = (vm.spawn(&script, ()).unwrap(), None, Vec::new());
    while result.is_none() && vm.fuel_used() < FUEL {
        result = match vm.resume::<Value>(&task, random.u64(1..40)) {
            Ok(Step::Done(value)) => Some(vm.show(&value).map_err(failure)),
            Ok(_) => None,
            Err(error) => Some(Err(failure(error))),
        };
        vm.flush().unwrap();
        pauses.push((vm.fuel_used(), output.text().len()));
        if pauses.len().is_multiple_of(8) {
            vm.collect_garbage();
            vm.verify_heap().unwrap();
        }
    }
    assert_eq!(vm.jit_stats().failed(), 0, "seed {seed}");
    (Outcome { result, pauses, output: output.text() }, vm.jit_stats().compiled())
}

fn agree(program: impl Fn(u64) -> Program) {
    let first = setting("CHENEY_FIRST_SEED", 0);
    let count = setting("CHENEY_SEEDS", if cfg!(debug_assertions) { 4 } else { 60 });
    let mut compiled = 0;
    for seed in first..first + count {
        let program = program(seed);
        let ((expected, _), (outcome, count)) =
            (run(&program, seed, Jit::Off), run(&program, seed, Jit::Seeded(seed)));
        assert_eq!(outcome, expected, "seed {seed}");
        compiled += count;
    }
    assert!(compiled >= count, "too little was compiled to test much");
}

#[test]
fn hot_loops() {
    agree(|seed| Program::compile("hot", &hot::program(seed, 1, 1)).unwrap());
}

#[test]
fn bytecode() {
    let text = |seed| bytecode::program(bytecode::Dice::new(&[], seed));
    agree(|seed| Program::assemble("generated", &text(seed)).unwrap());
}
