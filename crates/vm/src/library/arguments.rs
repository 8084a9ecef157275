//! Reading a native function's arguments, with errors that say what was wanted.

use std::ops::Range;

use super::number_text;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::value::{Bits, whole};
use crate::runtime::{Arguments, Fault, Result, Slot, Text, View};

impl Machine {
    /// An error whose message begins with the function's name.
    #[cold]
    pub(super) fn complaint(&self, arguments: Arguments, predicate: &str) -> Fault {
        Fault::runtime(format!("{}() {predicate}.", self.native_name(arguments)))
    }

    /// The error for a value of the wrong type.
    #[cold]
    pub(super) fn wrong_type(&self, arguments: Arguments, wanted: &str, got: Slot) -> Fault {
        self.complaint(arguments, &format!("expects {wanted}, not {}", self.get(got).described()))
    }

    /// The error for a value that is not the right kind of number. It shows a number in full, and
    /// names the type of anything else.
    #[cold]
    pub(super) fn wrong_number(&self, arguments: Arguments, wanted: &str, got: Slot) -> Fault {
        let got = match self.get(got).view() {
            View::Number(number) => number_text(number),
            View::BigInt(_) => "a bigint. Use num(x) to round it to a number".to_owned(),
            _ => return self.wrong_type(arguments, wanted, got),
        };
        self.complaint(arguments, &format!("expects {wanted}, not {got}"))
    }

    /// The error for a part of the outside world that the host has not granted.
    #[cold]
    pub(super) fn not_granted(&self, arguments: Arguments, what: &str) -> Fault {
        self.complaint(arguments, &format!("needs {what}, which the host has not granted"))
    }

    /// Like [`Machine::not_granted`], for files or a stream. It is an `IoError`.
    #[cold]
    pub(super) fn io_not_granted(&self, arguments: Arguments, what: &str) -> Fault {
        self.not_granted(arguments, what).of_kind(super::failure::DENIED)
    }

    #[inline]
    pub(super) fn number_argument(&self, arguments: Arguments, index: usize) -> Result<f64> {
        self.number_where(arguments, index, "a number", |_| true)
    }

    /// An argument that is a number, and passes a test.
    #[inline]
    pub(super) fn number_where(
        &self,
        arguments: Arguments,
        index: usize,
        wanted: &str,
        is_valid: impl FnOnce(f64) -> bool,
    ) -> Result<f64> {
        let slot = arguments.at(index);
        let number = self.get(slot).as_number().filter(|&number| is_valid(number));
        number.ok_or_else(|| self.wrong_number(arguments, wanted, slot))
    }

    /// An argument that is a whole number from 0 to `most`.
    #[inline]
    pub(super) fn bounded_argument(
        &self,
        arguments: Arguments,
        index: usize,
        wanted: &str,
        most: u32,
    ) -> Result<u32> {
        let is_valid = |number| number == f64::from((number as u32).min(most));
        Ok(self.number_where(arguments, index, wanted, is_valid)? as u32)
    }

    /// An argument that is a whole number, 0 or more. A number past `usize::MAX` is clamped to
    /// that.
    #[inline]
    pub(super) fn count_argument(&self, arguments: Arguments, index: usize) -> Result<usize> {
        let is_valid = |number| number >= 0.0 && is_whole(number);
        Ok(self.number_where(arguments, index, "a whole number, 0 or more", is_valid)? as usize)
    }

    #[inline]
    pub(super) fn text_argument(&self, arguments: Arguments, index: usize) -> Result<Text<'_>> {
        let slot = arguments.at(index);
        self.get(slot).as_text().ok_or_else(|| self.wrong_type(arguments, "a string", slot))
    }

    /// An optional position, which counts from the end if it is negative, and is clamped.
    #[inline]
    pub(super) fn clamped_argument(
        &self,
        arguments: Arguments,
        index: usize,
        length: usize,
    ) -> Result<Option<usize>> {
        if index >= arguments.count() {
            return Ok(None);
        }
        let number = whole(self.get(arguments.at(index)).word().float());
        let number = number.map_or_else(|| self.huge_argument(arguments, index), Ok)?;
        let position = if number < 0 { number + length as i64 } else { number };
        Ok(Some(position.clamp(0, length as i64) as usize))
    }

    /// The nearest integer to an argument that is whole or infinite.
    #[cold]
    fn huge_argument(&self, arguments: Arguments, index: usize) -> Result<i64> {
        let is_valid = |number: f64| is_whole(number) || number.is_infinite();
        Ok(self.number_where(arguments, index, "a whole number", is_valid)? as i64)
    }

    /// The positions that the arguments of `slice` name.
    #[inline]
    pub(super) fn slice_arguments(
        &self,
        arguments: Arguments,
        length: usize,
    ) -> Result<Range<usize>> {
        let start = self.clamped_argument(arguments, 0, length)?.unwrap_or(0);
        let end = self.clamped_argument(arguments, 1, length)?.unwrap_or(length);
        Ok(start..end.max(start))
    }

    pub(super) fn is_callable(&self, value: Slot) -> bool {
        let value = self.get(value);
        matches!(value.entry(), Some(Entry::Function(_) | Entry::Native(_) | Entry::Class(_)))
            || value.as_bound().is_some()
            || value.host_arities().next().is_some()
    }

    /// Pushes a count, or `nil` for none.
    #[inline]
    pub(super) fn count_or_nil(&self, count: Option<usize>) -> Slot {
        count.map_or_else(|| self.nil(), |count| self.number(count as f64))
    }
}

/// Whether a number is an integer. A conversion decides the usual case, since `fract` may need a
/// call.
#[inline]
pub(super) fn is_whole(number: f64) -> bool {
    whole(number).is_some() || number.fract() == 0.0
}
