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
    /// One is a current reference. In a cycle the other is its replica, so that a flip need only
    /// change which is which.
    words: [Cell<Word>; 2],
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
    /// Which word of each slot is the current one.
    current: usize,
    /// How many of `settled` have replicas.
    replicated: usize,
    /// Where the search for dropped roots goes on, if it is done a little at a time.
    search: Option<usize>,
}

impl Roots {
    pub(super) fn new(is_incremental: bool) -> Roots {
        static NEXT_OWNER: AtomicU64 = AtomicU64::new(0);
        let owner = NEXT_OWNER.fetch_add(1, Ordering::Relaxed);
        Roots {
            owner,
            recent: RefCell::default(),
            settled: Vec::new(),
            current: 0,
            replicated: 0,
            search: is_incremental.then_some(0),
        }
    }

    /// Roots a current object.
    pub(super) fn add(&self, object: Object) -> Root {
        let words = [Word::reference(object); 2].map(Cell::new);
        let root = Root(Rc::new(Slot { owner: self.owner, words }));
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
        Ok(root.0.words[self.current].get().object().expect("a root holds a reference"))
    }

    pub(super) fn trace(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind == Collection::Major {
            // In a cycle only the verifier asks for this, and it must leave the order as it is.
            if self.replicated == 0 {
                forget_dropped(&mut self.settled);
            }
            self.settled.iter().for_each(|root| root.show(self.current, tracer));
        }
        if kind != Collection::Step {
            forget_dropped(self.recent.get_mut());
            self.recent.get_mut().iter().for_each(|root| root.show(self.current, tracer));
        }
    }

    /// After a collection, when no root refers to the nursery.
    pub(super) fn settle(&mut self) {
        let count = self.recent.get_mut().len();
        if let Some(search) = self.search {
            self.search =
                Some((0..2 * count).fold(search, |index, _| self.look_for_dropped(index)));
        } else if self.settled.len() + count > self.settled.capacity() {
            forget_dropped(&mut self.settled);
            self.settled.reserve(self.settled.len());
        }
        self.settled.append(self.recent.get_mut());
    }

    /// Forgets one settled root if it has been dropped, and gives the next to look at.
    fn look_for_dropped(&mut self, mut index: usize) -> usize {
        match self.settled.get(index) {
            None => 0,
            Some(root) if root.is_held() => index + 1,
            Some(_) => {
                let next = index;
                if index < self.replicated {
                    self.replicated -= 1;
                    self.settled.swap(index, self.replicated);
                    index = self.replicated;
                }
                self.settled.swap_remove(index);
                next
            }
        }
    }

    /// Gives one more root a replica, unless all have one.
    pub(super) fn replicate_next(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        self.settle();
        let root = self.settled.get(self.replicated)?;
        if root.is_held() {
            root.0.words[1 - self.current].set(root.0.words[self.current].get());
            root.show(1 - self.current, tracer);
            self.replicated += 1;
        } else {
            self.settled.swap_remove(self.replicated);
        }
        Some(1)
    }

    pub(super) fn adopt_replicas(&mut self) {
        (self.current, self.replicated) = (1 - self.current, 0);
    }

    pub(super) fn forget_replicas(&mut self) {
        self.replicated = 0;
    }
}

impl Root {
    fn is_held(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    fn show(&self, word: usize, tracer: &mut dyn Tracer) {
        // SAFETY: only the owner's `Roots` reads or writes the words, and that is borrowed here.
        tracer.slots(std::slice::from_mut(unsafe { &mut *self.0.words[word].as_ptr() }));
    }
}

fn forget_dropped(roots: &mut Vec<Root>) {
    roots.retain(Root::is_held);
}
