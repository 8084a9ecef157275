//! Writes valid bytecode, as text, that the compiler would never emit.
//!
//! The generator keeps a guess at the kind of value in each slot. It mostly heeds that guess, and
//! catches most errors, so that programs run on for long enough to fill the caches.

mod control;
mod declarations;
mod dice;
mod hot;
mod steps;
mod values;

use std::fmt::{Display, Write};

pub use dice::Dice;

/// What a slot probably holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Any,
    Number,
    Text,
    List,
    Map,
    Range,
    Cell,
    Fiber,
    Instance,
    Class,
    /// Part of the state of a loop, which other steps leave alone.
    State,
    /// A closure of the function with this index.
    Function(usize),
}

/// The kinds that need nothing to have been declared. Each has globals of its own.
const PLAIN: [Kind; 7] =
    [Kind::Any, Kind::Number, Kind::Text, Kind::List, Kind::Map, Kind::Range, Kind::Cell];

/// Bytecode can spell names that source can't, such as the one that the VM keeps in an `Error`.
const FIELDS: [&str; 8] = ["a", "b", "a", "b", "c", "message", "\"<dictionary>\"", "first"];

/// The methods that classes choose from, with their arities.
const METHODS: [(&str, usize); 2] = [("first", 0), ("second", 1)];

/// A function that has been written. Only later code calls it, so there is little recursion.
#[derive(Clone)]
struct Function {
    arity: usize,
    captures: Vec<Kind>,
    yields: bool,
}

struct Generator<'a> {
    dice: Dice<'a>,
    text: String,
    lines: usize,
    labels: usize,
    functions: Vec<Function>,
    /// The captures of each class that has been written.
    classes: Vec<Vec<Kind>>,
    /// The function being written.
    current: Function,
    is_script: bool,
    stack: Vec<Kind>,
    /// The slots below this may not be popped.
    floor: usize,
    /// How many more steps the function may take, and how deeply the generator has recursed.
    budget: usize,
    nesting: usize,
}

/// The text of a program, in which each instruction has a line of its own.
pub fn program(dice: Dice<'_>) -> String {
    let mut generator = Generator {
        dice,
        text: String::new(),
        lines: 0,
        labels: 0,
        functions: Vec::new(),
        classes: Vec::new(),
        current: Function { arity: 0, captures: Vec::new(), yields: false },
        is_script: false,
        stack: Vec::new(),
        floor: 1,
        budget: 0,
        nesting: 0,
    };
    generator.modules();
    generator.text
}

impl Generator<'_> {
    fn line(&mut self, line: impl Display) {
        self.lines += 1;
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    /// Writes an instruction, and applies its effect on the stack.
    fn emit(&mut self, instruction: impl Display, pops: usize, pushes: &[Kind]) {
        let line = self.lines + 1;
        self.line(format_args!("    {instruction} @{line}:1"));
        self.stack.truncate(self.stack.len() - pops);
        self.stack.extend(pushes);
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    fn place(&mut self, label: &str) {
        self.line(format_args!("{label}:"));
    }

    /// How many values may be popped.
    fn room(&self) -> usize {
        self.stack.len() - self.floor
    }

    /// Whether to ignore kinds this time.
    fn is_careless(&mut self) -> bool {
        self.dice.one_in(60)
    }

    fn any_kind(&mut self) -> Kind {
        match self.dice.below(12) {
            0 | 1 if !self.classes.is_empty() => Kind::Instance,
            2 if !self.classes.is_empty() => Kind::Class,
            3 if !self.functions.is_empty() => {
                Kind::Function(self.dice.below(self.functions.len()))
            }
            4 if self.functions.iter().any(|it| it.yields) => Kind::Fiber,
            5..8 => Kind::Number,
            _ => self.dice.pick(&PLAIN),
        }
    }

    /// A slot in a range that suits a kind.
    fn slot_for(&mut self, kind: Kind, slots: std::ops::Range<usize>) -> Option<usize> {
        let is_any = kind == Kind::Any || self.is_careless();
        let slots: Vec<_> = slots.filter(|&slot| is_any || self.stack[slot] == kind).collect();
        (!slots.is_empty()).then(|| self.dice.pick(&slots))
    }

    fn capture_for(&mut self, kind: Kind) -> Option<usize> {
        let is_any = kind == Kind::Any || self.is_careless();
        let captures = self.current.captures.iter().enumerate();
        let found: Vec<_> = captures.filter(|it| is_any || *it.1 == kind).map(|it| it.0).collect();
        (!found.is_empty()).then(|| self.dice.pick(&found))
    }

    /// The name of a global that holds a kind.
    fn global_for(&mut self, kind: Kind) -> String {
        match kind {
            Kind::Function(index) => format!("function{index}"),
            Kind::State => "Any0".to_owned(),
            Kind::Class => format!("class{}", self.dice.below(self.classes.len().max(1))),
            _ => format!("{kind:?}{}", self.dice.below(2)),
        }
    }
}
