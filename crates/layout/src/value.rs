//! The bits of a value, which is NaN-boxed.
//!
//! ```text
//! 7FFF aaaa aaaa aaaa    a reference
//! FFFF FFFF FFFF FFFx    nil, false, true and "absent"
//! anything else          a double
//! ```
//!
//! Whatever is not a number reads as a NaN, so arithmetic can go ahead unchecked and look only at
//! its result. No real NaN may have those bits, so every NaN that is stored is the canonical one.
//!
//! The four constants are small negative integers so that they fit in an instruction. The two falsy
//! ones are the largest unsigned words, so that one comparison tests truth.
//!
//! A slot may also hold a *count*, such as a list's length, as a plain integer. Scripts never see one.

use crate::object::Header;

/// As much of a value's type as its bits and its object's header tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Tag {
    Number,
    Nil,
    Boolean,
    Object(Header),
}

/// `nil`.
pub const NIL: u64 = u64::MAX;
/// `false`.
pub const FALSE: u64 = u64::MAX - 1;
/// `true`. Machine code boxes a condition by subtracting it from [`FALSE`].
pub const TRUE: u64 = FALSE - 1;
/// What an undefined global or a removed key holds. Scripts never see it.
pub const ABSENT: u64 = u64::MAX - 3;

/// The bits of `true` or `false`.
#[inline(always)]
pub const fn boolean(truth: bool) -> u64 {
    if truth { TRUE } else { FALSE }
}
