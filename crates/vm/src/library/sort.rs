//! Sorting numbers or strings by their own order, and the natives that the prelude's sort needs.

use super::scratch::with_scratch;
use crate::machine::{Arguments, Fault, Machine, Result, Slot, Val};

/// The most keys that are sorted between looks at the fuel and the interrupt.
const PIECE: usize = 1 << 16;

/// An item, as integers that order it without a look at the heap. The index keeps the sort stable.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// All of a number, or the first bytes of a string.
    prefix: u64,
    index: usize,
}

/// `_sort(list)`.
pub(super) fn sort(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (list, count) = (arguments.at(0), machine.list_argument(arguments, 0)?);
    machine.spend_on_values(count)?;
    let has_strings = check_items(machine, arguments)?;
    with_scratch(machine, |machine, scratch| {
        let (mut keys, mut spare) =
            (scratch.vector(machine, count)?, scratch.vector(machine, count)?);
        let items = machine.list_at(list).iter().enumerate();
        keys.extend(items.map(|(index, item)| Key { prefix: prefix(item), index }));
        for piece in keys.chunks_mut(PIECE) {
            machine.spend_on_values(piece.len() * piece.len().ilog2() as usize)?;
            piece.sort_unstable();
        }
        merge_runs(machine, &mut keys, &mut spare, PIECE, |_, left, right| Ok(left < right))?;
        if has_strings {
            for ties in keys.chunk_by_mut(|left, right| left.prefix == right.prefix) {
                let less = |machine: &mut Machine, left, right| is_less(machine, list, left, right);
                merge_runs(machine, ties, &mut spare, 1, less)?;
            }
        }
        let unsorted = machine.copy_items(list, 0..count)?;
        for (index, key) in keys.iter().enumerate() {
            copy_item(machine, (unsorted, key.index), (list, index));
        }
        Ok(machine.nil())
    })
}

/// Tells whether the items are all strings, rather than all numbers.
fn check_items(machine: &Machine, arguments: Arguments) -> Result<bool> {
    let list = machine.list_at(arguments.at(0));
    let Some(first) = list.get(0) else { return Ok(false) };
    let has_strings = first.as_text().is_some();
    let fits = |item: &Val| match has_strings {
        true => item.as_text().is_some(),
        false => item.as_number().is_some(),
    };
    let Some(misfit) = list.iter().find(|item| !fits(item)) else { return Ok(has_strings) };
    let got = match fits(&first) {
        true => format!("{} and {}", first.described(), misfit.described()),
        false => misfit.described(),
    };
    let predicate = format!("expects all numbers or all strings, not {got}");
    let mut fault = machine.complaint(arguments, &predicate);
    fault.hint = Some("To sort by another order, pass one: sort(fun (a, b) => ...).".to_owned());
    Err(fault)
}

fn prefix(item: Val) -> u64 {
    if let Some(text) = item.as_text() {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(text.as_str().bytes()).for_each(|(place, byte)| *place = byte);
        return u64::from_be_bytes(bytes);
    }
    // NaN goes last, and adding zero makes -0 the same as 0.
    let Some(number) = item.as_number().filter(|number| !number.is_nan()) else { return u64::MAX };
    let bits = (number + 0.0).to_bits();
    if number < 0.0 { !bits } else { bits | 1 << 63 }
}

fn is_less(machine: &mut Machine, list: Slot, left: Key, right: Key) -> Result<bool> {
    let (left, right) = (machine.push_item(list, left.index), machine.push_item(list, right.index));
    let order = machine.order(left, right)?;
    machine.pop_to(left);
    Ok(order.is_some_and(|order| order.is_lt()))
}

/// Merges sorted runs of some width until there is one.
fn merge_runs(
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
                    (right, next) = (right + 1, next + 1);
                }
                pair[next] = left;
                next += 1;
            }
        }
        width *= 2;
    }
    Ok(())
}

fn copy_item(machine: &mut Machine, from: (Slot, usize), to: (Slot, usize)) {
    let item = machine.push_item(from.0, from.1);
    machine.list_set(to.0, to.1, item);
    machine.pop_to(item);
}

/// `_overwrite(list, items)` puts the items at the start of a list, whatever its length is by now.
pub(super) fn overwrite(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (list, items) = (arguments.at(0), arguments.at(1));
    let count = machine.list_argument(arguments, 1)?;
    let shared = machine.list_argument(arguments, 0)?.min(count);
    machine.spend_on_values(count)?;
    machine.list_extend(list, items, shared..count)?;
    (0..shared).for_each(|index| copy_item(machine, (items, index), (list, index)));
    Ok(machine.nil())
}

/// `_expectVerdict(answer)` passes on a comparator's answer. Every number is true, so one that
/// subtracts, as JavaScript's do, would shuffle the list without a word.
pub(super) fn expect_verdict(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.get(arguments.at(0)).as_number().is_none() {
        return Ok(arguments.at(0));
    }
    let mut fault =
        Fault::runtime("list.sort() expects its function to give true or false, not a number.");
    fault.hint = Some("Write 'a < b' rather than 'a - b'.".to_owned());
    Err(fault)
}
