//! How machine code does each builtin, as its definition says.

use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::{BitOperator, Intrinsic as Compiled, Routine};

use super::routines;
use crate::machine::Machine;
use crate::runtime::object::kind;
use crate::runtime::program::Key;
use crate::runtime::{Builtin, Definition, Intrinsic, Type};

/// The built-in type of the objects with a header, if machine code can call any method of theirs.
pub(super) fn receiver_type(header: Header) -> Option<Type> {
    Some(match header {
        kind::LIST => Type::List,
        kind::MAP => Type::Map,
        kind::BYTES => Type::Bytes,
        kind::TEXT | kind::PREFIX => Type::String,
        kind::FIBER => Type::Fiber,
        kind::MATCH => Type::Match,
        _ => return None,
    })
}

/// What machine code does for a method of a built-in type, called with `count` arguments.
pub(super) fn method(
    machine: &Machine,
    receiver: Type,
    name: &str,
    count: u8,
) -> Option<cheney_jit::Builtin> {
    let library = machine.library();
    let listed = (library.methods)(receiver).iter().find(|it| it.name == name);
    let definition = listed.or_else(|| (library.reserved_method)(receiver, name))?;
    let made = machine.realm.roots.builtins.made.get(&Key::of(definition));
    let native = made.and_then(|&root| machine.root_value(root).descriptor());
    compiled(machine, definition, native, count, true)
}

/// The routine that reads a property of a built-in type.
pub(super) fn getter(machine: &Machine, receiver: Type, name: &str) -> Option<Routine> {
    let definition = (machine.library().methods)(receiver).iter().find(|it| it.name == name)?;
    matches!(definition.builtin, Builtin::Getter(_))
        .then(|| method(machine, receiver, name, 0))??
        .routine
}

/// What machine code does for a native function, called with `count` arguments.
pub(super) fn function(
    machine: &Machine,
    native: Descriptor,
    count: u8,
) -> Option<cheney_jit::Builtin> {
    compiled(
        machine,
        machine.realm.descriptors.native(native).definition?,
        Some(native),
        count,
        false,
    )
}

fn compiled(
    machine: &Machine,
    definition: &Definition,
    native: Option<Descriptor>,
    count: u8,
    is_method: bool,
) -> Option<cheney_jit::Builtin> {
    let (least, most) = definition.arity;
    if !(least..=most).contains(&count) {
        return None;
    }
    let intrinsic = definition.intrinsic.and_then(|intrinsic| inline(intrinsic, count));
    let intrinsic = intrinsic.or(match definition.builtin {
        Builtin::Numeric(function) => Some(Compiled::Numeric(function as usize)),
        _ => None,
    });
    let native = native.filter(|_| machine.allows_routines());
    let routine = native.and_then(|native| routines::of_builtin(definition, native, is_method));
    Some(cheney_jit::Builtin { intrinsic, routine })
}

fn inline(intrinsic: Intrinsic, count: u8) -> Option<Compiled> {
    Some(match intrinsic {
        Intrinsic::Length | Intrinsic::ListLength => Compiled::Length,
        Intrinsic::Push => Compiled::Push,
        Intrinsic::PushByte => Compiled::PushByte,
        Intrinsic::Pop => Compiled::Pop,
        Intrinsic::Chr => Compiled::Chr,
        Intrinsic::Has => Compiled::Has,
        Intrinsic::Get => Compiled::Get,
        Intrinsic::Ord => Compiled::Ord,
        Intrinsic::Range => Compiled::Range,
        Intrinsic::ExpectFunction => Compiled::ExpectFunction,
        Intrinsic::Type => Compiled::Type,
        Intrinsic::IsInstance => Compiled::IsInstance,
        Intrinsic::HasField => Compiled::HasField,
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
        Intrinsic::Resume => Compiled::Resume,
        Intrinsic::Yield => Compiled::Yield,
        Intrinsic::Slice | Intrinsic::Round => return None,
    })
}
