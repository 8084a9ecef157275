//! Calls that a native function leaves for the VM to make once it has returned.
//!
//! The machine offers only a tail call: a native function may end by calling something else in its
//! place. The loops that carry on afterwards, `_then` and `_each`, are in the prelude, so they can
//! pause and yield like any script.

use std::fmt;

use super::context::Place;
use super::convert::{Returned, from_value};
use super::{
    Context, Error, FromValue, HostObject, IntoArguments, IntoValue, Members, Result, Value,
};
use crate::runtime::{Slot, Wanted};

/// What a native function returns to have a script's function called in its place.
///
/// The native function has returned by then. So, unlike with [`Context::call`], the callee can
/// pause, yield and suspend, and such calls nest as deeply as any others.
///
/// ```
/// use cheney_vm::{Call, Result, Value, Vm};
///
/// /// Calls `action` until it succeeds, or has failed `tries` times.
/// fn retry(action: Value, tries: u32) -> Call {
///     Call::new(action.clone(), ()).then(move |_, outcome: Result<Value>| match outcome {
///         Err(_) if tries > 1 => retry(action, tries - 1),
///         outcome => Call::done(outcome),
///     })
/// }
///
/// let mut vm = Vm::new()?;
/// vm.register("retry", retry)?;
/// # #[cfg(feature = "compiler")] {
/// let source = "var n = 0; retry(fun () { n += 1; assert(n == 3); return n; }, 5)";
/// assert_eq!(vm.eval::<u32>(source)?, 3);
/// # }
/// # Ok::<(), cheney_vm::Error>(())
/// ```
///
/// A `Call` may be inside an `Option` or a `Result`. It is an error anywhere else, and also as the
/// result of a property or of any operator but [`Operator::Call`](super::Operator::Call).
#[must_use = "nothing is called unless a native function returns it"]
pub struct Call {
    start: Box<Start>,
    then: Option<Box<dyn Next>>,
}

/// Pushes a callee and its arguments, or a result.
type Start = dyn FnOnce(&mut Context) -> Result<Returned> + Send;

impl Call {
    fn starting(start: impl FnOnce(&mut Context) -> Result<Returned> + Send + 'static) -> Call {
        Call { start: Box::new(start), then: None }
    }

    /// Calls a function, a bound method or a class, and gives its result.
    pub fn new(callee: Value, arguments: impl IntoArguments + Send + 'static) -> Call {
        Call::starting(move |context| {
            let callee = context.push(callee)?;
            arguments.push_arguments(context)?;
            Ok(Returned::Call(Place(callee)))
        })
    }

    /// Calls each function of a list with the same arguments, and gives `nil`. An error in one
    /// skips the rest.
    ///
    /// The list is a `Vec` of [`Value`]s, or anything that a script's `for` can go over.
    pub fn each(
        callees: impl IntoValue + Send + 'static,
        arguments: impl IntoArguments + Send + 'static,
    ) -> Call {
        Call::starting(move |context| {
            let (first, callees) = (context.machine.nil(), context.push(callees)?);
            let each = match arguments.push_arguments(context)?.0 {
                1 => "_eachWith",
                _ => {
                    // `_each` puts each callee in turn in the first item of this list.
                    let call = context.machine.list_of_slots(callees)?;
                    context.machine.collapse(callees + 1, call);
                    "_each"
                }
            };
            let each = context.machine.prelude_item(each)?;
            context.machine.get(each).store(first);
            context.machine.pop_to(each);
            Ok(Returned::Call(Place(first)))
        })
    }

    /// Calls nothing, and gives a value. It is for a function that sometimes has a call to make.
    pub fn done(result: impl IntoValue + Send + 'static) -> Call {
        Call::starting(move |context| result.push_result(context))
    }

    /// Carries on when the call has ended, with its result or with what it threw. The closure
    /// returns whatever a native function may, which includes another `Call`.
    ///
    /// If a limit ends the call, or its task is dropped, the closure is dropped without having run.
    /// It is `Clone` so that a fork can have its own, and there it must [adopt](Context::adopt) any
    /// [`Value`] that it has captured.
    pub fn then<T: FromValue, R: IntoValue>(
        self,
        next: impl FnOnce(&mut Context, Result<T>) -> R + Clone + Send + 'static,
    ) -> Call {
        let first = match self.then {
            None => self,
            Some(_) => Call::done(self),
        };
        let next = move |context: &mut Context, outcome: Result<Place>| {
            let outcome = outcome.and_then(|Place(slot)| context.read(slot));
            let result = context.hand_over(|context| next(context, outcome));
            context.machine.flush_host_charges()?;
            result.push_result(context)
        };
        Call { then: Some(Box::new(next)), ..first }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Call").finish_non_exhaustive()
    }
}

impl IntoValue for Call {
    fn into_value(self, _: &mut Context) -> Result<Value> {
        Err(Error::runtime("Only a native function's result can be a Call."))
    }

    fn push_result(self, context: &mut Context) -> Result<Returned> {
        let started = (self.start)(context);
        let Some(next) = self.then else { return started };
        match started {
            Ok(Returned::Value(result)) => next.run(context, Ok(result)),
            Ok(started) => {
                let callee = started.push_call(context)?;
                Ok(Returned::CallThen(Place(callee), Continuation(Some(next))))
            }
            Err(error) if error.is_catchable() => next.run(context, Err(error)),
            Err(error) => Err(error),
        }
    }
}

impl Returned {
    /// The slot to return to the machine from a native function whose frame is at `base`.
    #[inline(always)]
    pub(super) fn deliver(self, context: &mut Context, base: Slot) -> Result<Slot> {
        if let Returned::Value(Place(result)) = self {
            return Ok(result);
        }
        let callee = self.push_call(context)?;
        Ok(context.machine.call_instead(base, callee)?)
    }

    /// Leaves a callee and its arguments as the topmost slots, and gives the callee's.
    fn push_call(self, context: &mut Context) -> Result<Slot> {
        match self {
            Returned::Value(_) => unreachable!("a value needs no call"),
            Returned::Call(Place(callee)) => Ok(callee),
            Returned::CallThen(Place(callee), continuation) => {
                let call = context.machine.list_of_slots(callee)?;
                let then = context.machine.prelude_item("_then")?;
                context.machine.get(call).push();
                context.push(continuation)?;
                Ok(then)
            }
        }
    }
}

/// The closure of [`Call::then`], without its types.
trait Next: Send {
    fn run(self: Box<Self>, context: &mut Context, outcome: Result<Place>) -> Result<Returned>;
    fn duplicate(&self) -> Box<dyn Next>;
}

impl<F> Next for F
where
    F: FnOnce(&mut Context, Result<Place>) -> Result<Returned> + Clone + Send + 'static,
{
    fn run(self: Box<Self>, context: &mut Context, outcome: Result<Place>) -> Result<Returned> {
        self(context, outcome)
    }

    fn duplicate(&self) -> Box<dyn Next> {
        Box::new(self.clone())
    }
}

/// The closure that the prelude's `_then` runs after a call. No script ever sees one.
pub struct Continuation(Option<Box<dyn Next>>);

impl HostObject for Continuation {
    const NAME: &str = "Call";

    fn define(members: &mut Members<Self>) {
        members.method("then", carry_on);
        const REASON: &str = "the closure that a native function gave to Call::then is waiting";
        members.saving(|_| Err(REASON.into()), |_| Err(REASON.into()));
    }

    fn duplicate(&self) -> Option<Self> {
        Some(Continuation(self.0.as_ref().map(|next| Next::duplicate(&**next))))
    }
}

/// Runs a continuation. `call` is left empty, unless there is another continuation to run after it.
fn carry_on(context: &mut Context, this: Local, call: Local, outcome: Local) -> Result<Pushed> {
    let next = context.object_at::<Continuation>(this.0).and_then(|this| this.0.take());
    let next = next.expect("the prelude calls this once for each continuation");
    let outcome = match context.machine.fault_if_thrown(outcome.0)? {
        Some(fault) => Err(Error::from(fault).with_thrown_value(context.machine)),
        None => Ok(Place(outcome.0)),
    };
    context.machine.list_truncate(call.0, 0);
    context.this = None;
    let (callee, next) = match next.run(context, outcome)? {
        Returned::CallThen(Place(callee), next) => (callee, next),
        last => return Ok(Pushed(last)),
    };
    context.machine.runtime.push_slots_onto(call.0, callee..context.machine.top())?;
    *context.object_at(this.0).expect("it was there just now") = next;
    Ok(Pushed(Returned::Value(Place(context.machine.nil()))))
}

/// An argument that stays in its slot.
struct Local(Slot);

from_value!([] Local, Wanted::Any, |_context, slot| Ok(Local(slot)));

/// A result that is on the stack already.
struct Pushed(Returned);

impl IntoValue for Pushed {
    fn into_value(self, _: &mut Context) -> Result<Value> {
        unreachable!("it is only ever a native function's result")
    }

    fn push_result(self, _: &mut Context) -> Result<Returned> {
        Ok(self.0)
    }
}
