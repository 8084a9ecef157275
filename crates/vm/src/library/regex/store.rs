//! Compiled patterns in the heap: what they are charged, and which are kept for use again.

use std::cell::{RefCell, RefMut};

use super::COMPILED;
use super::compile::compile;
use super::matcher::Matcher;
use super::meter::{Meter, Metered, Stop};
use super::nfa::{Offsets, UNSET};
use super::threads::Threads;
use crate::machine::Machine;
use crate::runtime::program::Key;
use crate::runtime::{HostData, Opaque, Result, Slot, Val};

/// The latest patterns are kept, so that `Regex(...)` in a loop compiles once. They are all let go
/// of when there are more than this many, or they take more than this.
const MOST_KEPT: usize = 64;
const MOST_KEPT_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Compiled {
    pub matcher: Matcher,
    /// The groups of the latest match.
    pub offsets: Vec<u32>,
    /// What the matcher took when it was last measured.
    bytes: usize,
}

/// A search changes it while the text, and so the machine, is borrowed.
impl HostData for RefCell<Compiled> {
    fn duplicate(&self) -> Result<Box<dyn HostData>> {
        Ok(Box::new(self.clone()))
    }

    fn owned_bytes(&self) -> Option<usize> {
        Some(self.borrow().bytes)
    }
}

#[inline(always)]
fn compiled_in(data: Val<'_>) -> RefMut<'_, Compiled> {
    data.host_data::<RefCell<Compiled>>().expect("it holds a compiled pattern").borrow_mut()
}

#[inline(always)]
pub(super) fn compiled_of(regex: Opaque<'_>) -> RefMut<'_, Compiled> {
    compiled_in(regex.get(COMPILED))
}

/// Pushes the map from the latest patterns to their data.
fn kept(machine: &mut Machine) -> Result<Slot> {
    let cache = machine.made(Key::RegexCache, |runtime| runtime.map(0))?;
    Ok(machine.cell(cache).push())
}

fn limit_kept(machine: &mut Machine) -> Result<()> {
    let kept = kept(machine)?;
    let map = machine.map_at(kept);
    let entries = map.positions().filter_map(|position| map.entry(position));
    let sizes = entries.map(|(pattern, data)| {
        pattern.as_bytes_or_text().map_or(0, <[u8]>::len) + compiled_in(data).bytes
    });
    if map.len() > MOST_KEPT || sizes.sum::<usize>() > MOST_KEPT_BYTES {
        machine.map_clear(kept);
    }
    machine.pop_to(kept);
    Ok(())
}

/// Pushes the data for a pattern.
pub(super) fn compiled_for(machine: &mut Machine, pattern: Slot) -> Result<Slot> {
    let kept = kept(machine)?;
    if let Some(data) = machine.map_get(kept, pattern)? {
        return Ok(data);
    }
    let mut matcher = compile(machine, pattern)?;
    let (offsets, bytes) = (vec![UNSET; matcher.nfa().group_info().slot_len()], matcher.bytes());
    let data = machine.data(Box::new(RefCell::new(Compiled { matcher, offsets, bytes })), bytes)?;
    machine.map_set(kept, pattern, data)?;
    limit_kept(machine)?;
    Ok(data)
}

/// Runs a search, and pays for its work and for the memory that it leaves taken.
#[inline]
pub(super) fn search<T>(
    machine: &mut Machine,
    regex: Slot,
    text: Slot,
    work: impl Fn(&mut Matcher, &str, &mut Offsets, &mut Meter) -> Metered<T>,
) -> Result<T> {
    loop {
        let mut meter = Meter::new(machine.fuel.left(), machine.fuel.signals.interrupt_flag());
        let mut compiled = compiled_of(machine.opaque_at(regex));
        let Compiled { matcher, offsets, bytes } = &mut *compiled;
        let outcome = work(matcher, machine.text_at(text).as_str(), offsets, &mut meter);
        let (has_grown, fuel) = (matcher.bytes() != *bytes, meter.fuel());
        drop(compiled);
        if has_grown {
            recharge(machine, regex)?;
        }
        machine.spend(fuel)?;
        match outcome {
            Ok(answer) => return Ok(answer),
            Err(Stop::Limit) => machine.poll_interrupt()?,
            Err(Stop::NeedsThreads) => add_threads(machine, regex)?,
        }
    }
}

#[cold]
fn add_threads(machine: &mut Machine, regex: Slot) -> Result<()> {
    let bytes = Threads::bytes(compiled_of(machine.opaque_at(regex)).matcher.nfa());
    // They may be large, so this makes sure of the room before they take it.
    machine.charge(bytes)?;
    machine.refund(bytes);
    compiled_of(machine.opaque_at(regex)).matcher.add_threads();
    recharge(machine, regex)
}

/// Charges for what a search has made. If that passes the limit, it is all let go of.
#[cold]
fn recharge(machine: &mut Machine, regex: Slot) -> Result<()> {
    let data = machine.opaque_at(regex).get(COMPILED).push();
    let settle = |machine: &mut Machine| {
        let mut compiled = compiled_in(machine.get(data));
        compiled.bytes = compiled.matcher.bytes();
        drop(compiled);
        machine.note_host_change(data);
        machine.flush_host_charges()
    };
    let settled = settle(machine);
    if settled.is_err() {
        compiled_in(machine.get(data)).matcher.shrink();
        settle(machine)?;
    }
    machine.pop_to(data);
    settled.and_then(|()| limit_kept(machine))
}
