//! Calls of the host's closures that machine code makes itself.
//!
//! A closure qualifies if it takes no context, and converting its parameters and its result runs none
//! of the host's code. It is called in an attempt, as a builtin is. But it may have effects, so once
//! it has run the attempt can't be declined. A result that needs a collection is *deferred* instead.

use super::context::Place;
use super::function::{guarded, panicked};
use super::guard::catch_panic;
use super::parameter::Inputs;
use super::signature::Signature;
use super::{Context, IntoValue, Result};
use crate::machine::Machine;
use crate::runtime::Attempted;

/// Whether a type qualifies. Hosts can't name this, so they can't claim that a conversion of theirs does.
pub struct Direct(pub(super) bool);

/// A value of any type, ready to be pushed.
pub(super) type Erased = Box<dyn FnOnce(&mut Context) -> Result<Place> + Send>;

pub(super) fn erase(value: impl IntoValue + Send + 'static) -> Erased {
    Box::new(|context| value.push_value(context))
}

#[inline(always)]
pub(super) fn attempt<Form, F: Signature<Form>>(
    function: &F,
    machine: &mut Machine,
    inputs: Inputs,
) -> Attempted {
    let outcome = catch_panic(|| {
        let invoke = |machine: &mut _| function.invoke(&mut Context::new(machine, &mut ()), inputs);
        // Only an argument can fail, and the general call will say why.
        let Ok(result) = machine.attempt_once(invoke) else { return Attempted::Declined };
        if machine.has_host_charges() || machine.fuel.is_interrupted() {
            return defer(result);
        }
        IntoValue::try_push(result, &mut Context::new(machine, &mut ()))
            .map_or_else(defer, |it| Attempted::Done(it.0))
    });
    outcome.unwrap_or_else(|message| {
        machine.abandon_attempt();
        Attempted::Deferred(Box::new(move |machine, call| Err(panicked(machine, call, &message))))
    })
}

#[cold]
fn defer(result: impl IntoValue) -> Attempted {
    let push = IntoValue::erase(result);
    Attempted::Deferred(Box::new(|machine, arguments| {
        guarded(machine, &mut (), arguments, |context| {
            context.machine.flush_host_charges()?;
            Ok(push(context)?.0)
        })
    }))
}
