//! Converts values between representations. Every conversion is defined, and a guard rejects the
//! result of one that makes no sense.

use cheney_layout::object::{TAG, WORD, WordIndex};
use cheney_layout::value;
use cheney_layout::value::FALSE;

use super::Lowering;
use crate::backend::{
    Address, Class, FRAME, IntegerOp, MACHINE, Op, Operand, Register, UnaryOp, Width,
};
use crate::frames::Home;
use crate::ir::{Constant, Type, Value};

/// Shifts a number of words to a number of bytes.
pub const WORD_SHIFT: u8 = WORD.ilog2() as u8;
pub const REFERENCE_TAG: i64 = TAG as i64;

/// The byte offset of an element in a row of words, such as a frame's slots.
pub fn offset(index: u32) -> i32 {
    word_offset(WordIndex(index as usize))
}

/// The byte offset of a word in an object.
pub fn word_offset(word: WordIndex) -> i32 {
    i32::try_from(word.0 * WORD).expect("no frame or short object comes near 2 GiB")
}

/// The address of one of the unit's slots.
pub fn slot(index: u32) -> Address {
    FRAME.at(offset(index))
}

impl Lowering<'_> {
    /// Reads a word of the machine.
    pub fn field(&mut self, offset: i32) -> Register {
        self.out.load(MACHINE.at(offset))
    }

    pub fn handles(&mut self) -> Register {
        self.handles.unwrap_or_else(|| self.field(self.abi.machine.handles))
    }

    /// The address that is `index << shift` bytes past `first`.
    pub fn indexed(&mut self, first: Address, index: impl Into<Operand>, shift: u8) -> Address {
        let index = index.into();
        if let Operand::Constant(index) = index
            && let Ok(index) = i16::try_from(index)
        {
            return first.plus(i32::from(index) << shift);
        }
        Address { index: Some(self.out.in_register(Class::General, index)), shift, ..first }
    }

    pub fn bind(&mut self, value: Value, made: Operand) {
        let class = self.class(value);
        let is_shared =
            |&arg: &Value| self.bindings[arg.0 as usize].map(Operand::from) == Some(made);
        let needs_copy =
            self.is_reloaded[value.0 as usize] && self.graph[value].args.iter().any(is_shared);
        let register =
            if needs_copy { self.out.copy(class, made) } else { self.out.in_register(class, made) };
        self.bindings[value.0 as usize] = Some(register);
    }

    /// A value in its own representation, as a register or a constant.
    pub fn get(&mut self, value: Value) -> Operand {
        match self.graph.as_constant(value) {
            Some(Constant::Word(bits) | Constant::Float(bits)) => (bits as i64).into(),
            Some(Constant::Int(number)) => number.into(),
            Some(Constant::Bool(truth)) => i64::from(truth).into(),
            Some(Constant::Char(code)) => i64::from(code).into(),
            Some(Constant::Handle(handle)) => {
                let handles = self.handles();
                self.out.load(handles.at(offset(handle))).into()
            }
            None => self.bindings[value.0 as usize].expect("a value is made before its use").into(),
        }
    }

    /// A boxed value, in a register of whichever class saves a move.
    pub fn boxed(&mut self, value: Value) -> Operand {
        if let Some(number) = self.graph.as_number(value) {
            return (number.to_bits() as i64).into();
        }
        if let Some(Constant::Bool(truth)) = self.graph.as_constant(value) {
            return (value::boolean(truth) as i64).into();
        }
        let held = self.get(value);
        let boxed = match self.graph[value].of_type {
            Type::Object => self.out.add(held, REFERENCE_TAG),
            Type::Int => self.out.unary(UnaryOp::ToFloat, held),
            Type::Bool => self.out.subtract(FALSE as i64, held),
            // A character's code is the number of its string's root handle.
            Type::Char => {
                let handles = self.handles();
                let handle = self.indexed(handles.at(0), held, WORD_SHIFT);
                self.out.load(handle)
            }
            Type::Word | Type::Float | Type::None => return held,
        };
        boxed.into()
    }

    fn boxed_in(&mut self, class: Class, value: Value) -> Operand {
        match self.boxed(value) {
            Operand::Constant(bits) => bits.into(),
            held => self.out.in_register(class, held).into(),
        }
    }

    pub fn word(&mut self, value: Value) -> Operand {
        self.boxed_in(Class::General, value)
    }

    /// A value's word as a double, which is a NaN unless it is a number.
    pub fn double(&mut self, value: Value) -> Operand {
        self.boxed_in(Class::Float, value)
    }

    /// An unboxed integer or character, or else the bits of a word.
    pub fn bits(&mut self, value: Value) -> Operand {
        match self.graph[value].of_type {
            Type::Int | Type::Char => self.get(value),
            _ => self.word(value),
        }
    }

    /// The address of a value that is an object.
    pub fn address(&mut self, value: Value) -> Register {
        if self.graph[value].of_type == Type::Object {
            let object = self.get(value);
            return self.out.in_register(Class::General, object);
        }
        let word = self.word(value);
        self.untagged(word)
    }

    pub fn untagged(&mut self, reference: impl Into<Operand>) -> Register {
        self.out.subtract(reference, REFERENCE_TAG)
    }

    /// Reloads the values that a collection may have moved.
    pub fn reload(&mut self) {
        self.free = None;
        self.conditions.clear();
        for &(value, home) in &self.input.plans[self.current].reloads {
            let home = match home {
                Home::Slot(index) => slot(index),
                Home::Handle(handle) => self.handles().at(offset(handle)),
            };
            let class = self.class(value);
            let register =
                *self.bindings[value.0 as usize].get_or_insert_with(|| self.out.register(class));
            if self.graph[value].of_type == Type::Object {
                let untag = Op::Integer(IntegerOp::Subtract, Width::Word);
                self.out.assign(register, untag, &[home.into(), REFERENCE_TAG.into()]);
            } else {
                self.out.assign(register, Op::MOVE, &[home.into()]);
            }
        }
    }
}
