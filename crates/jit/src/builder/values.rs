//! Constants, operands, and checking that a value is of the kind that an operation wants.

use cheney_layout::value::{ABSENT, NIL};
use cheney_slots::{Constant as Literal, Operand, StringIndex};

use super::Builder;
use crate::ir::{Constant, Interval, Op, Type, Value};
use crate::{Global, Kinds, Known, Reason};

impl Builder<'_> {
    pub fn nil(&mut self) -> Value {
        self.graph.constant(Constant::Word(NIL))
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.graph.constant(Constant::Bool(truth))
    }

    pub fn float(&mut self, number: f64) -> Value {
        let number = if number.is_nan() { f64::NAN } else { number };
        self.graph.constant(Constant::Float(number.to_bits()))
    }

    pub fn int(&mut self, number: impl Into<i64>) -> Value {
        self.graph.constant(Constant::Int(number.into()))
    }

    pub fn known(&mut self, known: Known) -> Value {
        match known {
            Known::Nil => self.nil(),
            Known::Boolean(truth) => self.boolean(truth),
            Known::Number(number) => self.float(number),
            Known::ShortText(_, text) if text.len() == 1 => {
                self.graph.constant(Constant::Char(text.as_bytes()[0]))
            }
            Known::ShortText(handle, _) | Known::Object(handle, _) => {
                self.handles.insert(handle, known);
                self.graph.constant(Constant::Handle(handle))
            }
        }
    }

    /// What is known of a value, if it is the object in a constant root handle.
    pub fn known_object(&self, value: Value) -> Option<&Known> {
        match self.graph.as_constant(self.graph.origin(value))? {
            Constant::Handle(handle) => self.handles.get(&handle),
            _ => None,
        }
    }

    pub fn read_global(&mut self, global: Global) -> Value {
        match global {
            Global::Constant(known) => self.known(known),
            Global::Variable(handle) => self.emit(Op::Global(handle), Type::Word, &[]),
        }
    }

    pub fn global(&mut self, name: StringIndex) -> Option<Global> {
        self.program.global(self.frame().id, name)
    }

    pub fn operand(&mut self, operand: Operand) -> Option<Value> {
        Some(match operand {
            Operand::Slot(slot) => self.get(slot),
            Operand::Constant(Literal::Nil) => self.nil(),
            Operand::Constant(Literal::Boolean(truth)) => self.boolean(truth),
            Operand::Constant(Literal::Number(number)) => self.float(number.get()),
            Operand::Global(name) => self.global(name).map(|global| self.read_global(global))?,
            Operand::String(index) => {
                let known = self.program.string(self.frame().id, index);
                self.known(known)
            }
        })
    }

    /// The kinds to expect of an operand: its feedback, narrowed by its type on this path.
    pub fn kinds(&self, value: Value, operand: usize) -> Kinds {
        let value = self.refined(value);
        let seen = self.feedback().operands[operand.min(2)];
        match self.graph[value].of_type {
            Type::Char => Kinds::CHARACTER,
            Type::Bool => Kinds::BOOLEAN,
            Type::Float | Type::Int if seen.has_any(Kinds::NUMBER) => seen.and(Kinds::NUMBER),
            Type::Float | Type::Int => Kinds::NUMBER,
            _ => seen,
        }
    }

    pub fn emit_int(&mut self, op: Op, interval: Interval, args: &[Value]) -> Value {
        let value = self.emit(op, Type::Int, args);
        self.graph[value].interval = Some(interval);
        value
    }

    /// Unboxes a value as a double. The `integers` pass may narrow it, if `kinds` are all whole.
    pub fn number(&mut self, value: Value, kinds: Kinds) -> Value {
        let refined = self.refined(value);
        if let Some(number) = self.graph.as_number(refined) {
            return self.float(number);
        }
        if matches!(self.graph[refined].op, Op::Number { .. }) {
            return refined;
        }
        let number = Op::Number { allows_nan: kinds.has_any(Kinds::NAN) };
        let number = self.emit(number, Type::Float, &[refined]);
        self.graph[number].interval = self.feedback().interval(kinds);
        self.graph[number].expects_negative = kinds.has_any(Kinds::SIGNED)
            || self.feedback().avoids_integers
            || self.feedback().avoids_exits;
        if self.graph[refined].of_type == Type::Word {
            self.record_fact(number, None)
        } else {
            number
        }
    }

    /// A value as an integer.
    pub fn integer(&mut self, value: Value, kinds: Kinds) -> Value {
        let refined = self.refined(value);
        if self.graph[refined].of_type == Type::Int {
            return refined;
        }
        if let Some(whole) = self.graph.as_number(refined).and_then(Interval::of_number) {
            return self.int(whole.low);
        }
        let number = self.number(value, kinds);
        self.emit_int(Op::Integer, kinds.interval().unwrap_or(Interval::EXACT), &[number])
    }

    pub fn character(&mut self, value: Value) -> Value {
        let refined = self.refined(value);
        if self.graph[refined].of_type == Type::Char {
            return refined;
        }
        let character = self.emit(Op::Character, Type::Char, &[value]);
        self.made_character(character);
        self.record_fact(character, None)
    }

    /// Guards that the VM has made the string for a character, which it does on first use.
    pub fn made_character(&mut self, character: Value) -> Value {
        let absent = self.graph.constant(Constant::Word(ABSENT));
        let is_absent = self.emit(Op::Same, Type::Bool, &[character, absent]);
        self.guard(is_absent, false, Reason::NewCharacter);
        character
    }

    /// Prepares a value for a store. A likely number is unboxed, so that the store needs no barrier.
    pub fn storable(&mut self, value: Value, operand: usize) -> Value {
        let kinds = self.kinds(value, operand);
        let is_number = kinds.is_only(Kinds::NUMBER) && !self.feedback().avoids_exits;
        if is_number && self.graph[value].of_type == Type::Word {
            self.number(value, kinds)
        } else {
            value
        }
    }

    /// The address in a word that is always a reference.
    pub fn address(&mut self, word: Value) -> Value {
        match self.graph[word].of_type {
            Type::Object => word,
            _ => self.emit(Op::Address, Type::Object, &[word]),
        }
    }

    /// Unboxes a length or a position, which the VM stores as a plain integer.
    pub fn count(&mut self, word: Value) -> Value {
        match self.graph[word].op {
            Op::Raw => self.graph[word].args[0],
            _ => match self.graph.as_constant(word) {
                Some(Constant::Word(count)) => self.int(count as i64),
                _ => self.emit_int(Op::Count, Interval::UNSIGNED, &[word]),
            },
        }
    }

    /// Boxes a length or a position.
    pub fn raw(&mut self, count: Value) -> Value {
        match self.graph.as_constant(count) {
            Some(Constant::Int(count)) => self.graph.constant(Constant::Word(count as u64)),
            _ => self.emit(Op::Raw, Type::Word, &[count]),
        }
    }
}
