//! Sorting numbers, strings or lists by their own order, and the natives that the prelude's sort needs.

use std::cmp::Ordering;
use std::ops::Range;

use super::scratch::with_scratch;
use super::sort_lists::ListSort;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot, Val};

builtins! {
    pub(super) static PRIVATE {
        /// Sorts a list, or gives true if its items are host objects that the prelude must compare.
        _sort(list) as "list.sort" -> Bool | Nil, Mutates = Native(sort);
        /// Sorts a list by another list of its keys.
        _sortBy(keys, list) as "list.sortBy" -> Bool | Nil, Mutates = Native(sort);
        /// The same as _sort, for sorted().
        _sorted(list) as "list.sorted" -> Bool | Nil, Mutates = Native(sort);
        /// The same as _sortBy, for sortedBy().
        _sortedBy(keys, list) as "list.sortedBy" -> Bool | Nil, Mutates = Native(sort);
        /// Passes on a comparator's answer, unless that is a number.
        _expectVerdict(answer) -> Any, Validates = Native(expect_verdict);
        /// Puts items at the start of a list, whatever its length is by now.
        _overwrite(list, items) as "list.overwrite" -> Nil, Edits = Native(overwrite);
        /// Copies a run of items from one list into another.
        _copyItems(from, start, end, to, place) as "list.copyItems" -> Nil, Edits =
            Native(copy_run);
        /// Sorts each run of width items by insertion.
        _sortRuns(items, width, less) -> Nil, Calls = Prelude;
        /// Merges each pair of runs of width items.
        _merge(from, to, width, less) -> Nil, Calls = Prelude;
    }
}

/// The most keys that are sorted between checks of the fuel and the interrupt.
const PIECE: usize = 1 << 16;

/// An item's index, with an integer that orders the item without reading the heap.
#[derive(Clone, Copy)]
pub(super) struct Key {
    /// All of a number, the number nearest to a bigint, or the first bytes of a string.
    pub prefix: u64,
    pub index: usize,
}

/// The kind of the items in a list that can be sorted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keys {
    /// Only numbers, whose prefixes decide their order.
    Numbers,
    /// Bigints, and perhaps numbers too.
    BigInts,
    Strings,
    /// Lists, whose items are checked as they are compared.
    Lists,
}

/// The body of both `_sort(list)` and `_sortBy(keys, list)`.
fn sort(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (keys, list) = (arguments.at(0), arguments.optional(1));
    let count = machine.list_argument(arguments, 0)?;
    if list.is_some() && machine.list_argument(arguments, 1)? != count {
        return Err(machine.complaint(arguments, "expects a key for each item"));
    }
    machine.spend_on_values(count)?;
    let first = machine.list_at(keys).get(0).and_then(Val::as_host);
    if list.is_none() && first.is_some_and(|host| host.ordering.is_some()) {
        return Ok(machine.boolean(true));
    }
    let kind = Keys::of(machine, arguments, keys).map_err(|mut fault| {
        let hint = match list {
            None => "To sort by another order, pass one: sort(fun (a, b) => ...).",
            Some(_) => "A key may also be a list of those, to sort by several.",
        };
        fault.hint = Some(hint.to_owned());
        fault
    })?;
    sort_by_keys(machine, arguments, list.unwrap_or(keys), keys, kind)?;
    Ok(machine.nil())
}

/// Sorts `items` by the keys in `list`, which has one for each item. The two may be the same list.
pub(super) fn sort_by_keys(
    machine: &mut Machine,
    arguments: Arguments,
    items: Slot,
    list: Slot,
    kind: Keys,
) -> Result<()> {
    let count = machine.list_at(list).len();
    if let Some(pieces) = interleave_runs(machine, list, kind)? {
        return rearrange(machine, items, pieces.into_iter());
    }
    with_scratch(machine, |machine, scratch| {
        let (mut keys, mut spare) =
            (scratch.vector(machine, count)?, scratch.vector(machine, count)?);
        let numbered = machine.list_at(list).iter().enumerate();
        keys.extend(numbered.map(|(index, item)| Key { prefix: prefix(item), index }));
        if kind == Keys::Lists {
            let method = &|machine: &Machine| machine.native_name(arguments).to_owned();
            ListSort { method, lists: list, spare: &mut spare }.sort(machine, &mut keys, 0)?;
        } else {
            sort_by_prefix(machine, &mut keys, &mut spare)?;
        }
        if matches!(kind, Keys::Strings | Keys::BigInts) {
            for ties in keys.chunk_by_mut(|left, right| left.prefix == right.prefix) {
                let less = |machine: &mut Machine, left: Key, right: Key| {
                    is_less(machine, list, left.index, right.index)
                };
                merge_runs(machine, ties, &mut spare, 1, less)?;
            }
        }
        let pieces = keys.chunk_by(|left, right| left.index + 1 == right.index);
        rearrange(machine, items, pieces.map(|piece| piece[0].index..piece[0].index + piece.len()))
    })
}

/// Sorts keys by their prefixes alone. `spare` must have room for them all.
pub(super) fn sort_by_prefix(
    machine: &mut Machine,
    keys: &mut [Key],
    spare: &mut Vec<Key>,
) -> Result<()> {
    for piece in keys.chunks_mut(PIECE) {
        machine.spend_on_values(piece.len() * piece.len().ilog2() as usize)?;
        // The stable sort makes use of runs that are in order. Its buffer takes no more than was
        // charged for `spare`, which is idle meanwhile.
        piece.sort_by_key(|key| key.prefix);
    }
    merge_runs(machine, keys, spare, PIECE, |_, left, right| Ok(left.prefix < right.prefix))
}

/// Reorders a list so that the ranges in `pieces` follow one another. Ranges at either end that are
/// already in place are not copied.
fn rearrange(
    machine: &mut Machine,
    list: Slot,
    pieces: impl DoubleEndedIterator<Item = Range<usize>>,
) -> Result<()> {
    let (mut pieces, mut moved) = (pieces.peekable(), 0..machine.list_at(list).len());
    while let Some(piece) = pieces.next_if(|piece| piece.start == moved.start) {
        moved.start = piece.end;
    }
    let last = pieces.rfind(|piece| {
        let stays = piece.end == moved.end;
        moved.end = if stays { piece.start } else { moved.end };
        !stays
    });
    let (unsorted, mut place) = (machine.copy_items(list, moved.clone())?, moved.start);
    for piece in pieces.chain(last) {
        let length = piece.len();
        machine.list_copy(
            list,
            place,
            unsorted,
            piece.start - moved.start..piece.end - moved.start,
        );
        place += length;
    }
    Ok(())
}

/// The fast path for a long list that consists of a few sorted runs which overlap little. Gives the
/// ranges of the list in sorted order, or `None` if the list is not of that kind.
fn interleave_runs(
    machine: &mut Machine,
    list: Slot,
    kind: Keys,
) -> Result<Option<Vec<Range<usize>>>> {
    const SHORTEST_LIST: usize = 512;
    const MOST_RUNS: usize = 64;
    const MOST_PIECES: usize = 256;

    let count = machine.list_at(list).len();
    if count < SHORTEST_LIST || kind == Keys::Lists {
        return Ok(None);
    }
    // Equal items keep their order.
    let is_before = |machine: &mut Machine, left: usize, right: usize| {
        let (first, second) = (left.min(right), left.max(right));
        let is_swapped = match kind {
            Keys::Numbers => {
                let [first, second] =
                    [first, second].map(|it| machine.list_at(list).get(it).map(prefix));
                second < first
            }
            _ => is_less(machine, list, second, first)?,
        };
        Result::Ok(is_swapped == (right < left))
    };
    let (mut runs, mut start) = (Vec::new(), 0);
    for index in 1..=count {
        if index == count || !is_before(machine, index - 1, index)? {
            runs.push(std::mem::replace(&mut start, index)..index);
            if runs.len() > MOST_RUNS {
                return Ok(None);
            }
        }
    }
    let mut pieces = Vec::new();
    while runs.len() > 1 && pieces.len() < MOST_PIECES {
        machine.spend(runs.len())?;
        // The run with the least head comes to the front, and the next least after it.
        for place in 0..2 {
            for other in place + 1..runs.len() {
                if is_before(machine, runs[other].start, runs[place].start)? {
                    runs.swap(place, other);
                }
            }
        }
        let (mut low, mut high) = (runs[0].start + 1, runs[0].end);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(machine, middle, runs[1].start)? {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        pieces.push(std::mem::replace(&mut runs[0].start, low)..low);
        runs.retain(|run| !run.is_empty());
    }
    pieces.extend(runs.first().cloned());
    Ok((runs.len() == 1).then_some(pieces))
}

impl Keys {
    #[inline]
    pub fn of_item(item: Val) -> Option<Keys> {
        if item.as_number().is_some() {
            Some(Keys::Numbers)
        } else if item.as_text().is_some() {
            Some(Keys::Strings)
        } else if item.as_list().is_some() {
            Some(Keys::Lists)
        } else {
            item.as_bigint().map(|_| Keys::BigInts)
        }
    }

    /// The kind of a list that has items of both kinds, if those have an order.
    #[inline]
    pub fn joined(self, other: Keys) -> Option<Keys> {
        match (self, other) {
            _ if self == other => Some(self),
            (Keys::Numbers | Keys::BigInts, Keys::Numbers | Keys::BigInts) => Some(Keys::BigInts),
            _ => None,
        }
    }

    /// What a list holds. It is an error if its items have no order.
    pub fn of(machine: &Machine, arguments: Arguments, list: Slot) -> Result<Keys> {
        let list = machine.list_at(list);
        let Some(first) = list.get(0) else { return Ok(Keys::Numbers) };
        let refuse = |got: String| {
            machine.complaint(arguments, &format!("expects all numbers or all strings, not {got}"))
        };
        let mut kind = Keys::of_item(first).ok_or_else(|| refuse(first.described()))?;
        for item in list.iter() {
            kind = match Keys::of_item(item).and_then(|other| kind.joined(other)) {
                Some(joined) => joined,
                None => {
                    return Err(refuse(format!("{} and {}", first.described(), item.described())));
                }
            };
        }
        Ok(kind)
    }
}

#[inline]
pub(super) fn prefix(item: Val) -> u64 {
    if let Some(text) = item.as_text() {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(text.as_str().bytes()).for_each(|(place, byte)| *place = byte);
        return u64::from_be_bytes(bytes);
    }
    let number = item.as_number().or_else(|| Some(item.as_bigint()?.rounded()));
    // NaN goes last, and adding zero makes -0 the same as 0.
    let Some(number) = number.filter(|number| !number.is_nan()) else { return u64::MAX };
    let bits = (number + 0.0).to_bits();
    if number < 0.0 { !bits } else { bits | 1 << 63 }
}

fn is_less(machine: &mut Machine, list: Slot, left: usize, right: usize) -> Result<bool> {
    let list = machine.list_at(list);
    let [left, right] = [left, right].map(|index| list.get(index).expect("the list has that item"));
    let (order, bytes) = order_of_items(left, right);
    machine.runtime.spend_on_bytes(bytes)?;
    Ok(order.is_lt())
}

/// Orders two strings, or two numbers or bigints. Also gives the bytes that it may have compared.
#[inline]
pub(super) fn order_of_items(left: Val, right: Val) -> (Ordering, usize) {
    let order = if let Some((left, right)) = left.as_text().zip(right.as_text()) {
        left.as_str().cmp(right.as_str())
    } else if let Some(Some(order)) = left.order_as_bigint(right) {
        order
    } else {
        prefix(left).cmp(&prefix(right))
    };
    (order, left.compared_bytes().min(right.compared_bytes()).unwrap_or(0))
}

/// Merges sorted runs of `width` keys until there is one run.
pub(super) fn merge_runs(
    machine: &mut Machine,
    keys: &mut [Key],
    spare: &mut Vec<Key>,
    mut width: usize,
    less: impl Fn(&mut Machine, Key, Key) -> Result<bool>,
) -> Result<()> {
    while width < keys.len() {
        machine.spend_on_values(keys.len())?;
        for pair in keys.chunks_mut(2 * width).filter(|pair| pair.len() > width) {
            if !less(machine, pair[width], pair[width - 1])? {
                continue;
            }
            spare.clear();
            spare.extend_from_slice(&pair[..width]);
            let (mut right, mut next) = (width, 0);
            for &left in spare.iter() {
                while right < pair.len() && less(machine, pair[right], left)? {
                    pair[next] = pair[right];
                    right += 1;
                    next += 1;
                }
                pair[next] = left;
                next += 1;
            }
        }
        width *= 2;
    }
    Ok(())
}

fn copy_run(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let [start, end, place] = [1, 2, 4].map(|index| machine.count_argument(arguments, index));
    let (items, place) = (start?..end?, place?);
    let (source, target) =
        (machine.list_argument(arguments, 0)?, machine.list_argument(arguments, 3)?);
    if items.start > items.end || items.end > source || place.saturating_add(items.len()) > target {
        return Err(machine.complaint(arguments, "expects runs that are within its lists"));
    }
    machine.spend_on_values(items.len())?;
    machine.list_copy(arguments.at(3), place, arguments.at(0), items);
    Ok(machine.nil())
}

fn overwrite(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (list, items) = (arguments.at(0), arguments.at(1));
    let count = machine.list_argument(arguments, 1)?;
    let shared = machine.list_argument(arguments, 0)?.min(count);
    machine.spend_on_values(count)?;
    machine.list_extend(list, items, shared..count)?;
    machine.list_copy(list, 0, items, 0..shared);
    Ok(machine.nil())
}

/// Refuses a number. Every number is true, so a comparator that subtracts, as JavaScript's do,
/// would silently shuffle the list.
fn expect_verdict(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.get(arguments.at(0)).as_number().is_none() {
        return Ok(arguments.at(0));
    }
    let mut fault =
        Fault::runtime("list.sort() expects its function to give true or false, not a number.");
    fault.hint = Some("Write 'a < b' rather than 'a - b'.".to_owned());
    Err(fault)
}
