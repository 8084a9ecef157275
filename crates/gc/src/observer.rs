//! Events that let a tool follow the collector's work.

/// One action of a collection. Addresses only identify objects, and must not be dereferenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Copying begins, with `scan` and `free` at one address in to-space.
    #[non_exhaustive]
    Flip {
        /// Where `scan` and `free` start.
        start: usize,
    },
    /// A reference is about to be forwarded.
    #[non_exhaustive]
    Forward {
        /// The address of the root or field that holds the reference.
        slot: usize,
        /// The object that the reference points to.
        object: usize,
    },
    /// An object was copied to `free`, and `free` advanced.
    #[non_exhaustive]
    Copy {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
        /// Its size.
        bytes: usize,
    },
    /// The original's header was replaced by the address of its copy.
    #[non_exhaustive]
    LeaveBrokenHeart {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
    },
    /// The object had been copied already, so the reference took the address in its header.
    #[non_exhaustive]
    FollowBrokenHeart {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
    },
    /// A large object was reached. It stays where it is.
    #[non_exhaustive]
    KeepLarge {
        /// The object.
        object: usize,
    },
    /// Every reference in an object has been forwarded, so it is black. In Cheney's order
    /// `scan` steps over it, unless it is a large object.
    #[non_exhaustive]
    Scanned {
        /// The object.
        object: usize,
        /// Its size.
        bytes: usize,
    },
    /// In depth-first order, a copy was pushed on the stack. [`Event::Scanned`] pops it.
    #[non_exhaustive]
    Push {
        /// The copy.
        object: usize,
    },
    /// Copying is over.
    #[non_exhaustive]
    Finish {
        /// Where `scan` and `free` met.
        free: usize,
    },
    /// An incremental step resumes copying. It sends this event in place of [`Event::Flip`] and
    /// [`Event::Finish`]. In a step each copy is a replica, and its original stays in use. Roots
    /// are forwarded in scratch copies, and change only at [`Event::FlipToReplicas`].
    #[non_exhaustive]
    Step {
        /// The start of to-space.
        start: usize,
        /// Where the last step left `scan`.
        scan: usize,
        /// Where it left `free`.
        free: usize,
    },
    /// Words that the program has written are about to be copied from an original to its replica. A
    /// large object is copied this way too. Words that exceed the step's budget are replayed later.
    #[non_exhaustive]
    Replay {
        /// The original.
        object: usize,
        /// The replica.
        replica: usize,
        /// The first of the words, counted from the header.
        first_word: usize,
        /// How many there are.
        words: usize,
    },
    /// The replicas are complete, and the roots now point to them.
    FlipToReplicas,
}

/// Receives each [`Event`] of a collection. Any `FnMut(Event)` is an observer.
pub trait Observer {
    /// Called as each event happens.
    fn observe(&mut self, event: Event);

    /// Whether the current step of a cycle has yet to do anything that this observer shows. In a
    /// heap that was made to start small, such a step goes on for longer.
    fn has_nothing_to_show(&self) -> bool {
        false
    }
}

impl<F: FnMut(Event)> Observer for F {
    fn observe(&mut self, event: Event) {
        self(event);
    }
}

/// The observer of ordinary runs, which compiles to nothing.
impl Observer for () {
    #[inline(always)]
    fn observe(&mut self, _: Event) {}
}
