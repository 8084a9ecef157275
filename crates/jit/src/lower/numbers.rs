//! Arithmetic on doubles, integers and bits.

use cheney_layout::object::Header;
use cheney_slots::Arithmetic;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::Lowering;
use crate::ir::{Interval, Op, Rounding, Type, Value};
use crate::{BitOperator, Reason};

impl Lowering<'_> {
    pub fn on_numbers(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let (first, last) = (args[0], args[args.len() - 1]);
        if self.graph[self.current].of_type == Type::Int {
            return self.on_integers(op, first, last);
        }
        let x = self.double(first);
        let y = if first == last { x } else { self.double(last) };
        match op {
            Op::Arithmetic(Arithmetic::Add) => self.out.ins().fadd(x, y),
            Op::Arithmetic(Arithmetic::Subtract) => self.out.ins().fsub(x, y),
            Op::Arithmetic(Arithmetic::Multiply) => self.out.ins().fmul(x, y),
            Op::Arithmetic(Arithmetic::Divide) => self.out.ins().fdiv(x, y),
            Op::Arithmetic(Arithmetic::Modulo) => {
                self.call_helper(self.abi.helpers.modulo, &[x, y])[0]
            }
            Op::Numeric(function) => self.numeric(function, x, y),
            Op::Quotient => {
                let quotient = self.out.ins().fdiv(x, y);
                self.out.ins().floor(quotient)
            }
            Op::Negate => self.out.ins().fneg(x),
            Op::Abs => self.out.ins().fabs(x),
            Op::Sqrt => self.out.ins().sqrt(x),
            Op::Round(Rounding::Floor) => self.out.ins().floor(x),
            Op::Round(Rounding::Ceil) => self.out.ins().ceil(x),
            Op::Round(Rounding::Trunc) => self.out.ins().trunc(x),
            // As in the library, the first operand wins a tie of `0` and `-0`, and NaN wins over all.
            Op::Min | Op::Max => {
                let (low, high) = if op == Op::Min { (y, x) } else { (x, y) };
                let wins = self.out.ins().fcmp(FloatCC::LessThan, low, high);
                let best = self.out.ins().select(wins, y, x);
                let is_checked = self.graph[last].op == Op::NUMBER_NOT_NAN;
                if is_checked || self.graph.as_number(last).is_some_and(|number| !number.is_nan()) {
                    return best;
                }
                let is_nan = self.out.ins().fcmp(FloatCC::Unordered, y, y);
                self.out.ins().select(is_nan, y, best)
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    fn numeric(&mut self, function: usize, x: clif::Value, y: clif::Value) -> clif::Value {
        let function = self.int(function as i64);
        self.call_helper(self.abi.helpers.numeric, &[x, y, function])[0]
    }

    fn on_integers(&mut self, op: Op, first: Value, last: Value) -> clif::Value {
        let (x, y) = (self.get(first), self.get(last));
        let (left, right) = (self.graph.interval(first), self.graph.interval(last));
        let operator = match op {
            Op::Arithmetic(Arithmetic::Modulo) => return self.modulo(x, left, y, right),
            Op::Arithmetic(operator) => operator,
            Op::Quotient => return self.rounded_down(x, left, y, right),
            Op::Abs => return self.out.ins().iabs(x),
            Op::Min => return self.out.ins().smin(x, y),
            Op::Max => return self.out.ins().smax(x, y),
            _ => {
                if left.contains(Interval::of(0)) {
                    self.guard_compared(IntCC::NotEqual, x, 0, Reason::NotInteger);
                }
                return self.out.ins().ineg(x);
            }
        };
        let natural = left.apply(operator, right);
        let result = match operator {
            Arithmetic::Add => self.out.ins().iadd(x, y),
            Arithmetic::Subtract => self.out.ins().isub(x, y),
            _ if natural.low > i64::MIN && natural.high < i64::MAX => self.out.ins().imul(x, y),
            _ => {
                let (product, overflowed) = self.out.ins().smul_overflow(x, y);
                self.guard_that(overflowed, false, Reason::Overflow);
                product
            }
        };
        self.guard_within(result, natural, self.graph.interval(self.current), Reason::Overflow);
        if operator == Arithmetic::Multiply && left.may_make_negative_zero(right) {
            let mut signs = self.out.ins().bor(x, y);
            if self.graph[self.current].expects_negative {
                let harmless = self.int(0);
                signs = self.out.ins().select(result, harmless, signs);
            }
            self.guard_compared(IntCC::SignedGreaterThanOrEqual, signs, 0, Reason::NotInteger);
        }
        result
    }

    /// The remainder by a positive divisor, which is never negative.
    fn modulo(
        &mut self,
        x: clif::Value,
        left: Interval,
        y: clif::Value,
        right: Interval,
    ) -> clif::Value {
        self.guard_within(y, right, Interval { low: 1, high: i64::MAX }, Reason::NotInteger);
        if right.low == right.high && right.low.count_ones() == 1 {
            return self.out.ins().band_imm_u(x, right.low - 1);
        }
        if left.low >= 0 || !self.graph[self.current].expects_negative {
            self.guard_within(x, left, Interval { low: 0, high: i64::MAX }, Reason::NotInteger);
            return self.remainder(x, y, right);
        }
        // For a negative x, the answer is y - 1 - (-x - 1) % y.
        let sign = self.out.ins().sshr_imm_u(x, 63);
        let positive = self.out.ins().bxor(x, sign);
        let remainder = self.remainder(positive, y, right);
        let flipped = self.out.ins().bxor(remainder, sign);
        let extra = self.out.ins().band(y, sign);
        self.out.ins().iadd(flipped, extra)
    }

    fn remainder(&mut self, x: clif::Value, y: clif::Value, divisor: Interval) -> clif::Value {
        if divisor.low != divisor.high {
            return self.out.ins().urem(x, y);
        }
        let quotient = self.quotient(x, y, divisor);
        let multiple = self.out.ins().imul(quotient, y);
        self.out.ins().isub(x, multiple)
    }

    /// Floor division. It matches flooring a quotient of doubles because, below 2⁵², such a
    /// quotient is never rounded up to a whole number.
    fn rounded_down(
        &mut self,
        x: clif::Value,
        left: Interval,
        y: clif::Value,
        right: Interval,
    ) -> clif::Value {
        const MAX: i64 = 1 << 52;
        self.guard_within(x, left, Interval { low: -MAX, high: MAX }, Reason::Overflow);
        self.guard_within(y, right, Interval { low: 1, high: MAX }, Reason::NotInteger);
        if left.low >= 0 {
            return self.quotient(x, y, right);
        }
        let sign = self.out.ins().sshr_imm_u(x, 63);
        let positive = self.out.ins().bxor(x, sign);
        let quotient = self.quotient(positive, y, right);
        self.out.ins().bxor(quotient, sign)
    }

    /// Divides numbers that are not negative. For a constant divisor it multiplies by the
    /// reciprocal, which Granlund and Montgomery showed to be exact.
    fn quotient(&mut self, x: clif::Value, y: clif::Value, divisor: Interval) -> clif::Value {
        if divisor.low != divisor.high || divisor.low < 1 {
            return self.out.ins().udiv(x, y);
        }
        let bits = divisor.low.ilog2();
        if divisor.low.count_ones() == 1 {
            return self.out.ins().ushr_imm_u(x, i64::from(bits));
        }
        let reciprocal = self.int(((1_u128 << (64 + bits)) / divisor.low as u128 + 1) as i64);
        let high = self.out.ins().umulhi(x, reciprocal);
        self.out.ins().ushr_imm_u(high, i64::from(bits))
    }

    pub fn low_half(&mut self, bits: clif::Value) -> clif::Value {
        let low = self.out.ins().ireduce(I32, bits);
        self.out.ins().uextend(I64, low)
    }

    pub fn on_bits(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let x = self.get(args[0]);
        let operator = match op {
            Op::Half { is_high: true } => return self.out.ins().ushr_imm_u(x, 32),
            Op::Half { is_high: false } => return self.low_half(x),
            Op::Bits(operator) => operator,
            _ => return self.out.ins().ushr_imm_u(x, i64::from(Header::DESCRIPTOR_SHIFT)),
        };
        let x = self.out.ins().ireduce(I32, x);
        let y = match self.graph.as_number(args[1]) {
            Some(number) => self.out.ins().iconst(I32, i64::from(number as i64 as u32)),
            None => {
                let y = self.get(args[1]);
                self.out.ins().ireduce(I32, y)
            }
        };
        let result = match operator {
            BitOperator::And => self.out.ins().band(x, y),
            BitOperator::Or => self.out.ins().bor(x, y),
            BitOperator::Xor => self.out.ins().bxor(x, y),
            BitOperator::Multiply => self.out.ins().imul(x, y),
            // A shift is done in 64 bits, since its distance may be 32.
            BitOperator::ShiftLeft => {
                let wide = self.out.ins().uextend(I64, x);
                let shifted = self.out.ins().ishl(wide, y);
                self.out.ins().ireduce(I32, shifted)
            }
            BitOperator::ShiftRight => {
                let wide = self.out.ins().uextend(I64, x);
                return self.out.ins().ushr(wide, y);
            }
            BitOperator::ShiftRightSigned => {
                let wide = self.out.ins().sextend(I64, x);
                return self.out.ins().sshr(wide, y);
            }
        };
        self.out.ins().uextend(I64, result)
    }
}
