//! Intervals of whole numbers.

use cheney_slots::Arithmetic;

/// The numbers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const NATURAL: Interval = Interval { low: 0, high: i32::MAX as i64 };
    pub const SIGNED: Interval = Interval { low: i32::MIN as i64, high: i32::MAX as i64 };
    pub const UNSIGNED: Interval = Interval { low: 0, high: u32::MAX as i64 };
    /// The integers that a double holds exactly.
    pub const EXACT: Interval = Interval { low: -(1 << 53), high: 1 << 53 };
    pub const EXACT_NATURAL: Interval = Interval { low: 0, ..Interval::EXACT };

    pub fn of(number: i64) -> Interval {
        Interval { low: number, high: number }
    }

    /// The integer that a double is, if it is an exact one. `-0` is not.
    pub fn of_number(number: f64) -> Option<Interval> {
        let whole = Interval::of(number as i64);
        let is_same = (whole.low as f64).to_bits() == number.to_bits();
        (is_same && Interval::EXACT.contains(whole)).then_some(whole)
    }

    pub fn contains(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The part that is within a limit, or the whole limit if there is no such part.
    pub fn within(self, limit: Interval) -> Interval {
        let part = Interval { low: self.low.max(limit.low), high: self.high.min(limit.high) };
        if part.low <= part.high { part } else { limit }
    }

    /// Whether a product of doubles in these intervals can be `-0`, which no integer is.
    pub fn may_make_negative_zero(self, other: Interval) -> bool {
        let zero = Interval::of(0);
        (self.low < 0 && other.contains(zero)) || (other.low < 0 && self.contains(zero))
    }

    /// The range of an operator's result. The bounds saturate at 64 bits.
    pub fn apply(self, operator: Arithmetic, right: Interval) -> Interval {
        let function = match operator {
            Arithmetic::Add => i64::saturating_add,
            Arithmetic::Subtract => i64::saturating_sub,
            Arithmetic::Multiply => i64::saturating_mul,
            // The code checks that the divisor is positive.
            Arithmetic::Modulo => return Interval { low: 0, high: (right.high - 1).max(0) },
            Arithmetic::Divide => unreachable!("integers are never divided"),
        };
        let corners = [self.low, self.high].into_iter().flat_map(|left| {
            [right.low, right.high].map(|right| Interval::of(function(left, right)))
        });
        corners.reduce(Interval::union).expect("there are four")
    }
}
