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
    /// One word is the current reference. During a cycle the other points to the replica, so a flip
    /// only has to change [`Roots::current`].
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
    /// The roots made since the last collection, which are all that a minor collection must trace.
    recent: RefCell<Vec<Root>>,
    old: Vec<Root>,
    /// Which word of each slot is the current one.
    current: usize,
    /// How many of `old` have replicas.
    replicated: usize,
    /// In a heap that may take steps, the index at which the search for dropped roots resumes.
    search: Option<usize>,
}

impl Roots {
    pub(super) fn new(may_take_steps: bool) -> Roots {
        static NEXT_OWNER: AtomicU64 = AtomicU64::new(0);
        let owner = NEXT_OWNER.fetch_add(1, Ordering::Relaxed);
        Roots {
            owner,
            recent: RefCell::default(),
            old: Vec::new(),
            current: 0,
            replicated: 0,
            search: may_take_steps.then_some(0),
        }
    }

    /// Roots a current object.
    pub(super) fn add(&self, object: Object) -> Root {
        let words = [Word::reference(object); 2].map(Cell::new);
        let root = Root(Rc::new(Slot { owner: self.owner, words }));
        let mut recent = self.recent.borrow_mut();
        // Prune dropped roots before growing, as a program may make roots but never collect.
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
            // During a cycle only the verifier traces all roots, and it must not reorder them.
            if self.replicated == 0 {
                forget_dropped(&mut self.old);
            }
            self.old.iter().for_each(|root| root.trace(self.current, tracer));
        }
        if kind != Collection::Step {
            forget_dropped(self.recent.get_mut());
            self.recent.get_mut().iter().for_each(|root| root.trace(self.current, tracer));
        }
    }

    /// Moves the recent roots to `old`. Called after a collection, when the nursery is empty.
    pub(super) fn promote_recent(&mut self) {
        let count = self.recent.get_mut().len();
        if let Some(search) = self.search {
            self.search =
                Some((0..2 * count).fold(search, |index, _| self.look_for_dropped(index)));
        } else if self.old.len() + count > self.old.capacity() {
            forget_dropped(&mut self.old);
            self.old.reserve(self.old.len());
        }
        self.old.append(self.recent.get_mut());
    }

    /// Removes the root at `index` if it has been dropped, and returns the next index to check.
    fn look_for_dropped(&mut self, mut index: usize) -> usize {
        match self.old.get(index) {
            None => 0,
            Some(root) if root.is_held() => index + 1,
            Some(_) => {
                let next = index;
                if index < self.replicated {
                    self.replicated -= 1;
                    self.old.swap(index, self.replicated);
                    index = self.replicated;
                }
                self.old.swap_remove(index);
                next
            }
        }
    }

    /// Gives one more root a replica, unless all have one.
    pub(super) fn replicate_next(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        self.promote_recent();
        let root = self.old.get(self.replicated)?;
        if root.is_held() {
            root.0.words[1 - self.current].set(root.0.words[self.current].get());
            root.trace(1 - self.current, tracer);
            self.replicated += 1;
        } else {
            self.old.swap_remove(self.replicated);
        }
        Some(1)
    }

    pub(super) fn adopt_replicas(&mut self) {
        self.current = 1 - self.current;
        self.replicated = 0;
    }

    pub(super) fn forget_replicas(&mut self) {
        self.replicated = 0;
    }
}

impl Root {
    fn is_held(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    fn trace(&self, word: usize, tracer: &mut dyn Tracer) {
        // SAFETY: only the owner's `Roots` reads or writes the words, and that is borrowed here.
        tracer.slots(std::slice::from_mut(unsafe { &mut *self.0.words[word].as_ptr() }));
    }
}

fn forget_dropped(roots: &mut Vec<Root>) {
    roots.retain(Root::is_held);
}
