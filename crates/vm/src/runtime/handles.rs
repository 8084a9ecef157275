//! The host's handles: roots that are held outside the VM, and released by being dropped.
//!
//! A [`Handle`] and the runtime share a reference-counted ticket for one of the collector's root
//! handles. Once the runtime's reference is the only one left, nobody can make another, and the
//! root handle can be freed. So dropping a `Handle` takes no lock and needs no runtime.
//!
//! A fork inherits the values of the handles that were held at its snapshot. It keeps weak
//! references to their tickets, and releases each value once the host has dropped the handle.

use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::sync::{Arc, Weak};

use cheney_gc::raw::{RootHandle, RootTable, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Result, Runtime, Slot, Val};

const TICKET_COST: usize = RootTable::COST + 64;

#[derive(Debug)]
struct Ticket {
    runtime: u64,
    root: RootHandle,
}

/// A value that is kept alive, wherever it moves.
#[derive(Clone, Debug)]
pub(crate) struct Handle(Arc<Ticket>);

impl Handle {
    /// The ticket's address. A fork's weak reference stops any other ticket from reusing it.
    fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// A ticket of one of a fork's ancestors.
#[derive(Clone, Debug)]
struct InheritedTicket {
    root: RootHandle,
    ticket: Weak<Ticket>,
    /// Alive for as long as the ancestor has its own reference to the ticket.
    ancestor: Weak<()>,
    /// Set for good once the handle is seen to be dropped, because its value is then no longer
    /// traced.
    is_dropped: std::cell::Cell<bool>,
}

impl InheritedTicket {
    /// Whether the host still holds the handle. While another thread is dropping the ancestor, this
    /// may wrongly say yes, which only keeps the value longer.
    fn is_held(&self) -> bool {
        let references = self.ticket.strong_count();
        fence(Ordering::Acquire);
        if references <= self.ancestor.strong_count() {
            self.is_dropped.set(true);
        }
        !self.is_dropped.get()
    }
}

#[derive(Debug)]
pub(crate) struct Handles {
    runtime: u64,
    /// Tells forks that this runtime exists. It is declared before the tickets, so that it is
    /// dropped before them.
    life: Arc<()>,
    issued: Vec<Handle>,
    idle: Vec<Handle>,
    /// The length of `issued` at which to look for dropped handles.
    next_search: usize,
    /// In a fork, the handles that were held at the snapshot, by their identities.
    inherited: IndexMap<usize, InheritedTicket, RandomState>,
}

impl Handles {
    pub(crate) fn new() -> Handles {
        static MACHINES: AtomicU64 = AtomicU64::new(0);
        Handles {
            runtime: MACHINES.fetch_add(1, Ordering::Relaxed),
            life: Arc::default(),
            issued: Vec::new(),
            idle: Vec::new(),
            next_search: 0,
            inherited: IndexMap::default(),
        }
    }

    /// The table for a fork, which inherits every handle that is held.
    pub(crate) fn fork(&self) -> Handles {
        let mut inherited = self.inherited.clone();
        inherited.extend(self.issued.iter().map(|handle| {
            let (ticket, ancestor) = (Arc::downgrade(&handle.0), Arc::downgrade(&self.life));
            let is_dropped = Default::default();
            (
                handle.identity(),
                InheritedTicket { root: handle.0.root, ticket, ancestor, is_dropped },
            )
        }));
        Handles { inherited, ..Handles::new() }
    }

    pub(crate) fn root_handles(&self) -> impl Iterator<Item = RootHandle> {
        let held = self.issued.iter().filter(|handle| handle.is_held());
        let inherited = self.inherited.values().filter(|inherited| inherited.is_held());
        held.map(|held| held.0.root).chain(inherited.map(|inherited| inherited.root))
    }

    /// The number of positions that [`Handles::held_root`] can be asked about.
    pub(crate) fn positions(&self) -> usize {
        self.issued.len() + self.inherited.len()
    }

    /// The root handle at `position`, unless the host has dropped its `Handle`.
    pub(super) fn held_root(&self, position: usize) -> Option<RootHandle> {
        if let Some(handle) = self.issued.get(position) {
            return handle.is_held().then_some(handle.0.root);
        }
        let inherited = &self.inherited[position - self.issued.len()];
        inherited.is_held().then_some(inherited.root)
    }

    pub(crate) fn trace(&self, tracer: &mut dyn Tracer) {
        self.root_handles().for_each(|root| tracer.root_handle(root));
    }

    /// Frees the root handles that the host has released, and returns the bytes to refund.
    pub(crate) fn sweep(&mut self, root_table: &mut RootTable) -> usize {
        self.idle.extend(self.issued.extract_if(.., |handle| !handle.is_held()));
        let mut freed = self.idle.len();
        for (_, dropped) in self.inherited.extract_if(.., |_, inherited| !inherited.is_held()) {
            root_table.free(dropped.root);
            freed += 1;
        }
        std::mem::take(&mut self.idle).into_iter().for_each(|idle| root_table.free(idle.0.root));
        self.next_search = self.next_search.min(2 * self.issued.len() + 32);
        self.issued.shrink_to(self.next_search);
        freed * TICKET_COST
    }
}

impl Runtime {
    /// Makes a handle to the value in a slot.
    pub fn hold(&mut self, slot: Slot) -> Result<Handle> {
        let handles = &mut self.realm.roots.handles;
        if handles.idle.is_empty() && handles.issued.len() >= handles.next_search {
            self.reclaim_tickets();
        }
        let handle = match self.realm.roots.handles.idle.pop() {
            Some(idle) if Arc::weak_count(&idle.0) == 0 => idle,
            // A fork knows that ticket by its address, so only its root handle is reused.
            Some(shared) => Handle(Arc::new(Ticket { ..*shared.0 })),
            None => {
                let root = self.new_root(TICKET_COST)?;
                Handle(Arc::new(Ticket { runtime: self.realm.roots.handles.runtime, root }))
            }
        };
        self.set_root(handle.0.root, slot);
        self.realm.roots.handles.issued.push(handle.clone());
        Ok(handle)
    }

    fn reclaim_tickets(&mut self) {
        let handles = &mut self.realm.roots.handles;
        handles.idle.extend(handles.issued.extract_if(.., |handle| !handle.is_held()));
        handles.next_search = 2 * handles.issued.len() + 32;
        for index in 0..handles.idle.len() {
            self.clear_root(self.realm.roots.handles.idle[index].0.root);
        }
    }

    /// The value of a handle, unless it belongs to another machine.
    #[inline]
    pub fn held(&self, handle: &Handle) -> Option<Val<'_>> {
        (handle.0.runtime == self.realm.roots.handles.runtime)
            .then(|| self.root_value(handle.0.root))
    }

    /// In a fork, the value that a handle had at the snapshot, if it was alive then.
    pub fn inherited(&self, handle: &Handle) -> Option<Val<'_>> {
        self.realm
            .roots
            .handles
            .inherited
            .get(&handle.identity())
            .map(|found| self.root_value(found.root))
    }
}
