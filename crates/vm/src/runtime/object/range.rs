//! Ranges. [`cheney_layout::range`] draws their layout.

pub use cheney_layout::range::*;

use super::kind;
use crate::runtime::value::Bits;
use crate::runtime::{Result, Runtime, Slot, Val};

/// The numbers `start + n * step` that come before `end`. Only `end` may be infinite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub start: f64,
    pub end: f64,
    pub step: f64,
}

impl Range {
    /// How many numbers there are.
    #[inline]
    pub fn length(self) -> f64 {
        let is_valid = self.start.is_finite() && self.step.is_finite() && self.step != 0.0;
        let length = ((self.end - self.start) / self.step).ceil();
        if !is_valid || length.is_nan() || length <= 0.0 {
            return 0.0;
        }
        // Rounding in the division may have let in a number that is not before the end.
        let last = self.start + (length - 1.0) * self.step;
        let is_past = if self.step > 0.0 { last >= self.end } else { last <= self.end };
        if is_past { length - 1.0 } else { length }
    }
}

impl Val<'_> {
    pub fn as_range(self) -> Option<Range> {
        self.object_with(kind::RANGE)?;
        let [start, end, step] = [START, END, STEP].map(|word| self.part_at(word).word().float());
        Some(Range { start, end, step })
    }
}

impl Runtime {
    pub fn range(&mut self, range: Range) -> Result<Slot> {
        let parts = [range.start, range.end, range.step, range.length()];
        let parts = parts.map(|part| self.number(part));
        // SAFETY: all four are numbers, and the length is zero unless the others are valid.
        let range = unsafe { self.push_record(kind::RANGE, &parts) }?;
        Ok(self.collapse(parts[0], range))
    }
}
