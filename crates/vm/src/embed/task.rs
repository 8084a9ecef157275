//! Tasks: calls that run a little at a time.

use std::any::Any;
use std::fmt;

use super::context::{Place, on_vm_and_context};
use super::{
    Context, Error, ErrorKind, FromValue, IntoArguments, IntoValue, Result, TaskState, Value,
};
use crate::interpreter::{Outcome, Request};
use crate::runtime;
use crate::runtime::Slot;

/// A call that can stop and go on later. It lives in its VM's heap.
///
/// Clones refer to the same task. Dropping the last clone [cancels](super::Vm::cancel) the task,
/// without running its `finally` blocks, unless it is [kept](super::Vm::keep_task).
#[derive(Clone, Debug)]
pub struct Task(pub(super) Value);

/// Why a task gave control back.
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub enum Step<R> {
    /// The task returned this value.
    Done(R),
    /// The task used the fuel that it was given. Resume it to go on.
    Paused,
    /// A native function returned this request. Answer it to go on.
    Suspended(Suspend),
}

/// What a native function returns to stop its task until the host has an answer.
///
/// It is an error outside a task, in a property, and beneath another native function.
pub struct Suspend(Box<dyn Any + Send>);

impl Suspend {
    /// Carries any request to the host.
    pub fn new(request: impl Any + Send) -> Suspend {
        Suspend(Box::new(request))
    }

    /// Gives the request if it is a `T`, and otherwise gives the `Suspend` back.
    pub fn downcast<T: Any>(self) -> Result<T, Suspend> {
        self.0.downcast().map(|request| *request).map_err(Suspend)
    }
}

impl fmt::Debug for Suspend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Suspend").finish_non_exhaustive()
    }
}

/// A `Suspend` is not a value. Converting one gives the error that suspends the task.
impl IntoValue for Suspend {
    fn into_value(self, context: &mut Context) -> Result<Value> {
        Err(context.machine.suspend(Request(self.0)).into())
    }
}

impl Context<'_> {
    /// Fails if a task waits for an answer and none is given, or the other way round.
    fn check_answer(&self, task: &Task, has_answer: bool) -> Result<()> {
        let message = match (self.task_state(task)?, has_answer) {
            (TaskState::Suspended, false) => "Can't resume a suspended task: it needs an answer.",
            (TaskState::New, true) => "Can't answer a task that has not started: resume it.",
            (TaskState::Paused, true) => "Can't answer a paused task: resume it.",
            _ => return Ok(()),
        };
        Err(Error::runtime(message))
    }

    pub(super) fn advance<R: FromValue>(
        &mut self,
        task: &Task,
        fuel: u64,
        answer: Option<Result<Place>>,
    ) -> Result<Step<R>> {
        let answer: Option<runtime::Result<Slot>> = match answer {
            Some(Err(error)) if error.kind() != ErrorKind::Runtime => return Err(error),
            Some(answer) => Some(answer.map(|place| place.0).map_err(|error| error.into_fault())),
            None => None,
        };
        let task = self.push(&task.0)?;
        let (outcome, request) = self.machine.run_task(task, Some(fuel), answer, self.state)?;
        Ok(match outcome {
            Outcome::Done(result) => Step::Done(self.read(result)?),
            Outcome::Paused => Step::Paused,
            Outcome::Suspended => {
                Step::Suspended(Suspend(request.map_or_else(|| Box::new(()) as _, |it| it.0)))
            }
        })
    }
}

on_vm_and_context! {
    impl Both {
        /// Makes a task of a call. Nothing runs until it is resumed.
        pub fn spawn(&mut self, callee: &Value, arguments: impl IntoArguments) -> Result<Task> {
            let task = self.produce(|context| {
                let callee = context.push(callee)?;
                let count = arguments.push_arguments(context)?.0;
                Ok(context.machine.task(callee, count)?)
            });
            task.map(Task)
        }

        /// Runs a task until it ends, suspends, or has used more than `fuel`.
        ///
        /// It pauses after the operation or native call that passes the amount, so it always gets
        /// somewhere. The VM's own limits still apply, and an error while it runs ends it. To
        /// resume a suspended task is an error, which leaves it waiting for its [answer](Self::answer).
        pub fn resume<R: FromValue>(&mut self, task: &Task, fuel: u64) -> Result<Step<R>> {
            self.enter(|context| {
                context.check_answer(task, false)?;
                context.advance(task, fuel, None)
            })
        }

        /// Resumes a suspended task, with the result of the native function that suspended it.
        /// An `Err` is thrown there, and so is a failure to convert the answer. To answer a task
        /// that is not suspended is an error, which leaves it as it was.
        pub fn answer<R: FromValue>(
            &mut self,
            task: &Task,
            answer: impl IntoValue,
            fuel: u64,
        ) -> Result<Step<R>> {
            self.enter(|context| {
                context.check_answer(task, true)?;
                let answer = answer.push_value(context);
                context.advance(task, fuel, Some(answer))
            })
        }

        /// Where a task has got to, and so whether it wants [`resume`](Self::resume) or
        /// [`answer`](Self::answer). It fails only for a task of another VM.
        pub fn task_state(&self, task: &Task) -> Result<TaskState> {
            Ok(self.machine.task_state(task.0.look(&self.machine)?)?)
        }

        /// Ends a task where it stands, with the fibers that it was in the middle of. It fails if
        /// the task is running.
        ///
        /// No more of the task runs, not even its `finally` blocks. [`close`](Self::close) runs those.
        pub fn cancel(&mut self, task: &Task) -> Result<()> {
            self.enter(|context| {
                let task = context.push(&task.0)?;
                Ok(context.machine.cancel_task(task)?)
            })
        }

        /// Ends a task after running its `finally` blocks, innermost first, on a budget of `fuel`.
        ///
        /// No `catch` around them runs, they can't suspend, and a `return` in one doesn't keep the
        /// task going. It fails with the last error that escaped a block, or with
        /// [`ErrorKind::OutOfFuel`], and the task has ended then too.
        pub fn close(&mut self, task: &Task, fuel: u64) -> Result<()> {
            self.with_fuel(fuel, |context| {
                let task = context.push(&task.0)?;
                Ok(context.machine.close_task(task, context.state)?)
            })
        }
    }
}
