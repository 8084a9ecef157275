//! `for ... in`. The state is three slots: the collection, a cursor, and for a map its count of
//! additions. Hand-written bytecode may have put anything in them, so each step checks them.

use cheney_layout::value::ABSENT;
use cheney_layout::{map, range, table};
use cheney_slots::{Arithmetic, Comparison, Iteration, Jump, Operand, Slot};

use super::Builder;
use super::indexes::Collection;
use crate::Reason;
use crate::ir::{Area, Constant, Interval, Op, Type, Value};

impl Builder<'_> {
    /// A built-in collection has no `iterator()` to call, so it is its own iterable.
    pub fn iterable(&mut self, target: Slot, subject: Operand) -> Option<()> {
        let subject = self.operand(subject)?;
        let cases = self.cases(subject, |builder, header| builder.collection(header).map(drop));
        self.dispatch(subject, cases, |builder, _, ()| builder.produce(target, subject), None);
        Some(())
    }

    pub fn start_iteration(&mut self, state: Slot) {
        let source = self.get(state);
        let is_map = |this: &mut Self, header| Some(this.collection(header)? == Collection::Map);
        let cases = self.cases(source, is_map);
        let known = |builder: &mut Self, object, is_map| {
            for (offset, word) in [(1, map::FIRST_LIVE), (2, map::ADDITIONS)] {
                // The number zero and the count zero have the same bits.
                let first = if is_map {
                    builder.load(object, word, Area::Maps)
                } else {
                    builder.float(0.0)
                };
                builder.set(state + offset, first);
            }
            builder.advance();
        };
        self.dispatch(source, cases, known, None);
    }

    pub fn next(&mut self, iteration: Iteration, body: Jump) {
        let source = self.get(iteration.state);
        let cases = self.cases(source, |builder, header| {
            let kind = builder.collection(header)?;
            (matches!(kind, Collection::Map | Collection::Fiber)
                || !builder.feedback().avoids_exits)
                .then_some(kind)
        });
        let known = |builder: &mut Self, object, kind| {
            let found = match kind {
                Collection::Range => builder.next_in_range(iteration, object),
                Collection::Fiber => return builder.advance(),
                Collection::Map => builder.next_in_map(iteration, object),
                Collection::WideText => {
                    builder.next_in_wide_text(iteration, body, object);
                    return;
                }
                _ => builder.next_in_sequence(iteration, kind, object),
            };
            if let Some(found) = found {
                builder.take_item(iteration, body, found);
            }
        };
        self.dispatch(source, cases, known, None);
    }

    /// Ends the path in the loop's body.
    pub fn take_item(&mut self, iteration: Iteration, body: Jump, [cursor, key, item]: [Value; 3]) {
        self.set(iteration.state + 1, cursor);
        self.set(iteration.state + 3, key);
        self.set(iteration.state + 2 + iteration.items().count, item);
        self.go_to(body);
    }

    /// The position that the cursor names. If it is not below a length, the loop is over.
    pub fn cursor_below(&mut self, iteration: Iteration, length: Value) -> Option<Value> {
        self.position_below(self.get(iteration.state + 1), length)
    }

    fn position_below(&mut self, cursor: Value, length: Value) -> Option<Value> {
        let has_more = self.emit(Op::Below, Type::Bool, &[cursor, length]);
        self.continue_or_jump(has_more, true, self.ahead(3))?;
        Some(self.emit_int(Op::AssumeIndex, Interval::UNSIGNED, &[cursor]))
    }

    pub fn next_cursor(&mut self, position: Value) -> Value {
        let next = self.offset(position, 1);
        self.raw(next)
    }

    fn next_in_sequence(
        &mut self,
        iteration: Iteration,
        kind: Collection,
        object: Value,
    ) -> Option<[Value; 3]> {
        let length =
            if kind == Collection::Text { self.ascii_length(object) } else { self.length(object) };
        let position = self.cursor_below(iteration, length)?;
        Some([self.next_cursor(position), position, self.item(kind, object, position)])
    }

    /// A range's cursor is a number of steps.
    fn next_in_range(&mut self, iteration: Iteration, range: Value) -> Option<[Value; 3]> {
        let kinds = self.feedback().result;
        let [start, stride, length] = [range::START, range::STEP, range::LENGTH].map(|word| {
            let part = self.load(range, word, Area::Fixed);
            self.number(part, kinds)
        });
        let steps = self.number(self.get(iteration.state + 1), self.feedback().operands[1]);
        let has_more = self.compare_unboxed(Comparison::Less, steps, length);
        self.continue_or_jump(has_more, true, self.ahead(3))?;
        // Subtracting a positive product gives the same result, and never makes `-0`.
        let (operator, stride) = match self.graph.as_number(stride) {
            Some(stride) if stride < 0.0 => (Arithmetic::Subtract, self.float(-stride)),
            _ => (Arithmetic::Add, stride),
        };
        let one = self.float(1.0);
        let distance = self.compute(Arithmetic::Multiply, steps, stride, kinds);
        let item = self.compute(operator, start, distance, kinds);
        Some([self.compute(Arithmetic::Add, steps, one, self.feedback().operands[1]), steps, item])
    }

    fn next_in_map(&mut self, iteration: Iteration, map: Value) -> Option<[Value; 3]> {
        let additions = self.load(map, map::ADDITIONS, Area::Maps);
        let is_unchanged =
            self.emit(Op::Same, Type::Bool, &[additions, self.get(iteration.state + 2)]);
        self.require(is_unchanged, Reason::Unusual)?;
        let used = self.load(map, map::USED, Area::Maps);
        let used = self.count(used);
        let mut cursor = self.get(iteration.state + 1);
        if self.feedback().has_removed {
            let is_free = |&skipped: &u8| self.program.fuel_for_values(usize::from(skipped)) == 0;
            let most = (0..u8::MAX).take_while(is_free).last().unwrap_or(0);
            cursor = self.emit(Op::SkipRemoved(most), Type::Word, &[map, cursor]);
        }
        let position = self.position_below(cursor, used)?;
        // A map that has used an entry has a table.
        let table = self.load(map, map::TABLE, Area::Maps);
        let table = self.emit(Op::AssumeObject, Type::Object, &[table]);
        const { assert!(table::ENTRY_SLOTS == 2) };
        let double = Op::Arithmetic(Arithmetic::Add);
        let entry = self.emit_int(double, Interval::EXACT, &[position, position]);
        let [key, value] = [table::word_of_key(0), table::word_of_value(0)]
            .map(|word| self.emit(Op::Item(word, Area::Maps), Type::Word, &[table, entry]));
        let absent = self.graph.constant(Constant::Word(ABSENT));
        let is_removed = self.emit(Op::Same, Type::Bool, &[key, absent]);
        let is_there = self.not(is_removed);
        self.require(is_there, Reason::Unusual)?;
        Some([self.next_cursor(position), key, if iteration.is_pair { value } else { key }])
    }
}
