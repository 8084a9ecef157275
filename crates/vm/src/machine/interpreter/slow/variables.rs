//! Globals and cells, and the making of closures, classes and modules.

use std::any::Any;

use cheney_bytecode::Instruction;
use cheney_gc::raw::{Cell, Descriptor, Header, WordIndex};

use super::site::Origin;
use crate::machine::fault::MOST_CANDIDATES;
use crate::machine::interpreter::Family;
use crate::machine::interpreter::driver::Step;
use crate::machine::object::{closure, kind};
use crate::machine::{Fault, Machine, Result, Slot, Val};

impl Machine {
    pub(super) fn use_global(&mut self, family: Family) -> Result<Step> {
        let (origin, name, operation) = (self.origin(), self.name(), *self.operation());
        if family == Family::DefineGlobal {
            self.declare(Some(origin.module), &name, self.left_operand())?;
            return self.advance();
        }
        let cell =
            Cell(if family == Family::GetGlobal { operation.left } else { operation.target });
        if !self.fall_back_on_builtin(origin.module, &name, cell)? {
            return Err(self.undefined_variable(
                Some(origin.module),
                &name,
                self.names_in_scope(origin),
            ));
        }
        if family == Family::GetGlobal {
            return self.deliver(self.cell(cell).push());
        }
        self.set_cell(cell, self.left_operand());
        self.advance()
    }

    /// The locals and captures that an instruction can see, as far as the program knows them.
    fn names_in_scope(&self, origin: Origin) -> impl Iterator<Item = &str> {
        let module = self.roots.descriptors.module(origin.module);
        let function = &module.source().functions[origin.function];
        let locals = function
            .variables
            .iter()
            .take(MOST_CANDIDATES)
            .filter(move |it| (it.start..it.end).contains(&(origin.index as u32)));
        let names =
            locals.map(|variable| variable.name).chain(function.capture_names.iter().copied());
        names.map(|name| &**module.string(name))
    }

    pub(super) fn new_cell_object(&mut self) -> Result<Step> {
        let cell = self.push_cell_object(self.left_operand())?;
        self.deliver(cell)
    }

    /// The capture in a word of the closure or class that the left operand names.
    pub(super) fn capture(&self, word: WordIndex) -> Val<'_> {
        self.get(self.left_operand()).part_at(word)
    }

    pub(super) fn use_cell(&mut self, family: Family) -> Result<Step> {
        let cell = match family {
            Family::GetCell | Family::SetCell => self.left_operand(),
            _ => self.capture(WordIndex(self.operation().key as usize)).push(),
        };
        if self.get(cell).object_with(kind::CELL).is_none() {
            return Err(Fault::runtime(format!(
                "Expected a cell, not {}.",
                self.get(cell).described()
            )));
        }
        if matches!(family, Family::GetCell | Family::GetCaptureCell) {
            return self.deliver(self.get(cell).part_at(closure::VALUE).push());
        }
        self.set_cell_object(cell, self.right_operand());
        self.advance()
    }

    pub(super) fn new_closure(&mut self, family: Family) -> Result<Step> {
        let header = Header(self.operation().key);
        let captures = match family {
            Family::NewClosureOfOne => self.left_operand(),
            Family::NewClosureOfTwo => {
                let second = self.right_operand();
                let first = self.get(self.left_operand()).push();
                self.get(second).push();
                first
            }
            _ => self.right_operand(),
        };
        let closure = self.push_closure(header.descriptor(), captures)?;
        self.deliver(closure)
    }

    pub(super) fn superclass_in(&self, slot: Slot) -> Result<Descriptor> {
        let class = self
            .get(slot)
            .as_class()
            .ok_or_else(|| Fault::runtime("Superclass must be a class."))?;
        Ok(class.info.descriptor)
    }

    pub(super) fn new_class(&mut self) -> Result<Step> {
        let (origin, first) = (self.origin(), self.right_operand());
        let class = match self.instruction(origin) {
            Instruction::Class(index, _) => {
                self.push_class(origin.module, index as usize, None, first)?
            }
            Instruction::Subclass(index, _) => self.push_class(
                origin.module,
                index as usize,
                Some(self.superclass_in(first)?),
                first + 1,
            )?,
            _ => unreachable!("only these make a class"),
        };
        let methods = self.get(class).as_class().map_or(0, |class| class.info.methods.unshared());
        self.spend(1 + methods)?;
        self.deliver(class)
    }

    fn imported(&mut self) -> Result<(Descriptor, bool)> {
        let origin = self.origin();
        let Instruction::Import(index) = self.instruction(origin) else {
            unreachable!("only an import names a module");
        };
        self.import(origin.module, index as usize)
    }

    pub(super) fn run_module(&mut self, state: &mut dyn Any) -> Result<Step> {
        let (module, is_new) = self.imported()?;
        if !is_new {
            return self.advance();
        }
        let (base, script) = (self.right_operand(), self.push_script(module)?);
        self.call_value(self.collapse(base, script), 0, state)
    }

    pub(super) fn get_module(&mut self) -> Result<Step> {
        let (module, _) = self.imported()?;
        self.deliver(self.cell(self.roots.descriptors.module(module).object).push())
    }
}
