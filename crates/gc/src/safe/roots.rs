//! Handles that keep objects alive.
//!
//! A root and its heap share one counted slot. Cloning or dropping a root touches only the count,
//! so it is safe at any moment, even in an observer or after the heap has gone. The heap forgets
//! a slot when it finds that it is the only owner.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Error;
use crate::Collection;
use crate::raw::{Object, Tracer, Word};

/// Keeps an object alive until this and all its clones are dropped.
///
/// Only the heap that made it accepts it.
///
/// ```
/// # use cheney_gc::{Config, Error, Heap};
/// let (mut here, there) = (Heap::new(Config::default())?, Heap::new(Config::default())?);
/// let root = here.allocate(0, &[], &[])?;
/// assert!(here.view(&root).is_ok());
/// assert_eq!(there.view(&root), Err(Error::ForeignRoot));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Root(Rc<Slot>);

struct Slot {
    owner: u64,
    /// Always a reference, and always current.
    word: Cell<Word>,
}

impl fmt::Debug for Root {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Root").finish_non_exhaustive()
    }
}

/// All the roots of one heap.
pub(super) struct Roots {
    /// A number that no other heap ever has.
    owner: u64,
    /// Those made since the last collection, which are all that a minor one must see.
    recent: RefCell<Vec<Root>>,
    settled: Vec<Root>,
}

impl Roots {
    pub(super) fn new() -> Roots {
        static NEXT_OWNER: AtomicU64 = AtomicU64::new(0);
        let owner = NEXT_OWNER.fetch_add(1, Ordering::Relaxed);
        Roots { owner, recent: RefCell::default(), settled: Vec::new() }
    }

    /// Roots a current object.
    pub(super) fn add(&self, object: Object) -> Root {
        let word = Cell::new(Word::reference(object));
        let root = Root(Rc::new(Slot { owner: self.owner, word }));
        let mut recent = self.recent.borrow_mut();
        // A program can make roots without end and never collect.
        if recent.len() == recent.capacity() {
            forget_dropped(&mut recent);
            let held = recent.len();
            recent.reserve(held.max(64));
        }
        recent.push(root.clone());
        root
    }

    pub(super) fn check(&self, root: &Root) -> Result<(), Error> {
        if root.0.owner == self.owner { Ok(()) } else { Err(Error::ForeignRoot) }
    }

    /// Where a root's object is now.
    pub(super) fn object(&self, root: &Root) -> Result<Object, Error> {
        self.check(root)?;
        Ok(root.0.word.get().object().expect("a root holds a reference"))
    }

    pub(super) fn trace(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind == Collection::Major {
            trace_all(&mut self.settled, tracer);
        }
        trace_all(self.recent.get_mut(), tracer);
    }

    /// After a collection, when no root refers to the nursery.
    pub(super) fn settle(&mut self) {
        if self.settled.len() + self.recent.get_mut().len() > self.settled.capacity() {
            forget_dropped(&mut self.settled);
            self.settled.reserve(self.settled.len());
        }
        self.settled.append(self.recent.get_mut());
    }
}

fn forget_dropped(roots: &mut Vec<Root>) {
    roots.retain(|root| Rc::strong_count(&root.0) > 1);
}

fn trace_all(roots: &mut Vec<Root>, tracer: &mut dyn Tracer) {
    forget_dropped(roots);
    for root in roots {
        // SAFETY: only the owner's `Roots` reads or writes the word, and that is borrowed here.
        tracer.slots(std::slice::from_mut(unsafe { &mut *root.0.word.as_ptr() }));
    }
}
