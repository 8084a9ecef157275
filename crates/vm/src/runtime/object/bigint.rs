//! Bigints: integers from JSON, bytes or the host whose digits a number would change.
//!
//! ```text
//! header | extent | size | digits... zeros...
//! ```
//!
//! Scripts do no arithmetic on one, so it is kept as its decimal text, laid out as a string is. The
//! text has one form: a minus sign or none, and no leading zero. So two bigints are equal just when
//! their bytes are, and maps hash and compare them with the code for strings.

use std::cmp::Ordering;
use std::fmt::Display;
use std::str::FromStr;

use super::kind;
use super::text::{self, TextSize};
use crate::runtime::{Result, Runtime, Slot, Val};

/// Up to this size, every integer is a number that prints with all its digits.
const MAX_PLAIN: f64 = (1_u64 << 53) as f64;

/// From this size, a number prints with an exponent.
const MIN_WITH_EXPONENT: f64 = 1e21;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct BigInt<'m> {
    digits: &'m str,
}

impl<'m> BigInt<'m> {
    /// The decimal text, with its sign.
    pub fn digits(self) -> &'m str {
        self.digits
    }

    /// The nearest number.
    pub fn rounded(self) -> f64 {
        // Any integer of this many digits rounds to an infinity, so the rest need not be read.
        let enough = self.digits.len().min(f64::MAX_10_EXP as usize + 3);
        self.digits[..enough].parse().expect("a bigint holds digits")
    }

    /// Whether `digits` is the canonical form of an integer that is large enough to be a bigint.
    pub(crate) fn is_valid(digits: &str) -> bool {
        let magnitude = digits.strip_prefix('-').unwrap_or(digits);
        magnitude.bytes().all(|byte| byte.is_ascii_digit())
            && !magnitude.starts_with('0')
            && order_of_digits(magnitude, &MAX_PLAIN.to_string()).is_gt()
    }

    fn order_with_number(self, number: f64) -> Option<Ordering> {
        if number.is_finite() {
            // A number with a fraction is smaller in size than any bigint.
            Some(order_of_digits(self.digits, &digits_of(number.trunc())))
        } else {
            0.0.partial_cmp(&number)
        }
    }
}

fn order_of_digits(left: &str, right: &str) -> Ordering {
    let by_size =
        |left: &str, right: &str| left.len().cmp(&right.len()).then_with(|| left.cmp(right));
    match (left.strip_prefix('-'), right.strip_prefix('-')) {
        (None, None) => by_size(left, right),
        (None, Some(_)) => Ordering::Greater,
        (Some(_), None) => Ordering::Less,
        (Some(left), Some(right)) => by_size(right, left),
    }
}

/// The digits of the integer that a whole number stands for.
///
/// Past 2^53 a number prints with zeros in place of its last digits. An integer from outside stays
/// a number if it has just those digits, so they are the ones to give back. But a number with few
/// significant bits, such as 2^63 or a shifted field of 32 bits, was computed, and is meant exactly.
fn digits_of(number: f64) -> String {
    const MAX_COMPUTED_BITS: u32 = 32;
    let is_computed = number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - MAX_COMPUTED_BITS;
    if is_computed || number.abs() >= MIN_WITH_EXPONENT {
        format!("{number:.0}")
    } else {
        ryu_js::Buffer::new().format_finite(number).to_owned()
    }
}

/// The number that both prints with just these digits and stands for them, if there is one.
fn number_with(digits: &str) -> Option<f64> {
    let number = digits.parse().ok()?;
    (ryu_js::Buffer::new().format(number) == digits && digits_of(number) == digits)
        .then_some(number)
}

impl<'m> Val<'m> {
    #[inline]
    pub fn as_bigint(self) -> Option<BigInt<'m>> {
        let object = self.object_with(kind::BIGINT)?;
        // SAFETY: a `Val` is current, and a bigint is laid out as a text.
        Some(BigInt { digits: unsafe { text::as_str(object) } })
    }

    /// A whole number or a bigint as a Rust integer, if it fits in one.
    #[inline]
    pub fn as_integer<T: TryFrom<i64> + FromStr>(self) -> Option<T> {
        match self.as_number() {
            Some(number) if number.abs() <= MAX_PLAIN => {
                let integer = number as i64;
                T::try_from(integer).ok().filter(|_| integer as f64 == number)
            }
            Some(number) => digits_of(number).parse().ok(),
            None => self.as_bigint()?.digits.parse().ok(),
        }
    }

    /// Compares a bigint with another bigint or a number. Returns `None` for other values, and
    /// `Some(None)` for NaN.
    pub fn order_as_bigint(self, other: Val) -> Option<Option<Ordering>> {
        Some(match (self.as_bigint(), other.as_bigint()) {
            (Some(left), Some(right)) => Some(order_of_digits(left.digits, right.digits)),
            (Some(left), None) => left.order_with_number(other.as_number()?),
            (None, right) => right?.order_with_number(self.as_number()?).map(Ordering::reverse),
        })
    }
}

impl Runtime {
    pub fn bigint_at(&self, slot: Slot) -> BigInt<'_> {
        self.get(slot).as_bigint().expect("the slot was known to hold a bigint")
    }

    /// Pushes a bigint, and pays for its bytes. The digits must be [valid](BigInt::is_valid).
    pub(crate) fn bigint(&mut self, digits: &str) -> Result<Slot> {
        debug_assert!(BigInt::is_valid(digits));
        self.build_as_text(kind::BIGINT, TextSize::of(digits), |_, writer| writer.push(digits))
    }

    /// Pushes the integer that has these digits, with no leading zero: as a number if that gives
    /// back the same digits, and otherwise as a bigint.
    pub fn integer_from_digits(&mut self, digits: &str) -> Result<Slot> {
        match number_with(digits) {
            Some(number) => Ok(self.number(number)),
            None => self.bigint(digits),
        }
    }

    /// Pushes a Rust integer in a form that prints with its digits, and from which
    /// [`Val::as_integer`] gives it back.
    #[inline]
    pub fn integer(&mut self, integer: impl TryInto<i64> + Display + Copy) -> Result<Slot> {
        match self.plain_integer(integer) {
            Some(number) => Ok(number),
            None => self.integer_from_digits(&integer.to_string()),
        }
    }

    /// Pushes an integer as a number, unless it is so large that it may need a bigint.
    #[inline]
    pub fn plain_integer(&self, integer: impl TryInto<i64>) -> Option<Slot> {
        let plain = integer.try_into().ok()?;
        (plain.unsigned_abs() <= MAX_PLAIN as u64).then(|| self.number(plain as f64))
    }
}
