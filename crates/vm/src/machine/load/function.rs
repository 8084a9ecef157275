//! Functions, and making them ready to run.

use cheney_bytecode::{self as bytecode, Instruction};
use cheney_gc::OutOfMemory;
use cheney_gc::raw::Descriptor;

use crate::machine::interpreter::{Callee, Code, Ip};
use crate::machine::translate::{Link, translate};
use crate::machine::{Machine, Result};

/// The most operations that one instruction is expected to become. Room for that is charged
/// before a function is translated, and what was not needed is refunded.
fn expected_operations(instruction: &Instruction) -> usize {
    if matches!(instruction, Instruction::IterNext(_) | Instruction::IterNextPair(_)) {
        3
    } else {
        2
    }
}

#[derive(Clone)]
pub(in crate::machine) struct Function {
    pub module: Descriptor,
    pub index: usize,
    pub arity: u8,
    pub captures: usize,
    /// Its slot code, once it has been called.
    pub code: Option<Code>,
}

impl Function {
    pub(super) fn new(module: Descriptor, index: usize, source: &bytecode::Function) -> Function {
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

impl Machine {
    /// The first operation of a reachable function, which is translated if it has not been.
    #[inline]
    pub(in crate::machine) fn entry_of(&mut self, function: Descriptor) -> Result<Ip> {
        if self.roots.descriptors.function(function).code.is_none() {
            self.translate_function(function)?;
        }
        Ok(self.roots.descriptors.function(function).code().entry())
    }

    #[cold]
    fn translate_function(&mut self, function: Descriptor) -> Result<()> {
        let &Function { module, index, .. } = self.roots.descriptors.function(function);
        let loaded = self.roots.descriptors.module(module);
        let (program, module_index) = (loaded.program.clone(), loaded.index);
        let source = &program.program().modules[module_index];
        let code = &source.functions[index].code;

        let estimate = Code::cost(code.iter().map(expected_operations).sum());
        self.charge(estimate)?;
        let links = code.iter().map(|&instruction| self.link(module, instruction));
        let translation = links.collect::<Result<Vec<Link>>>().and_then(|links| {
            let depths = program.depths(module_index, index);
            translate(source, index, depths, &links, self.probe.is_some())
                .ok_or_else(|| self.halt(OutOfMemory::TooLarge))
        });
        self.refund(estimate);
        let translation = translation?;
        self.charge_to(function, Code::cost(translation.operations.len()))?;

        let stack = &mut self.roots.stack;
        stack.margin = stack.margin.max(translation.frame_size);
        let descriptors = &mut self.roots.descriptors;
        descriptors.function_mut(function).code = Some(Code::new(translation, descriptors.fusion));
        descriptors.add_code(function);
        self.fit_slices_to_code();
        Ok(())
    }

    /// Finds or makes what an instruction names.
    fn link(&mut self, module: Descriptor, instruction: Instruction) -> Result<Link> {
        use Instruction::*;
        Ok(match instruction {
            String(index) => Link::Literal(self.link_literal(module, index)?),
            GetGlobal(name) | SetGlobal(name) | DefineGlobal(name) => {
                let cell = self.link_global(module, name)?;
                Link::Global { cell, is_defined: !self.cell(cell).is_absent() }
            }
            Closure(function, _) => Link::Function(self.link_function(module, function)?),
            _ => Link::None,
        })
    }
}
