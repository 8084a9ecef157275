//! Makes valid programs that no compiler would.

use std::iter::repeat_with;
use std::sync::Arc;

use fastrand::Rng;

use crate::definition::Operand;
use crate::instruction::DEFINITIONS;
use crate::{
    Class, Function, FunctionKind, Instruction, Module, Position, Program, TryKind, TryRange,
    Variable, verify,
};

/// Text that could be taken for syntax, or for another entry.
const STRINGS: &[&str] = &[
    "",
    "a",
    "a",
    "f",
    "init",
    "anonymous",
    "name",
    "methods",
    "L0",
    "#0",
    "@1:1",
    "a.1",
    "a:",
    ".script",
    "; ,",
    "\"",
    "\\",
    "'",
    "\r\n",
    "\0",
    "é",
    "\u{301}",
    "\u{feff}",
    "\u{2028}",
    "😀",
];

const NUMBERS: &[f64] = &[0.0, -0.0, 0.1, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];

fn several<T>(rng: &mut Rng, least: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let count = rng.usize(least..least + 4);
    repeat_with(|| make(rng)).take(count).collect()
}

fn string(rng: &mut Rng) -> Arc<str> {
    match rng.u8(..10) {
        0 => "long".repeat(40).into(),
        1 => several(rng, 1, |rng| rng.char(..).to_string()).concat().into(),
        _ => STRINGS[rng.usize(..STRINGS.len())].into(),
    }
}

fn number(rng: &mut Rng) -> f64 {
    let any = f64::from_bits(rng.u64(..));
    *NUMBERS.get(rng.usize(..2 * NUMBERS.len())).unwrap_or(&any)
}

/// Starts from bare declarations, and keeps each random change that the verifier accepts.
pub(super) fn program(rng: &mut Rng) -> Program {
    let mut program = Program { modules: vec![module(rng), module(rng)] };
    for _ in 0..150 {
        let mut changed = program.clone();
        let functions = &mut changed.modules[rng.usize(..2)].functions;
        let index = rng.usize(..functions.len());
        change(rng, &mut functions[index]);
        if verify(changed.clone()).is_ok() {
            program = changed;
        }
    }
    program
}

fn module(rng: &mut Rng) -> Module {
    let mut classes = several(rng, 0, |rng| Class {
        name: rng.u32(..4),
        captures: rng.u32(..3),
        methods: Vec::new(),
    });
    let mut functions = vec![function(rng, FunctionKind::Script, 0)];
    for index in 1..rng.u32(1..5) {
        let (owner, captures) = (rng.usize(..4), rng.u32(..3));
        functions.push(match classes.get_mut(owner) {
            Some(class) => {
                class.methods.push(index);
                rng.shuffle(&mut class.methods);
                function(rng, FunctionKind::Method, class.captures)
            }
            None => function(rng, FunctionKind::Function, captures),
        });
    }
    Module {
        name: string(rng),
        source: None,
        strings: several(rng, 4, string),
        numbers: several(rng, 1, number),
        functions,
        classes,
    }
}

fn function(rng: &mut Rng, kind: FunctionKind, captures: u32) -> Function {
    let is_script = kind == FunctionKind::Script;
    let names = if rng.bool() { captures } else { 0 };
    Function {
        name: rng.u32(..4),
        kind,
        arity: if is_script { 0 } else { rng.u8(..4) },
        captures,
        code: vec![Instruction::Nil, Instruction::Return],
        positions: vec![Position::default(); 2 * rng.usize(..2)],
        capture_names: (0..names).map(|_| rng.u32(..4)).collect(),
        ..Function::default()
    }
}

fn change(rng: &mut Rng, function: &mut Function) {
    let length = function.code.len() as u32;
    let (start, end) = (rng.u32(..=length), rng.u32(..=length));
    match rng.u8(..10) {
        0 => {
            function.variables.push(Variable { name: rng.u32(..6), slot: rng.u32(..4), start, end })
        }
        1..4 => function.tries.push(TryRange {
            start,
            end,
            handler: rng.u32(..length),
            depth: rng.u32(1..4),
            kind: [TryKind::Catch, TryKind::Finally][rng.usize(..2)],
        }),
        _ => {
            let definition = &DEFINITIONS[rng.usize(..DEFINITIONS.len())];
            let jumps = definition.operands == [Operand::Target];
            let values = [rng.u32(..if jumps { length } else { 4 }), rng.u32(..3)];
            let instruction = (definition.build)(values);
            function.code.insert(start as usize, instruction);
            if !function.positions.is_empty() {
                let (line, column) = (rng.u32(..), rng.u32(..3));
                function.positions.push(Position { line, column });
            }
        }
    }
}
