//! The values that the host keeps by name, so that it can find them in a restored machine.
//!
//! They are in a map that the builtins hold, so a fork has them too.

use crate::runtime::program::Key;
use crate::runtime::{Result, Runtime, Slot, Val};

/// Pushes the map of kept values, and `name` as a key.
fn kept_map(runtime: &mut Runtime, name: &str) -> Result<(Slot, Slot)> {
    let root = runtime.made(Key::KeptValues, |runtime| runtime.map(0))?;
    Ok((runtime.root_value(root).push(), runtime.text(name)?))
}

pub(crate) fn keep(runtime: &mut Runtime, name: &str, value: Slot) -> Result<()> {
    let (map, name) = kept_map(runtime, name)?;
    runtime.map_set(map, name, value)
}

/// Pushes what is kept under a name.
pub(crate) fn kept(runtime: &mut Runtime, name: &str) -> Result<Option<Slot>> {
    let (map, name) = kept_map(runtime, name)?;
    runtime.map_get(map, name)
}

/// Removes what is kept under `name`, and tells whether anything was.
pub(crate) fn stop_keeping(runtime: &mut Runtime, name: &str) -> Result<bool> {
    let (map, name) = kept_map(runtime, name)?;
    Ok(runtime.map_remove(map, name)?.is_some())
}

/// The kept values and their names, in the order in which they were first kept.
pub(crate) fn all_kept(runtime: &Runtime) -> impl Iterator<Item = (&str, Val<'_>)> {
    entries_made_for(runtime, Key::KeptValues)
}

/// The entries of the map that the builtins hold under `key`. Its keys are strings.
pub(super) fn entries_made_for(
    runtime: &Runtime,
    key: Key,
) -> impl Iterator<Item = (&str, Val<'_>)> {
    let map = runtime
        .realm
        .roots
        .builtins
        .made
        .get(&key)
        .and_then(|&root| runtime.root_value(root).as_map());
    let entries = map.into_iter().flat_map(|map| map.positions().map(move |at| map.entry(at)));
    entries.flatten().filter_map(|(name, value)| Some((name.as_text()?.as_str(), value)))
}
