//! What each instruction becomes.

use cheney_bytecode::{FunctionKind, Instruction};
use cheney_gc::raw::{Header, Layout, Word};

use super::flow::Comparison;
use super::operands::{Operand, Popped};
use super::translator::{Link, Translator};
use crate::machine::interpreter::{Family, Form, Op, Operation, Source};
use crate::machine::object::{class, closure, text};
use crate::machine::value::{Bits, FALSE, NIL, TRUE};

impl Translator<'_> {
    pub fn instruction(&mut self, instruction: Instruction) {
        use Instruction as I;
        match instruction {
            I::Nil => self.push(Operand::Constant(NIL)),
            I::True => self.push(Operand::Constant(TRUE)),
            I::False => self.push(Operand::Constant(FALSE)),
            I::Number(index) => {
                self.push(Operand::Constant(Word::number(self.module.numbers[index as usize])));
            }
            I::String(index) => match self.links[self.origin] {
                Link::Literal(cell) => {
                    let is_short = self.module.strings[index as usize].len() < text::SHORT;
                    self.push(Operand::Literal { cell, is_short });
                }
                _ => unreachable!("the loader links every string"),
            },
            I::Pop => self.stack.pop_to(self.depth - 1),
            I::Dup => self.push(self.top().operand),
            I::Dup2 => (0..2).for_each(|_| self.push(self.stack.get(self.stack.depth() - 2))),

            I::GetLocal(local) => self.push(self.local(local).operand),
            I::SetLocal(local) => self.set_local(self.slot_of(local)),
            I::NewCell => self.apply(Family::NewCell),
            I::GetCell(local) => {
                let operation = self.unary(Family::GetCell, self.local(local));
                self.produce(operation);
            }
            I::SetCell(local) => {
                let operation = self.binary(Family::SetCell, self.local(local), self.top());
                self.emit(operation);
            }
            I::GetCapture(index) => self.get_capture(index),
            I::GetCaptureCell(index) => {
                self.produce(self.on_capture(Family::GetCaptureCell, index));
            }
            I::SetCaptureCell(index) => {
                let right = self.in_slot(self.top());
                self.emit(Operation { right, ..self.on_capture(Family::SetCaptureCell, index) });
            }
            I::GetGlobal(_) => self.get_global(),
            I::SetGlobal(_) => self.store_global(Family::SetGlobal),
            I::DefineGlobal(_) => self.define_global(),

            I::GetProperty(_) => self.apply(Family::GetField),
            I::SetProperty(_) => self.set_property(),
            I::GetSuper(_) => self.apply_to_two(Family::GetSuper),
            I::GetIndex => self.apply_to_two(Family::GetItem),
            I::SetIndex => self.set_index(),

            I::Add => self.arithmetic(Family::Add),
            I::Subtract => self.arithmetic(Family::Subtract),
            I::Multiply => self.arithmetic(Family::Multiply),
            I::Divide => self.arithmetic(Family::Divide),
            I::Modulo => self.arithmetic(Family::Modulo),
            I::Negate => self.apply(Family::Negate),
            I::Not => self.apply(Family::Not),
            I::Equal => self.compare(Comparison::Equal, false),
            I::NotEqual => self.compare(Comparison::NotEqual, false),
            I::Less => self.compare(Comparison::Less, false),
            I::LessEqual => self.compare(Comparison::LessEqual, false),
            I::Greater => self.compare(Comparison::Less, true),
            I::GreaterEqual => self.compare(Comparison::LessEqual, true),

            I::Jump(target) => self.jump(Operation::plain(Family::Jump), target),
            I::JumpIfFalse(target) => self.test(Family::JumpIfFalse, target, false),
            I::JumpIfTrue(target) => self.test(Family::JumpIfTrue, target, false),
            I::JumpIfFalseOrPop(target) => self.test(Family::JumpIfFalse, target, true),
            I::JumpIfTrueOrPop(target) => self.test(Family::JumpIfTrue, target, true),
            I::IterStart => self.start_iteration(),
            I::IterNext(target) => self.iterate(target, 1),
            I::IterNextPair(target) => self.iterate(target, 2),

            I::Call(count) => self.call(Family::Call, count),
            I::Invoke(_, count) => self.call(Family::Invoke, count),
            I::InvokeSuper(_, count) => self.invoke_any_super(count),
            I::ToString => self.convert_to_string(),
            I::Import(_) => self.import(),
            I::Return => self.consume(Family::Return),
            I::Throw => self.consume(Family::Throw),
            I::Rethrow => self.consume(Family::Rethrow),
            I::Print => self.consume(Family::Print),

            I::Closure(_, captures) => self.closure(captures),
            I::Class(..) | I::Subclass(..) => self.gather(Family::NewClass, instruction, 0),
            I::NewList(count) => self.gather(Family::NewList, instruction, count),
            I::AppendList(count) => self.gather(Family::AppendList, instruction, count),
            I::NewMap(count) => self.gather(Family::NewMap, instruction, count),
            I::AppendMap(count) => self.gather(Family::AppendMap, instruction, count),
            I::Concat(count) => self.gather(Family::Concat, instruction, count),
            _ => unreachable!("the verifier passed an unknown instruction"),
        }
    }

    fn local(&self, local: u32) -> Popped {
        let home = self.slot_of(local);
        Popped { operand: self.stack.get(home), home }
    }

    /// `a -> result`
    fn apply(&mut self, family: Family) {
        let operand = self.pop();
        let operation = self.unary(family, operand);
        self.produce(operation);
    }

    /// `a b -> result`
    fn apply_to_two(&mut self, family: Family) {
        let (right, left) = (self.pop(), self.pop());
        let operation = self.binary(family, left, right);
        self.produce(operation.with_index_hint());
    }

    /// `a ->`
    fn consume(&mut self, family: Family) {
        let operand = self.pop();
        let operation = self.unary(family, operand);
        self.emit(operation);
    }

    /// `operands... -> result`, for an operation that finds its operands in a row.
    fn gather(&mut self, family: Family, instruction: Instruction, count: u8) {
        let right = self.pop_written(instruction.pops());
        self.produce(Operation { right, count, ..Operation::plain(family) });
    }

    fn set_local(&mut self, slot: u32) {
        let value = self.top().operand;
        if value != Operand::Slot(slot) {
            self.settle_where(|operand| operand == Operand::Slot(slot));
            self.emit_move(slot, value);
            self.stack.written(slot);
        }
    }

    pub fn on_capture(&self, family: Family, index: u32) -> Operation {
        let first = match self.function.kind {
            FunctionKind::Method => class::CAPTURES.0,
            _ => closure::first_capture(self.function.captures).0,
        };
        Operation {
            left: self.captures_slot,
            key: first as u32 + index,
            ..Operation::plain(family)
        }
    }

    fn get_capture(&mut self, index: u32) {
        if !self.invoke_own_super(index) {
            self.produce(self.on_capture(Family::GetCapture, index));
        }
    }

    fn get_global(&mut self) {
        match self.global(self.origin) {
            (cell, true) => self.push(Operand::Global(cell)),
            (cell, false) => {
                self.produce(Operation { left: cell.0, ..Operation::plain(Family::GetGlobal) });
            }
        }
    }

    fn store_global(&mut self, family: Family) {
        let (cell, _) = self.global(self.origin);
        self.settle_where(|operand| operand == Operand::Global(cell));
        let operation = self.unary(family, self.top());
        self.emit(Operation { target: cell.0, ..operation });
    }

    fn define_global(&mut self) {
        self.store_global(Family::DefineGlobal);
        self.pop();
        if self.furthest_target <= self.origin {
            self.defined.insert(self.global(self.origin).0);
        }
    }

    /// Pushes the value of an assignment, which has been popped with the operands below it.
    fn leave_assigned(&mut self, value: Popped) {
        let result = self.stack.depth();
        match value.operand {
            Operand::Slot(slot) if slot > result => {
                if self.peek() != Some(Instruction::Pop) {
                    self.emit_move(result, value.operand);
                }
                self.push(Operand::Slot(result));
            }
            operand => self.push(operand),
        }
    }

    fn set_property(&mut self) {
        let (value, instance) = (self.pop(), self.pop());
        let operation = self.binary(Family::SetField, instance, value);
        self.emit(operation);
        self.leave_assigned(value);
    }

    fn set_index(&mut self) {
        let (value, index, collection) = (self.pop(), self.pop(), self.pop());
        let target = self.in_slot(value);
        let operation = self.binary(Family::SetItem, collection, index);
        self.emit(Operation { target, ..operation.with_index_hint() });
        self.leave_assigned(value);
    }

    fn arithmetic(&mut self, family: Family) {
        let (mut right, mut left) = (self.pop(), self.pop());
        // A constant is never a string, so the order of these does not matter.
        if matches!((family, left.operand), (Family::Add | Family::Multiply, Operand::Constant(_)))
        {
            (left, right) = (right, left);
        }
        let operation = self.binary(family, left, right);

        let to_global = Op::new(family, Form { target: Source::Global, ..operation.op.form() });
        if let (Some(Instruction::SetGlobal(_)), Some(op)) = (self.peek(), to_global)
            && let (cell, true) = self.global(self.next)
        {
            self.next += 1;
            self.settle_where(|operand| operand == Operand::Global(cell));
            self.emit(Operation { op, target: cell.0, ..operation });
            self.accumulator = None;
            return self.push(Operand::Global(cell));
        }
        let target = self.choose_target();
        self.emit(Operation { target, ..operation });
        self.accumulator = Some(target);
        self.push(Operand::Slot(target));
    }

    fn closure(&mut self, captures: u32) {
        let Link::Function(function) = self.links[self.origin] else {
            unreachable!("the loader links every function");
        };
        let header = Layout::new(function, captures as usize, 0)
            .map_or(Header::long(function), Layout::header);
        let operation = match captures {
            1 => {
                let capture = self.pop();
                self.unary(Family::NewClosureOfOne, capture)
            }
            2 => {
                let (second, first) = (self.pop(), self.pop());
                self.binary(Family::NewClosureOfTwo, first, second)
            }
            _ => Operation {
                right: self.pop_written(captures),
                ..Operation::plain(Family::NewClosure)
            },
        };
        self.produce(Operation { key: header.0, ..operation });
    }
}
