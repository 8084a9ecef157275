//! Running bytecode, which needs none of the crate's features.

use cheney_vm::{ErrorKind, Program, Vm};

fn file() -> Vec<u8> {
    Program::assemble("six", "number 6 \n number 7 \n multiply \n return").unwrap().to_bytes()
}

#[test]
fn a_bytecode_file_runs() {
    assert!(Program::is_bytecode(&file()));
    let program = Program::from_bytes(&file()).unwrap();
    assert_eq!(Vm::new().unwrap().run(&program).unwrap().as_number(), Some(42.0));
}

#[test]
fn a_truncated_file_is_refused() {
    let file = file();
    for length in 0..file.len() {
        assert_eq!(Program::from_bytes(&file[..length]).unwrap_err().kind(), ErrorKind::Bytecode);
    }
}
