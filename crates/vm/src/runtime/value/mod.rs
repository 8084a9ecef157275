//! Values: their 64 bits, and the safe type that borrows one.

pub(crate) mod bits;
mod val;

pub(crate) use bits::{ABSENT, Bits, FALSE, NIL, TRUE, modulo, modulo_by_integer, whole};
pub(crate) use val::{Val, View};
