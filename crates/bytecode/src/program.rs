//! A program as plain data: what a compiler makes and a `.bc` file holds.

use std::sync::Arc;

use crate::Instruction;

/// The most slots that one frame may use, for parameters, locals and temporaries together.
pub const MAX_STACK: u32 = 65_500;

/// The most captures that a function or class may have.
pub const MAX_CAPTURES: u32 = 65_535;

/// The most bytes in the name of a variable, property, function, class or module.
///
/// Each use of a name takes time in proportion to its length, but only a few bytes of a file.
pub const MAX_NAME: usize = 4096;

/// A program and all that it imports.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Program {
    /// The first is the entry. A module imports only later ones, so there are no cycles.
    pub modules: Vec<Module>,
}

/// The code of one source file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Module {
    /// The file's name, as errors show it.
    pub name: Arc<str>,
    /// The source text, for errors to quote. A `.bc` file does not keep it.
    pub source: Option<Arc<str>>,
    /// String constants, and the names that instructions use.
    pub strings: Vec<Arc<str>>,
    /// Number constants.
    pub numbers: Vec<f64>,
    /// The first is the top level, and the only [`FunctionKind::Script`].
    pub functions: Vec<Function>,
    /// Class declarations.
    pub classes: Vec<Class>,
}

impl Module {
    /// The index of a function, and those of its [shorter](Function::shorter) ones in order.
    pub fn with_shorter(&self, function: usize) -> impl Iterator<Item = usize> {
        let shorter = |&index: &usize| Some(self.functions.get(index)?.shorter? as usize);
        std::iter::successors(Some(function), shorter).take(1 + usize::from(u8::MAX))
    }

    /// The class that has `function` as a method, or as one of a method's shorter functions.
    pub fn class_of(&self, function: usize) -> Option<&Class> {
        let is_it =
            |&method: &u32| self.with_shorter(method as usize).any(|index| index == function);
        self.classes.iter().find(|class| class.methods.iter().any(is_it))
    }
}

/// How a function is entered, and so what slot 0 of its frame holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FunctionKind {
    /// A module's top level, with no parameters or captures. Slot 0 holds its closure.
    #[default]
    Script,
    /// A function that [`Instruction::Closure`] makes. Slot 0 holds the closure.
    Function,
    /// A method of one class, whose captures it shares. Slot 0 holds `this`.
    Method,
}

/// A function's code. Its frame starts with slot 0 and then the parameters.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// The name, as an index into the module's strings. It is empty if the function has none.
    pub name: u32,
    /// How the function is entered.
    pub kind: FunctionKind,
    /// The number of parameters.
    pub arity: u8,
    /// The index of the function that runs in its place for a call with fewer arguments. That has
    /// the same kind and captures, and one parameter less.
    pub shorter: Option<u32>,
    /// The number of captures. For a method, that of its class.
    pub captures: u32,
    /// The instructions. Jumps and ranges name them by index.
    pub code: Vec<Instruction>,
    /// The `try` ranges, each before any that contains it.
    pub tries: Vec<TryRange>,
    /// Where each instruction came from. Empty if unknown.
    pub positions: Vec<Position>,
    /// The names of the local variables. Empty if unknown.
    pub variables: Vec<Variable>,
    /// The names of the captures, as indexes into the module's strings. Empty if unknown.
    pub capture_names: Vec<u32>,
}

/// A class declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class {
    /// The name, as an index into the module's strings.
    pub name: u32,
    /// The number of captures, which all its methods share.
    pub captures: u32,
    /// The methods, as indexes into the module's functions. Of two with one name, the later wins.
    pub methods: Vec<u32>,
}

/// What a handler receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TryKind {
    /// The thrown value.
    Catch,
    /// The thrown value and its trace, wrapped for [`Instruction::Rethrow`].
    Finally,
    /// The same, for a handler that may catch the value. Unlike a `Finally`, it doesn't run when a
    /// fiber is closed or a program is cancelled.
    Match,
}

/// Instructions whose errors go to a handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TryRange {
    /// The first instruction covered.
    pub start: u32,
    /// The instruction after the last one covered.
    pub end: u32,
    /// Where the handler starts.
    pub handler: u32,
    /// The slots of the frame that are kept. What the handler receives is pushed above them.
    pub depth: u32,
    /// What the handler receives.
    pub kind: TryKind,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, from 1.
    pub line: u32,
    /// The column, in code points from 1.
    pub column: u32,
}

/// A place at which a debugger can stop. A program does not hold these: a debugger works them out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StatementStart {
    /// The statement's first instruction.
    pub instruction: u32,
    /// Where its text starts.
    pub position: Position,
}

/// The name of the variable in a slot, over a run of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The name, as an index into the module's strings.
    pub name: u32,
    /// The slot.
    pub slot: u32,
    /// The first instruction at which the slot holds the variable.
    pub start: u32,
    /// The instruction after the last at which it does.
    pub end: u32,
}
