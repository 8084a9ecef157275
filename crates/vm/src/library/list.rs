//! The methods of lists. Those that take a function are in `prelude.lox`.

use std::cmp::Ordering;
use std::ops::Range;

use super::arguments::is_whole;
use super::scratch::with_scratch;
use super::show::write_value;
use super::sort::Keys;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Functions that make lists.
        List -> Module, Pure = Namespace(FUNCTIONS);
    }

    static FUNCTIONS {
        /// Gives a list of n items, all the same value.
        filled(n, item) -> List, Pure = Native(filled);
        /// Gives a list of what a for loop finds in a sequence.
        from(sequence) -> List, Calls = Prelude;
    }

    pub(super) static METHODS {
        /// Gives the number of items.
        len() -> Number, Pure, Length = Native(len);
        /// Adds an item to the end.
        push(item) -> Nil, Edits, Push = Native(push);
        /// Removes the last item and gives it.
        pop() -> Any, Edits, Pop = Native(pop);
        /// Adds an item before the one at an index, or at the end.
        insert(index, item) -> Nil, Edits = Native(insert);
        /// Removes the item at an index and gives it.
        remove(index) -> Any, Edits = Native(remove);
        /// Removes every item.
        clear() -> Nil, Edits = Native(clear);
        /// Tells whether the list has an equal item.
        contains(item) -> Bool, Pure = Native(contains);
        /// Gives the position of the first equal item from start on, or nil.
        indexOf(item [, start]) -> Position | Nil, Pure = Native(index_of);
        /// Gives a new list from start up to, but not including, end.
        slice([start, end]) -> List, Pure = Native(slice);
        /// Gives a new list of the items of both.
        concat(list) -> List, Pure = Native(concat);
        /// Reverses the list in place.
        reverse() -> Nil, Edits = Native(reverse);
        /// Gives the sum of the items, or 0 for none.
        sum() -> Number, Pure = Native(sum);
        /// Gives the least item.
        min() -> Any, Pure =
            Native(|machine, arguments| extreme(machine, arguments, Ordering::Less));
        /// Gives the greatest item.
        max() -> Any, Pure =
            Native(|machine, arguments| extreme(machine, arguments, Ordering::Greater));
        /// Gives the text of the items, with the separator between them.
        join([separator]) -> String, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of each transform(item).
        map(transform) -> List, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of the items for which test(item) is true.
        filter(test) -> List, Calls = PreludeMethod("ListMethods");
        /// Gives combine(combine(start, first), second), and so on.
        reduce(combine, start) -> Any, Calls = PreludeMethod("ListMethods");
        /// Tells whether test(item) is true of some item.
        any(test) -> Bool, Calls = PreludeMethod("ListMethods");
        /// Tells whether test(item) is true of every item.
        all(test) -> Bool, Calls = PreludeMethod("ListMethods");
        /// Gives the first item for which test(item) is true, or nil.
        find(test) -> Any, Calls = PreludeMethod("ListMethods");
        /// Calls action(item) for each item.
        forEach(action) -> Nil, Calls = PreludeMethod("ListMethods");
        /// Sorts in place, keeping equal items in their order.
        sort([less]) -> Nil, Calls = PreludeMethod("ListMethods");
        /// Sorts in place by each key(item), keeping equal items in their order.
        sortBy(key) -> Nil, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of the items, sorted.
        sorted([less]) -> List, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of the items, sorted by each key(item).
        sortedBy(key) -> List, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of the items, last first.
        reversed() -> List, Pure = Native(reversed);
        /// Gives the first item with the least key(item).
        minBy(key) -> Any, Calls = PreludeMethod("ListMethods");
        /// Gives the first item with the greatest key(item).
        maxBy(key) -> Any, Calls = PreludeMethod("ListMethods");
        /// Gives a map from each key(item) to a list of the items that have it.
        groupBy(key) -> Map, Calls = PreludeMethod("ListMethods");
        /// Gives a new list of the items of each transform(item).
        flatMap(transform) -> List, Calls = PreludeMethod("ListMethods");
        /// Adds the items of a list or another sequence to the end.
        extend(sequence) -> Nil, Calls = PreludeMethod("ListMethods");
    }

    pub(super) static PRIVATE {
        /// Raises the error of a list's method, or of any named with its (), unless a value can be called.
        _expectFunction(value, method) as "list.expectFunction" -> Nil, Validates, ExpectFunction =
            Native(expect_function);
        /// Joins a list, or gives nil if an item has a toString(), which only the prelude can call.
        _join(list, separator) as "list.join" -> String | Nil, Pure = Native(join);
        /// Adds items to the end of a list, or gives false if they are not a list themselves.
        _extend(list, items) as "list.extend" -> Bool, Edits = Native(extend);
        /// Gives the first item whose key is least, for a sign of 1, or greatest, for -1.
        _extremeBy(items, key, sign, method) -> Any, Calls = Prelude;
    }
}

/// The most items that are searched between checks of the fuel and the interrupt.
const PIECE: usize = 4096;

impl Machine {
    /// Pushes an item that is known to be there.
    #[inline]
    pub(super) fn push_item(&self, list: Slot, index: usize) -> Slot {
        self.list_at(list).get(index).expect("the index was known to be in range").push()
    }

    /// Adds the topmost slot's value to a list, and pops it.
    #[inline]
    pub(super) fn move_to_list(&mut self, list: Slot, item: Slot) -> Result<()> {
        self.list_push(list, item)?;
        self.pop_to(item);
        Ok(())
    }

    /// Pushes a new list of some of a list's items, and pays for them.
    pub(super) fn copy_items(&mut self, list: Slot, items: Range<usize>) -> Result<Slot> {
        self.spend_on_values(items.len())?;
        self.list_part(list, items)
    }

    /// The length of an argument that is a list.
    pub(super) fn list_argument(&self, arguments: Arguments, index: usize) -> Result<usize> {
        let slot = arguments.at(index);
        let list = self.get(slot).as_list();
        Ok(list.ok_or_else(|| self.wrong_type(arguments, "a list", slot))?.len())
    }
}

#[inline]
fn length(machine: &Machine, arguments: Arguments) -> usize {
    machine.list_at(arguments.this()).len()
}

fn filled(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let count = machine.count_argument(arguments, 0)?;
    machine.spend_on_values(count)?;
    machine.list_filled(count, arguments.at(1))
}

pub(super) fn len(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.number(length(machine, arguments) as f64))
}

fn push(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.list_push(arguments.this(), arguments.at(0))?;
    Ok(machine.nil())
}

fn pop(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let last = length(machine, arguments).checked_sub(1);
    let last = last.ok_or_else(|| Fault::runtime("Can't pop from an empty list."))?;
    Ok(machine.list_remove(arguments.this(), last))
}

/// The position that the first argument names.
#[inline]
fn position(machine: &Machine, arguments: Arguments) -> Result<usize> {
    machine.position(arguments.at(0), length(machine, arguments), "List").or_else(|fault| {
        machine.number_where(arguments, 0, "a whole number", is_whole)?;
        Err(fault)
    })
}

fn insert(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let length = length(machine, arguments);
    let is_at_end = machine.get(arguments.at(0)).as_number() == Some(length as f64);
    let index = if is_at_end { length } else { position(machine, arguments)? };
    machine.spend_on_values(length - index)?;
    machine.list_insert(arguments.this(), index, arguments.at(1))?;
    Ok(machine.nil())
}

fn remove(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let index = position(machine, arguments)?;
    machine.runtime.spend_on_values(length(machine, arguments) - index)?;
    Ok(machine.list_remove(arguments.this(), index))
}

fn clear(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_values(length(machine, arguments))?;
    machine.list_clear(arguments.this())?;
    Ok(machine.nil())
}

fn contains(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = find(machine, arguments)?;
    Ok(machine.boolean(found.is_some()))
}

fn index_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = find(machine, arguments)?;
    Ok(machine.count_or_nil(found))
}

/// Finds a host object by its type's own equality.
fn find_equal(
    machine: &mut Machine,
    list: Slot,
    wanted: Slot,
    among: std::ops::Range<usize>,
) -> Result<Option<usize>> {
    for index in among {
        machine.spend(1)?;
        let item = machine.push_item(list, index);
        if machine.are_equal(wanted, item)? {
            return Ok(Some(index));
        }
        machine.pop_to(item);
    }
    Ok(None)
}

fn find(machine: &mut Machine, arguments: Arguments) -> Result<Option<usize>> {
    let (length, wanted) = (length(machine, arguments), arguments.at(0));
    let start = machine.clamped_argument(arguments, 1, length)?.unwrap_or(0);
    if machine.get(wanted).as_host().is_some_and(|host| host.equality.is_some()) {
        return find_equal(machine, arguments.this(), wanted, start..length);
    }
    // Comparing with a long string costs more, so fewer items go in each piece.
    let bytes = machine.get(wanted).compared_bytes().unwrap_or(0);
    let weight = 1 + bytes / 16;
    let piece = (PIECE / weight).max(1);
    let mut first = start;
    while first < length {
        let (list, wanted) = (machine.list_at(arguments.this()), machine.get(wanted));
        let end = length.min(first + piece);
        let found = list.find(wanted, first..end);
        machine.spend_on_values((found.map_or(end, |index| index + 1) - first) * weight)?;
        if found.is_some() {
            return Ok(found);
        }
        first = end;
    }
    Ok(None)
}

fn slice(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let items = machine.slice_arguments(arguments, length(machine, arguments))?;
    machine.copy_items(arguments.this(), items)
}

fn concat(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (first, second) = (length(machine, arguments), machine.list_argument(arguments, 0)?);
    machine.spend_on_values(first + second)?;
    let list = machine.list(first + second)?;
    machine.list_extend(list, arguments.this(), 0..first)?;
    machine.list_extend(list, arguments.at(0), 0..second)?;
    Ok(list)
}

fn reverse(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_values(length(machine, arguments))?;
    machine.list_reverse(arguments.this());
    Ok(machine.nil())
}

fn reversed(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let copy = machine.copy_items(arguments.this(), 0..length(machine, arguments))?;
    machine.list_reverse(copy);
    Ok(copy)
}

fn extend(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.list_argument(arguments, 0)?;
    let count = machine.get(arguments.at(1)).as_list().map(|items| items.len());
    if let Some(count) = count {
        machine.spend_on_values(count)?;
        machine.list_extend(arguments.at(0), arguments.at(1), 0..count)?;
    }
    Ok(machine.boolean(count.is_some()))
}

fn sum(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_values(length(machine, arguments))?;
    let mut items = machine.list_at(arguments.this()).iter();
    let sum = items.try_fold(0.0, |sum, item| match item.as_number() {
        Some(number) => Ok(sum + number),
        None => Err(machine.wrong_number(arguments, "numbers", item.push())),
    });
    Ok(machine.number(sum?))
}

/// Gives the first least or greatest item, as `better` says, or NaN if any item is NaN.
fn extreme(machine: &mut Machine, arguments: Arguments, better: Ordering) -> Result<Slot> {
    let (list, length) = (arguments.this(), length(machine, arguments));
    if length == 0 {
        return Err(machine.complaint(arguments, "expects a list that is not empty"));
    }
    machine.spend_on_values(length)?;
    if Keys::of(machine, arguments, list)? == Keys::Lists {
        let fault = machine.complaint(arguments, "expects all numbers or all strings, not a list");
        return Err(fault.hinting("minBy and maxBy take lists as keys."));
    }
    let best = machine.push_item(list, 0);
    for index in 1..length {
        let item = machine.push_item(list, index);
        let is_nan = machine.get(item).as_number().is_some_and(f64::is_nan);
        if is_nan || machine.order(item, best)? == Some(better) {
            machine.get(item).store(best);
        }
        machine.pop_to(item);
    }
    Ok(best)
}

fn expect_function(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.is_callable(arguments.at(0)) {
        return Ok(machine.nil());
    }
    let method = machine.text_argument(arguments, 1)?.as_str();
    let got = machine.get(arguments.at(0)).described();
    let callee = if method.ends_with("()") { method } else { &format!("list.{method}()") };
    Err(Fault::runtime(format!("{callee} expects a function, not {got}.")))
}

fn join(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (list, separator) = (arguments.at(0), arguments.at(1));
    let count = machine.list_argument(arguments, 0)?;
    machine.text_argument(arguments, 1)?;
    machine.spend_on_values(count)?;
    machine.join_list(list, separator).unwrap_or_else(|| join_shown(machine, list, separator))
}

#[inline(never)]
fn join_shown(machine: &mut Machine, list: Slot, separator: Slot) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        for index in 0..machine.list_at(list).len() {
            machine.spend(1)?;
            let item = machine.push_item(list, index);
            if machine.has_member(item, "toString") {
                return Ok(machine.nil());
            }
            if index > 0 {
                scratch.copy(machine, separator)?;
            }
            write_value(machine, scratch, item)?;
            machine.pop_to(item);
        }
        scratch.finish(machine)
    })
}
