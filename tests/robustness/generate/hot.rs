//! Loops that run until they are compiled and then change what their code assumed, and the
//! arithmetic that machine code does on integers.

use super::{FIELDS, Generator, Kind};

const PASSES: usize = 10;

const EDGES: [&str; 8] = [
    "2147483647",
    "-2147483648",
    "4294967295",
    "9007199254740991",
    "-9007199254740991",
    "-0",
    "-3",
    "31",
];

impl Generator<'_> {
    pub(super) fn hot_loop(&mut self) {
        let (shape, moment) = (self.stack.clone(), 2 + self.dice.below(PASSES / 2));
        self.counted(PASSES, |generator, counter| {
            let usual = generator.label();
            generator.emit(format_args!("get_global {counter}"), 0, &[Kind::Number]);
            generator.emit(format_args!("number {moment}"), 0, &[Kind::Number]);
            generator.emit("equal", 2, &[Kind::Any]);
            generator.emit(format_args!("jump_if_false {usual}"), 1, &[]);
            generator.change();
            generator.restore(&shape);
            generator.place(&usual);
            generator.attempt();
        });
    }

    /// Changes a number, a shape, a callee or the kind of a variable.
    fn change(&mut self) {
        let kind = self.any_kind();
        match self.dice.below(4) {
            0 => {
                self.edge();
                self.assign();
            }
            1 if !self.classes.is_empty() => {
                let field = self.dice.pick(&FIELDS);
                self.operation(&[Kind::Instance, kind], &format!("set_property {field}"), kind);
            }
            way => {
                let other = if way == 2 { kind } else { self.any_kind() };
                self.value(other);
                match self.slot_for(kind, 1..self.stack.len() - 1) {
                    Some(slot) if self.dice.one_in(2) => {
                        self.emit(format_args!("set_local {slot}"), 0, &[]);
                    }
                    _ => {
                        let name = self.global_for(kind);
                        self.emit(format_args!("define_global {name}"), 1, &[]);
                    }
                }
            }
        }
    }

    fn edge(&mut self) {
        let number = self.dice.pick(&EDGES);
        self.emit(format_args!("number {number}"), 0, &[Kind::Number]);
    }

    pub(super) fn make_integer(&mut self) {
        let (module, name) = self.dice.pick(&[
            ("math", "min"),
            ("math", "max"),
            ("math", "floor"),
            ("bits", "band"),
            ("bits", "bxor"),
            ("bits", "mul"),
            ("bits", "shl"),
            ("bits", "sar"),
        ]);
        self.emit(format_args!("get_global {module}"), 0, &[Kind::Any]);
        if self.dice.one_in(3) {
            self.edge();
        } else {
            self.value(Kind::Number);
        }
        self.value(Kind::Number);
        let count = if name == "floor" { 1 } else { 2 };
        if count == 1 {
            self.emit("divide", 2, &[Kind::Number]);
        }
        self.emit(format_args!("invoke {name} {count}"), count + 1, &[Kind::Number]);
    }
}
