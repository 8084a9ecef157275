//! Converts values between representations. Every conversion is defined, and a guard rejects the
//! result of one that makes no sense.

use cheney_layout::object::{TAG, WORD, WordIndex};
use cheney_layout::value;
use cheney_layout::value::FALSE;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};

use super::{Binding, Lowering, Pointer};
use crate::frames::Home;
use crate::ir::{Constant, Type, Value};

/// Shifts a number of words to a number of bytes.
pub const WORD_SHIFT: i64 = WORD.ilog2() as i64;
/// Every access is aligned, and can't trap.
pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// The byte offset of an element in a row of words, such as a frame's slots.
pub fn offset(index: u32) -> i32 {
    word_offset(WordIndex(index as usize))
}

/// The byte offset of a word in an object.
pub fn word_offset(word: WordIndex) -> i32 {
    i32::try_from(word.0 * WORD).expect("no frame or short object comes near 2 GiB")
}

impl Lowering<'_> {
    pub fn int(&mut self, number: i64) -> clif::Value {
        self.out.ins().iconst(I64, number)
    }

    pub fn plus(&mut self, value: clif::Value, constant: i64) -> clif::Value {
        if constant == 0 { value } else { self.out.ins().iadd_imm_s(value, constant) }
    }

    pub fn load(&mut self, address: clif::Value, offset: i32) -> clif::Value {
        self.out.ins().load(I64, TRUSTED, address, offset)
    }

    /// Reads a word of the machine.
    pub fn field(&mut self, offset: i32) -> clif::Value {
        let machine = self.pointer(Pointer::Machine);
        self.load(machine, offset)
    }

    pub fn store_at(&mut self, base: Pointer, offset: i32, value: clif::Value) {
        let base = self.pointer(base);
        self.out.ins().store(TRUSTED, value, base, offset);
    }

    /// The address of the word that is `index` words past a pointer.
    pub fn word_from(&mut self, base: Pointer, index: u32) -> clif::Value {
        let base = self.pointer(base);
        self.plus(base, offset(index).into())
    }

    pub fn handles(&mut self) -> clif::Value {
        self.handles.unwrap_or_else(|| self.field(self.abi.machine.handles))
    }

    /// The address of the word `index` words past `first`.
    pub fn word_at(&mut self, first: clif::Value, index: clif::Value) -> clif::Value {
        let distance = self.out.ins().ishl_imm_u(index, WORD_SHIFT);
        self.out.ins().iadd(first, distance)
    }

    pub fn bind(&mut self, value: Value, made: clif::Value) {
        match self.bindings[value.0 as usize] {
            Binding::Reloaded(variable) => self.out.def_var(variable, made),
            _ => self.bindings[value.0 as usize] = Binding::Fixed(made),
        }
    }

    /// A value in its own representation.
    pub fn get(&mut self, value: Value) -> clif::Value {
        match (self.graph.as_constant(value), self.bindings[value.0 as usize]) {
            (Some(Constant::Word(bits)), _) => self.int(bits as i64),
            (Some(Constant::Float(bits)), _) => self.out.ins().f64const(f64::from_bits(bits)),
            (Some(Constant::Int(number)), _) => self.int(number),
            (Some(Constant::Bool(truth)), _) => self.out.ins().iconst(I8, i64::from(truth)),
            (Some(Constant::Char(code)), _) => self.int(code.into()),
            (Some(Constant::Handle(handle)), _) => {
                let handles = self.handles();
                self.load(handles, offset(handle))
            }
            (None, Binding::Fixed(made)) => made,
            (None, Binding::Reloaded(variable)) => self.out.use_var(variable),
            (None, Binding::Undefined) => unreachable!("v{} is used before it is made", value.0),
        }
    }

    /// A boxed value, in an integer or a floating-point register, whichever saves a move.
    pub fn boxed(&mut self, value: Value) -> clif::Value {
        if let Some(number) = self.graph.as_number(value) {
            return self.int(number.to_bits() as i64);
        }
        if let Some(Constant::Bool(truth)) = self.graph.as_constant(value) {
            return self.int(value::boolean(truth) as i64);
        }
        let held = self.get(value);
        match self.graph[value].of_type {
            Type::Object => self.out.ins().iadd_imm_s(held, TAG as i64),
            Type::Int => self.out.ins().fcvt_from_sint(F64, held),
            Type::Bool => {
                let bit = self.out.ins().uextend(I64, held);
                let falsity = self.int(FALSE as i64);
                self.out.ins().isub(falsity, bit)
            }
            // A character's code is the number of its string's root handle.
            Type::Char => {
                let handles = self.handles();
                let handle = self.word_at(handles, held);
                self.load(handle, 0)
            }
            Type::Word | Type::Float | Type::None => held,
        }
    }

    fn in_register(&mut self, held: clif::Value, wanted: clif::Type) -> clif::Value {
        match self.out.func.dfg.value_type(held) == wanted {
            true => held,
            false => self.out.ins().bitcast(wanted, MemFlagsData::new(), held),
        }
    }

    pub fn word(&mut self, value: Value) -> clif::Value {
        let boxed = self.boxed(value);
        self.in_register(boxed, I64)
    }

    /// A value's word as a double, which is a NaN unless it is a number.
    pub fn double(&mut self, value: Value) -> clif::Value {
        if let Some(number) = self.graph.as_number(value) {
            return self.out.ins().f64const(number);
        }
        let boxed = self.boxed(value);
        self.in_register(boxed, F64)
    }

    /// An unboxed integer or character, or else the bits of a word.
    pub fn bits(&mut self, value: Value) -> clif::Value {
        match self.graph[value].of_type {
            Type::Int | Type::Char => self.get(value),
            _ => self.word(value),
        }
    }

    /// The address of a value that is an object.
    pub fn address(&mut self, value: Value) -> clif::Value {
        if self.graph[value].of_type == Type::Object {
            return self.get(value);
        }
        let word = self.word(value);
        self.untagged(word)
    }

    pub fn untagged(&mut self, reference: clif::Value) -> clif::Value {
        self.out.ins().iadd_imm_s(reference, (TAG as i64).wrapping_neg())
    }

    /// Reloads the values that a collection may have moved.
    pub fn reload(&mut self) {
        self.free = None;
        for &(value, home) in &self.input.plans.of[&self.current].reloads {
            let (base, index) = match home {
                Home::Slot(slot) => (self.pointer(Pointer::Frame), slot),
                Home::Handle(handle) => (self.handles(), handle),
            };
            let register = self.register(value);
            let word = self.out.ins().load(register, TRUSTED, base, offset(index));
            let held =
                if self.graph[value].of_type == Type::Object { self.untagged(word) } else { word };
            self.bind(value, held);
        }
    }
}
