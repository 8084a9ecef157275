//! Handles: roots that are held outside the machine, and let go of by being dropped.
//!
//! A handle and the machine share a ticket for a cell. Once the machine's reference is the only
//! one left, nobody can make another, and the cell is free. So dropping a handle takes no lock and
//! needs no machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cheney_gc::raw::{Cell, Cells, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Machine, Result, Slot, Val};

const TICKET_COST: usize = Cells::COST + 64;

#[derive(Debug)]
struct Ticket {
    machine: u64,
    cell: Cell,
    /// Tells apart the handles that use this ticket one after another.
    serial: AtomicU64,
}

/// A value that is kept alive, wherever it moves.
#[derive(Clone, Debug)]
pub(crate) struct Handle(Arc<Ticket>);

impl Handle {
    fn identity(&self) -> (u64, u64) {
        (self.0.machine, self.0.serial.load(Ordering::Relaxed))
    }

    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

#[derive(Debug)]
pub(super) struct Handles {
    machine: u64,
    serial: u64,
    issued: Vec<Handle>,
    idle: Vec<Handle>,
    /// The length of `issued` at which to look for dropped handles.
    next_search: usize,
    /// In a fork, the cells of the handles that were alive at the snapshot.
    inherited: Arc<IndexMap<(u64, u64), Cell, RandomState>>,
}

impl Handles {
    pub(super) fn new() -> Handles {
        static MACHINES: AtomicU64 = AtomicU64::new(0);
        Handles {
            machine: MACHINES.fetch_add(1, Ordering::Relaxed),
            serial: 0,
            issued: Vec::new(),
            idle: Vec::new(),
            next_search: 0,
            inherited: Arc::default(),
        }
    }

    /// The table for a copy of the heap, in which the handles that are held can be adopted.
    pub(super) fn fork(&self) -> Handles {
        let mut inherited = self.inherited.clone();
        if !self.issued.is_empty() {
            let issued = self.issued.iter().map(|handle| (handle.identity(), handle.0.cell));
            Arc::make_mut(&mut inherited).extend(issued);
        }
        Handles { inherited, ..Handles::new() }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        let held = self.issued.iter().filter(|handle| handle.is_held());
        held.map(|held| held.0.cell).chain(self.inherited.values().copied())
    }

    pub(super) fn trace(&self, tracer: &mut dyn Tracer) {
        self.cells().for_each(|cell| tracer.cell(cell));
    }

    /// Frees the cells that no handle holds, and gives the bytes released.
    pub(super) fn sweep(&mut self, cells: &mut Cells) -> usize {
        self.idle.extend(self.issued.extract_if(.., |handle| !handle.is_held()));
        let released = self.idle.len() * TICKET_COST;
        std::mem::take(&mut self.idle).into_iter().for_each(|idle| cells.free(idle.0.cell));
        self.next_search = self.next_search.min(2 * self.issued.len() + 32);
        self.issued.shrink_to(self.next_search);
        released
    }
}

impl Machine {
    /// Makes a handle to the value in a slot.
    pub fn hold(&mut self, slot: Slot) -> Result<Handle> {
        let handles = &mut self.roots.handles;
        if handles.idle.is_empty() && handles.issued.len() >= handles.next_search {
            self.reclaim_tickets();
        }
        let handle = match self.roots.handles.idle.pop() {
            Some(idle) => idle,
            None => {
                let cell = self.new_cell(TICKET_COST)?;
                let machine = self.roots.handles.machine;
                Handle(Arc::new(Ticket { machine, cell, serial: AtomicU64::new(0) }))
            }
        };
        self.set_cell(handle.0.cell, slot);
        let handles = &mut self.roots.handles;
        handles.serial += 1;
        handle.0.serial.store(handles.serial, Ordering::Relaxed);
        handles.issued.push(handle.clone());
        Ok(handle)
    }

    fn reclaim_tickets(&mut self) {
        let handles = &mut self.roots.handles;
        handles.idle.extend(handles.issued.extract_if(.., |handle| !handle.is_held()));
        handles.next_search = 2 * handles.issued.len() + 32;
        for index in 0..handles.idle.len() {
            self.clear_cell(self.roots.handles.idle[index].0.cell);
        }
    }

    /// The value of a handle, unless it belongs to another machine.
    #[inline]
    pub fn held(&self, handle: &Handle) -> Option<Val<'_>> {
        (handle.0.machine == self.roots.handles.machine).then(|| self.cell(handle.0.cell))
    }

    /// In a fork, the value that a handle had at the snapshot, if it was alive then.
    pub fn inherited(&self, handle: &Handle) -> Option<Val<'_>> {
        self.roots.handles.inherited.get(&handle.identity()).map(|&cell| self.cell(cell))
    }
}
