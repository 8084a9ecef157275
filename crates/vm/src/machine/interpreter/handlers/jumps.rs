//! Jumps. Each comes as `Jump...`, which goes forward, and `Loop...`, which goes backward.

use super::arithmetic::{are_equal, ordered};
use super::*;
use crate::machine::value::Bits;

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
    JumpIfEqual LoopIfEqual = |r| are_equal::<F>(r)?;
    JumpIfNotEqual LoopIfNotEqual = |r| !are_equal::<F>(r)?;
    /// For a constant that is equal only to its own bits.
    JumpIfSame LoopIfSame = |r| r.left::<F>() == r.right::<F>();
    JumpIfNotSame LoopIfNotSame = |r| r.left::<F>() != r.right::<F>();
}
