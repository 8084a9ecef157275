//! Making strings, and reading the characters of those that are not all ASCII.

use cheney_layout::object::{Header, WORD, WordIndex};
use cheney_layout::value::ABSENT;
use cheney_layout::{kind, text};
use cheney_slots::{Arithmetic, Call, Comparison, Iteration, Jump, Operand, Slot};

use super::Builder;
use super::indexes::BYTE;
use crate::ir::{Area, Constant, Interval, Op, Type, Value};
use crate::{BitOperator, Callee, Kinds, Member, Reason, Routine, Work};

const STRINGS: [Header; 2] = [kind::TEXT, kind::PREFIX];

/// Ends a path that has computed the operation's result.
type Finish<'f, B> = &'f dyn Fn(&mut B, Value);

impl Builder<'_> {
    /// Adds two strings, and ends each path with `finish`.
    pub fn join(&mut self, operands: [Value; 2], finish: Finish<Self>) {
        let short = Kinds::CHARACTER.or(Kinds::SHORT_TEXT);
        if self.expects(&operands, short) && self.feedback().result.is_only(short) {
            let text = self.new_text(Op::Join, &operands);
            return finish(self, text);
        }
        let by_routine = |builder: &mut Self| {
            let joined = (!builder.feedback().avoids_exits).then(|| {
                let strings = operands.map(|operand| builder.object(operand, &STRINGS));
                builder.work_on(Work::Join, &strings)
            });
            match joined.flatten() {
                Some(text) => finish(builder, text),
                None => builder.call_runtime(),
            }
        };
        if self.kinds(operands[1], 1).is_only(Kinds::LONG_TEXT.or(Kinds::NOT_ASCII)) {
            return by_routine(self);
        }
        let text = self.emit(Op::Append, Type::Word, &operands);
        let absent = self.graph.constant(Constant::Word(ABSENT));
        let is_absent = self.emit(Op::Same, Type::Bool, &[text, absent]);
        if self.when(is_absent, true, by_routine).is_some() {
            finish(self, text);
        }
    }

    /// Calls `toString()` on an instance that has it. Any value of a built-in kind passes through.
    pub fn call_to_string(&mut self, call: Call, subject: Operand) -> Option<()> {
        let (value, site) = (self.operand(subject)?, self.site());
        let pass = |builder: &mut Self| builder.produce(call.target, value);
        if !self.graph[self.refined(value)].of_type.may_move() {
            pass(self);
        } else if self.expects(&[value], Kinds::NUMBER) {
            self.number(value, self.kinds(value, 0));
            pass(self);
        } else {
            if !self.feedback().operands[0].is_only(Kinds::REFERENCE) {
                let is_object = self.is_object(value);
                if self.when(is_object, false, pass).is_none() {
                    return Some(());
                }
            }
            let seen = self.feedback().headers;
            let cases = self.cases_among(value, &seen, false, |builder, header| {
                if header.descriptor().index() < kind::COUNT {
                    return Some(None);
                }
                match builder.program.member(site, header)? {
                    Member::Method(Callee::Script(target)) => Some(Some(target)),
                    _ => None,
                }
            });
            if seen.is_empty() && !self.feedback().avoids_exits {
                self.exit(Reason::WrongHeader);
                return Some(());
            }
            let is_monomorphic = cases.len() == 1;
            let known = |builder: &mut Self, object, method| match method {
                Some(target) => builder.call_script(call, object, target, is_monomorphic),
                None => builder.produce(call.target, object),
            };
            let mut other = |builder: &mut Self, object, header| {
                let descriptor = builder.emit_int(Op::Descriptor, Interval::NATURAL, &[header]);
                let kinds = builder.int(kind::COUNT as u32);
                let is_built_in = builder.compare_unboxed(Comparison::Less, descriptor, kinds);
                if builder.when(is_built_in, true, pass).is_some() {
                    builder.call_looked_up(call, object, header);
                }
            };
            self.dispatch(value, cases, known, self.meets_instances().then_some(&mut other));
        }
        Some(())
    }

    /// Ends the path with `chr(code)`. Unless that is ASCII, it calls the builtin's body.
    pub fn chr(&mut self, call: Call, routine: Option<Routine>) {
        let by_body = |builder: &mut Self| builder.call_body(call, None, routine);
        let code = self.get(call.base + 1);
        let kinds = self.kinds(code, 1);
        let is_natural = self.feedback().interval(kinds).is_some_and(|seen| seen.low == 0);
        if !is_natural || !kinds.is_only(Kinds::NUMBER) || self.feedback().avoids_exits {
            return by_body(self);
        }
        let (code, end) = (self.integer(code, kinds), self.int(u32::MAX));
        let code = self.checked_position(code, end, false);
        if let Some(character) = self.ascii_character(code, by_body) {
            self.answer(call, character);
        }
    }

    /// Ends the path with `ord(text)`. Unless that is ASCII, it calls the builtin's body.
    pub fn ord(&mut self, call: Call, routine: Option<Routine>) -> Option<()> {
        let by_body = |builder: &mut Self| builder.call_body(call, None, routine);
        let mut text = self.get(call.base + 1);
        let kinds = self.kinds(text, 1);
        if !kinds.has_any(Kinds::CHARACTER)
            || !kinds.is_only(Kinds::CHEAP_TEXT)
            || self.feedback().avoids_exits
        {
            by_body(self);
            return None;
        }
        if kinds != Kinds::CHARACTER {
            text = self.object(text, &[kind::TEXT]);
            let (bytes, one) = (self.size_in_bytes(text), self.int(1));
            let is_ascii = self.compare_unboxed(Comparison::Equal, bytes, one);
            self.when(is_ascii, false, by_body)?;
            text = self.emit(Op::AssumeObject, Type::Object, &[text]);
        }
        let character = self.character(text);
        let code = self.emit_int(Op::Ordinal, Interval { low: 0, high: 127 }, &[character]);
        self.answer(call, code);
        Some(())
    }

    /// Indexes a string that need not be all ASCII.
    pub fn index_wide_text(&mut self, target: Slot, string: Value, index: Value) {
        let length = self.characters(string);
        let position = self.position(index, length);
        let storage = self.emit(Op::Storage, Type::Object, &[string]);
        let bytes = self.size_in_bytes(string);
        let is_ascii = self.compare_unboxed(Comparison::Equal, bytes, length);
        let extent = self.load_bits(storage, WordIndex::EXTENT);
        let raw_bytes = self.emit_int(Op::Half { is_high: false }, Interval::UNSIGNED, &[extent]);
        let padded =
            self.offset(raw_bytes, (WordIndex::FIRST_LONG_SLOT.0 * WORD + WORD - 1) as i32);
        let storage_bytes = self.round_down(padded, WORD);
        let shift = self.int(size_of::<u32>().ilog2());
        let to_milestones = Op::Bits(BitOperator::ShiftRight);
        let storage_end = self.emit_int(to_milestones, Interval::UNSIGNED, &[storage_bytes, shift]);
        // An ASCII string has no milestones.
        let last_milestone = self.round_down(length, text::MILESTONE_INTERVAL);
        let (none, last_milestone) = (self.int(0), self.raw(last_milestone));
        let none = self.raw(none);
        let last_milestone = self.emit(Op::Select, Type::Word, &[is_ascii, none, last_milestone]);
        let last_milestone = self.count(last_milestone);
        let args = [string, position, is_ascii, storage, storage_end, last_milestone];
        let offset = self.emit_int(Op::Offset, Interval::NATURAL, &args);
        self.character_at(string, offset, &|builder, character| builder.produce(target, character));
    }

    /// Rounds a size down to a multiple of a power of two.
    fn round_down(&mut self, size: Value, unit: usize) -> Value {
        let mask = self.int(!(unit as u32 - 1));
        self.emit_int(Op::Bits(BitOperator::And), Interval::UNSIGNED, &[size, mask])
    }

    /// Takes the next character of a string that need not be all ASCII. If it is not, the loop's
    /// third slot has the character's offset in bytes.
    pub fn next_in_wide_text(
        &mut self,
        iteration: Iteration,
        body: Jump,
        string: Value,
    ) -> Option<()> {
        let length = self.characters(string);
        let position = self.cursor_below(iteration, length)?;
        let bytes = self.size_in_bytes(string);
        let is_ascii = self.compare_unboxed(Comparison::Equal, bytes, length);
        let (cursor, mark) = (self.raw(position), self.get(iteration.state + 2));
        let offset = self.emit(Op::Select, Type::Word, &[is_ascii, cursor, mark]);
        let is_inside = self.emit(Op::Below, Type::Bool, &[offset, bytes]);
        self.guard(is_inside, true, Reason::Unusual);
        let offset = self.emit_int(Op::AssumeIndex, Interval::NATURAL, &[offset]);
        self.character_at(string, offset, &|builder, character| {
            let size = match builder.graph[character].of_type {
                Type::Char => builder.int(1),
                _ => builder.size_in_bytes(character),
            };
            let end =
                builder.emit_int(Op::Arithmetic(Arithmetic::Add), Interval::EXACT, &[offset, size]);
            let end = builder.raw(end);
            let mark = builder.emit(Op::Select, Type::Word, &[is_ascii, mark, end]);
            builder.set(iteration.state + 2, mark);
            let cursor = builder.next_cursor(position);
            builder.take_item(iteration, body, [cursor, position, character]);
        });
        Some(())
    }

    pub fn size_in_bytes(&mut self, string: Value) -> Value {
        let size = self.load_bits(string, text::SIZE);
        self.half(size, false)
    }

    /// Ends each path with the character at an offset in bytes. An ASCII one needs no allocation.
    fn character_at(&mut self, string: Value, offset: Value, finish: Finish<Self>) {
        let storage = self.emit(Op::Storage, Type::Object, &[string]);
        let byte = self.emit_int(Op::Byte(text::BYTES, Area::Fixed), BYTE, &[storage, offset]);
        let wide = |builder: &mut Self| {
            // Most text is mostly ASCII, and beside the cost of a call a jump is nothing.
            builder.graph[builder.state.block].is_cold = true;
            let character = builder.new_text(Op::WideCharacter, &[string, offset]);
            finish(builder, character);
        };
        if let Some(character) = self.ascii_character(byte, wide) {
            finish(self, character);
        }
    }

    /// The ASCII character whose code is `code`. If there is none, `other` ends the path.
    fn ascii_character(&mut self, code: Value, other: impl FnOnce(&mut Self)) -> Option<Value> {
        let end = self.int(0x80);
        let is_ascii = self.compare_unboxed(Comparison::Less, code, end);
        self.when(is_ascii, false, other)?;
        let character = self.emit(Op::AssumeIndex, Type::Char, &[code]);
        Some(self.made_character(character))
    }
}
