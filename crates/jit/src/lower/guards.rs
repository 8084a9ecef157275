//! Guards, and the exits that they lead to.

use cheney_layout::object::Header;
use cheney_layout::value::ABSENT;
use cheney_layout::{kind, text};
use smallvec::SmallVec;

use super::calls::call_helper;
use super::conditions::{INFINITY, is_object};
use super::values::{slot, word_offset};
use super::{Form, Lowering};
use crate::abi::DEOPTIMISED;
use crate::backend::Relation::{Above, Below, Equal, FloatEqual, Greater, Less, Unordered};
use crate::backend::{Class, Condition, IntegerOp, MACHINE, Operand, Register, SideExit, UnaryOp};
use crate::ir::{Hoisting, Interval, Op, Type, Value};
use crate::{Guard, Reason};

impl Lowering<'_> {
    /// Records a guard of the current instruction, and returns its number.
    fn add_guard(&mut self, reason: Reason) -> u32 {
        let instruction = &self.graph[self.current];
        let plans = self.input.plans;
        let id = plans.id(self.current).expect("a guard has a plan");
        let exit = *self.exits[id as usize].get_or_insert_with(|| {
            self.compiled.exits.push(plans[self.current].exit.clone());
            self.compiled.exits.len() as u32 - 1
        });
        let is_hoisted = instruction.hoisting == Hoisting::Done;
        self.compiled.guards.push(Guard { site: instruction.site, reason, is_hoisted, exit });
        self.compiled.guards.len() as u32 - 1
    }

    /// The values that the current instruction saves just above the unit's frames, unboxed.
    pub fn saved(&mut self) -> SmallVec<[Operand; 8]> {
        let saved = &self.input.plans[self.current].saved;
        self.compiled.slots = self.compiled.slots.max(self.graph.extent + saved.len() as u32);
        saved.iter().map(|&value| self.get(value)).collect()
    }

    pub fn guard(&mut self, condition: Condition, reason: Reason) {
        let (number, saved) = (self.add_guard(reason), self.saved());
        self.out.guard(condition, number, &saved);
    }

    pub fn exit(&mut self, reason: Reason) {
        let (number, saved) = (self.add_guard(reason), self.saved());
        self.out.exit(number, &saved);
    }

    /// Guards that an integer in the range `known` is also in the range `wanted`.
    pub fn guard_within(
        &mut self,
        value: Operand,
        known: Interval,
        wanted: Interval,
        reason: Reason,
    ) {
        let fits = match (known.low < wanted.low, known.high > wanted.high) {
            (false, false) => return,
            (true, false) => !Less.of(value, wanted.low),
            (false, true) => !Greater.of(value, wanted.high),
            (true, true) if wanted == Interval::SIGNED => {
                Equal.of(self.out.unary(UnaryOp::SignExtend, value), value)
            }
            (true, true) if wanted.low == 0 => !Above.of(value, wanted.high),
            (true, true) => !Above.of(self.out.add(value, -wanted.low), wanted.high - wanted.low),
        };
        self.guard(fits, reason);
    }

    /// For tests: takes the current instruction's side exit, if it has one, when the countdown ends.
    pub fn force_exit(&mut self) {
        let op = self.graph[self.current].op;
        let is_for_safepoint = matches!(op, Op::Poll { is_entry: true } | Op::Routine { .. });
        if self.input.options.forces_exits
            && !is_for_safepoint
            && self.input.plans.id(self.current).is_some()
            && !self.input.plans[self.current].exit.frames.is_empty()
        {
            let countdown = MACHINE.at(self.abi.machine.countdown);
            let left = self.out.add(countdown, -1);
            self.out.store(countdown, left);
            self.guard(!Equal.of(left, 0), Reason::Forced);
        }
    }

    /// Emits the one call of the `deoptimise` helper that all guards share, and the bailout.
    pub fn finish_exits(&mut self) -> Option<SideExit> {
        let side_exit = (!self.compiled.guards.is_empty()).then(|| {
            let (block, number) = (self.out.cold_block(), self.out.frame_word());
            self.out.enter(block);
            let guard = self.out.unary(UnaryOp::ZeroExtend, number);
            let point = self.out.add(guard, self.point(0));
            let args = self.helper_args(point);
            call_helper(&mut self.out, self.abi.helpers.deoptimise, &args);
            self.out.jump(self.bailout, &[]);
            SideExit { block, number, saved: slot(self.graph.extent) }
        });
        self.out.enter(self.bailout);
        self.out.return_with(&[(DEOPTIMISED as i64).into()]);
        side_exit
    }

    /// Lowers the guards that check a value and give it in another representation.
    pub fn checked(&mut self, op: Op, value: Value) -> Register {
        match op {
            Op::Integer => self.integer(value, self.graph.interval(self.current)),
            Op::Low32 => {
                let double = self.double(value);
                let whole = self.out.unary(UnaryOp::ToInteger, double);
                let back = self.out.unary(UnaryOp::ToFloat, whole);
                self.guard(FloatEqual.of(back, double), Reason::Unusual);
                self.guard(!Equal.of(whole, i64::MAX), Reason::Unusual);
                self.out.unary(UnaryOp::ZeroExtend, whole)
            }
            Op::Character => {
                let text = self.object_with(value, &[kind::TEXT], Reason::NotCharacter);
                let (size, one_byte) = (text.at(word_offset(text::SIZE)), text::size_word(1, 1));
                self.guard(Equal.of(size, one_byte as i64), Reason::NotCharacter);
                self.out.unary(UnaryOp::LoadByte, text.at(word_offset(text::BYTES)))
            }
            Op::Check(set) => self.object_with(value, &self.graph[set], Reason::WrongHeader),
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    /// Lowers the guards that mostly give their operand as it is.
    pub fn checked_number(&mut self, op: Op, args: &[Value]) -> Operand {
        match op {
            Op::Number { allows_nan } => self.number(args[0], allows_nan),
            Op::Index { wraps } => {
                let (mut index, length) = (self.get(args[0]), self.get(args[1]));
                if wraps && self.graph.interval(args[0]).low < 0 {
                    let from_end = self.out.add(index, length);
                    index = match self.graph.interval(args[0]).high {
                        ..0 => from_end.into(),
                        _ => self.out.select(Less.of(index, 0), from_end, index).into(),
                    };
                }
                self.guard(Below.of(index, length), Reason::OutOfRange);
                index
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    fn number(&mut self, value: Value, allows_nan: bool) -> Operand {
        let form = self.forms[self.current.0 as usize];
        if let Form::Bits | Form::Magnitude = form {
            let word = self.word(value);
            let is_number =
                if form == Form::Bits { self.is_number(word) } else { !Above.of(word, INFINITY) };
            self.guard(is_number, Reason::NotNumber);
            return word;
        }
        let double = self.double(value);
        if allows_nan {
            let word = self.word(value);
            self.guard(!is_object(word), Reason::NotNumber);
            self.guard(Below.of(word, ABSENT as i64), Reason::NotNumber);
        } else {
            self.guard(!Unordered.of(double, double), Reason::NotNumber);
        }
        double
    }

    /// Converts a double to an integer and back, and compares the bits. That one test rejects
    /// fractions, `-0` and non-numbers. If only the low bits were converted, it rejects values out
    /// of range too.
    fn integer(&mut self, value: Value, wanted: Interval) -> Register {
        if self.forms[self.current.0 as usize] == Form::Shifted {
            return self.integer_by_shifts(value, wanted);
        }
        let (double, word) = (self.double(value), self.word(value));
        let wide = self.out.unary(UnaryOp::ToInteger, double);
        let whole = match wanted {
            Interval::SIGNED => self.out.unary(UnaryOp::SignExtend, wide),
            Interval::UNSIGNED => self.out.unary(UnaryOp::ZeroExtend, wide),
            Interval::NATURAL => self.out.integer(IntegerOp::And, wide, wanted.high),
            _ => wide,
        };
        self.guard_boxes_to(whole, word);
        if whole == wide {
            let any = Interval { low: i64::MIN, high: i64::MAX };
            self.guard_within(whole.into(), any, wanted, Reason::NotInteger);
        }
        whole
    }

    /// The same for a natural number, whose significand is shifted by its exponent.
    fn integer_by_shifts(&mut self, value: Value, wanted: Interval) -> Register {
        const FRACTION_BITS: i64 = f64::MANTISSA_DIGITS as i64 - 1;
        const BIAS: i64 = f64::MAX_EXP as i64 - 1;
        let word = self.word(value);
        let fraction = self.out.integer(IntegerOp::ShiftLeft, word, 63 - FRACTION_BITS);
        // Every number but zero has a one before its fraction.
        let negated = self.out.subtract(0, word);
        let one = self.out.integer(IntegerOp::And, negated, i64::MIN);
        let significand = self.out.integer(IntegerOp::Or, fraction, one);
        let exponent = self.out.integer(IntegerOp::ShiftRight, word, FRACTION_BITS);
        let distance = self.out.subtract(BIAS + 63, exponent);
        let whole = self.out.integer(IntegerOp::ShiftRight, significand, distance);
        self.guard(!Above.of(whole, wanted.high), Reason::NotInteger);
        self.guard_boxes_to(whole, word);
        whole
    }

    fn guard_boxes_to(&mut self, whole: Register, word: Operand) {
        let back = self.out.unary(UnaryOp::ToFloat, whole);
        let back = self.out.copy(Class::General, back);
        self.guard(Equal.of(back, word), Reason::NotInteger);
    }

    fn object_with(&mut self, value: Value, headers: &[Header], reason: Reason) -> Register {
        let object = if self.graph[value].of_type == Type::Object {
            self.address(value)
        } else {
            let word = self.word(value);
            self.guard(is_object(word), reason);
            self.untagged(word)
        };
        let is_in = self.is_in(object.at(0).into(), headers);
        self.guard(is_in, reason);
        object
    }
}
