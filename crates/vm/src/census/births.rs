//! The line that allocated each object, kept in tables beside the heap as objects move.

use std::ops::Range;

use cheney_gc::{Collection, Event, Report, Stage};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Line;
use crate::runtime::realm::Realm;

/// From an object's address to the index of its line.
type Table = HashMap<usize, u32>;

#[derive(Default)]
pub(super) struct Births {
    pub lines: IndexSet<Line, RandomState>,
    /// Those made since the last collection. A minor one costs no more than this is long.
    young: Table,
    old: Table,
    /// Those that the current collection has reached, by their new addresses.
    reached: Table,
    /// The replicas that a cycle has made so far.
    replicas: Table,
    nursery: Range<usize>,
}

impl Births {
    pub fn line_of(&self, address: usize) -> Option<u32> {
        self.young.get(&address).or_else(|| self.old.get(&address)).copied()
    }

    /// What the library allocates is put down to the line that called it.
    pub fn allocated(&mut self, address: usize, realm: &Realm) {
        let frame = realm.stack.frames().find_map(|frame| realm.trace_frame(frame.ip));
        let Some((position, frame)) = frame.and_then(|it| Some((it.position()?, it))) else {
            return;
        };
        let line = Line { file: frame.module().name.clone(), number: position.line };
        self.young.insert(address, self.lines.insert_full(line).0 as u32);
    }

    pub fn start(&mut self, nursery: Range<usize>) {
        self.nursery = nursery;
    }

    pub fn observe(&mut self, event: Event) {
        let (from, to) = match event {
            Event::Copy { from, to, .. } => (from, to),
            Event::Replay { object, replica, .. } => (object, replica),
            Event::KeepLarge { object, .. } => (object, object),
            _ => return,
        };
        if let Some(line) = self.line_of(from) {
            self.reached.insert(to, line);
        }
    }

    pub fn finish(&mut self, report: &Report) {
        let reached = std::mem::take(&mut self.reached);
        if report.kind == Collection::Major {
            (self.old, self.young, self.replicas) = (reached, Table::default(), Table::default());
            return;
        }
        let large = self.young.drain().filter(|(address, _)| !self.nursery.contains(address));
        self.old.extend(large);
        // With an observer, a step finds the nursery empty, so all that it copies are replicas.
        if report.stage.is_some() { &mut self.replicas } else { &mut self.old }.extend(reached);
        if report.stage == Some(Stage::Flip) {
            self.old = std::mem::take(&mut self.replicas);
        }
    }
}
