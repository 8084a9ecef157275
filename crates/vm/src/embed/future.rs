//! Tasks as futures, which need nothing of an executor but its waker.

use std::any::Any;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use super::direct::Erased;
use super::guard::{Guarded, catch_panic};
use super::{Context, Error, FromValue, IntoValue, Result, Step, Suspend, Task, TaskState, Vm};
use crate::runtime::{Cause, Fault};

/// The request that [`Vm::drive`] knows how to answer.
struct Awaited(Guarded<Pin<Box<dyn Future<Output = Erased> + Send>>>);

impl Suspend {
    /// Asks [`Vm::drive`] to await a future, and to answer with its output.
    pub fn until(
        future: impl Future<Output: IntoValue + Send + 'static> + Send + 'static,
    ) -> Suspend {
        Suspend::new(Awaited(Guarded::new(Box::pin(async {
            let output = future.await;
            Box::new(|context: &mut Context| {
                catch_panic(|| output.push_value(context)).map_err(panicked)?
            }) as Erased
        }))))
    }
}

impl Vm {
    /// Waits for the answer to a request, or for an interrupt.
    async fn wait(&mut self, request: Suspend) -> Result<Erased> {
        let Awaited(mut future) = match request.downcast().map_err(Guarded::new) {
            Ok(awaited) => awaited,
            Err(_) => return Ok(refusal("The host can't answer this request.")),
        };
        let answer = poll_fn(|context| {
            self.waker.register(context.waker());
            self.machine.poll_interrupt()?;
            catch_panic(|| future.as_mut().poll(context)).map_err(panicked)?.map(Ok)
        });
        let answer = answer.await;
        self.waker.take();
        answer
    }

    /// Runs a task to its end, as a future for any executor.
    ///
    /// It gives way to other futures after each `slice` of fuel, and awaits what native functions
    /// return by [`Suspend::until`]. Any other request is answered with an error. `state` is lent
    /// to the task; pass `&mut ()` for none.
    ///
    /// If the future is dropped, the task stays where it stopped and can be driven again. What it
    /// was awaiting is lost, so it then gets an error in place of the answer. The same happens
    /// after an interrupt while it waits, and after a panic in what it awaits, which is
    /// [`ErrorKind::Panic`](super::ErrorKind::Panic).
    pub async fn drive<R: FromValue>(
        &mut self,
        task: &Task,
        slice: u64,
        state: &mut impl Any,
    ) -> Result<R> {
        let is_suspended = self.task_state(task)? == TaskState::Suspended;
        let mut answer =
            is_suspended.then(|| refusal("The host stopped waiting for this request."));
        loop {
            let request = match self.lend(state).scoped(|context| {
                let answer = answer.take().map(|push| push(context));
                context.advance(task, slice, answer)
            })? {
                Step::Done(result) => return Ok(result),
                Step::Paused => None,
                Step::Suspended(request) => Some(request),
            };
            if let Some(request) = request {
                answer = Some(self.wait(request).await?);
            }
            // Yield even after a wait, since a script may loop over futures that are always ready.
            give_way().await;
        }
    }
}

#[cold]
fn panicked(message: String) -> Error {
    Fault::new(Cause::Panic, format!("A native function's future panicked: {message}")).into()
}

fn refusal(message: &'static str) -> Erased {
    Box::new(move |_| Err(Error::runtime(message)))
}

async fn give_way() {
    let mut has_waited = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
