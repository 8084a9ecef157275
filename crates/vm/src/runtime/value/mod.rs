//! Values: their 64 bits, and the safe type that borrows one.

pub(crate) mod bits;
mod val;

pub(crate) use bits::{ABSENT, Bits, FALSE, NIL, TRUE, modulo, whole, with_sign_of};
pub(crate) use val::{Val, View};
