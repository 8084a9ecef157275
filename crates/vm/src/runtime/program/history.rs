//! The programs that have run in the main globals, and that can therefore be reloaded.

use std::collections::VecDeque;

/// A host may run any number of programs, so only the latest are remembered. An older one can be
/// reloaded for as long as any of its code is alive.
const MAX_PROGRAMS: usize = 1024;

/// Checksums of the programs' names, the latest last.
#[derive(Clone, Default)]
pub(crate) struct History(VecDeque<u32>);

impl History {
    pub fn add(&mut self, name: &str) {
        self.add_checksum(crc32fast::hash(name.as_bytes()));
    }

    pub fn add_checksum(&mut self, checksum: u32) {
        if let Some(position) = self.0.iter().rposition(|&it| it == checksum) {
            self.0.remove(position);
        } else if self.0.len() == MAX_PROGRAMS {
            self.0.pop_front();
        }
        self.0.push_back(checksum);
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(&crc32fast::hash(name.as_bytes()))
    }

    pub fn checksums(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }
}
