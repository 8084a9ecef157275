//! Packing: from one operation of slot code to one packed operation.

use cheney_gc::raw::{Header, RootHandle, Word, WordIndex};
use cheney_slots::{
    self as slots, Arithmetic, Call, CaptureIndex, Comparison, Constant, FunctionIndex, Iteration,
    Operand, OperationIndex, Place, Row, Slot, StringIndex,
};

use super::{Family, Form, Location, Op, Operation, Source};
use crate::runtime::value::bits::{Bits, NIL, whole};

/// What the names in a function's slot code stand for in this machine.
pub(crate) trait Links {
    fn global(&self, name: StringIndex) -> RootHandle;
    fn string(&self, index: StringIndex) -> RootHandle;
    /// Whether a string is too short for work on it to cost fuel.
    fn is_short(&self, index: StringIndex) -> bool;
    fn closure_header(&self, function: FunctionIndex) -> Header;
    /// The word of the closure or the class that holds a capture.
    fn capture(&self, index: CaptureIndex) -> WordIndex;
}

/// Packs every operation, or returns `None` if a jump is too long to encode.
pub(super) fn pack(code: &slots::Code, links: &impl Links) -> Option<Vec<Operation>> {
    let mut packer = Packer { links, accumulator: None };
    let mut packed = Vec::with_capacity(code.operations().len());
    for ((index, operation), is_label) in code.iter().zip(code.labels()) {
        packer.accumulator = packer.accumulator.filter(|_| !is_label);
        let one = place(packer.pack(operation), operation, index, code.site(index))?;
        packer.accumulator = match operation {
            slots::Operation::Arithmetic { .. } => operation.target(),
            _ if one.family().keeps_accumulator() => {
                packer.accumulator.filter(|&held| Some(held) != operation.target())
            }
            _ => None,
        };
        packed.push(one);
    }
    Some(packed)
}

/// Adds what is packed in the same way for every family: the result, the call and the jump.
fn place(
    mut packed: Operation,
    operation: slots::Operation,
    index: OperationIndex,
    site: slots::Site,
) -> Option<Operation> {
    if let Some(target) = operation.target() {
        packed = packed.with_target(target);
    }
    if let Some(Call { base, count, .. }) = operation.call() {
        packed =
            packed.with_row(base, count).with_dead_slots(site.deferred.iter().map(|it| it.slot));
    }
    if let Some(jump) = operation.jump() {
        packed = packed.with_jump(jump.to.get() as isize - index.get() as isize)?;
    }
    Some(packed.with_depth(site.depth))
}

/// A constant as a value.
pub(crate) fn word_of(constant: Constant) -> Word {
    match constant {
        Constant::Nil => NIL,
        Constant::Boolean(value) => Word::boolean(value),
        Constant::Number(number) => Word::number(number.get()),
    }
}

struct Packer<'a, L> {
    links: &'a L,
    /// The slot whose value is also in the accumulator.
    accumulator: Option<Slot>,
}

impl<L: Links> Packer<'_, L> {
    fn pack(&self, operation: slots::Operation) -> Operation {
        use Family::*;
        use slots::Operation as O;
        let (links, slot) = (self.links, Operand::Slot);
        let direction = |family: Family| match operation.jump() {
            Some(jump) if jump.costs_fuel => family.backward(),
            _ => family,
        };
        match operation {
            O::Move { value, .. } => self.unary(Move, value),
            O::GetGlobal { name, .. } => self.unary(GetGlobal, Operand::Global(name)),
            O::SetGlobal { name, value } => {
                self.unary(SetGlobal, value).with_assigned_global(links.global(name))
            }
            O::DefineGlobal { value, .. } => self.unary(DefineGlobal, value),
            O::NewBox { value, .. } => self.unary(NewBox, slot(value)),
            O::GetBox { holder, .. } => self.unary(GetBox, slot(holder)),
            O::SetBox { holder, value } => self.binary(SetBox, slot(holder), slot(value)),
            O::GetCapture { owner, capture, .. } => {
                self.unary(GetCapture, slot(owner)).with_capture(links.capture(capture))
            }
            O::GetCapturedBox { owner, capture, .. } => {
                self.unary(GetCapturedBox, slot(owner)).with_capture(links.capture(capture))
            }
            O::SetCapturedBox { owner, capture, value } => self
                .binary(SetCapturedBox, slot(owner), slot(value))
                .with_capture(links.capture(capture)),

            O::Arithmetic { operator, target, left, right } => {
                self.arithmetic(operator, target, [left, right])
            }
            O::Negate { value, .. } => self.unary(Negate, slot(value)),
            O::Not { value, .. } => self.unary(Not, slot(value)),
            O::Compare { operator, left, right, .. } => {
                let (operator, [left, right]) = normalise(operator, [left, right]);
                let family = match operator {
                    Comparison::Equal => Equal,
                    Comparison::NotEqual => NotEqual,
                    Comparison::Less => Less,
                    _ => LessEqual,
                };
                self.binary(family, left, right)
            }

            O::Jump { .. } => Operation::of(direction(Jump)),
            O::Test { subject, when, .. } => {
                self.unary(direction(if when { JumpIfTrue } else { JumpIfFalse }), subject)
            }
            O::Branch { operator, left, right, when, .. } => {
                let (family, [left, right]) = self.branch(operator, [left, right], when);
                self.binary(direction(family), left, right).with_jump_on_nan(!when)
            }

            O::GetProperty { object, .. } => self.unary(GetField, object),
            O::SetProperty { object, value, .. } => self.binary(SetField, object, slot(value)),
            O::GetSuper { this, superclass, .. } => {
                self.binary(GetSuper, slot(this), slot(superclass))
            }
            O::GetIndex { collection, index, .. } => self.indexing(GetItem, collection, index),
            O::SetIndex { collection, index, value } => {
                self.indexing(SetItem, collection, index).with_stored(value)
            }

            O::Call { callee, .. } => self.unary(Call, callee),
            O::Invoke { receiver, .. } => self.unary(Invoke, receiver),
            O::InvokeSuper { owner, .. } => self.unary(InvokeSuper, slot(owner)),
            O::InvokeAnySuper { .. } => Operation::of(InvokeAnySuper),
            O::ToString { subject, .. } => self.unary(ToString, subject),
            O::RunModule { .. } => Operation::of(RunModule),
            O::GetModule { .. } => Operation::of(GetModule),
            O::Return { value } => self.unary(Return, value),

            O::NewClosureOfOne { function, first, .. } => self
                .unary(NewClosureOfOne, slot(first))
                .with_closure_header(links.closure_header(function)),
            O::NewClosureOfTwo { function, first, second, .. } => self
                .binary(NewClosureOfTwo, slot(first), slot(second))
                .with_closure_header(links.closure_header(function)),
            O::NewClosure { function, captures, .. } => Operation::of(NewClosure)
                .with_row(captures.first, 0)
                .with_closure_header(links.closure_header(function)),
            O::NewClass { .. } => Operation::of(NewClass),
            O::NewList { items, .. } => on_row(NewList, items, 1),
            O::AppendList { items, .. } => on_row(AppendList, items, 1),
            O::NewMap { entries, .. } => on_row(NewMap, entries, 2),
            O::AppendMap { entries, .. } => on_row(AppendMap, entries, 2),
            O::Concat { parts, .. } => on_row(Concat, parts, 1),

            O::Iterable { subject, .. } => self.unary(Iterable, subject),
            O::StartIteration { state } => self.unary(StartIteration, slot(state)),
            O::Next { iteration, .. } => on_iteration(NextInList, iteration),
            O::ResumeFiber { iteration } => on_iteration(NextInFiber, iteration),
            O::TakeYielded { iteration, .. } => on_iteration(TakeYielded, iteration),

            O::Throw { value } => self.unary(Throw, slot(value)),
            O::Rethrow { pending } => self.unary(Rethrow, slot(pending)),
            O::Print { value } => self.unary(Print, slot(value)),
        }
    }

    fn locate(&self, operand: Operand) -> Location {
        match operand {
            Operand::Slot(slot) => Location::Slot(slot),
            Operand::Constant(constant) => Location::Constant(word_of(constant)),
            Operand::Global(name) => Location::RootHandle(self.links.global(name)),
            Operand::String(index) => Location::RootHandle(self.links.string(index)),
        }
    }

    fn unary(&self, family: Family, operand: Operand) -> Operation {
        self.binary(family, operand, Operand::Slot(Slot(0)))
    }

    fn binary(&self, family: Family, left: Operand, right: Operand) -> Operation {
        self.in_form(family, [left, right], Source::Slot)
    }

    /// An operation of `family`, in the form that reads `operands` from the accumulator if it can.
    fn in_form(&self, family: Family, operands: [Operand; 2], target: Source) -> Operation {
        let [left, right] = operands.map(|operand| self.locate(operand));
        let sources = |location: Location| match location {
            Location::Slot(slot) if self.accumulator == Some(slot) => {
                [Source::Accumulator, Source::Slot]
            }
            _ => [location.source(); 2],
        };
        let forms =
            sources(left).map(|left| sources(right).map(|right| Form { left, right, target }));
        let op = forms.into_iter().flatten().find_map(|form| Op::new(family, form));
        let op = op.expect("a family has every form that slot code allows");
        Operation::new(op).with_left(left).with_right(right)
    }

    fn arithmetic(&self, operator: Arithmetic, target: Place, operands: [Operand; 2]) -> Operation {
        let family = match operator {
            Arithmetic::Add => Family::Add,
            Arithmetic::Subtract => Family::Subtract,
            Arithmetic::Multiply => Family::Multiply,
            Arithmetic::Divide => Family::Divide,
            Arithmetic::Modulo => Family::Modulo,
        };
        match target {
            Place::Slot(_) => self.in_form(family, operands, Source::Slot),
            Place::Global(name) => self
                .in_form(family, operands, Source::Global)
                .with_assigned_global(self.links.global(name)),
        }
    }

    fn indexing(&self, family: Family, collection: Operand, index: Operand) -> Operation {
        let constant = match index {
            Operand::Constant(Constant::Number(number)) => whole(number.get()),
            _ => None,
        };
        let constant = constant.and_then(|index| u32::try_from(index).ok());
        self.binary(family, collection, index).with_constant_index(constant)
    }

    /// The forward jump on a comparison, and its operands.
    fn branch(
        &self,
        operator: Comparison,
        operands: [Operand; 2],
        when: bool,
    ) -> (Family, [Operand; 2]) {
        use Family::*;
        let (operator, [left, right]) = normalise(operator, operands);
        let [if_equal, if_not_equal] = match right {
            // Every constant but zero and NaN is equal only to a value with the same bits.
            Operand::Constant(Constant::Number(it)) if it.get() == 0.0 || it.get().is_nan() => {
                [JumpIfEqual, JumpIfNotEqual]
            }
            Operand::Constant(_) => [JumpIfSame, JumpIfNotSame],
            Operand::String(index) if self.links.is_short(index) => [JumpIfText, JumpIfNotText],
            _ => [JumpIfEqual, JumpIfNotEqual],
        };
        // Between ordered values, "not less" is "at least". Handlers bail out on NaN, and the
        // operation tells the slow path whether to jump then.
        match (operator, when) {
            (Comparison::Equal, true) | (Comparison::NotEqual, false) => (if_equal, [left, right]),
            (Comparison::Equal, false) | (Comparison::NotEqual, true) => {
                (if_not_equal, [left, right])
            }
            (Comparison::Less, true) => (JumpIfLess, [left, right]),
            (Comparison::Less, false) => (JumpIfLessEqual, [right, left]),
            (_, true) => (JumpIfLessEqual, [left, right]),
            (_, false) => (JumpIfLess, [right, left]),
        }
    }
}

/// Rewrites `>` and `>=` as `<` and `<=`, and puts the constant side of an equality on the right.
fn normalise(operator: Comparison, [left, right]: [Operand; 2]) -> (Comparison, [Operand; 2]) {
    let fixedness = |operand| match operand {
        Operand::Constant(_) => 2,
        Operand::String(_) => 1,
        _ => 0,
    };
    match operator {
        Comparison::Greater => (Comparison::Less, [right, left]),
        Comparison::GreaterEqual => (Comparison::LessEqual, [right, left]),
        Comparison::Equal | Comparison::NotEqual if fixedness(left) > fixedness(right) => {
            (operator, [right, left])
        }
        _ => (operator, [left, right]),
    }
}

/// An operation on `row`, whose count is of items that each take `width` slots.
fn on_row(family: Family, row: Row, width: u32) -> Operation {
    Operation::of(family).with_row(row.first, (row.count / width) as u8)
}

fn on_iteration(family: Family, iteration: Iteration) -> Operation {
    on_row(family, iteration.items(), 1).with_left(Location::Slot(iteration.state))
}
