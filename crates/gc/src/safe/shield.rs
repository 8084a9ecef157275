//! Keeps an observer's panic out of the collector, which can't stop halfway.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};

use crate::{Event, Observer};

pub(super) type Panic = Box<dyn Any + Send>;

/// An observer whose panic is sent on, to be resumed when the heap is whole again.
pub(super) struct Shield<O> {
    observer: O,
    /// Gone once the observer has panicked. It is told nothing more.
    panics: Option<Sender<Panic>>,
}

impl<O> Shield<O> {
    pub(super) fn new(observer: O) -> (Shield<O>, Receiver<Panic>) {
        let (sender, receiver) = mpsc::channel();
        (Shield { observer, panics: Some(sender) }, receiver)
    }
}

impl<O: Observer> Observer for Shield<O> {
    fn observe(&mut self, event: Event) {
        if self.panics.is_some()
            && let Err(panic) =
                panic::catch_unwind(AssertUnwindSafe(|| self.observer.observe(event)))
            && let Some(panics) = self.panics.take()
        {
            panics.send(panic).expect("the heap holds the receiver while it collects");
        }
    }
}
