//! The handlers, each written once for all its forms and for both back ends.
//!
//! They call nothing that can collect, panic or be slow. Their safety rests on the contract in
//! `registers.rs`, and on the layouts that the files of `object` describe.

/// Defines families of handlers. Each body gets the registers, and its form as `F`.
macro_rules! handlers {
    ($($(#[$doc:meta])* fn $family:ident $(<const $name:ident: $type:ty>)? ($registers:ident) $body:block)+) => {$(
        $(#[$doc])*
        pub(in crate::interpreter) struct $family<F $(, const $name: $type)?>(std::marker::PhantomData<F>);

        impl<F: Operands $(, const $name: $type)?> Handler for $family<F $(, $name)?> {
            #[inline(always)]
            unsafe fn run($registers: &mut Registers) -> Option<Flow> {
                // SAFETY: the contract in `registers.rs`. An object is read or written only once
                // its header has been checked, and then only as its layout allows.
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
pub(super) struct Leave<F>(std::marker::PhantomData<F>);

impl<F> Handler for Leave<F> {
    #[inline(always)]
    unsafe fn run(_: &mut Registers) -> Option<Flow> {
        None
    }
}

pub(super) use {
    Leave as AppendList, Leave as AppendMap, Leave as CallNative, Leave as Concat,
    Leave as DefineGlobal, Leave as Finish, Leave as GetModule, Leave as GetSuper,
    Leave as InvokeAnySuper, Leave as InvokeNative, Leave as NewClass, Leave as NewMap,
    Leave as Print, Leave as Rethrow, Leave as RunModule, Leave as Throw, Leave as Trap,
};
