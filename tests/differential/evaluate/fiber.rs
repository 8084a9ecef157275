//! Fibers, as futures that are polled by hand.

use std::cell::RefCell;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::value::{Closure, Value};
use super::{Flow, Scope};

pub struct Fiber(RefCell<State>);

enum State {
    Suspended(Pin<Box<dyn Future<Output = Flow>>>),
    Running,
    Finished,
}

impl Fiber {
    pub fn is_done(&self) -> bool {
        matches!(*self.0.borrow(), State::Finished)
    }
}

impl Scope {
    pub fn new_fiber(&self, closure: Rc<Closure>) -> Value {
        let scope = self.clone();
        let body = async move {
            let mut arguments = vec![scope.machine.transfer.take()];
            arguments.truncate(closure.function.parameters.len());
            scope.call(Value::Closure(closure), arguments).await
        };
        Value::Fiber(Rc::new(Fiber(State::Suspended(Box::pin(body)).into())))
    }

    pub fn resume(&self, fiber: &Fiber, value: Value) -> Flow {
        if fiber.is_done() {
            return self.fail("Can't resume a finished fiber.");
        }
        let State::Suspended(mut body) = fiber.0.replace(State::Running) else {
            return self.fail("Can't resume a running fiber.");
        };
        self.machine.transfer.set(value);
        self.machine.running_fibers.update(|count| count + 1);
        let poll = body.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        self.machine.running_fibers.update(|count| count - 1);
        let (state, result) = match poll {
            Poll::Ready(result) => (State::Finished, result),
            Poll::Pending => (State::Suspended(body), Ok(self.machine.transfer.take())),
        };
        fiber.0.replace(state);
        result
    }

    pub async fn suspend(&self, value: Value) -> Flow {
        if self.machine.running_fibers.get() == 0 {
            return self.fail("Can't yield outside a fiber.");
        }
        self.machine.transfer.set(value);
        let mut resumed = false;
        poll_fn(|_| if mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending })
            .await;
        Ok(self.machine.transfer.take())
    }
}
