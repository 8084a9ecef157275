//! The line that allocated each object, kept in tables beside the heap as objects move.

use std::ops::Range;

use cheney_gc::{Collection, Event, Report, Stage};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Line;
use crate::runtime::realm::Realm;

/// Maps an object's address to the index of its line.
type Table = HashMap<usize, u32>;

#[derive(Default)]
pub(super) struct Births {
    pub lines: IndexSet<Line, RandomState>,
    /// The objects allocated since the last collection. They are kept apart so that a minor
    /// collection need not go through the old ones.
    young: Table,
    old: Table,
    /// The objects that the current collection has reached, by their new addresses.
    reached: Table,
    /// The replicas that an incremental cycle has made so far.
    replicas: Table,
    nursery: Range<usize>,
}

impl Births {
    pub fn line_of(&self, address: usize) -> Option<u32> {
        self.young.get(&address).or_else(|| self.old.get(&address)).copied()
    }

    /// Records the line of a new object. What the library allocates counts for the line that called
    /// it.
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
            self.old = reached;
            self.young = Table::default();
            self.replicas = Table::default();
            return;
        }
        let large = self.young.drain().filter(|(address, _)| !self.nursery.contains(address));
        self.old.extend(large);
        // An observed step finds the nursery empty, so every object that it copies is a replica.
        if report.stage.is_some() { &mut self.replicas } else { &mut self.old }.extend(reached);
        if report.stage == Some(Stage::Flip) {
            self.old = std::mem::take(&mut self.replicas);
        }
    }
}
