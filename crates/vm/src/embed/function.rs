//! Rust closures as native functions.

use std::any::Any;
use std::sync::Arc;

use super::context::on_vm_and_context;
use super::guard::{Guarded, catch_panic};
use super::parameter::Inputs;
use super::signature::Signature;
use super::{Context, IntoValue, Result, Value, direct};
use crate::jit::HostRoutine;
use crate::machine::Machine;
use crate::runtime::{self, Arguments, Body, Cause, Fault, HostSignature, Native, Slot};
use crate::saving::register_data;

/// A closure or function that scripts can call. It has one of these forms:
///
/// | Parameters | For |
/// | --- | --- |
/// | `(arguments...)` | Plain work |
/// | `(&mut Context, arguments...)` | Lent state, slots, and calls back into script |
/// | `(&T, &mut Context, arguments...)` | The same in a method |
/// | `(&mut T, arguments...)` | Changing a [`HostObject`](super::HostObject) |
/// | `(&mut T, &mut Context, arguments...)` | Both |
///
/// There may be up to eight arguments. Each is a [`FromValue`](super::FromValue), a `&str`, a `&[u8]`
/// of bytes, a `&T` of a host object, or an `Option` of one of those. The last may be a
/// [`Rest`](super::Rest). Scripts may leave out last arguments that are `Option`s. Without a context
/// nothing can move, so a reference is no copy.
///
/// The result is any [`IntoValue`], which includes a `Result`, a [`Call`](super::Call) and a
/// [`Suspend`](super::Suspend). An iterator becomes a list, and a future is awaited as by
/// [`Suspend::until`](super::Suspend::until).
///
/// Forks share their functions, so these are `Fn + Send + Sync`. What changes belongs in state
/// that is [lent](super::Vm::lend) to the call. `Form` is always inferred, and the trait can't be
/// implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a native function",
    note = "its parameters are the object, `&mut Context` and arguments, in that order, and each needs its type written",
    note = "an argument is a `FromValue`, `&str`, `&[u8]`, `&T`, an `Option` of one, or `Rest`",
    note = "its result is an `IntoValue`, an iterator or a future, and borrows nothing from its parameters"
)]
pub trait NativeFunction<Form>: Signature<Form> + Send + Sync + 'static {}

impl<Form, F: Signature<Form> + Send + Sync + 'static> NativeFunction<Form> for F {}

/// Wraps a closure. If it is a method, its first argument is the receiver.
pub(super) fn native<Form, F: NativeFunction<Form>, const IS_METHOD: bool>(
    name: String,
    function: F,
) -> Arc<Native> {
    let function = Arc::new(Guarded::new(function));
    let mut routine = None;
    if const { F::IS_DIRECT && F::Output::DIRECT.0 } {
        let function = function.clone();
        routine = HostRoutine::new(move |machine, arguments| {
            direct::attempt(&**function, machine, Inputs { arguments, is_method: IS_METHOD })
        });
    }
    let body = move |machine: &mut Machine, state: &mut dyn Any, arguments: Arguments| {
        guarded(machine, state, arguments, |context| {
            context.this = IS_METHOD.then(|| arguments.this());
            let result = F::invoke(&function, context, Inputs { arguments, is_method: IS_METHOD })?;
            result.push_result(context)?.deliver(context, arguments.this())
        })
    };
    // `u8::MAX` means any number of arguments, and taking away the receiver doesn't change that.
    let [least, most] = F::ARITY
        .map(|count| if count == u8::MAX { count } else { count.saturating_sub(IS_METHOD.into()) });
    Arc::new(Native {
        name: name.into(),
        arity: (least, most),
        body: Body::Host(Box::new(body)),
        definition: None,
        signature: Some(const { &HostSignature { wanted: F::WANTED, gives: F::Output::GIVES } }),
        routine,
    })
}

/// Does the host's part of a call, and turns its error or its panic into a fault.
#[inline(always)]
pub(super) fn guarded(
    machine: &mut Machine,
    state: &mut dyn Any,
    arguments: Arguments,
    work: impl FnOnce(&mut Context) -> Result<Slot>,
) -> runtime::Result<Slot> {
    match catch_panic(|| work(&mut Context::new(machine, state))) {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(error)) => Err(error.into_fault()),
        Err(message) => Err(panicked(machine, arguments, &message)),
    }
}

#[cold]
pub(super) fn panicked(machine: &mut Machine, arguments: Arguments, message: &str) -> Fault {
    let message = format!("{}() panicked: {message}", machine.native_name(arguments));
    machine.halt(Fault::new(Cause::Panic, message))
}

impl Context<'_> {
    pub(super) fn push_function<Form>(
        &mut self,
        name: &str,
        function: impl NativeFunction<Form>,
    ) -> Result<Slot> {
        Ok(self.machine.push_native(native::<_, _, false>(name.to_owned(), function))?)
    }
}

on_vm_and_context! {
    impl Both {
        /// Adds a builtin function, which every module sees. It hides the library's of that name.
        pub fn register<Form>(
            &mut self,
            name: &str,
            function: impl NativeFunction<Form>,
        ) -> Result<()> {
            self.enter(|context| {
                let function = context.push_function(name, function)?;
                Ok(context.machine.register(name, function)?)
            })
        }

        /// Adds a builtin value. Unlike a global, every module sees it.
        ///
        /// It is no part of a [saved](super::Vm::save) state: the host that restores one registers
        /// it again, and that value wins. Keep what scripts change in a global instead.
        pub fn register_value(&mut self, name: &str, value: impl IntoValue) -> Result<()> {
            self.enter(|context| {
                let value = context.push(value)?;
                Ok(register_data(context.machine, None, name, value)?)
            })
        }

        /// Makes a function value, to pass to a script. Its name is for error messages, and is
        /// what a [saved](super::Vm::save) state knows it by.
        pub fn function<Form>(
            &mut self,
            name: &str,
            function: impl NativeFunction<Form>,
        ) -> Result<Value> {
            self.produce(|context| context.push_function(name, function))
        }
    }
}
