//! Conversions of lists and maps.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::context::Place;
use super::convert::{BLOCK_BYTES, VALUE_BYTES, entry_bytes, expected, from_value, into_value};
use super::{Context, Error, FromValue, IntoValue, Result};
use crate::runtime::{Slot, Wanted};

impl Context<'_> {
    fn push_list(&mut self, items: impl ExactSizeIterator<Item: IntoValue>) -> Result<Slot> {
        self.machine.spend_on_values(items.len())?;
        let list = self.machine.list(items.len())?;
        for (index, item) in items.enumerate() {
            self.append(list, index, item)?;
        }
        Ok(list)
    }

    /// Pushes a list of an iterator's items. Each costs fuel, since there may be no end to them.
    pub(super) fn push_items(&mut self, items: impl Iterator<Item: IntoValue>) -> Result<Slot> {
        let list = self.machine.list(0)?;
        for (index, item) in items.enumerate() {
            self.machine.spend(1)?;
            self.append(list, index, item)?;
        }
        Ok(list)
    }

    fn append(&mut self, list: Slot, index: usize, item: impl IntoValue) -> Result<()> {
        let item = self.push(item).map_err(|error| error.at_index(index))?;
        self.machine.list_push(list, item)?;
        self.machine.pop_to(item);
        Ok(())
    }

    fn push_map(
        &mut self,
        entries: impl ExactSizeIterator<Item = (impl IntoValue, impl IntoValue)>,
    ) -> Result<Slot> {
        self.machine.spend(entries.len())?;
        let map = self.machine.map(entries.len())?;
        for (key, value) in entries {
            let key = self.push(key)?;
            let value = self.push(value).map_err(|error| error.at_key(self.machine.get(key)))?;
            self.machine.map_set(map, key, value)?;
            self.machine.pop_to(key);
        }
        Ok(map)
    }

    /// Charges for reading a list, or bytes as a list of numbers, and gives the length.
    fn open_list(&mut self, list: Slot) -> Result<usize> {
        let found = self.machine.get(list);
        let length = found.as_list().map(|list| list.len()).or(found.as_bytes().map(<[u8]>::len));
        let length = length.ok_or_else(|| expected("a list", found))?;
        self.pay_to_copy(length.saturating_mul(VALUE_BYTES))?;
        Ok(length)
    }

    fn open_list_of(&mut self, list: Slot, wanted: usize) -> Result<()> {
        match self.open_list(list)? {
            length if length == wanted => Ok(()),
            length => {
                Err(Error::runtime(format!("Expected a list of length {wanted}, not {length}.")))
            }
        }
    }

    fn read_item<T: FromValue>(&mut self, list: Slot, index: usize) -> Result<T> {
        // The host's conversion of an earlier item may have called a script.
        let item = match self.machine.get(list).as_bytes() {
            Some(bytes) => bytes.get(index).map(|&byte| self.machine.number(byte.into())),
            None => self.machine.list_at(list).get(index).map(|item| item.push()),
        };
        let Some(item) = item else {
            return Err(Error::runtime("The list shrank while it was being read."));
        };
        let read = self.read(item).map_err(|error| error.at_index(index));
        self.machine.pop_to(item);
        read
    }

    fn read_list<T: FromValue>(&mut self, list: Slot) -> Result<Vec<T>> {
        let length = self.open_list(list)?;
        let wider = size_of::<T>().saturating_sub(VALUE_BYTES);
        self.pay_to_copy(length.saturating_mul(wider).saturating_add(BLOCK_BYTES))?;
        let mut items = Vec::with_capacity(length);
        for index in 0..length {
            items.push(self.read_item(list, index)?);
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
        let (mut entries, mut count) = (M::default(), 0);
        for position in positions {
            let now = self.machine.map_at(map);
            let entry = now.positions().contains(&position).then(|| now.entry(position));
            let Some((key, value)) = entry.flatten() else { continue };
            let (key, value) = (key.push(), value.push());
            self.pay_to_copy(entry_bytes::<(K, V)>(count))?;
            count += 1;
            let entry = self.read(key).and_then(|key| Ok((key, self.read(value)?)));
            entries.extend([entry.map_err(|error| error.at_key(self.machine.get(key)))?]);
            self.machine.pop_to(key);
        }
        Ok(entries)
    }
}

into_value!([T: IntoValue] Vec<T> as "list", |items, context| context.push_list(items.into_iter())?);
into_value!([T: IntoValue, const N: usize] [T; N] as "list", |items, context| {
    context.push_list(items.into_iter())?
});
into_value!([T: IntoValue + Clone] &[T] as "list", |items, context| {
    context.push_list(items.iter().cloned())?
});
into_value!([T: IntoValue + Clone] &Vec<T> as "list", |items, context| context.push(items.as_slice())?);
into_value!([K: IntoValue, V: IntoValue, S] HashMap<K, V, S> as "map", |entries, context| {
    context.push_map(entries.into_iter())?
});
into_value!([K: IntoValue, V: IntoValue] BTreeMap<K, V> as "map", |entries, context| {
    context.push_map(entries.into_iter())?
});

from_value!([T: FromValue] Vec<T>, Wanted::List, |context, list| context.read_list(list));
from_value!([T: FromValue, const N: usize] [T; N], Wanted::List, |context, list| {
    context.open_list_of(list, N)?;
    let items = (0..N).map(|index| context.read_item(list, index)).collect::<Result<Vec<T>>>()?;
    Ok(items.try_into().ok().expect("there are that many"))
});
from_value!(
    [K: FromValue + Eq + Hash, V: FromValue, S: BuildHasher + Default] HashMap<K, V, S>,
    Wanted::Map,
    |context, map| context.read_map::<K, V, _>(map)
);
from_value!([K: FromValue + Ord, V: FromValue] BTreeMap<K, V>, Wanted::Map, |context, map| {
    context.read_map::<K, V, _>(map)
});

/// Hands a macro the length, types and indexes of each tuple from one value to eight.
macro_rules! for_tuples {
    ($callback:ident) => {
        $callback!(1: A 0);
        $callback!(2: A 0 B 1);
        $callback!(3: A 0 B 1 C 2);
        $callback!(4: A 0 B 1 C 2 D 3);
        $callback!(5: A 0 B 1 C 2 D 3 E 4);
        $callback!(6: A 0 B 1 C 2 D 3 E 4 F 5);
        $callback!(7: A 0 B 1 C 2 D 3 E 4 F 5 G 6);
        $callback!(8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
    };
}
pub(super) use for_tuples;

macro_rules! tuple_as_list {
    ($length:literal: $($type:ident $index:tt)*) => {
        into_value!([$($type: IntoValue),*] ($($type,)*) as "list", |items, context| {
            let list = context.machine.list($length)?;
            $(context.append(list, $index, items.$index)?;)*
            list
        });
        from_value!([$($type: FromValue),*] ($($type,)*), Wanted::List, |context, list| {
            context.open_list_of(list, $length)?;
            Ok(($(context.read_item(list, $index)?,)*))
        });
    };
}
for_tuples!(tuple_as_list);
