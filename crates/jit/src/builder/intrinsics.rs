//! Intrinsics: library functions that machine code does inline. For arguments that it does not
//! handle, a rule returns `None` before it has any effect, and the builtin's body is called.

use cheney_layout::object::WordIndex;
use cheney_layout::value::ABSENT;
use cheney_layout::{array, kind, list, map};
use cheney_slots::{Arithmetic, Call, Comparison};

use super::Builder;
use super::indexes::Collection;
use crate::ir::{Area, Constant, Interval, Op, Rounding, Type, Value, Values};
use crate::{BitOperator, Intrinsic, Kinds, Reason, Routine};

/// What `has` asks a map to return for a missing key. No value has these bits, since they are a NaN
/// that arithmetic never produces.
const NO_ENTRY: u64 = ABSENT - 8;

impl Builder<'_> {
    /// `this` is the receiver of a method, whose header is known.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, this: Value, call: Call) -> Option<Value> {
        use Intrinsic as I;
        let arguments = self.row(call.arguments());
        let header = self.known_headers(this).map(|headers| headers[0]);
        let may_exit = !self.feedback().avoids_exits;
        let has_cheap_key = self.has_cheap_key();
        Some(match (intrinsic, &arguments[..]) {
            (I::Length, []) if header == Some(kind::MAP) => {
                let length = self.load(this, map::LENGTH, Area::Maps);
                self.count(length)
            }
            (I::Length, []) if [kind::LIST, kind::BYTES].contains(&header?) => self.length(this),
            (I::Length, []) => self.characters(this),
            (I::Push, &[item]) => self.push(this, item),
            (I::Pop, []) if may_exit => self.pop(this),
            (I::Has, &[key]) if has_cheap_key => {
                let missing = self.graph.constant(Constant::Word(NO_ENTRY));
                let found = self.entry(this, key, missing);
                let is_missing = self.emit(Op::Same, Type::Bool, &[found, missing]);
                self.not(is_missing)
            }
            (I::Get, &[key, ref missing @ ..]) if has_cheap_key && missing.len() <= 1 => {
                let missing = missing.first().copied().unwrap_or(self.nil());
                self.entry(this, key, missing)
            }
            (I::Slice, &[start, end]) if may_exit => self.slice(this, [start, end])?,
            (I::Length | I::Push | I::Pop | I::Has | I::Get, _) => return None,
            (I::Slice, _) => return None,
            _ => self.on_numbers(intrinsic, &arguments)?,
        })
    }

    fn slice(&mut self, text: Value, ends: [Value; 2]) -> Option<Value> {
        let kinds = [1, 2].map(|at| self.kinds(ends[at - 1], at));
        let is_whole =
            |&end: &Kinds| end.is_only(Kinds::NUMBER) && self.feedback().interval(end).is_some();
        (kinds.iter().all(is_whole) && self.feedback().result == Kinds::SHORT_TEXT).then_some(())?;
        let [start, end] = [0, 1].map(|at| self.integer(ends[at], kinds[at]));
        Some(self.new_text(Op::Slice, &[text, start, end]))
    }

    /// Adds an instruction that makes a short string.
    pub fn new_text(&mut self, op: Op, args: &[Value]) -> Value {
        let text = self.emit(op, Type::Object, args);
        let texts = self.header_set(&[kind::TEXT]);
        self.record_fact(text, Some(texts))
    }

    fn push(&mut self, list: Value, item: Value) -> Value {
        let item = self.storable(item, 1);
        let length = self.length(list);
        if !self.has_spare_room(list, length) {
            self.emit(Op::Grow, Type::None, &[list]);
        }
        self.set_item_and_length(list, length, item, length, 1);
        self.nil()
    }

    /// Ends the path with `bytes.push(byte)`. If the bytes must grow, it calls the builtin's body.
    pub fn push_byte(&mut self, call: Call, bytes: Value, routine: Option<Routine>) {
        let by_body = |builder: &mut Self| builder.call_body(call, Some(bytes), routine);
        if self.feedback().avoids_exits {
            return by_body(self);
        }
        let byte = self.byte(self.get(call.base + 1), 1);
        let (length, store) = (self.length(bytes), self.storage(bytes));
        let extent = self.load_bits(store, WordIndex::EXTENT);
        let capacity = self.half(extent, false);
        let has_room = self.compare_unboxed(Comparison::Less, length, capacity);
        if self.when(has_room, false, by_body).is_some() {
            let longer = self.next_cursor(length);
            self.emit(Op::SetByte(array::FIRST), Type::None, &[store, length, byte]);
            self.store(bytes, list::LENGTH, Area::Lengths, longer);
            let nil = self.nil();
            self.answer(call, nil);
        }
    }

    /// Whether a list is virtual, and has room past its length.
    fn has_spare_room(&mut self, list: Value, length: Value) -> bool {
        let Some(length) =
            self.graph.as_number(length).filter(|_| self.is_virtual(self.current(list)))
        else {
            return false;
        };
        let array = self.storage(list);
        self.is_virtual(array) && (length as usize) < self.state.virtual_named(array).slots.len()
    }

    fn pop(&mut self, list: Value) -> Value {
        let (length, last) = (self.length(list), self.int(-1));
        let last = self.checked_position(last, length, true);
        let (item, nil) = (self.item(Collection::List, list, last), self.nil());
        self.set_item_and_length(list, last, nil, length, -1);
        item
    }

    fn set_item_and_length(
        &mut self,
        list: Value,
        at: Value,
        item: Value,
        before: Value,
        change: i32,
    ) {
        let length = match self.graph.as_constant(before) {
            Some(Constant::Int(before)) => self.int(before + i64::from(change)),
            _ => self.offset(before, change),
        };
        let length = self.raw(length);
        self.set_item(list, at, item);
        self.store(list, list::LENGTH, Area::Lengths, length);
    }

    fn on_numbers(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Value> {
        use Intrinsic as I;
        let kinds: Vec<Kinds> =
            (1..).zip(arguments).map(|(at, &arg)| self.kinds(arg, at)).collect();
        let are_numbers = kinds.iter().all(|kinds| kinds.is_only(Kinds::NUMBER));
        (are_numbers && !self.feedback().avoids_exits).then_some(())?;
        let numbers: Values =
            arguments.iter().zip(&kinds).map(|(&arg, &kinds)| self.number(arg, kinds)).collect();
        Some(match (intrinsic, &numbers[..]) {
            (I::Sqrt, &[x]) => self.function(Op::Sqrt, &[x]),
            (I::Floor, &[x]) => match self.division(arguments[0]) {
                Some(parts) => self.function(Op::Quotient, &parts),
                None => self.function(Op::Round(Rounding::Floor), &[x]),
            },
            (I::Ceil, &[x]) => self.function(Op::Round(Rounding::Ceil), &[x]),
            (I::Trunc, &[x]) => self.function(Op::Round(Rounding::Trunc), &[x]),
            (I::Abs, &[x]) => self.function(Op::Abs, &[x]),
            (I::Min | I::Max, &[first, ref rest @ ..]) => {
                let op = if intrinsic == I::Min { Op::Min } else { Op::Max };
                rest.iter().fold(first, |best, &other| self.function(op, &[best, other]))
            }
            (I::Numeric(address), &[x] | &[x, _]) => {
                self.function(Op::Numeric(address), &[x, *numbers.last()?])
            }
            (I::Bits(operator), &[x, y]) => self.bits(operator, x, y, kinds[1]),
            (I::BitNot, &[x]) => {
                let ones = self.float(u32::MAX.into());
                self.bits(BitOperator::Xor, x, ones, kinds[0])
            }
            (I::Range, [_] | [_, _] | [_, _, _]) => self.range(&numbers, &kinds)?,
            _ => return None,
        })
    }

    /// The dividend and the divisor, if a value is a quotient of whole numbers.
    fn division(&mut self, value: Value) -> Option<[Value; 2]> {
        let (op, &[left, right]) = (self.graph[value].op, &self.graph[value].args[..]) else {
            return None;
        };
        let right = match op {
            Op::Arithmetic(Arithmetic::Divide) => right,
            // `compute` turned division by a power of two into multiplication.
            Op::Arithmetic(Arithmetic::Multiply) => {
                let factor = self.graph.as_number(right).filter(|x| x.to_bits() << 12 == 0)?;
                self.float(1.0 / factor)
            }
            _ => return None,
        };
        let is_positive =
            self.graph[right].interval?.low >= 0 && self.graph.as_number(right) != Some(0.0);
        (is_positive && self.graph[left].interval.is_some() && !self.feedback().avoids_integers)
            .then_some([left, right])
    }

    fn function(&mut self, op: Op, numbers: &[Value]) -> Value {
        let result = self.emit(op, Type::Float, numbers);
        let keeps_whole = matches!(op, Op::Round(_) | Op::Quotient | Op::Abs | Op::Min | Op::Max);
        self.graph[result].interval = keeps_whole.then_some(Interval::EXACT);
        result
    }

    fn low_bits(&mut self, number: Value) -> Value {
        match self.graph.as_number(number).and_then(Interval::of_number) {
            Some(whole) => self.int(whole.low as u32),
            None => self.emit(Op::Low32, Type::Int, &[number]),
        }
    }

    fn bits(&mut self, operator: BitOperator, x: Value, y: Value, second: Kinds) -> Value {
        use BitOperator::*;
        let x = self.low_bits(x);
        let y = if matches!(operator, ShiftLeft | ShiftRight | ShiftRightSigned) {
            let (distance, end) = (self.integer(y, second), self.int(u32::BITS));
            match self.graph.as_number(distance) {
                Some(0.0..32.0) => distance,
                _ => {
                    let most = self.int(Interval::EXACT.high);
                    let distance = self.checked_position(distance, most, false);
                    self.emit_int(Op::Min, Interval::NATURAL, &[distance, end])
                }
            }
        } else {
            self.low_bits(y)
        };
        let interval =
            if operator == ShiftRightSigned { Interval::SIGNED } else { Interval::UNSIGNED };
        self.emit_int(Op::Bits(operator), interval, &[x, y])
    }

    /// A range of integers, whose length is exact.
    fn range(&mut self, numbers: &[Value], kinds: &[Kinds]) -> Option<Value> {
        kinds.iter().all(|&kinds| self.feedback().interval(kinds).is_some()).then_some(())?;
        let given: Values =
            numbers.iter().zip(kinds).map(|(&arg, &kinds)| self.integer(arg, kinds)).collect();
        let (zero, one) = (self.int(0), self.int(1));
        let (start, end, step) = match given[..] {
            [end] => (zero, end, one),
            [start, end] => (start, end, one),
            _ => (given[0], given[1], given[2]),
        };
        let subtract = Op::Arithmetic(Arithmetic::Subtract);
        let steps = match self.graph.as_number(step) {
            Some(1.0) => self.emit_int(subtract, Interval::EXACT, &[end, start]),
            Some(-1.0) => self.emit_int(subtract, Interval::EXACT, &[start, end]),
            _ => {
                // A quotient of such small numbers is never rounded to or across a whole number.
                let span = self.emit_int(subtract, Interval::EXACT, &[end, start]);
                let size = self.emit_int(Op::Abs, Interval::EXACT, &[span]);
                let most = self.int(i32::MAX);
                for (operator, left, right) in
                    [(Comparison::Less, size, most), (Comparison::NotEqual, step, zero)]
                {
                    let is_usual = self.compare_unboxed(operator, left, right);
                    self.guard(is_usual, true, Reason::Unusual);
                }
                let quotient =
                    self.emit(Op::Arithmetic(Arithmetic::Divide), Type::Float, &[span, step]);
                let steps = self.function(Op::Round(Rounding::Ceil), &[quotient]);
                let none = self.float(0.0);
                let steps = self.function(Op::Max, &[none, steps]);
                self.emit_int(Op::Integer, Interval::NATURAL, &[steps])
            }
        };
        let length = self.emit_int(Op::Max, Interval::EXACT, &[steps, zero]);
        Some(self.allocate(kind::RANGE, &[start, end, step, length]))
    }
}
