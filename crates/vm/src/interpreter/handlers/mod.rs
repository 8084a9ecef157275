//! The handlers, each written once for all its forms and for both dispatchers.
//!
//! They call nothing that can collect, panic or be slow. They are sound given the invariants in
//! `registers.rs`, and the layouts that `runtime/object` describes.

/// Defines families of handlers. Each body gets the registers, and its form as `F`.
macro_rules! handlers {
    ($($(#[$doc:meta])* fn $family:ident $(<const $name:ident: $type:ty>)? ($registers:ident) $body:block)+) => {$(
        $(#[$doc])*
        pub(in crate::interpreter) struct $family<F $(, const $name: $type)?>(std::marker::PhantomData<F>);

        impl<F: Operands $(, const $name: $type)?> Handler for $family<F $(, $name)?> {
            #[inline(always)]
            unsafe fn run($registers: &mut Registers) -> Option<Flow> {
                // SAFETY: the dispatcher passes valid registers, for an operation of this family
                // and form. A body accesses an object only after checking its header, and then only
                // as its layout allows.
                unsafe { $body }
            }
        }
    )+};
}

mod arithmetic;
mod bytes;
mod calls;
mod fibers;
mod fields;
mod indexes;
mod iteration;
mod jumps;
mod natives;
mod variables;

pub(super) use arithmetic::*;
pub(super) use bytes::*;
pub(super) use calls::*;
pub(super) use fibers::*;
pub(super) use fields::*;
pub(super) use indexes::*;
pub(super) use iteration::*;
pub(super) use jumps::*;
pub(super) use natives::*;
pub(super) use variables::*;

use super::registers::{Flow, Handler, Registers, object, object_with, require};
use crate::runtime::code::form::Operands;

/// The handler of an operation that has only a slow path.
pub(super) struct BailOut<F>(std::marker::PhantomData<F>);

impl<F> Handler for BailOut<F> {
    #[inline(always)]
    unsafe fn run(_: &mut Registers) -> Option<Flow> {
        None
    }
}

pub(super) use {
    BailOut as AppendList, BailOut as AppendMap, BailOut as CallNative, BailOut as Concat,
    BailOut as DefineGlobal, BailOut as Finish, BailOut as GetModule, BailOut as GetSuper,
    BailOut as InvokeAnySuper, BailOut as InvokeNative, BailOut as NewClass, BailOut as NewMap,
    BailOut as Print, BailOut as Getter, BailOut as Setter, BailOut as Rethrow,
    BailOut as RunModule, BailOut as Throw, BailOut as Trap,
};
