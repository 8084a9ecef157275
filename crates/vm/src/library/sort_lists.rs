//! The order of lists, as the keys of a sort: by their first items, then their second, and so on.
//!
//! Comparing two lists follows several pointers. So the sort takes one column at a time instead: it
//! orders the keys by that column's prefixes, and goes on to the next column only among ties.

use std::cmp::Ordering;

use super::sort::{Key, Keys, merge_runs, order_of_items, prefix, sort_by_prefix};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot, Val};

builtins! {
    pub(super) static PRIVATE {
        /// Gives -1, 0 or 1 as a key sorts before, with or after another. Errors name the method.
        _order(key, other, method) as "list.order" -> Number, Pure = Native(order);
    }
}

/// How deep keys may be nested. It bounds the recursion, and stops a key that contains itself.
const MAX_DEPTH: usize = 128;

/// Later columns, which are rare, are compared a pair of keys at a time. That bounds the recursion.
const MOST_COLUMNS: usize = 8;

/// Fewer keys than this are quicker to compare in pairs.
const FEWEST_KEYS: usize = 8;

/// Gives the name of the method that is ordering keys. Only an error needs it.
type Method<'a> = &'a dyn Fn(&Machine) -> String;

/// One sort of keys that are lists.
pub(super) struct ListSort<'a> {
    pub method: Method<'a>,
    /// The list of the lists.
    pub lists: Slot,
    pub spare: &'a mut Vec<Key>,
}

impl ListSort<'_> {
    /// Sorts keys whose lists are equal in all the columns before `column`.
    pub fn sort(&mut self, machine: &mut Machine, keys: &mut [Key], column: usize) -> Result<()> {
        let is_worthwhile = keys.len() >= FEWEST_KEYS && column < MOST_COLUMNS;
        let kind = if is_worthwhile { self.take_prefixes(machine, keys, column)? } else { None };
        let Some(kind) = kind else { return self.sort_in_pairs(machine, keys) };
        sort_by_prefix(machine, keys, self.spare)?;
        for ties in keys.chunk_by_mut(|left, right| left.prefix == right.prefix) {
            if ties.len() == 1 {
                continue;
            }
            if kind == Keys::Numbers || self.are_equal(machine, ties, column)? {
                self.sort(machine, ties, column + 1)?;
            } else {
                self.sort_in_pairs(machine, ties)?;
            }
        }
        Ok(())
    }

    fn item<'m>(&self, machine: &'m Machine, key: Key, column: usize) -> Option<Val<'m>> {
        machine.list_at(self.lists).get(key.index)?.as_list()?.get(column)
    }

    /// Sets each key's prefix from a column. Gives `None` unless every list has an item there, and
    /// they are all of one kind.
    fn take_prefixes(
        &self,
        machine: &mut Machine,
        keys: &mut [Key],
        column: usize,
    ) -> Result<Option<Keys>> {
        machine.spend_on_values(keys.len())?;
        let kind = self.item(machine, keys[0], column).and_then(Keys::of_item);
        for key in keys {
            let item = self.item(machine, *key, column);
            let Some(item) = item.filter(|&item| Keys::of_item(item) == kind) else {
                return Ok(None);
            };
            key.prefix = prefix(item);
        }
        Ok(kind.filter(|&kind| kind != Keys::Lists))
    }

    /// Whether a column, whose prefixes are all the same, has equal items too.
    fn are_equal(&self, machine: &mut Machine, keys: &[Key], column: usize) -> Result<bool> {
        for pair in keys.windows(2) {
            let [left, right] = [pair[0], pair[1]].map(|key| self.item(machine, key, column));
            let Some((left, right)) = left.zip(right) else { return Ok(false) };
            let (is_equal, bytes) = (left.equals(right), left.compared_bytes().unwrap_or(0));
            machine.spend_on_bytes(bytes)?;
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn sort_in_pairs(&mut self, machine: &mut Machine, keys: &mut [Key]) -> Result<()> {
        let (method, lists) = (self.method, self.lists);
        merge_runs(machine, keys, self.spare, 1, |machine, left, right| {
            let left = machine.push_item(lists, left.index);
            let right = machine.push_item(lists, right.index);
            let order = compare(machine, method, [left, right], 0)?;
            machine.pop_to(left);
            Ok(order.is_lt())
        })
    }
}

fn order(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 2)?;
    let method = |machine: &Machine| format!("list.{}", machine.text_at(arguments.at(2)).as_str());
    let order = compare(machine, &method, [arguments.at(0), arguments.at(1)], 0)?;
    Ok(machine.number((order as i8).into()))
}

/// Orders two keys, or two of their parts that are `depth` lists down.
fn compare(
    machine: &mut Machine,
    method: Method,
    pair: [Slot; 2],
    depth: usize,
) -> Result<Ordering> {
    let [left, right] = pair.map(|slot| machine.get(slot));
    if let Some((left, right)) = left.as_list().zip(right.as_list()) {
        let lengths = [left.len(), right.len()];
        return compare_lists(machine, method, pair, lengths, depth);
    }
    let is_ordered = match (Keys::of_item(left), Keys::of_item(right)) {
        (Some(left), Some(right)) => left.joined(right).is_some(),
        _ => false,
    };
    if !is_ordered {
        return Err(unordered(&method(machine), left, right));
    }
    let (order, bytes) = order_of_items(left, right);
    machine.spend_on_bytes(bytes)?;
    Ok(order)
}

fn compare_lists(
    machine: &mut Machine,
    method: Method,
    pair: [Slot; 2],
    lengths: [usize; 2],
    depth: usize,
) -> Result<Ordering> {
    if depth == MAX_DEPTH {
        let method = method(machine);
        let message = format!("{method}() can't order lists nested more than {MAX_DEPTH} deep.");
        return Err(Fault::runtime(message));
    }
    let shared = lengths[0].min(lengths[1]);
    machine.spend(1)?;
    machine.reserve_slots(2)?;
    for index in 0..shared {
        let items = pair.map(|list| machine.push_item(list, index));
        let order = compare(machine, method, items, depth + 1)?;
        machine.pop_to(items[0]);
        if order.is_ne() {
            return machine.spend_on_values(index).map(|()| order);
        }
    }
    machine.spend_on_values(shared)?;
    Ok(lengths[0].cmp(&lengths[1]))
}

#[cold]
fn unordered(method: &str, left: Val, right: Val) -> Fault {
    let (left, right) = (left.described(), right.described());
    Fault::runtime(format!("{method}() can't order {left} and {right}."))
        .hinting("At each position, the lists need all numbers, all strings or all lists.")
}
