//! Arithmetic on doubles, integers and bits.

use cheney_layout::object::Header;
use cheney_slots::Arithmetic;

use super::Lowering;
use crate::backend::IntegerOp::{
    Add, And, Divide, Multiply, MultiplyHigh, Or, Remainder, ShiftLeft, ShiftRight,
    ShiftRightSigned, Subtract, Xor,
};
use crate::backend::Relation::{Equal, Less, ProductOverflows, Unordered};
use crate::backend::{Class, FloatOp, Operand, Register, UnaryOp, Width};
use crate::ir::{Interval, Op, Rounding, Type, Value};
use crate::{BitOperator, Reason};

/// An integer, with its range.
#[derive(Clone, Copy)]
struct Ranged {
    held: Operand,
    range: Interval,
}

impl Lowering<'_> {
    pub fn on_numbers(&mut self, op: Op, args: &[Value]) -> Register {
        let (first, last) = (args[0], args[args.len() - 1]);
        if self.graph[self.current].of_type == Type::Int {
            let [left, right] = [first, last]
                .map(|value| Ranged { held: self.get(value), range: self.graph.interval(value) });
            return self.on_integers(op, left, right);
        }
        let x = self.double(first);
        let y = if first == last { x } else { self.double(last) };
        match op {
            Op::Arithmetic(Arithmetic::Add) => self.out.float(FloatOp::Add, x, y),
            Op::Arithmetic(Arithmetic::Subtract) => self.out.float(FloatOp::Subtract, x, y),
            Op::Arithmetic(Arithmetic::Multiply) => self.out.float(FloatOp::Multiply, x, y),
            Op::Arithmetic(Arithmetic::Divide) => self.out.float(FloatOp::Divide, x, y),
            Op::Arithmetic(Arithmetic::Modulo) => self.ask(self.abi.helpers.modulo, &[x, y]),
            Op::Numeric(function) => {
                self.ask(self.abi.helpers.numeric, &[x, y, (function as i64).into()])
            }
            Op::Quotient => {
                let quotient = self.out.float(FloatOp::Divide, x, y);
                self.out.unary(UnaryOp::Floor, quotient)
            }
            Op::Negate => self.out.unary(UnaryOp::Negate, x),
            Op::Abs => self.out.unary(UnaryOp::Abs, x),
            Op::Sqrt => self.out.unary(UnaryOp::Sqrt, x),
            Op::Round(Rounding::Floor) => self.out.unary(UnaryOp::Floor, x),
            Op::Round(Rounding::Ceil) => self.out.unary(UnaryOp::Ceil, x),
            Op::Round(Rounding::Trunc) => self.out.unary(UnaryOp::Trunc, x),
            // As in the library, the first operand wins a tie of `0` and `-0`, and NaN wins over all.
            Op::Min | Op::Max => {
                let best =
                    self.out.float(if op == Op::Min { FloatOp::Min } else { FloatOp::Max }, y, x);
                let is_checked = self.graph[last].op == Op::NUMBER_NOT_NAN;
                if is_checked || self.graph.as_number(last).is_some_and(|number| !number.is_nan()) {
                    return best;
                }
                let (nan, done) = (self.out.cold_block(), self.out.block());
                self.out.continue_if(!Unordered.of(y, y), nan);
                self.give(done, best);
                self.out.enter(nan);
                self.give(done, y);
                self.receive(done, Class::Float)
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    fn on_integers(&mut self, op: Op, left: Ranged, right: Ranged) -> Register {
        let (x, y) = (left.held, right.held);
        let operator = match op {
            Op::Arithmetic(Arithmetic::Modulo) => return self.modulo(left, right),
            Op::Arithmetic(operator) => operator,
            Op::Quotient => return self.rounded_down(left, right),
            Op::Abs => {
                let negated = self.out.subtract(0, x);
                return self.out.select(Less.of(x, 0), negated, x);
            }
            Op::Min => return self.out.select(Less.of(x, y), x, y),
            Op::Max => return self.out.select(Less.of(x, y), y, x),
            _ => {
                if left.range.contains(Interval::of(0)) {
                    self.guard(!Equal.of(x, 0), Reason::NotInteger);
                }
                return self.out.subtract(0, x);
            }
        };
        let natural = left.range.apply(operator, right.range);
        let op = match operator {
            Arithmetic::Add => Add,
            Arithmetic::Subtract => Subtract,
            _ => Multiply,
        };
        if op == Multiply && (natural.low == i64::MIN || natural.high == i64::MAX) {
            self.guard(!ProductOverflows.of(x, y), Reason::Overflow);
        }
        let result = self.out.integer(op, x, y);
        let wanted = self.graph.interval(self.current);
        self.guard_within(result.into(), natural, wanted, Reason::Overflow);
        if op == Multiply && left.range.may_make_negative_zero(right.range) {
            let mut signs = self.out.integer(Or, x, y);
            if self.graph[self.current].expects_negative {
                signs = self.out.select(Equal.of(result, 0), signs, 0);
            }
            self.guard(!Less.of(signs, 0), Reason::NotInteger);
        }
        result
    }

    /// For a negative `x`, gives -1 and `-x - 1`. For any other, gives 0 and `x`.
    fn without_sign(&mut self, x: Ranged) -> (Register, Ranged) {
        let sign = self.out.integer(ShiftRightSigned, x.held, 63);
        let range = Interval { low: 0, high: x.range.high.max(!x.range.low) };
        (sign, Ranged { held: self.out.integer(Xor, x.held, sign).into(), range })
    }

    /// The remainder by a positive divisor, which is never negative.
    fn modulo(&mut self, x: Ranged, y: Ranged) -> Register {
        self.guard_within(y.held, y.range, Interval { low: 1, high: i64::MAX }, Reason::NotInteger);
        if y.range.low == y.range.high && y.range.low.count_ones() == 1 {
            return self.out.integer(And, x.held, y.range.low - 1);
        }
        if x.range.low >= 0 || !self.graph[self.current].expects_negative {
            self.guard_within(
                x.held,
                x.range,
                Interval { low: 0, high: i64::MAX },
                Reason::NotInteger,
            );
            return self.remainder(x, y);
        }
        // For a negative x, the answer is y - 1 - (-x - 1) % y.
        let (sign, positive) = self.without_sign(x);
        let remainder = self.remainder(positive, y);
        let flipped = self.out.integer(Xor, remainder, sign);
        let extra = self.out.integer(And, y.held, sign);
        self.out.add(flipped, extra)
    }

    fn remainder(&mut self, x: Ranged, y: Ranged) -> Register {
        if y.range.low != y.range.high {
            return self.out.integer_of(width_for(x, y), Remainder, x.held, y.held);
        }
        let quotient = self.quotient(x, y);
        let multiple = self.out.integer(Multiply, quotient, y.held);
        self.out.subtract(x.held, multiple)
    }

    /// Floor division. It matches flooring a quotient of doubles because, below 2⁵², such a
    /// quotient is never rounded up to a whole number.
    fn rounded_down(&mut self, x: Ranged, y: Ranged) -> Register {
        const MAX: i64 = 1 << 52;
        self.guard_within(x.held, x.range, Interval { low: -MAX, high: MAX }, Reason::Overflow);
        self.guard_within(y.held, y.range, Interval { low: 1, high: MAX }, Reason::NotInteger);
        if x.range.low >= 0 {
            return self.quotient(x, y);
        }
        let (sign, positive) = self.without_sign(x);
        let quotient = self.quotient(positive, y);
        self.out.integer(Xor, quotient, sign)
    }

    /// Divides numbers that are not negative. For a constant divisor it multiplies by the
    /// reciprocal, which Granlund and Montgomery showed to be exact.
    fn quotient(&mut self, x: Ranged, y: Ranged) -> Register {
        let divisor = y.range.low;
        if divisor != y.range.high || divisor < 1 {
            return self.out.integer_of(width_for(x, y), Divide, x.held, y.held);
        }
        let bits = i64::from(divisor.ilog2());
        if divisor.count_ones() == 1 {
            return self.out.integer(ShiftRight, x.held, bits);
        }
        let reciprocal = ((1_u128 << (64 + bits)) / divisor as u128 + 1) as i64;
        let high = self.out.integer(MultiplyHigh, x.held, reciprocal);
        self.out.integer(ShiftRight, high, bits)
    }

    pub fn on_bits(&mut self, op: Op, args: &[Value]) -> Register {
        let x = self.get(args[0]);
        let operator = match op {
            Op::Half { is_high: true } => return self.out.integer(ShiftRight, x, 32),
            Op::Half { is_high: false } => return self.out.unary(UnaryOp::ZeroExtend, x),
            Op::Descriptor => {
                return self.out.integer(ShiftRight, x, i64::from(Header::DESCRIPTOR_SHIFT));
            }
            Op::Both => BitOperator::And,
            Op::Bits(operator) => operator,
            _ => unreachable!("another rule lowers this instruction"),
        };
        let y = self.get(args[1]);
        let op = match operator {
            BitOperator::And => And,
            BitOperator::Or => Or,
            BitOperator::Xor => Xor,
            BitOperator::Multiply => Multiply,
            _ => return self.shift(operator, args[0], y),
        };
        self.out.integer_of(Width::Half, op, x, y)
    }

    /// A shift is done in 64 bits, unless its distance is known not to be 32.
    fn shift(&mut self, operator: BitOperator, value: Value, distance: Operand) -> Register {
        let x = self.get(value);
        match (operator, distance) {
            (BitOperator::ShiftRightSigned, _) => {
                let wide = self.out.unary(UnaryOp::SignExtend, x);
                self.out.integer(ShiftRightSigned, wide, distance)
            }
            (BitOperator::ShiftLeft, Operand::Constant(1..32)) => {
                self.out.integer_of(Width::Half, ShiftLeft, x, distance)
            }
            (BitOperator::ShiftLeft, _) => {
                let shifted = self.out.integer(ShiftLeft, x, distance);
                self.out.unary(UnaryOp::ZeroExtend, shifted)
            }
            (_, Operand::Constant(1..32)) => {
                self.out.integer_of(Width::Half, ShiftRight, x, distance)
            }
            _ => {
                let wide = self.out.unary(UnaryOp::ZeroExtend, x);
                self.out.integer(ShiftRight, wide, distance)
            }
        }
    }
}

/// The width in which to divide two numbers that are not negative. Fewer bits take less time.
fn width_for(x: Ranged, y: Ranged) -> Width {
    if x.range.high.max(y.range.high) <= Interval::UNSIGNED.high {
        Width::Half
    } else {
        Width::Word
    }
}
