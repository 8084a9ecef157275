//! Keeps an observer's panic out of the collector, which can't stop halfway.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};

use crate::{Event, Observer};

pub(super) type Panic = Box<dyn Any + Send>;

/// Wraps an observer, and sends its panic to the heap to be resumed after the collection.
pub(super) struct PanicCatcher<O> {
    observer: O,
    /// `None` once the observer has panicked, after which it gets no more events.
    panics: Option<Sender<Panic>>,
}

impl<O> PanicCatcher<O> {
    pub(super) fn new(observer: O) -> (PanicCatcher<O>, Receiver<Panic>) {
        let (sender, receiver) = mpsc::channel();
        (PanicCatcher { observer, panics: Some(sender) }, receiver)
    }
}

impl<O: Observer> Observer for PanicCatcher<O> {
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
