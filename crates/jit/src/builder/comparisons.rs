//! Truth, equality and order.

use cheney_layout::object::{WORD, WordIndex};
use cheney_layout::value::NIL;
use cheney_layout::{kind, text};
use cheney_slots::{Comparison, Operand};

use super::Builder;
use crate::helpers::{Equality, Order};
use crate::ir::{Area, Constant, Interval, Op, Type, Value};
use crate::{Kinds, Known, Reason};

/// Ends each path of a comparison, given the comparison's result on that path.
type Finish<'f, B> = &'f dyn Fn(&mut B, Value);

impl Builder<'_> {
    pub fn truth(&mut self, value: Value) -> Value {
        let value = self.refined(value);
        match (self.graph[value].of_type, self.graph.as_constant(value)) {
            (Type::Bool, _) => value,
            (Type::Word, None) => self.emit(Op::Truthy, Type::Bool, &[value]),
            (_, constant) => self.boolean(constant != Some(Constant::Word(NIL))),
        }
    }

    pub fn not(&mut self, truth: Value) -> Value {
        match self.graph.as_constant(truth) {
            Some(Constant::Bool(truth)) => self.boolean(!truth),
            _ => self.emit(Op::Not, Type::Bool, &[truth]),
        }
    }

    /// Whether two values have the same bits.
    pub fn same(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = (self.refined(left), self.refined(right));
        let is_immediate = |value| matches!(self.graph.as_constant(value), Some(Constant::Word(_)));
        let is_boxed = |value: Value| self.graph[value].of_type == Type::Word;
        let differs = |a: Value, b: Value| {
            self.is_virtual(a)
                || (is_immediate(a) && (!is_boxed(b) || self.graph.as_constant(b).is_some()))
        };
        if self.graph.origin(left) == self.graph.origin(right) {
            self.boolean(true)
        } else if differs(left, right) || differs(right, left) {
            self.boolean(false)
        } else {
            self.emit(Op::Same, Type::Bool, &[left, right])
        }
    }

    /// Compares two numbers, or two characters.
    pub fn compare_unboxed(&mut self, operator: Comparison, left: Value, right: Value) -> Value {
        let number = |value| match self.graph.as_constant(value)? {
            Constant::Char(code) => Some(f64::from(code)),
            _ => self.graph.as_number(value),
        };
        let (Some(left), Some(right)) = (number(left), number(right)) else {
            return self.emit(Op::Compare(operator), Type::Bool, &[left, right]);
        };
        self.boolean(match operator {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterEqual => left >= right,
        })
    }

    pub fn compare(
        &mut self,
        operator: Comparison,
        left: Operand,
        right: Operand,
        finish: Finish<Self>,
    ) -> Option<()> {
        let both @ [left, right] = [self.operand(left)?, self.operand(right)?];
        let kinds = [self.kinds(left, 0), self.kinds(right, 1)];
        let is_order = !matches!(operator, Comparison::Equal | Comparison::NotEqual);
        let mixes_numbers = is_order && kinds.iter().all(|kind| kind.has_any(Kinds::NUMBER));
        let [left, right] = if self.expects(&both, Kinds::NUMBER) || mixes_numbers {
            let others = |builder: &mut Self| {
                let is_text =
                    |kinds: &Kinds| kinds.has_any(Kinds::TEXT) && !kinds.has_any(Kinds::NAN);
                let are_texts = builder.feedback().operands[..2].iter().all(is_text);
                if are_texts && builder.expects(&both, Kinds::NUMBER.or(Kinds::TEXT)) {
                    builder.compare_objects(operator, both, finish);
                } else {
                    builder.call_runtime();
                }
            };
            if self.divert_non_numbers(&both, others).is_none() {
                return Some(());
            }
            [0, 1].map(|at| self.number(both[at], kinds[at]))
        } else if self.expects(&both, Kinds::CHARACTER) {
            both.map(|value| self.character(value))
        } else if !is_order {
            return self.equality(both, &|builder, is_equal| {
                let truth =
                    if operator == Comparison::Equal { is_equal } else { builder.not(is_equal) };
                finish(builder, truth);
            });
        } else if self.expects(&both, Kinds::TEXT) {
            self.compare_objects(operator, both, finish);
            return Some(());
        } else {
            return None;
        };
        let truth = self.compare_unboxed(operator, left, right);
        finish(self, truth);
        Some(())
    }

    /// Compares by a helper. That declines if the comparison costs fuel, so a site that has seen
    /// two long strings then makes a runtime call, and any other takes a side exit.
    fn compare_objects(
        &mut self,
        operator: Comparison,
        operands: [Value; 2],
        finish: Finish<Self>,
    ) -> Option<()> {
        let is_order = operator != Comparison::Equal;
        let sign = self.emit_int(Op::CompareObjects { is_order }, Interval::SIGNED, &operands);
        let declined =
            self.int(if is_order { Order::Declined as i64 } else { Equality::Declined as i64 });
        let is_declined = self.compare_unboxed(Comparison::Equal, sign, declined);
        if self.feedback().operands[..2].iter().all(|kinds| kinds.has_any(Kinds::LONG_TEXT)) {
            self.when(is_declined, true, Builder::call_runtime)?;
        } else {
            self.guard(is_declined, false, Reason::Unusual);
        }
        let zero = self.int(0);
        let truth = self.compare_unboxed(operator, sign, zero);
        finish(self, truth);
        Some(())
    }

    /// The text of a constant that is a short string.
    pub fn short_text(&self, value: Value) -> Option<String> {
        match (self.graph.as_constant(value), self.known_object(value)) {
            (Some(Constant::Char(code)), _) => Some(char::from(code).into()),
            (_, Some(Known::ShortText(_, text))) => Some(text.to_string()),
            _ => None,
        }
    }

    /// Equality of any two values, by the simplest test that one of them allows.
    fn equality(&mut self, [left, right]: [Value; 2], finish: Finish<Self>) -> Option<()> {
        for (operand, one, other) in [(0, right, left), (1, left, right)] {
            let one = self.refined(one);
            let is_only_itself = self.is_virtual(one)
                || self.graph[one].of_type == Type::Bool
                || self.graph.as_constant(one) == Some(Constant::Word(NIL));
            let truth = if is_only_itself {
                self.same(one, other)
            } else if self.graph[one].of_type.is_number() {
                self.emit(Op::Compare(Comparison::Equal), Type::Bool, &[one, self.refined(other)])
            } else if let Some(text) = self.short_text(one) {
                self.equals_text(other, operand, &text, finish);
                return Some(());
            } else {
                continue;
            };
            finish(self, truth);
            return Some(());
        }
        if self.expects(&[left, right], Kinds::CHEAP_TEXT) {
            self.equal_texts([left, right], finish);
            return Some(());
        }
        (!self.feedback().avoids_exits).then(|| {
            self.equals_anything(left, right, finish);
        })
    }

    fn finish_with(&mut self, truth: bool, finish: Finish<Self>) {
        let truth = self.boolean(truth);
        finish(self, truth);
    }

    fn equals_anything(&mut self, left: Value, right: Value, finish: Finish<Self>) -> Option<()> {
        let is_object = self.is_object(left);
        let is_same = self.same(left, right);
        if self.feedback().operands[0].is_only(Kinds::REFERENCE) {
            self.guard(is_object, true, Reason::WrongHeader);
        } else {
            self.when(is_object, false, |builder| {
                let is_immediate = builder.emit(Op::IsImmediate, Type::Bool, &[left]);
                if builder.when(is_immediate, true, |this| finish(this, is_same)).is_some() {
                    let equal = Op::Compare(Comparison::Equal);
                    let is_equal = builder.emit(equal, Type::Bool, &[left, right]);
                    finish(builder, is_equal);
                }
            })?;
        }
        let (_, header) = self.object_and_header(left);
        let is_plain = self.emit(Op::IsPlain, Type::Bool, &[header]);
        self.when(is_plain, true, |builder| finish(builder, is_same))?;
        self.compare_by_helper(left, right, finish)
    }

    /// Compares two short strings by their sizes and their first words, which mostly settles it.
    fn equal_texts(&mut self, texts: [Value; 2], finish: Finish<Self>) -> Option<()> {
        let [one, word, short] = [1, WORD, text::SHORT].map(|number| self.int(number as u32));
        let texts = texts.map(|text| self.object(text, &[kind::TEXT]));
        let sizes = texts.map(|text| self.load_bits(text, text::SIZE));
        let bytes = sizes.map(|size| self.half(size, false));
        // Comparing longer ones of one size costs fuel, even if they differ at once.
        let is_short = self.compare_unboxed(Comparison::Less, bytes[0], short);
        self.guard(is_short, true, Reason::Unusual);
        let starts = [0, 1].map(|side| {
            // An empty string has no word of bytes, so its size is read again.
            let index = self.emit_int(Op::Min, Interval::NATURAL, &[bytes[side], one]);
            self.emit(Op::Item(text::SIZE, Area::Fixed), Type::Int, &[texts[side], index])
        });
        let equal = Op::Compare(Comparison::Equal);
        let tests = [sizes, starts].map(|pair| self.emit(equal, Type::Bool, &pair));
        let may_be_equal = self.emit(Op::Both, Type::Bool, &tests);
        self.when(may_be_equal, false, |builder| builder.finish_with(false, finish))?;
        let is_whole = self.compare_unboxed(Comparison::LessEqual, bytes[0], word);
        self.when(is_whole, true, |builder| builder.finish_with(true, finish))?;
        self.compare_by_helper(texts[0], texts[1], finish)
    }

    /// Compares an object with any value.
    fn compare_by_helper(&mut self, left: Value, right: Value, finish: Finish<Self>) -> Option<()> {
        let is_same = self.same(left, right);
        self.when(is_same, true, |builder| builder.finish_with(true, finish))?;
        self.compare_objects(Comparison::Equal, [left, right], finish)
    }

    /// Compares a value with a constant short string: first its size, and then each word. That
    /// works because a short string is never a prefix, and its last word is padded with zeros.
    fn equals_text(
        &mut self,
        value: Value,
        operand: usize,
        text: &str,
        finish: Finish<Self>,
    ) -> Option<()> {
        let differs = |builder: &mut Self| builder.finish_with(false, finish);
        if let Some(other) = self.short_text(value) {
            self.finish_with(other == text, finish);
            return None;
        }
        let kinds = self.kinds(value, operand);
        let object = if kinds.is_only(Kinds::CHEAP_TEXT) && !self.feedback().avoids_exits {
            self.object(value, &[kind::TEXT])
        } else {
            let is_object = self.is_object(value);
            self.when(is_object, false, differs)?;
            let (object, header) = self.object_and_header(value);
            let texts = self.header_set(&[kind::TEXT]);
            let is_text = self.emit(Op::IsIn(texts), Type::Bool, &[header]);
            self.when(is_text, false, differs)?;
            self.emit(Op::AssumeObject, Type::Object, &[object])
        };
        let size = text::size_word(text.len(), text.chars().count());
        let mut is_equal = self.word_is(object, text::SIZE, size);
        for (index, chunk) in text.as_bytes().chunks(WORD).enumerate() {
            self.when(is_equal, false, differs)?;
            // Only now is the string known to be long enough to have this word.
            let object = self.emit(Op::AssumeObject, Type::Object, &[object]);
            let bytes = chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            is_equal = self.word_is(object, text::BYTES + index, bytes);
        }
        finish(self, is_equal);
        Some(())
    }

    fn word_is(&mut self, object: Value, word: WordIndex, bits: u64) -> Value {
        let (found, bits) = (self.load_bits(object, word), self.int(bits as i64));
        self.emit(Op::Compare(Comparison::Equal), Type::Bool, &[found, bits])
    }

    /// Reads an immutable raw word. It is typed as an integer, so that the collector is never shown it.
    pub fn load_bits(&mut self, object: Value, word: WordIndex) -> Value {
        self.emit(Op::Load(word, Area::Fixed), Type::Int, &[object])
    }
}
