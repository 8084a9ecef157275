//! The rule for each operation. If a rule returns `None`, it has built nothing with an effect, and
//! the operation becomes a runtime call.

use cheney_layout::object::WordIndex;
use cheney_layout::{kind, list, map, table, variable_box};
use cheney_slots::{CaptureIndex, FunctionIndex, Operand, Operation, Row, Slot, StringIndex};

use super::Builder;
use crate::ir::{Area, Constant, End, Op, Type, Value, Values};
use crate::{Global, Work};

/// A longer literal is made by a runtime call.
const MAX_ITEMS: u32 = 32;

impl Builder<'_> {
    pub fn operation_rule(&mut self) {
        if self.try_rule().is_none() {
            self.call_runtime();
        }
    }

    fn try_rule(&mut self) -> Option<()> {
        use Operation as O;
        let operation = self.operation();
        match operation {
            O::SetGlobal { name, value } => self.set_global(name, value)?,
            O::SetBox { holder, value } => self.set_box(self.get(holder), value),
            O::SetCapturedBox { owner, capture, value } => {
                let holder = self.capture(owner, capture);
                self.set_box(holder, value);
            }
            O::Arithmetic { operator, target, left, right } => {
                self.arithmetic(operator, target, left, right)?;
            }
            O::Compare { operator, target, left, right } => {
                self.compare(operator, left, right, &|builder, truth| {
                    builder.produce(target, truth)
                })?;
            }
            O::Jump { jump } => self.go_to(jump),
            O::Test { subject, when, jump } => {
                let truth = self.operand(subject).map(|subject| self.truth(subject))?;
                self.branch(truth, when, jump);
            }
            O::Branch { operator, left, right, when, jump } => {
                let branch = |builder: &mut Self, truth| builder.branch(truth, when, jump);
                self.compare(operator, left, right, &branch)?;
            }
            O::GetProperty { target, object, .. } => self.get_property(target, object)?,
            O::SetProperty { object, value, .. } => self.set_property(object, value)?,
            O::GetIndex { target, collection, index } => {
                self.get_index(target, collection, index)?
            }
            O::SetIndex { collection, index, value } => self.set_index(collection, index, value)?,
            O::Call { call, callee } => self.call(call, callee)?,
            O::Invoke { call, receiver, .. } => self.invoke(call, receiver)?,
            O::InvokeSuper { call, owner, .. } => self.invoke_super(call, owner),
            O::Return { value } => self.operand(value).map(|value| self.build_return(value))?,
            O::ToString { call, subject } => self.call_to_string(call, subject)?,
            O::Iterable { call, subject } => self.iterable(call.target, subject)?,
            O::StartIteration { state } => self.start_iteration(state),
            O::Next { iteration, body } => self.next(iteration, body),
            O::ResumeFiber { iteration } => self.resume_for_loop(operation, iteration)?,
            O::TakeYielded { iteration, body } => self.take_yielded(iteration, body)?,
            _ => {
                let result = self.result_of(operation)?;
                self.produce(operation.target()?, result);
            }
        }
        Some(())
    }

    /// The rules for the operations that only compute a value.
    fn result_of(&mut self, operation: Operation) -> Option<Value> {
        use Operation as O;
        Some(match operation {
            O::Move { value, .. } => self.operand(value)?,
            O::GetGlobal { name, .. } => self.operand(Operand::Global(name))?,
            O::NewBox { value, .. } => self.allocate(kind::BOX, &[self.get(value)]),
            O::GetBox { holder, .. } => self.get_box(self.get(holder)),
            O::GetCapture { owner, capture, .. } => self.capture(owner, capture),
            O::GetCapturedBox { owner, capture, .. } => {
                let holder = self.capture(owner, capture);
                self.get_box(holder)
            }
            O::Negate { value, .. } => self.negate(self.get(value))?,
            O::Not { value, .. } => {
                let truth = self.truth(self.get(value));
                self.not(truth)
            }
            O::Concat { parts, .. } => self.work_in(Work::Concat, parts.first, &self.row(parts))?,
            O::NewClosureOfOne { function, first, .. } => {
                self.closure(function, &[self.get(first)])?
            }
            O::NewClosureOfTwo { function, first, second, .. } => {
                self.closure(function, &[self.get(first), self.get(second)])?
            }
            O::NewClosure { function, captures, .. } => {
                self.closure(function, &self.row(captures))?
            }
            O::NewList { items, .. } if items.count <= MAX_ITEMS => self.list(self.row(items)),
            O::NewMap { entries, .. } => match self.map(self.row(entries)) {
                Some(map) => map,
                None => self.work_in(Work::NewMap, entries.first, &self.row(entries))?,
            },
            _ => return None,
        })
    }

    pub fn row(&self, row: Row) -> Values {
        row.slots().map(|slot| self.get(slot)).collect()
    }

    /// The root handle of a global, unless the global is constant.
    pub fn variable(&mut self, name: StringIndex) -> Option<u32> {
        if let Global::Variable(handle) = self.global(name)? { Some(handle) } else { None }
    }

    fn set_global(&mut self, name: StringIndex, value: Operand) -> Option<()> {
        let (handle, value) = (self.variable(name)?, self.operand(value)?);
        let value = self.storable(value, 0);
        self.emit(Op::SetGlobal(handle), Type::None, &[value]);
        self.advance();
        Some(())
    }

    fn capture(&mut self, owner: Slot, capture: CaptureIndex) -> Value {
        // No code can store to `owner`, so it still holds the closure or the class, and needs no guard.
        let mut owner = self.refined(self.get(owner));
        if self.graph[owner].of_type != Type::Object {
            owner = self.address(owner);
        }
        self.load(owner, self.frame().function.first_capture + capture.get(), Area::Fixed)
    }

    fn get_box(&mut self, holder: Value) -> Value {
        let holder = self.object(holder, &[kind::BOX]);
        self.load(holder, variable_box::VALUE, Area::Boxes)
    }

    fn set_box(&mut self, holder: Value, value: Slot) {
        let holder = self.object(holder, &[kind::BOX]);
        let value = self.storable(self.get(value), 1);
        self.store(holder, variable_box::VALUE, Area::Boxes, value);
        self.advance();
    }

    fn closure(&mut self, function: FunctionIndex, captures: &[Value]) -> Option<Value> {
        let header = self.program.closure(self.frame().id, function)?;
        Some(self.allocate(header, captures))
    }

    fn list(&mut self, mut items: Values) -> Value {
        let length = self.int(items.len() as u32);
        if items.is_empty() {
            items.resize(list::FIRST_CAPACITY, self.nil());
        }
        let parts = [self.allocate(kind::ARRAY, &items), self.raw(length)];
        self.allocate(kind::LIST, &parts)
    }

    /// Allocates a map whose keys are constant short strings, as a record's are.
    fn map(&mut self, mut entries: Values) -> Option<Value> {
        let keys: Option<Vec<String>> =
            entries.iter().step_by(table::ENTRY_SLOTS).map(|&key| self.short_text(key)).collect();
        let (keys, nil) = (keys?, self.nil());
        let table = if keys.is_empty() {
            nil
        } else {
            let (capacity, tags) = self.program.table_for(&keys)?;
            entries.resize(table::ENTRY_SLOTS * capacity, nil);
            entries.extend(tags.map(|word| self.graph.constant(Constant::Word(word))));
            self.emit(Op::NewTable(tags.len() as u32), Type::Object, &entries)
        };
        let count = self.graph.constant(Constant::Word(keys.len() as u64));
        let mut parts = [count; kind::MAP.short_slots()];
        let slot_of = |word: WordIndex| word.0 - kind::MAP.first_slot().0;
        parts[slot_of(map::TABLE)] = table;
        parts[slot_of(map::FIRST_LIVE)] = self.graph.constant(Constant::Word(0));
        Some(self.allocate(kind::MAP, &parts))
    }

    fn build_return(&mut self, result: Value) {
        if self.activations.len() == 1 {
            let value = self.materialise(result);
            self.graph[self.state.block].end = End::Return { value, paid: self.state.owed };
        } else {
            let path = std::mem::take(&mut self.state);
            self.frame_mut().returns.push((path, result));
        }
    }
}
