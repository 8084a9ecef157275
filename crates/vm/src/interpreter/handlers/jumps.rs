//! Jumps. Each comes as `Jump...`, which goes forward, and `Loop...`, which goes backward.

use cheney_gc::raw::Word;

use super::arithmetic::{are_equal, ordered};
use super::*;
use crate::runtime::object::{kind, text};
use crate::runtime::value::Bits;

/// Whether `value` is equal to the string `short`, which is a short constant.
#[inline(always)]
unsafe fn is_text(value: Word, short: Word) -> bool {
    if value == short {
        return true;
    }
    // SAFETY: packing chose this op only for a short string constant. `value` is read as a string
    // only after its header is checked, and only a flat string can be that short.
    unsafe {
        let (Some(object), constant) = (value.object(), short.object().unwrap_unchecked()) else {
            return false;
        };
        object.header() == kind::TEXT
            && *object.word(text::SIZE) == *constant.word(text::SIZE)
            && text::are_equal_and_short(object, constant)
    }
}

/// Two integers that are ordered as the two string operands are. Bails out unless the first eight
/// bytes decide the order.
#[inline(always)]
unsafe fn text_ranks<F: Operands>(registers: &Registers) -> Option<(u64, u64)> {
    // SAFETY: each operand's header is checked, and a flat string that is not empty has a whole
    // word of bytes, padded with zeros.
    unsafe {
        let first_bytes = |word| {
            let text = object_with(word, kind::TEXT)?;
            require((1..text::SHORT).contains(&text::size(text).bytes))?;
            Some(u64::from_be((*text.word(text::BYTES)).0))
        };
        let (left, right) = (registers.left::<F>(), registers.right::<F>());
        let ranks = (first_bytes(left)?, first_bytes(right)?);
        require(ranks.0 != ranks.1 || left == right)?;
        Some(ranks)
    }
}

macro_rules! jumps {
    ($($(#[$doc:meta])* $forward:ident $backward:ident = |$registers:ident| $condition:expr;)+) => {
        handlers! {$(
            $(#[$doc])*
            fn $forward($registers) {
                if $condition { $registers.jump::<false>() } else { Some(Flow::Next) }
            }

            fn $backward($registers) {
                if $condition { $registers.jump::<true>() } else { Some(Flow::Next) }
            }
        )+}
    };
}

jumps! {
    Jump Loop = |r| true;
    JumpIfTrue LoopIfTrue = |r| !r.left::<F>().is_false();
    JumpIfFalse LoopIfFalse = |r| r.left::<F>().is_false();
    JumpIfLess LoopIfLess = |r| ordered::<F>(r).map(|(left, right)| left < right)?;
    JumpIfLessEqual LoopIfLessEqual = |r| ordered::<F>(r).map(|(left, right)| left <= right)?;
    JumpIfBefore LoopIfBefore = |r| text_ranks::<F>(r).map(|(left, right)| left < right)?;
    JumpIfNotAfter LoopIfNotAfter = |r| text_ranks::<F>(r).map(|(left, right)| left <= right)?;
    JumpIfEqual LoopIfEqual = |r| are_equal::<F>(r)?;
    JumpIfNotEqual LoopIfNotEqual = |r| !are_equal::<F>(r)?;
    /// For a constant that is equal only to its own bits.
    JumpIfSame LoopIfSame = |r| r.left::<F>() == r.right::<F>();
    JumpIfNotSame LoopIfNotSame = |r| r.left::<F>() != r.right::<F>();
    /// For a short string constant.
    JumpIfText LoopIfText = |r| is_text(r.left::<F>(), r.right::<F>());
    JumpIfNotText LoopIfNotText = |r| !is_text(r.left::<F>(), r.right::<F>());
}
