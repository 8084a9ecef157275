//! Which builtins machine code does itself, as their definitions say.

use cheney_gc::raw::Header;
use cheney_jit::{BitOperator, Intrinsic as Compiled};

use crate::runtime::object::kind;
use crate::runtime::{Builtin, Definition, Intrinsic, Library, Native, Type};

/// What machine code does for a method of a built-in type, called with `count` arguments.
pub(super) fn method(
    library: &Library,
    receiver: Header,
    name: &str,
    count: u8,
) -> Option<Compiled> {
    let receiver = match receiver {
        kind::LIST => Type::List,
        kind::MAP => Type::Map,
        kind::BYTES => Type::Bytes,
        kind::TEXT | kind::PREFIX => Type::String,
        _ => return None,
    };
    compiled((library.methods)(receiver).iter().find(|method| method.name == name)?, count)
}

/// What machine code does for a function, called with `count` arguments.
pub(super) fn function(native: &Native, count: u8) -> Option<Compiled> {
    compiled(native.definition?, count)
}

fn compiled(definition: &Definition, count: u8) -> Option<Compiled> {
    let (least, most) = definition.arity;
    if !(least..=most).contains(&count) {
        return None;
    }
    let inline = definition.intrinsic.and_then(|intrinsic| inline(intrinsic, count));
    inline.or(match definition.builtin {
        Builtin::Numeric(function) => Some(Compiled::Numeric(function as usize)),
        _ => None,
    })
}

fn inline(intrinsic: Intrinsic, count: u8) -> Option<Compiled> {
    Some(match intrinsic {
        Intrinsic::Length => Compiled::Length,
        Intrinsic::Push => Compiled::Push,
        Intrinsic::Pop => Compiled::Pop,
        Intrinsic::Has => Compiled::Has,
        Intrinsic::Get => Compiled::Get,
        Intrinsic::Ord => Compiled::Ord,
        Intrinsic::Range => Compiled::Range,
        Intrinsic::ExpectFunction => Compiled::ExpectFunction,
        Intrinsic::Sqrt => Compiled::Sqrt,
        Intrinsic::Floor => Compiled::Floor,
        Intrinsic::Ceil => Compiled::Ceil,
        Intrinsic::Trunc => Compiled::Trunc,
        Intrinsic::Abs => Compiled::Abs,
        Intrinsic::Min => Compiled::Min,
        Intrinsic::Max => Compiled::Max,
        Intrinsic::BitNot => Compiled::BitNot,
        Intrinsic::BitAnd => Compiled::Bits(BitOperator::And),
        Intrinsic::BitOr => Compiled::Bits(BitOperator::Or),
        Intrinsic::BitXor => Compiled::Bits(BitOperator::Xor),
        Intrinsic::BitMultiply => Compiled::Bits(BitOperator::Multiply),
        Intrinsic::ShiftLeft => Compiled::Bits(BitOperator::ShiftLeft),
        Intrinsic::ShiftRight => Compiled::Bits(BitOperator::ShiftRight),
        Intrinsic::ShiftSigned => Compiled::Bits(BitOperator::ShiftRightSigned),
        Intrinsic::Slice if count == 2 => Compiled::Slice,
        Intrinsic::Slice
        | Intrinsic::PushByte
        | Intrinsic::Round
        | Intrinsic::Resume
        | Intrinsic::Yield => return None,
    })
}
