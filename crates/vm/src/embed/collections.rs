//! Conversions of lists and maps.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::context::Place;
use super::convert::{expected, from_value, into_value};
use super::{Context, FromValue, IntoValue, Result};
use crate::machine::{Cause, Fault, Slot};

/// What a value counts as when it is copied out: what it takes in a list.
pub(super) const VALUE_BYTES: usize = 8;

impl Context<'_> {
    /// Pays to copy bytes out of the heap. A script can put one list into another many times
    /// over, so a small value can stand for a vast one; the memory limit caps the copy too.
    pub(super) fn pay_to_copy(&mut self, bytes: usize) -> Result<()> {
        self.copied = self.copied.saturating_add(bytes);
        self.machine.spend_on_bytes(bytes)?;
        if self.copied <= self.machine.options().heap.max_memory {
            return Ok(());
        }
        let message = "Out of memory. A copy of this value would pass the memory limit.";
        Err(self.machine.halt(Fault::new(Cause::OutOfMemory, message)).into())
    }

    fn push_list(&mut self, items: impl ExactSizeIterator<Item: IntoValue>) -> Result<Slot> {
        self.machine.spend_on_values(items.len())?;
        let list = self.machine.list(items.len())?;
        for item in items {
            self.scoped(|context| {
                let item = context.push(item)?;
                Ok(context.machine.list_push(list, item)?)
            })?;
        }
        Ok(list)
    }

    fn push_map(
        &mut self,
        entries: impl ExactSizeIterator<Item = (impl IntoValue, impl IntoValue)>,
    ) -> Result<Slot> {
        self.machine.spend(entries.len())?;
        let map = self.machine.map(entries.len())?;
        for (key, value) in entries {
            self.scoped(|context| {
                let (key, value) = (context.push(key)?, context.push(value)?);
                Ok(context.machine.map_set(map, key, value)?)
            })?;
        }
        Ok(map)
    }

    fn read_list<T: FromValue>(&mut self, list: Slot) -> Result<Vec<T>> {
        let found = self.machine.get(list);
        let length = found.as_list().ok_or_else(|| expected("a list", found))?.len();
        self.pay_to_copy(length * VALUE_BYTES)?;
        let mut items = Vec::new();
        for index in 0..length {
            // The host's conversion may call a script, which may shorten the list.
            let Some(item) = self.machine.list_at(list).get(index) else { break };
            let item = item.push();
            items.push(self.read(item).map_err(|error| error.within(format_args!("[{index}]")))?);
            self.machine.pop_to(item);
        }
        Ok(items)
    }

    fn read_map<K: FromValue, V: FromValue, M: Default + Extend<(K, V)>>(
        &mut self,
        map: Slot,
    ) -> Result<M> {
        let found = self.machine.get(map);
        let positions = found.as_map().ok_or_else(|| expected("a map", found))?.positions();
        self.pay_to_copy(positions.len() * 2 * VALUE_BYTES)?;
        let mut entries = M::default();
        for position in positions {
            let now = self.machine.map_at(map);
            let entry = now.positions().contains(&position).then(|| now.entry(position));
            let Some((key, value)) = entry.flatten() else { continue };
            let (key, value) = (key.push(), value.push());
            entries.extend([(self.read(key)?, self.read(value)?)]);
            self.machine.pop_to(key);
        }
        Ok(entries)
    }
}

into_value!([T: IntoValue] Vec<T>, |items, context| context.push_list(items.into_iter())?);
into_value!([T: IntoValue, const N: usize] [T; N], |items, context| {
    context.push_list(items.into_iter())?
});
into_value!([K: IntoValue, V: IntoValue, S] HashMap<K, V, S>, |entries, context| {
    context.push_map(entries.into_iter())?
});
into_value!([K: IntoValue, V: IntoValue] BTreeMap<K, V>, |entries, context| {
    context.push_map(entries.into_iter())?
});

from_value!([T: FromValue] Vec<T>, |context, list| context.read_list(list));
from_value!(
    [K: FromValue + Eq + Hash, V: FromValue, S: BuildHasher + Default] HashMap<K, V, S>,
    |context, map| context.read_map::<K, V, _>(map)
);
from_value!([K: FromValue + Ord, V: FromValue] BTreeMap<K, V>, |context, map| {
    context.read_map::<K, V, _>(map)
});
