//! Valid bytecode, steered by the fuzzer, behaves the same in every configuration.

#![no_main]

use cheney_fuzz::generate::{Dice, program};
use cheney_fuzz::outcome::{run, run_briefly};
use cheney_vm::{Jit, Program};

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let text = program(Dice::new(choices, 0));
    let program = Program::assemble("generated", &text).expect("it is valid");
    // The first configuration has only slow paths, which define the language.
    let expected = run_briefly(&program, 0);
    run_briefly(&program, choices.len()).must_match(&expected, "the chosen configuration");

    // Compiling takes far longer than running, so only some inputs are compiled, and those run on.
    if let [.., seed, exits, collections] = *choices
        && choices.len().is_multiple_of(4)
    {
        let compiled = run(&program, |builder| {
            let builder = builder.jit(Jit::Seeded(seed.into())).jit_stress((exits % 32).into());
            builder.gc_stress((collections % 8).into()).gc_verify(true)
        });
        compiled.must_match(&run(&program, |builder| builder), "the JIT");
    }
});
