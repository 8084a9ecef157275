//! What each instruction becomes.

use cheney_bytecode::Instruction;

use super::operands::Popped;
use super::translator::{Operators, Translator};
use crate::{
    Arithmetic, CaptureIndex, ClassIndex, Comparison, Constant, FunctionIndex, ModuleIndex, Number,
    Operand, Operation, Place, Row, Slot, StringIndex,
};

impl Translator<'_> {
    pub fn instruction(&mut self, instruction: Instruction) {
        use {Instruction as I, Operation as O};
        let owner = self.owner;
        match instruction {
            I::Nil => self.constant(Constant::Nil),
            I::True => self.constant(Constant::Boolean(true)),
            I::False => self.constant(Constant::Boolean(false)),
            I::Number(index) => {
                self.constant(Constant::Number(Number::new(self.module.numbers[index as usize])));
            }
            I::String(index) => self.stack.push(Operand::String(StringIndex(index))),
            I::Pop => self.stack.pop_to(self.top().home),
            I::Dup => self.stack.push(self.top().operand),
            I::Dup2 => {
                (0..2).for_each(|_| self.stack.push(self.stack.get(Slot(self.stack.end().0 - 2))));
            }

            I::GetLocal(local) => self.stack.push(self.stack.get(self.slot_of(local))),
            I::SetLocal(local) => self.set_local(self.slot_of(local)),
            I::NewCell => self.apply(|target, value| O::NewBox { target, value }),
            I::GetCell(local) => {
                let holder = self.in_slot(self.at(self.slot_of(local)));
                self.produce(|target| O::GetBox { target, holder });
            }
            I::SetCell(local) => {
                let holder = self.in_slot(self.at(self.slot_of(local)));
                let value = self.in_slot(self.top());
                self.emit(O::SetBox { holder, value });
            }
            I::GetCapture(index) => self.get_capture(CaptureIndex(index)),
            I::GetCaptureCell(index) => {
                self.produce(|target| O::GetCapturedBox {
                    target,
                    owner,
                    capture: CaptureIndex(index),
                });
            }
            I::SetCaptureCell(index) => {
                let value = self.in_slot(self.top());
                self.emit(O::SetCapturedBox { owner, capture: CaptureIndex(index), value });
            }
            I::GetGlobal(name) => self.get_global(StringIndex(name)),
            I::SetGlobal(name) => self.set_global(StringIndex(name)),
            I::DefineGlobal(name) => self.define_global(StringIndex(name)),

            I::GetProperty(name) => {
                let (object, name) = (self.pop_subject(), StringIndex(name));
                self.allow_for_overload();
                self.produce(|target| O::GetProperty { target, object, name });
            }
            I::SetProperty(name) => self.set_property(StringIndex(name)),
            I::GetSuper(name) => {
                let (superclass, this, name) =
                    (self.pop_slot(), self.pop_slot(), StringIndex(name));
                self.produce(|target| O::GetSuper { target, this, superclass, name });
            }
            I::GetIndex => {
                let (index, collection) = (self.pop().operand, self.pop_subject());
                self.allow_for_overload();
                self.produce(|target| O::GetIndex { target, collection, index });
            }
            I::SetIndex => self.set_index(),

            I::Add => self.arithmetic(Arithmetic::Add),
            I::Subtract => self.arithmetic(Arithmetic::Subtract),
            I::Multiply => self.arithmetic(Arithmetic::Multiply),
            I::Divide => self.arithmetic(Arithmetic::Divide),
            I::Modulo => self.arithmetic(Arithmetic::Modulo),
            I::Negate => {
                let value = self.pop_slot();
                self.allow_for_overload();
                self.produce(|target| O::Negate { target, value });
            }
            I::Not => self.apply(|target, value| O::Not { target, value }),
            I::Equal => self.compare(Comparison::Equal),
            I::NotEqual => self.compare(Comparison::NotEqual),
            I::Less => self.compare(Comparison::Less),
            I::LessEqual => self.compare(Comparison::LessEqual),
            I::Greater => self.compare(Comparison::Greater),
            I::GreaterEqual => self.compare(Comparison::GreaterEqual),

            I::Jump(target) => {
                let jump = self.jump_to(target);
                self.emit(O::Jump { jump });
            }
            I::JumpIfFalse(target) => self.test(false, target, false),
            I::JumpIfTrue(target) => self.test(true, target, false),
            I::JumpIfFalseOrPop(target) => self.test(false, target, true),
            I::JumpIfTrueOrPop(target) => self.test(true, target, true),
            I::IterStart => self.start_iteration(),
            I::IterNext(target) => self.iterate(target, false),
            I::IterNextPair(target) => self.iterate(target, true),

            I::Call(count) => self.call(count, |call, callee| O::Call { call, callee }),
            I::Invoke(name, count) => {
                self.call(count, |call, receiver| O::Invoke {
                    call,
                    receiver,
                    name: StringIndex(name),
                });
            }
            I::InvokeSuper(name, count) => self.invoke_any_super(StringIndex(name), count),
            I::ToString => self.convert_to_string(),
            I::Import(module) => self.import(ModuleIndex(module)),
            I::Return => {
                let value = self.pop().operand;
                self.emit(O::Return { value });
            }
            I::Throw => self.consume(|value| O::Throw { value }),
            I::Rethrow => self.consume(|pending| O::Rethrow { pending }),
            I::Print => self.consume(|value| O::Print { value }),

            I::Closure(function, captures) => self.closure(FunctionIndex(function), captures),
            I::Class(class, _) | I::Subclass(class, _) => {
                let (class, inherits) = (ClassIndex(class), matches!(instruction, I::Subclass(..)));
                self.gather(instruction, |target, parts| O::NewClass {
                    target,
                    class,
                    inherits,
                    parts,
                });
            }
            I::NewList(_) => self.gather(instruction, |target, items| O::NewList { target, items }),
            I::AppendList(_) => {
                self.gather(instruction, |target, row| O::AppendList { target, items: rest(row) });
            }
            I::NewMap(_) => {
                self.gather(instruction, |target, entries| O::NewMap { target, entries })
            }
            I::AppendMap(_) => {
                self.gather(instruction, |target, row| O::AppendMap { target, entries: rest(row) });
            }
            I::Concat(_) => self.gather(instruction, |target, parts| O::Concat { target, parts }),
            _ => unreachable!("the verifier passed an unknown instruction"),
        }
    }

    fn constant(&mut self, constant: Constant) {
        self.stack.push(Operand::Constant(constant));
    }

    /// `a -> result`
    fn apply(&mut self, operation: impl FnOnce(Slot, Slot) -> Operation) {
        let value = self.pop_slot();
        self.produce(|target| operation(target, value));
    }

    /// `a ->`
    fn consume(&mut self, operation: impl FnOnce(Slot) -> Operation) {
        let value = self.pop_slot();
        self.emit(operation(value));
    }

    /// `operands... -> result`, for an operation that finds its operands in a row.
    fn gather(&mut self, instruction: Instruction, operation: impl FnOnce(Slot, Row) -> Operation) {
        let row = self.pop_row(instruction.pops());
        self.produce(|target| operation(target, row));
    }

    fn set_local(&mut self, slot: Slot) {
        let value = self.top().operand;
        if value != Operand::Slot(slot) {
            self.materialise_where(|operand| operand == Operand::Slot(slot));
            self.emit_move(slot, value);
            self.stack.written(slot);
        }
    }

    fn get_capture(&mut self, capture: CaptureIndex) {
        let owner = self.owner;
        if !self.invoke_own_super(capture) {
            self.produce(|target| Operation::GetCapture { target, owner, capture });
        }
    }

    fn get_global(&mut self, name: StringIndex) {
        if self.is_defined(name) {
            self.stack.push(Operand::Global(name));
        } else {
            self.produce(|target| Operation::GetGlobal { target, name });
        }
    }

    fn set_global(&mut self, name: StringIndex) {
        self.materialise_global(name);
        self.emit(Operation::SetGlobal { name, value: self.top().operand });
    }

    fn define_global(&mut self, name: StringIndex) {
        let value = self.pop().operand;
        self.materialise_global(name);
        self.emit(Operation::DefineGlobal { name, value });
        if self.furthest_target <= self.offset {
            self.defined.insert(self.text(name));
        }
    }

    /// Pushes the value of an assignment, which has been popped with the operands below it.
    fn leave_assigned(&mut self, value: Popped) {
        let result = self.stack.end();
        let operand = match value.operand {
            Operand::Slot(slot) if slot < result => value.operand,
            Operand::Slot(_) if self.peek() == Some(Instruction::Pop) => {
                Operand::Constant(Constant::Nil)
            }
            Operand::Slot(slot) => {
                if slot != result {
                    self.emit_move(result, value.operand);
                }
                Operand::Slot(result)
            }
            operand => operand,
        };
        self.stack.push(operand);
    }

    /// Pops the value of an assignment to a property or an item. A global is read now, because the
    /// result of the assignment must be the value that the global had before a host's setter ran.
    fn pop_assigned(&mut self) -> Popped {
        let Popped { operand, home } = self.top();
        if self.operators == Operators::Overloaded && matches!(operand, Operand::Global(_)) {
            self.materialise(home);
        }
        self.pop()
    }

    fn set_property(&mut self, name: StringIndex) {
        let (assigned, object) = (self.pop_assigned(), self.pop_subject());
        self.allow_for_overload();
        let value = self.in_slot(assigned);
        self.emit(Operation::SetProperty { object, name, value });
        self.leave_assigned(assigned);
    }

    fn set_index(&mut self) {
        let assigned = self.pop_assigned();
        let (index, collection) = (self.pop().operand, self.pop_subject());
        self.allow_for_overload();
        let value = self.in_slot(assigned);
        self.emit(Operation::SetIndex { collection, index, value });
        self.leave_assigned(assigned);
    }

    fn arithmetic(&mut self, operator: Arithmetic) {
        let (left, right) = self.pop_pair();
        self.allow_for_overload();
        let operation = |target| Operation::Arithmetic { operator, target, left, right };
        match self.peek() {
            Some(Instruction::SetGlobal(name)) if self.is_defined(StringIndex(name)) => {
                let name = StringIndex(name);
                self.next += 1;
                self.materialise_global(name);
                self.emit(operation(Place::Global(name)));
                self.stack.push(Operand::Global(name));
            }
            _ => self.produce(|target| operation(Place::Slot(target))),
        }
    }

    fn closure(&mut self, function: FunctionIndex, count: u32) {
        match count {
            1 => self.apply(|target, first| Operation::NewClosureOfOne { target, function, first }),
            2 => {
                let (second, first) = (self.pop_slot(), self.pop_slot());
                self.produce(|target| Operation::NewClosureOfTwo {
                    target,
                    function,
                    first,
                    second,
                });
            }
            _ => {
                let captures = self.pop_row(count);
                self.produce(|target| Operation::NewClosure { target, function, captures });
            }
        }
    }
}

/// All of a row but its first slot.
fn rest(row: Row) -> Row {
    Row { first: row.first + 1, count: row.count - 1 }
}
