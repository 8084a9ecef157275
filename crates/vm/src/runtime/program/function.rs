//! Functions, and places in them.

use cheney_bytecode as bytecode;
use cheney_gc::raw::Descriptor;
use cheney_slots::{self as slots, OperationIndex};

use super::Module;
use crate::runtime::Name;
use crate::runtime::code::{Callee, Code};

#[derive(Clone)]
pub(crate) struct Function {
    pub module: Descriptor,
    pub index: usize,
    pub arity: u8,
    pub captures: usize,
    /// The function's code, which is translated at its first call.
    pub code: Option<Code>,
}

impl Function {
    pub fn new(module: Descriptor, index: usize, source: &bytecode::Function) -> Function {
        Function {
            module,
            index,
            arity: source.arity,
            captures: source.captures as usize,
            code: None,
        }
    }

    #[inline]
    pub fn code(&self) -> &Code {
        self.code.as_ref().expect("a function that has run has code")
    }

    pub fn code_mut(&mut self) -> &mut Code {
        self.code.as_mut().expect("a function that has run has code")
    }

    pub fn callee(&self) -> Callee {
        Callee::function(self.code().entry(), self.arity)
    }
}

/// An operation, with the function and the module that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Located<'m> {
    pub descriptor: Descriptor,
    pub function: &'m Function,
    pub module: &'m Module,
    pub index: OperationIndex,
}

impl<'m> Located<'m> {
    pub fn slot_code(self) -> &'m slots::Code {
        &self.function.code().slots
    }

    pub fn operation(self) -> slots::Operation {
        self.slot_code().operation(self.index)
    }

    pub fn site(self) -> slots::Site<'m> {
        self.slot_code().site(self.index)
    }

    /// The function's bytecode.
    pub fn source(self) -> &'m bytecode::Function {
        &self.module.source().functions[self.function.index]
    }

    /// The name that the operation looks up.
    pub fn name(self) -> &'m Name {
        self.module.string(self.operation().name().expect("the operation has a name").0)
    }
}
