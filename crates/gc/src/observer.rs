//! Watching the collector work.

/// One act of a collection. Addresses are only names: they can't be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Copying begins, with `scan` and `free` at one address in to-space.
    Flip {
        /// Where `scan` and `free` start.
        start: usize,
    },
    /// A reference is about to be forwarded.
    Forward {
        /// The address of the root or field that holds it.
        slot: usize,
        /// The object that it names.
        object: usize,
    },
    /// An object was copied to `free`, and `free` advanced.
    Copy {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
        /// Its size.
        bytes: usize,
    },
    /// The original's header was replaced by the address of its copy.
    LeaveBrokenHeart {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
    },
    /// The object had been copied already, so the reference took the address in its header.
    FollowBrokenHeart {
        /// The original.
        from: usize,
        /// The copy.
        to: usize,
    },
    /// A large object was reached. It stays where it is.
    KeepLarge {
        /// The object.
        object: usize,
    },
    /// Every reference in an object has been forwarded, so it is black. In Cheney's order
    /// `scan` steps over it, unless it is a large object.
    Scanned {
        /// The object.
        object: usize,
        /// Its size.
        bytes: usize,
    },
    /// In depth-first order, a copy went on the stack of unfinished objects. [`Event::Scanned`]
    /// takes it off.
    Push {
        /// The copy.
        object: usize,
    },
    /// Copying is over.
    Finish {
        /// Where `scan` and `free` met.
        free: usize,
    },
}

/// Something that is told each act of a collection.
pub trait Observer {
    /// Called as each act happens.
    fn observe(&mut self, event: Event);
}

/// The observer of ordinary runs, which compiles to nothing.
impl Observer for () {
    #[inline(always)]
    fn observe(&mut self, _: Event) {}
}
