//! Making and reading the words of values. [`cheney_layout::value`] gives their bits.

use cheney_gc::raw::Word;

pub const NIL: Word = Word(cheney_layout::value::NIL);
pub const FALSE: Word = Word(cheney_layout::value::FALSE);
pub const TRUE: Word = Word(cheney_layout::value::TRUE);
pub const ABSENT: Word = Word(cheney_layout::value::ABSENT);

const CANONICAL_NAN: Word = Word(0x7FF8 << 48);

pub trait Bits: Copy {
    fn number(value: f64) -> Word;
    fn boolean(value: bool) -> Word;
    /// A count for the VM's own use. To the collector and to scripts it is a tiny number.
    fn from_count(count: usize) -> Word;
    fn count(self) -> usize;
    /// The number, or some NaN if the word is not a number.
    fn float(self) -> f64;
    fn is_number(self) -> bool;
    fn is_false(self) -> bool;
}

impl Bits for Word {
    #[inline(always)]
    fn number(value: f64) -> Word {
        if value.is_nan() { CANONICAL_NAN } else { Word(value.to_bits()) }
    }

    #[inline(always)]
    fn boolean(value: bool) -> Word {
        Word(FALSE.0 - u64::from(value))
    }

    #[inline(always)]
    fn from_count(count: usize) -> Word {
        debug_assert!((count as u64) < 1 << 48);
        Word(count as u64)
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    fn float(self) -> f64 {
        f64::from_bits(self.0)
    }

    #[inline(always)]
    fn is_number(self) -> bool {
        self.object().is_none() && self.0 < ABSENT.0
    }

    #[inline(always)]
    fn is_false(self) -> bool {
        self.0 >= FALSE.0
    }
}

/// The integer that a double is, if it is one and fits.
#[inline(always)]
pub fn whole(value: f64) -> Option<i64> {
    // This conversion is one instruction, where `as` would add several to saturate.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: the target has SSE2.
    let truncated = unsafe {
        use std::arch::x86_64::{_mm_cvttsd_si64, _mm_set1_pd};
        _mm_cvttsd_si64(_mm_set1_pd(value))
    };
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    let truncated = if value < i64::MAX as f64 { value as i64 } else { 0 };
    (truncated as f64 == value).then_some(truncated)
}

/// The remainder that takes the divisor's sign.
#[inline]
pub fn modulo(dividend: f64, divisor: f64) -> f64 {
    modulo_by_integer(dividend, divisor)
        .unwrap_or_else(|| with_sign_of(dividend % divisor, divisor))
}

/// The common cases of [`modulo`], in which the divisor is an integer. They need no call of the C
/// library, which takes time in proportion to the quotient's bits.
#[inline(always)]
pub fn modulo_by_integer(dividend: f64, divisor: f64) -> Option<f64> {
    const EXACT: f64 = (1_u64 << 52) as f64;
    let divisor = whole(divisor)?;
    if let Some(dividend) = whole(dividend)
        && divisor > 0
    {
        return Some(match u64::try_from(dividend) {
            Ok(dividend) => (dividend % divisor as u64) as i64,
            Err(_) => divisor - 1 - (!dividend as u64 % divisor as u64) as i64,
        } as f64);
    }
    std::hint::cold_path();
    (dividend.abs() < EXACT).then_some(())?;
    // The subtraction is exact, because both sides have fewer than 53 bits.
    let multiple = dividend as i64 - (dividend as i64).checked_rem(divisor)?;
    Some(with_sign_of(dividend - multiple as f64, divisor as f64))
}

/// Turns a remainder that has the dividend's sign into the one that has the divisor's.
#[inline(always)]
fn with_sign_of(remainder: f64, divisor: f64) -> f64 {
    if remainder == 0.0 {
        0.0_f64.copysign(divisor)
    } else if (remainder < 0.0) != (divisor < 0.0) {
        remainder + divisor
    } else {
        remainder
    }
}
