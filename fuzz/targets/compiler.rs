//! Any source text is refused, or gives a file that loads and runs cleanly.

#![no_main]

use cheney_fuzz::outcome::run_briefly;
use cheney_vm::{ErrorKind, Program, decode_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match decode_source("fuzz", bytes).and_then(|source| Program::compile("fuzz", &source)) {
        Ok(program) => {
            Program::from_bytes(&program.to_bytes()).expect("the loader takes what is compiled");
            run_briefly(&program, bytes.len());
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Compile),
    }
});
