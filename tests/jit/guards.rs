//! Each program in `tests/lox/jit` really meets the guard or the assumption that it is there for.
//! The language tests check what it prints.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use cheney_vm::{Jit, Program, Vm};

use crate::subject::Written;

/// The JIT's events, and its reasons for leaving, in a run of some source.
fn log_of(source: &str) -> String {
    let mut log = Written::default();
    let mut events = log.clone();
    let builder = Vm::builder().jit(Jit::Eager).output(io::sink());
    let mut vm =
        builder.on_jit_event(move |event| writeln!(events, "{event}").unwrap()).build().unwrap();
    vm.run(&Program::compile("test", source).unwrap()).unwrap();
    vm.jit_stats().exits().for_each(|(reason, _)| writeln!(log, "{reason}").unwrap());
    log.text()
}

#[test]
fn each_program_does_to_the_jit_what_it_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lox/jit");
    let mut faults = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let source = fs::read_to_string(&path).unwrap();
        let wanted = source.lines().find_map(|line| line.strip_prefix("// jit: "));
        let log = log_of(&source);
        if !wanted.is_some_and(|wanted| log.contains(wanted)) {
            faults.push(format!("{} wants {wanted:?} in:\n{log}", path.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Source can't make such a loop.
#[test]
fn a_loop_with_two_ways_in() {
    let text = "
        .function tangle arity 2
            get_local 2
            jump_if_true second
        first:
            get_local 1
            number 1
            add
            set_local 1
            pop
        second:
            get_local 1
            number 2
            multiply
            set_local 1
            number 1000
            less
            jump_if_true first
            get_local 1
            return
        .script
            closure tangle
            return";
    let mut vm = Vm::builder().jit(Jit::Eager).build().unwrap();
    let tangle = vm.run(&Program::assemble("tangle", text).unwrap()).unwrap();
    for (skips, expected) in [(false, 1534), (true, 1022)].repeat(4) {
        assert_eq!(vm.call::<u32>(&tangle, (1, skips)).unwrap(), expected);
    }
    let stats = vm.jit_stats();
    assert!(stats.exits().any(|(reason, _)| reason == "a loop with two ways in"), "{stats:?}");
}
