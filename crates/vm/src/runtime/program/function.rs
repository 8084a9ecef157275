//! Functions, and places in them.

use cheney_bytecode as bytecode;
use cheney_gc::raw::Descriptor;
use cheney_slots::{self as slots, OperationIndex};

use super::Module;
use crate::runtime::Name;
use crate::runtime::code::{Callee, Code};
use crate::runtime::descriptors::Descriptors;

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

impl Descriptors {
    /// The fewest and the most arguments that a function takes.
    pub(crate) fn arities(&self, function: Descriptor) -> (u8, u8) {
        let &Function { module, index, arity, .. } = self.function(function);
        let defaults = self.module(module).source().with_shorter(index).count() - 1;
        (arity - defaults as u8, arity)
    }

    /// What runs when `function` is given `count` arguments, if its descriptor has been made. That is
    /// the function itself, or one of its shorter ones.
    #[cfg(feature = "jit")]
    pub(crate) fn function_for_count(&self, function: Descriptor, count: u8) -> Option<Descriptor> {
        let &Function { module, index, arity, .. } = self.function(function);
        let (module, left_out) = (self.module(module), arity.checked_sub(count)?);
        module.functions[module.source().with_shorter(index).nth(left_out.into())?]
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
