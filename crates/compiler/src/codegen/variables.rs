//! Where variables are kept, and how they are read and written.
//!
//! A closure copies the variables that it captures. One that may change afterwards lives in a cell,
//! and it is the cell that is copied.

use cheney_bytecode::Instruction;
use cheney_syntax::TokenId;

use super::Generator;
use crate::tree::{Expression, ExpressionId, LocalId, Variable};

#[derive(Clone, Copy, Default)]
pub struct Home {
    /// How many functions enclose the one that has the slot.
    level: usize,
    slot: u32,
    in_cell: bool,
}

impl Generator<'_> {
    pub(super) fn read(&mut self, variable: Variable) -> Instruction {
        let local = match variable {
            Variable::Global(name) => return Instruction::GetGlobal(self.constants.string(name)),
            Variable::Local(local) => local,
        };
        match (self.read_raw(local), self.homes[local.index()].in_cell) {
            (Instruction::GetLocal(slot), true) => Instruction::GetCell(slot),
            (Instruction::GetCapture(index), true) => Instruction::GetCaptureCell(index),
            (plain, _) => plain,
        }
    }

    /// The instruction that pushes a local's slot or capture, which may be a cell.
    pub(super) fn read_raw(&mut self, local: LocalId) -> Instruction {
        let home = self.homes[local.index()];
        if home.level == self.enclosing.len() {
            Instruction::GetLocal(home.slot)
        } else {
            Instruction::GetCapture(self.capture(local))
        }
    }

    /// The slot of the local that `expression` names, if the value is in that slot of this frame.
    pub(super) fn own_slot(&self, expression: ExpressionId) -> Option<u32> {
        let Expression::Variable(Variable::Local(local)) = self.tree.expressions[expression].kind
        else {
            return None;
        };
        let home = self.homes[local.index()];
        (home.level == self.enclosing.len() && !home.in_cell).then_some(home.slot)
    }

    pub(super) fn write(&mut self, variable: Variable) -> Instruction {
        match self.read(variable) {
            Instruction::GetGlobal(name) => Instruction::SetGlobal(name),
            Instruction::GetLocal(slot) => Instruction::SetLocal(slot),
            Instruction::GetCell(slot) => Instruction::SetCell(slot),
            Instruction::GetCaptureCell(index) => Instruction::SetCaptureCell(index),
            _ => unreachable!("a variable that is captured and assigned is in a cell"),
        }
    }

    /// Gives a variable its slot early, if a closure in its own initialiser captures it.
    pub(super) fn prepare(&mut self, variable: Variable, is_function: bool) {
        let Variable::Local(local) = variable else {
            return;
        };
        let uses = self.tree.locals[local];
        if !uses.captured_early {
            return;
        }
        if is_function && !uses.assigned {
            // The function finds itself in its own slot 0.
            self.homes[local.index()] =
                Home { level: self.enclosing.len() + 1, slot: 0, in_cell: false };
        } else {
            self.emit_at(Instruction::Nil, uses.token);
            self.emit(Instruction::NewCell);
            self.set_home(local, self.frame.depth - 1, true);
        }
    }

    pub(super) fn define(&mut self, variable: Variable, token: TokenId) {
        self.token = token;
        match variable {
            Variable::Global(name) => {
                let name = self.constants.string(name);
                self.emit(Instruction::DefineGlobal(name));
            }
            Variable::Local(local) if self.homes[local.index()].in_cell => {
                self.emit(Instruction::SetCell(self.homes[local.index()].slot));
                self.emit(Instruction::Pop);
            }
            Variable::Local(local) => self.bind_slot(local, self.frame.depth - 1),
        }
    }

    /// Makes a slot that already holds a value the home of a variable.
    pub(super) fn bind_slot(&mut self, local: LocalId, slot: u32) {
        let uses = self.tree.locals[local];
        let in_cell = uses.captured && uses.assigned;
        if in_cell && slot == self.frame.depth - 1 {
            self.emit_at(Instruction::NewCell, uses.token);
        } else if in_cell {
            self.token = uses.token;
            self.move_into_cell(slot);
        }
        self.set_home(local, slot, in_cell);
    }

    /// Like [`Self::define`], for a local whose first value is in `slot`.
    pub(super) fn define_from_slot(&mut self, local: LocalId, slot: u32) {
        if self.slot_of_cell(local).is_none() {
            return self.bind_slot(local, slot);
        }
        self.emit(Instruction::GetLocal(slot));
        self.define(Variable::Local(local), self.tree.locals[local].token);
    }

    /// The slot of a local's cell, if it has been given one.
    pub(super) fn slot_of_cell(&self, local: LocalId) -> Option<u32> {
        let home = self.homes[local.index()];
        home.in_cell.then_some(home.slot)
    }

    pub(super) fn move_into_cell(&mut self, slot: u32) {
        self.emit(Instruction::GetLocal(slot));
        self.emit(Instruction::NewCell);
        self.store(slot);
    }

    fn set_home(&mut self, local: LocalId, slot: u32, in_cell: bool) {
        let level = self.enclosing.len();
        self.homes[local.index()] = Home { level, slot, in_cell };
        let name = self.constants.string(self.tree.locals[local].name);
        self.frame.name_slot(slot, name);
    }

    /// Moves the top of the stack into a slot.
    pub(super) fn store(&mut self, slot: u32) {
        self.emit(Instruction::SetLocal(slot));
        self.emit(Instruction::Pop);
    }

    pub(super) fn end_scope(&mut self, depth: u32) {
        self.frame.end_names(depth);
        self.frame.pop_to(depth);
    }
}
