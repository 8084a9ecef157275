//! What each operation reads and writes, and where control goes after it.

use crate::{Call, Jump, Operand, Operation, OperationIndex, Place, Row, Slot, StringIndex};

impl Operation {
    /// Its call, if it may run other code in a frame above this one.
    #[inline]
    pub fn call(&self) -> Option<Call> {
        use Operation as O;
        match *self {
            O::Call { call, .. }
            | O::Invoke { call, .. }
            | O::InvokeSuper { call, .. }
            | O::InvokeAnySuper { call, .. }
            | O::ToString { call, .. }
            | O::RunModule { call, .. }
            | O::Iterable { call, .. } => Some(call),
            O::ResumeFiber { iteration } => {
                let item = iteration.items().first;
                Some(Call { target: item, base: item, count: 0 })
            }
            _ => None,
        }
    }

    /// The global, field or method that it looks up by name. A global that is only an operand
    /// doesn't count.
    #[inline]
    pub fn name(&self) -> Option<StringIndex> {
        use Operation as O;
        match *self {
            O::GetGlobal { name, .. }
            | O::SetGlobal { name, .. }
            | O::DefineGlobal { name, .. }
            | O::GetProperty { name, .. }
            | O::SetProperty { name, .. }
            | O::GetSuper { name, .. }
            | O::Invoke { name, .. }
            | O::InvokeSuper { name, .. }
            | O::InvokeAnySuper { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The slot that has its result when it goes on to the next operation.
    #[inline]
    pub fn target(&self) -> Option<Slot> {
        use Operation as O;
        match *self {
            O::Move { target, .. }
            | O::GetGlobal { target, .. }
            | O::NewBox { target, .. }
            | O::GetBox { target, .. }
            | O::GetCapture { target, .. }
            | O::GetCapturedBox { target, .. }
            | O::Arithmetic { target: Place::Slot(target), .. }
            | O::Negate { target, .. }
            | O::Not { target, .. }
            | O::Compare { target, .. }
            | O::GetProperty { target, .. }
            | O::GetSuper { target, .. }
            | O::GetIndex { target, .. }
            | O::GetModule { target, .. }
            | O::NewClosureOfOne { target, .. }
            | O::NewClosureOfTwo { target, .. }
            | O::NewClosure { target, .. }
            | O::NewClass { target, .. }
            | O::NewList { target, .. }
            | O::AppendList { target, .. }
            | O::NewMap { target, .. }
            | O::AppendMap { target, .. }
            | O::Concat { target, .. } => Some(target),
            _ => self.call().map(|call| call.target),
        }
    }

    /// Every value that it reads, in the order in which the source has them.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        use Operation as O;
        let (slot, none) = (Operand::Slot, Row { first: Slot(0), count: 0 });
        let with_slot_below = |row: Row| Row { first: Slot(row.first.0 - 1), count: row.count + 1 };
        let (apart, row): (&[Operand], Row) = match *self {
            O::GetGlobal { .. } | O::Jump { .. } | O::RunModule { .. } | O::GetModule { .. } => {
                (&[], none)
            }
            O::Move { value: one, .. }
            | O::SetGlobal { value: one, .. }
            | O::DefineGlobal { value: one, .. }
            | O::Test { subject: one, .. }
            | O::GetProperty { object: one, .. }
            | O::ToString { subject: one, .. }
            | O::Iterable { subject: one, .. }
            | O::Return { value: one } => (&[one], none),
            O::NewBox { value: one, .. }
            | O::GetBox { holder: one, .. }
            | O::GetCapture { owner: one, .. }
            | O::GetCapturedBox { owner: one, .. }
            | O::Negate { value: one, .. }
            | O::Not { value: one, .. }
            | O::NewClosureOfOne { first: one, .. }
            | O::StartIteration { state: one }
            | O::Throw { value: one }
            | O::Rethrow { pending: one }
            | O::Print { value: one } => (&[slot(one)], none),
            O::SetBox { holder: first, value: second }
            | O::SetCapturedBox { owner: first, value: second, .. }
            | O::GetSuper { this: first, superclass: second, .. }
            | O::NewClosureOfTwo { first, second, .. } => (&[slot(first), slot(second)], none),
            O::Arithmetic { left, right, .. }
            | O::Compare { left, right, .. }
            | O::Branch { left, right, .. }
            | O::GetIndex { collection: left, index: right, .. } => (&[left, right], none),
            O::SetProperty { object, value, .. } => (&[object, slot(value)], none),
            O::SetIndex { collection, index, value } => (&[collection, index, slot(value)], none),
            O::Call { call, callee: first } | O::Invoke { call, receiver: first, .. } => {
                (&[first], call.arguments())
            }
            O::InvokeSuper { call, owner, .. } => (&[slot(Slot(0)), slot(owner)], call.arguments()),
            O::InvokeAnySuper { call, .. } => {
                (&[], Row { first: call.base, count: u32::from(call.count) + 2 })
            }
            O::NewClosure { captures: row, .. }
            | O::NewClass { parts: row, .. }
            | O::NewList { items: row, .. }
            | O::NewMap { entries: row, .. }
            | O::Concat { parts: row, .. } => (&[], row),
            O::AppendList { items: row, .. } | O::AppendMap { entries: row, .. } => {
                (&[], with_slot_below(row))
            }
            O::Next { iteration, .. } | O::ResumeFiber { iteration } => (&[], iteration.state()),
            O::TakeYielded { iteration, .. } => (&[], Row { first: iteration.state, count: 4 }),
        };
        let apart: [Option<Operand>; 3] = std::array::from_fn(|index| apart.get(index).copied());
        apart.into_iter().flatten().chain(row.slots().map(slot))
    }

    /// Its jump, if it has one.
    #[inline]
    pub fn jump(&self) -> Option<Jump> {
        { *self }.jump_mut().copied()
    }

    #[inline]
    pub(crate) fn jump_mut(&mut self) -> Option<&mut Jump> {
        use Operation as O;
        match self {
            O::Jump { jump } | O::Test { jump, .. } | O::Branch { jump, .. } => Some(jump),
            O::Next { body, .. } | O::TakeYielded { body, .. } => Some(body),
            _ => None,
        }
    }

    /// Whether it is a call or a backward jump, each of which costs a unit of fuel.
    pub fn costs_fuel(&self) -> bool {
        self.call().is_some() || self.jump().is_some_and(|jump| jump.costs_fuel)
    }

    /// Whether the next operation can run after it.
    pub fn falls_through(&self) -> bool {
        use Operation as O;
        !matches!(self, O::Jump { .. } | O::Return { .. } | O::Throw { .. } | O::Rethrow { .. })
    }

    /// Where it can go from `index` other than to the next operation, errors aside.
    pub fn jumps_from(
        &self,
        index: OperationIndex,
    ) -> impl Iterator<Item = OperationIndex> + use<> {
        let end = matches!(self, Operation::Next { .. }).then_some(OperationIndex(index.0 + 3));
        self.jump().map(|jump| jump.to).into_iter().chain(end)
    }
}
