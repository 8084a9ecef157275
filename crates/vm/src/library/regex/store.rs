//! Compiled patterns in the heap: what they are charged, and which are kept for use again.

use std::cell::{RefCell, RefMut};

use cheney_regex::{
    BadPattern, Budget, LONGEST_PATTERN, Matcher, Meter, Metered, Offsets, Stop, UNSET,
};

use super::COMPILED;
use crate::library::scratch::{Scratch, with_scratch};
use crate::machine::Machine;
use crate::runtime::program::Key;
use crate::runtime::{Fault, HostData, HostValue, Opaque, Result, Slot, Val};

/// The latest patterns are kept, so that `Regex(...)` in a loop compiles once. The cache is
/// emptied when it has more patterns, or more bytes, than these.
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

/// The data is in a `RefCell` because a search changes it while the text, and so the machine, is
/// borrowed.
impl HostData for RefCell<Compiled> {
    fn duplicate(&self) -> Result<HostValue> {
        Ok(HostValue::new(self.clone()))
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

/// Pushes the cache, which maps the latest patterns to their compiled data.
fn kept(machine: &mut Machine) -> Result<Slot> {
    let cache = machine.made(Key::RegexCache, |runtime| runtime.map(0))?;
    Ok(machine.root_value(cache).push())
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

/// Fails unless the memory limit leaves room for `bytes` more.
fn check_room(machine: &mut Machine, bytes: usize) -> Result<()> {
    machine.charge(bytes)?;
    machine.refund(bytes);
    Ok(())
}

/// Pays for compiling a pattern from a machine's fuel and memory.
struct Account<'a> {
    machine: &'a mut Machine,
    scratch: &'a mut Scratch,
}

impl Budget for Account<'_> {
    type Error = Fault;

    fn spend(&mut self, fuel: usize) -> Result<()> {
        self.machine.spend(fuel)
    }

    fn take(&mut self, bytes: usize) -> Result<()> {
        self.scratch.take(self.machine, bytes)
    }

    fn check_room(&mut self, bytes: usize) -> Result<()> {
        check_room(self.machine, bytes)
    }
}

impl From<BadPattern> for Fault {
    fn from(BadPattern(message): BadPattern) -> Fault {
        Fault::parse(message)
    }
}

fn compile(machine: &mut Machine, pattern: Slot) -> Result<Matcher> {
    // A payment may move the string, so it is copied. One byte too many is enough to be refused.
    let pattern = machine.text_at(pattern).as_str();
    let pattern = pattern[..pattern.ceil_char_boundary(LONGEST_PATTERN + 1)].to_owned();
    with_scratch(machine, |machine, scratch| {
        cheney_regex::compile(&pattern, &mut Account { machine, scratch })
    })
}

/// Pushes the compiled data for a pattern, from the cache if it is there.
pub(super) fn compiled_for(machine: &mut Machine, pattern: Slot) -> Result<Slot> {
    let kept = kept(machine)?;
    if let Some(data) = machine.map_get(kept, pattern)? {
        return Ok(data);
    }
    let mut matcher = compile(machine, pattern)?;
    let (offsets, bytes) = (vec![UNSET; matcher.offset_count()], matcher.bytes());
    let data =
        machine.data(HostValue::new(RefCell::new(Compiled { matcher, offsets, bytes })), bytes)?;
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
    let bytes = compiled_of(machine.opaque_at(regex)).matcher.thread_bytes();
    check_room(machine, bytes)?;
    compiled_of(machine.opaque_at(regex)).matcher.add_threads();
    recharge(machine, regex)
}

/// Charges for the caches that a search has built. If that passes the memory limit, they are freed.
#[cold]
fn recharge(machine: &mut Machine, regex: Slot) -> Result<()> {
    let data = machine.opaque_at(regex).get(COMPILED).push();
    let measure = |machine: &mut Machine| {
        let mut compiled = compiled_in(machine.get(data));
        compiled.bytes = compiled.matcher.bytes();
        drop(compiled);
        machine.note_host_change(data);
        machine.flush_host_charges()
    };
    let outcome = measure(machine);
    if outcome.is_err() {
        compiled_in(machine.get(data)).matcher.shrink();
        measure(machine)?;
    }
    machine.pop_to(data);
    outcome.and_then(|()| limit_kept(machine))
}
