//! Which of the library's functions machine code does itself.

use cheney_gc::raw::Header;
use cheney_jit::{BitOperator, Intrinsic};

use crate::runtime::object::kind;
use crate::runtime::{Body, Native};

/// A method of one of the fixed kinds of object.
pub(super) fn method(receiver: Header, name: &str, count: u8) -> Option<Intrinsic> {
    Some(match (receiver, name, count) {
        (kind::LIST | kind::BYTES | kind::MAP | kind::TEXT | kind::PREFIX, "len", 0) => {
            Intrinsic::Length
        }
        (kind::LIST, "push", 1) => Intrinsic::Push,
        (kind::LIST, "pop", 0) => Intrinsic::Pop,
        (kind::MAP, "has", 1) => Intrinsic::Has,
        (kind::MAP, "get", 1 | 2) => Intrinsic::Get,
        (kind::TEXT | kind::PREFIX, "slice", 2) => Intrinsic::Slice,
        _ => return None,
    })
}

/// A function that takes no receiver.
pub(super) fn function(native: &Native, count: u8) -> Option<Intrinsic> {
    let (least, most) = native.arity;
    (matches!(native.body, Body::Library(_)) && (least..=most).contains(&count)).then_some(())?;
    let numeric = |function: fn(f64, f64) -> f64| Intrinsic::Numeric(function as usize);
    Some(match &*native.name {
        "ord" => Intrinsic::Ord,
        "range" => Intrinsic::Range,
        "_expectFunction" => Intrinsic::ExpectFunction,
        "math.sqrt" => Intrinsic::Sqrt,
        "math.floor" => Intrinsic::Floor,
        "math.ceil" => Intrinsic::Ceil,
        "math.trunc" => Intrinsic::Trunc,
        "math.abs" => Intrinsic::Abs,
        "math.min" => Intrinsic::Min,
        "math.max" => Intrinsic::Max,
        "math.round" => numeric(|x, _| x.round()),
        "math.pow" => numeric(f64::powf),
        "math.exp" => numeric(|x, _| x.exp()),
        "math.log" => numeric(|x, _| x.ln()),
        "math.sin" => numeric(|x, _| x.sin()),
        "math.cos" => numeric(|x, _| x.cos()),
        "math.tan" => numeric(|x, _| x.tan()),
        "math.atan2" => numeric(f64::atan2),
        "bits.band" => Intrinsic::Bits(BitOperator::And),
        "bits.bor" => Intrinsic::Bits(BitOperator::Or),
        "bits.bxor" => Intrinsic::Bits(BitOperator::Xor),
        "bits.mul" => Intrinsic::Bits(BitOperator::Multiply),
        "bits.shl" => Intrinsic::Bits(BitOperator::ShiftLeft),
        "bits.shr" => Intrinsic::Bits(BitOperator::ShiftRight),
        "bits.sar" => Intrinsic::Bits(BitOperator::ShiftRightSigned),
        "bits.bnot" => Intrinsic::BitNot,
        _ => return None,
    })
}
