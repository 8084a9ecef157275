//! Property reads and writes.

use cheney_layout::kind;
use cheney_layout::object::{Descriptor, WordIndex};
use cheney_slots::{Comparison, Operand, Slot};

use super::Builder;
use crate::ir::{Area, Constant, Interval, Op, Service, Type, Value};
use crate::{Field, Member};

impl Builder<'_> {
    fn field_area(&self) -> Area {
        Area::Field(self.program.field_name(self.site()))
    }

    /// The object and the word that hold a field.
    fn place_of(&mut self, instance: Value, field: Field) -> (Value, WordIndex) {
        let Some(word) = field.overflow else { return (instance, field.word) };
        let array = self.load(instance, field.word, Area::Shapes);
        (self.address(array), word)
    }

    pub fn read_field(&mut self, instance: Value, field: Field) -> Value {
        let (holder, word) = self.place_of(instance, field);
        self.load(holder, word, self.field_area())
    }

    fn write_field(&mut self, instance: Value, field: Field, value: Value) {
        let (holder, word) = self.place_of(instance, field);
        self.store(holder, word, self.field_area(), value);
        if let Some(header) = field.next_header {
            self.set_header(instance, header);
        }
    }

    /// Ends the path with a store to the field that the lookup cache has found, which may be new.
    fn write_looked_up(&mut self, instance: Value, found: Value, value: Value) {
        let (word, none) = (self.half(found, false), self.int(0));
        let next_header = self.emit_int(Op::Half { is_high: true }, Interval::UNSIGNED, &[found]);
        self.emit(
            Op::SetItem(WordIndex::HEADER, self.field_area()),
            Type::None,
            &[instance, word, value],
        );
        let is_new = self.compare_unboxed(Comparison::NotEqual, next_header, none);
        if self.when(is_new, false, Builder::advance).is_some() {
            self.emit(Op::SetHeader, Type::None, &[instance, next_header]);
            self.state.forget_shapes();
            self.advance();
        }
    }

    /// Probes the lookup cache for a header. A miss makes a runtime call, which fills the cache.
    pub fn look_up(&mut self, header: Value) -> Option<Value> {
        let Some(key) = self.program.lookup_key(self.site()) else {
            self.call_runtime();
            return None;
        };
        let found = self.emit(Op::Lookup(key), Type::Int, &[header]);
        let nothing = self.int(0);
        let is_missing = self.emit(Op::Compare(Comparison::Equal), Type::Bool, &[found, nothing]);
        self.when(is_missing, true, |builder| builder.call_runtime_for(Service::Lookup(key)))?;
        Some(self.emit_int(Op::AssumeIndex, Interval::EXACT, &[found]))
    }

    /// Whether the operation has seen instances, so that the lookup cache is likely to hit.
    pub fn meets_instances(&self) -> bool {
        self.feedback().headers.iter().any(|&header| self.program.is_shape(header))
    }

    pub fn get_property(&mut self, target: Slot, object: Operand) -> Option<()> {
        let (value, site) = (self.operand(object)?, self.site());
        let cases = self.cases(value, |builder, header| builder.program.member(site, header));
        let known = |builder: &mut Self, object, member| {
            let result = match member {
                Member::Field(field) => builder.read_field(object, field),
                Member::Global(global) => builder.read_global(global),
                Member::Accessor(getter) => builder.call_above(getter, &[object]),
                Member::Unbound { function, owner } => {
                    let count = |descriptor: Descriptor| Constant::Word(descriptor.0.into());
                    let [function, owner] =
                        [function, owner].map(|it| builder.graph.constant(count(it)));
                    builder.allocate(kind::BOUND, &[object, function, owner])
                }
                Member::Method(_) => unreachable!("only a call has a method to call"),
            };
            builder.produce(target, result);
        };
        let mut other = |builder: &mut Self, object, header| {
            if let Some(word) = builder.look_up(header) {
                let load = Op::Item(WordIndex::HEADER, builder.field_area());
                let result = builder.emit(load, Type::Word, &[object, word]);
                builder.produce(target, result);
            }
        };
        self.dispatch(value, cases, known, self.meets_instances().then_some(&mut other));
        Some(())
    }

    pub fn set_property(&mut self, object: Operand, value: Slot) -> Option<()> {
        let receiver = self.operand(object)?;
        let site = self.site();
        let cases = self.cases(receiver, |builder, header| {
            let member = builder.program.member(site, header);
            member.filter(|member| matches!(member, Member::Field(_) | Member::Accessor(_)))
        });
        let value = match self.is_virtual(receiver) {
            true => self.get(value),
            false => self.storable(self.get(value), 1),
        };
        let known = |builder: &mut Self, object, member| {
            match member {
                Member::Field(field) => builder.write_field(object, field, value),
                Member::Accessor(setter) => _ = builder.call_above(setter, &[object, value]),
                _ => unreachable!("nothing else can be assigned"),
            }
            builder.advance();
        };
        let mut other = |builder: &mut Self, object, header| {
            if let Some(found) = builder.look_up(header) {
                builder.write_looked_up(object, found, value);
            }
        };
        self.dispatch(receiver, cases, known, self.meets_instances().then_some(&mut other));
        Some(())
    }
}
