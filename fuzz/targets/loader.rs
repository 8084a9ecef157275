//! Any `.bc` file is refused, or runs cleanly.

#![no_main]

use cheney_fuzz::checksum::repaired;
use cheney_fuzz::outcome::run_briefly;
use cheney_vm::{ErrorKind, Program};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Program::from_bytes(&repaired(bytes.to_vec())) {
        Ok(program) => {
            Program::assemble("listing", &program.disassemble()).expect("a listing assembles");
            run_briefly(&program, bytes.len());
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Bytecode),
    }
});
