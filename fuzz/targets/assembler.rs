//! Any text is refused, or gives a program that survives a listing and runs cleanly.

#![no_main]

use cheney_fuzz::outcome::run_briefly;
use cheney_vm::{ErrorKind, Program};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Program::assemble("fuzz", text) {
        Ok(program) => {
            let again = Program::assemble("listing", &program.disassemble());
            assert_eq!(again.expect("a listing assembles").to_bytes(), program.to_bytes());
            run_briefly(&program, text.len());
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Bytecode),
    }
});
