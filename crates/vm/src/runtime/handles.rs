//! Handles: roots that are held outside the machine, and let go of by being dropped.
//!
//! A handle and the machine share a ticket for a cell. Once the machine's reference is the only
//! one left, nobody can make another, and the cell is free. So dropping a handle takes no lock and
//! needs no machine.
//!
//! A fork inherits the cells of the handles that were held at its snapshot. It watches their
//! tickets by weak references, and lets go of each cell once the host has dropped the handle.

use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::sync::{Arc, Weak};

use cheney_gc::raw::{Cell, Cells, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Result, Runtime, Slot, Val};

const TICKET_COST: usize = Cells::COST + 64;

#[derive(Debug)]
struct Ticket {
    runtime: u64,
    cell: Cell,
}

/// A value that is kept alive, wherever it moves.
#[derive(Clone, Debug)]
pub(crate) struct Handle(Arc<Ticket>);

impl Handle {
    /// No other ticket has this address while a fork watches this one.
    fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// A ticket of one of a fork's ancestors.
#[derive(Clone, Debug)]
struct Heirloom {
    cell: Cell,
    ticket: Weak<Ticket>,
    /// It is alive for as long as the ancestor has its own reference to the ticket.
    ancestor: Weak<()>,
    /// Once it has been left untraced, it must never again seem to be held.
    is_dropped: std::cell::Cell<bool>,
}

impl Heirloom {
    /// While another thread drops the ancestor, it may be wrong, but only by saying yes.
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
    /// It comes before the tickets, so that it is dropped before them.
    life: Arc<()>,
    issued: Vec<Handle>,
    idle: Vec<Handle>,
    /// The length of `issued` at which to look for dropped handles.
    next_search: usize,
    /// In a fork, the handles that were held at the snapshot, by their identities.
    inherited: IndexMap<usize, Heirloom, RandomState>,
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

    /// The table for a copy of the heap, in which the handles that are held can be adopted.
    pub(crate) fn fork(&self) -> Handles {
        let mut inherited = self.inherited.clone();
        inherited.extend(self.issued.iter().map(|handle| {
            let (ticket, ancestor) = (Arc::downgrade(&handle.0), Arc::downgrade(&self.life));
            let is_dropped = Default::default();
            (handle.identity(), Heirloom { cell: handle.0.cell, ticket, ancestor, is_dropped })
        }));
        Handles { inherited, ..Handles::new() }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Cell> {
        let held = self.issued.iter().filter(|handle| handle.is_held());
        let inherited = self.inherited.values().filter(|heirloom| heirloom.is_held());
        held.map(|held| held.0.cell).chain(inherited.map(|heirloom| heirloom.cell))
    }

    /// The number of positions that [`Handles::held_cell`] can be asked about.
    pub(crate) fn positions(&self) -> usize {
        self.issued.len() + self.inherited.len()
    }

    /// The cell of the handle at a position, unless the host has dropped that handle.
    pub(crate) fn held_cell(&self, position: usize) -> Option<Cell> {
        if let Some(handle) = self.issued.get(position) {
            return handle.is_held().then_some(handle.0.cell);
        }
        let heirloom = &self.inherited[position - self.issued.len()];
        heirloom.is_held().then_some(heirloom.cell)
    }

    pub(crate) fn trace(&self, tracer: &mut dyn Tracer) {
        self.cells().for_each(|cell| tracer.cell(cell));
    }

    /// Frees the cells that no handle holds, and gives the bytes released.
    pub(crate) fn sweep(&mut self, cells: &mut Cells) -> usize {
        self.idle.extend(self.issued.extract_if(.., |handle| !handle.is_held()));
        let mut freed = self.idle.len();
        for (_, dropped) in self.inherited.extract_if(.., |_, heirloom| !heirloom.is_held()) {
            cells.free(dropped.cell);
            freed += 1;
        }
        std::mem::take(&mut self.idle).into_iter().for_each(|idle| cells.free(idle.0.cell));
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
            // A fork knows that ticket as another handle's, so only its cell is used again.
            Some(watched) => Handle(Arc::new(Ticket { ..*watched.0 })),
            None => {
                let cell = self.new_cell(TICKET_COST)?;
                Handle(Arc::new(Ticket { runtime: self.realm.roots.handles.runtime, cell }))
            }
        };
        self.set_cell(handle.0.cell, slot);
        self.realm.roots.handles.issued.push(handle.clone());
        Ok(handle)
    }

    fn reclaim_tickets(&mut self) {
        let handles = &mut self.realm.roots.handles;
        handles.idle.extend(handles.issued.extract_if(.., |handle| !handle.is_held()));
        handles.next_search = 2 * handles.issued.len() + 32;
        for index in 0..handles.idle.len() {
            self.clear_cell(self.realm.roots.handles.idle[index].0.cell);
        }
    }

    /// The value of a handle, unless it belongs to another machine.
    #[inline]
    pub fn held(&self, handle: &Handle) -> Option<Val<'_>> {
        (handle.0.runtime == self.realm.roots.handles.runtime).then(|| self.cell(handle.0.cell))
    }

    /// In a fork, the value that a handle had at the snapshot, if it was alive then.
    pub fn inherited(&self, handle: &Handle) -> Option<Val<'_>> {
        self.realm
            .roots
            .handles
            .inherited
            .get(&handle.identity())
            .map(|found| self.cell(found.cell))
    }
}
