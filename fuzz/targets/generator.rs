//! Valid bytecode, steered by the fuzzer, behaves the same in every configuration.

#![no_main]

use cheney_fuzz::generate::{Dice, program};
use cheney_fuzz::outcome::run_everywhere;
use cheney_vm::Program;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let text = program(Dice::new(choices, 0));
    run_everywhere(&Program::assemble("generated", &text).expect("it is valid"));
});
