//! The values that the host has given names, so as to find them in a restored machine.
//!
//! They are in a map that the builtins hold, so a fork has them too.

use crate::machine::Machine;
use crate::runtime::program::Key;
use crate::runtime::{Result, Slot, Val};

impl Machine {
    /// Pushes the map and a key.
    fn kept_map(&mut self, name: &str) -> Result<(Slot, Slot)> {
        let cell = self.made(Key::KEPT, |machine| machine.map(0))?;
        Ok((self.cell(cell).push(), self.text(name)?))
    }

    pub fn keep(&mut self, name: &str, value: Slot) -> Result<()> {
        let (map, name) = self.kept_map(name)?;
        self.map_set(map, name, value)
    }

    /// Pushes what is kept under a name.
    pub fn kept(&mut self, name: &str) -> Result<Option<Slot>> {
        let (map, name) = self.kept_map(name)?;
        self.map_get(map, name)
    }

    /// Tells whether anything was kept under the name.
    pub fn stop_keeping(&mut self, name: &str) -> Result<bool> {
        let (map, name) = self.kept_map(name)?;
        Ok(self.map_remove(map, name)?.is_some())
    }

    /// In the order in which they were first kept.
    pub fn all_kept(&self) -> impl Iterator<Item = (&str, Val<'_>)> {
        self.entries_made_for(Key::KEPT)
    }

    /// The entries of a map of the builtins', whose keys are strings.
    pub(super) fn entries_made_for(&self, key: Key) -> impl Iterator<Item = (&str, Val<'_>)> {
        let map =
            self.realm.roots.builtins.made.get(&key).and_then(|&cell| self.cell(cell).as_map());
        let entries = map.into_iter().flat_map(|map| map.positions().map(move |at| map.entry(at)));
        entries.flatten().filter_map(|(name, value)| Some((name.as_text()?.as_str(), value)))
    }
}
