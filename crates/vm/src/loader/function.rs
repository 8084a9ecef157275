//! Making a function ready to run: linking, translating and packing it.

use cheney_bytecode::{FunctionKind, Instruction};
use cheney_gc::OutOfMemory;
use cheney_gc::raw::{Descriptor, Header, RootHandle, WordIndex};
use cheney_slots::{
    CaptureIndex, FunctionIndex, Operators, Resumption, Stop, StringIndex, translate_to_resume,
};

use crate::debugger::Debugging;
use crate::jit::Tiering;
use crate::runtime::code::{Code, Ip, Links};
use crate::runtime::object::{class, closure, text};
use crate::runtime::program::{Function, Module};
use crate::runtime::{Result, Runtime};

/// The slots above a frame that slow paths may push to without making room.
const SPARE_SLOTS: usize = 4;

/// The most operations that one instruction is expected to become. Room for that is charged
/// before a function is translated, and what was not needed is refunded.
fn expected_operations(instruction: &Instruction) -> usize {
    match instruction {
        Instruction::IterNext(_) | Instruction::IterNextPair(_) => 3,
        _ => 1,
    }
}

/// Resolves the globals, strings and functions that a function names, once they have been linked.
struct Linked<'m> {
    module: &'m Module,
    function: usize,
}

const LINKED: &str = "all that a function names is linked before it is translated";

impl Links for Linked<'_> {
    fn global(&self, name: StringIndex) -> RootHandle {
        self.module.global_root(name).expect(LINKED)
    }

    fn string(&self, index: StringIndex) -> RootHandle {
        self.module.string_root(index).expect(LINKED)
    }

    fn is_short(&self, index: StringIndex) -> bool {
        self.module.string(index.0).len() < text::SHORT
    }

    fn closure_header(&self, function: FunctionIndex) -> Header {
        let captures = self.module.source().functions[function.get()].captures;
        closure::header(self.module.functions[function.get()].expect(LINKED), captures)
    }

    fn capture(&self, index: CaptureIndex) -> WordIndex {
        let function = &self.module.source().functions[self.function];
        match function.kind {
            FunctionKind::Method => class::CAPTURES + index.get(),
            _ => closure::first_capture(function.captures) + index.get(),
        }
    }
}

impl Runtime {
    /// The first operation of `function`, which must be reachable. This translates it if necessary.
    #[inline]
    pub(crate) fn entry_of(&mut self, function: Descriptor) -> Result<Ip> {
        if self.realm.descriptors.function(function).code.is_none() {
            self.translate_function(function, &[])?;
        }
        Ok(self.realm.descriptors.function(function).code().entry())
    }

    /// Translates `function` for the first time. For each of `stops`, returns how a saved frame
    /// resumes there.
    #[cold]
    pub(crate) fn translate_function(
        &mut self,
        function: Descriptor,
        stops: &[Stop],
    ) -> Result<Vec<Option<Resumption>>> {
        assert!(self.realm.descriptors.function(function).code.is_none());
        let &Function { module, index, .. } = self.realm.descriptors.function(function);
        let loaded = self.realm.descriptors.module(module);
        let (program, module_index) = (loaded.program.clone(), loaded.index);
        let instructions = &program.program().modules[module_index].functions[index].code;

        let statements = Debugging::statements(self, function);
        let estimate = Code::expected_bytes(instructions.iter().map(expected_operations).sum());
        self.charge(estimate)?;
        let code = instructions.iter().try_for_each(|&it| self.link(module, it)).and_then(|()| {
            let links = Linked { module: self.realm.descriptors.module(module), function: index };
            let is_defined = |name| self.is_surely_defined(links.global(name));
            let operators =
                if self.options.host_objects { Operators::Overloaded } else { Operators::Plain };
            let (slots, resumptions) = translate_to_resume(
                &program,
                module_index,
                index,
                is_defined,
                operators,
                stops,
                &statements,
            );
            Code::new(slots, &links, self.dispatch)
                .zip(Some(resumptions))
                .ok_or_else(|| self.halt(OutOfMemory::TooLarge))
        });
        self.refund(estimate);
        let (code, resumptions) = code?;
        self.charge_to(function, code.bytes())?;
        if index == 0 {
            self.note_top_level(module);
        }

        let stack = &mut self.realm.stack;
        stack.margin = stack.margin.max(code.slots.slots() as usize + SPARE_SLOTS);
        self.realm.descriptors.function_mut(function).code = Some(code);
        self.realm.descriptors.add_code(function);
        self.fit_slices_to_code();
        Tiering::note_translation(self, function);
        Debugging::note_translation(self, function);
        Ok(resumptions)
    }

    /// Finds or makes what an instruction names.
    fn link(&mut self, module: Descriptor, instruction: Instruction) -> Result<()> {
        use Instruction::*;
        match instruction {
            String(index) => self.link_literal(module, index),
            GetGlobal(name) | SetGlobal(name) | DefineGlobal(name) => {
                self.link_global(module, name)
            }
            Closure(function, _) => self.link_function(module, function).map(drop),
            _ => Ok(()),
        }
    }
}
