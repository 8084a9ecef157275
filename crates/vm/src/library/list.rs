//! The methods of lists. Those that take a function are in `prelude.lox`.

use std::cmp::Ordering;
use std::ops::Range;

use super::arguments::is_whole;
use super::definitions::native;
use super::scratch::with_scratch;
use super::show::write_value;
use super::sort::Keys;
use super::string::repeated;
use crate::machine::Machine;
use crate::runtime::{Arguments, Builtin, Definition, Fault, Result, Slot, TextSize};

pub(super) static METHODS: [Definition; 24] = [
    native("len", 0, 0, len),
    native("push", 1, 1, push),
    native("pop", 0, 0, pop),
    native("insert", 2, 2, insert),
    native("remove", 1, 1, remove),
    native("clear", 0, 0, clear),
    native("contains", 1, 1, contains),
    native("indexOf", 1, 2, index_of),
    native("slice", 0, 2, slice),
    native("concat", 1, 1, concat),
    native("reverse", 0, 0, reverse),
    native("sum", 0, 0, sum),
    native("min", 0, 0, |machine, arguments| extreme(machine, arguments, Ordering::Less)),
    native("max", 0, 0, |machine, arguments| extreme(machine, arguments, Ordering::Greater)),
    in_prelude("join", 0, 1),
    in_prelude("map", 1, 1),
    in_prelude("filter", 1, 1),
    in_prelude("reduce", 2, 2),
    in_prelude("any", 1, 1),
    in_prelude("all", 1, 1),
    in_prelude("find", 1, 1),
    in_prelude("forEach", 1, 1),
    in_prelude("sort", 0, 1),
    in_prelude("sortBy", 1, 1),
];

pub(super) static FUNCTIONS: [Definition; 2] =
    [native("filled", 2, 2, filled), Definition { name: "from", builtin: Builtin::Prelude }];

/// The most items that are searched between looks at the fuel and the interrupt.
const PIECE: usize = 4096;

const fn in_prelude(name: &'static str, least: u8, most: u8) -> Definition {
    Definition { name, builtin: Builtin::PreludeMethod("ListMethods", least, most) }
}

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
        let copy = self.list(items.len())?;
        self.list_extend(copy, list, items)?;
        Ok(copy)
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

fn len(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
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
    // Each comparison with a long string may cost as much as many others.
    let bytes = machine.get(wanted).compared_bytes().unwrap_or(0);
    let weight = 1 + bytes / 16;
    let piece = (PIECE / weight).max(1);
    for first in (start..length).step_by(piece) {
        let (list, wanted) = (machine.list_at(arguments.this()), machine.get(wanted));
        let mut rest = first..length.min(first + piece);
        let found = rest.find(|&index| list.get(index).is_some_and(|item| wanted.equals(item)));
        machine.spend_on_values((rest.start - first) * weight)?;
        if found.is_some() {
            return Ok(found);
        }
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

fn sum(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_values(length(machine, arguments))?;
    let mut items = machine.list_at(arguments.this()).iter();
    let sum = items.try_fold(0.0, |sum, item| match item.as_number() {
        Some(number) => Ok(sum + number),
        None => Err(machine.wrong_number(arguments, "numbers", item.push())),
    });
    Ok(machine.number(sum?))
}

/// The first item that no other beats, or NaN if any is.
fn extreme(machine: &mut Machine, arguments: Arguments, better: Ordering) -> Result<Slot> {
    let (list, length) = (arguments.this(), length(machine, arguments));
    if length == 0 {
        return Err(machine.complaint(arguments, "expects a list that is not empty"));
    }
    machine.spend_on_values(length)?;
    Keys::of(machine, arguments, list)?;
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

/// `_expectFunction(value, method)`.
pub(super) fn expect_function(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.is_callable(arguments.at(0)) {
        return Ok(machine.nil());
    }
    let method = machine.text_argument(arguments, 1)?.as_str();
    let got = machine.get(arguments.at(0)).described();
    Err(Fault::runtime(format!("list.{method}() expects a function, not {got}.")))
}

/// `_join(list, separator)`. It gives `nil` if an item has a `toString()`, which it can't call.
pub(super) fn join(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (list, separator) = (arguments.at(0), arguments.at(1));
    let count = machine.list_argument(arguments, 0)?;
    let gap = machine.text_argument(arguments, 1)?.size();
    machine.spend_on_values(count)?;
    let mut items = machine.list_at(list).iter();
    let size =
        items.try_fold(TextSize::default(), |size, item| Some(size + item.as_text()?.size()));
    drop(items);
    let Some(size) = size else { return join_shown(machine, list, separator) };
    machine.build_text(size + repeated(gap, count.saturating_sub(1)), |machine, writer| {
        let separator = machine.text_at(separator).as_str();
        let texts = machine.list_at(list).iter().filter_map(|item| item.as_text());
        for (index, text) in texts.enumerate() {
            if index > 0 && !separator.is_empty() {
                writer.push(separator);
            }
            writer.push(text.as_str());
        }
    })
}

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
