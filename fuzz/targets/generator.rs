//! Valid bytecode, steered by the fuzzer, behaves the same in every configuration.

#![no_main]

use cheney_fuzz::generate::{Dice, program};
use cheney_fuzz::outcome::run_briefly;
use cheney_vm::Program;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let text = program(Dice::new(choices, 0));
    let program = Program::assemble("generated", &text).expect("it is valid");
    // The first configuration has only slow paths, which define the language.
    let expected = run_briefly(&program, 0);
    run_briefly(&program, choices.len()).must_match(&expected, "the chosen configuration");
});
