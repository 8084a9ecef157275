//! The machine's units of machine code, what each assumes, and dropping those that are outdated.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cheney_gc::raw::{Descriptor, RootHandle};
use cheney_jit::{CallPoint, Compiled, Reason, Site, Size};
use cheney_slots::Slot;
use foldhash::{HashMap, HashSet};

use super::Tiering;
use super::executable::Executable;
use super::jobs::Waiting;
use super::profile::Profile;
use super::report::event;
use super::tables::Tables;
use crate::runtime::Runtime;
use crate::runtime::code::Ip;

/// What must stay true for a unit to be right.
#[derive(Default)]
pub(super) struct Assumptions {
    /// These descriptors keep their meanings.
    pub descriptors: HashSet<Descriptor>,
    /// These globals keep their values.
    pub handles: HashSet<RootHandle>,
    /// The table of entries has one for each function up to this.
    pub last_callee: Option<Descriptor>,
    /// The lookup cache exists.
    pub has_lookups: bool,
}

/// A call point, with what the helpers need of it computed in advance.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub point: CallPoint,
    pub ip: Ip,
    pub target: Option<Slot>,
    /// The operations at which the unit can resume, each with its index.
    pub successors: [(Ip, u32); 3],
}

/// A unit that has code, as it is listed under the operation at which it starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub unit: u32,
    pub code: usize,
    /// Whether the interpreter enters it. Machine code always does.
    pub is_entered: bool,
}

/// What a unit was built from. It never changes, so forks share it.
pub(super) struct Source {
    pub place: String,
    pub assumptions: Assumptions,
    /// The number of jobs that had been started, including this unit's.
    pub job: u32,
    pub size: Size,
    /// Whether the code logs its writes.
    pub logs_writes: bool,
}

pub(super) struct Unit {
    pub start: Site,
    pub ip: Ip,
    pub source: Arc<Source>,
    /// There is no code while the unit is being compiled.
    pub code: Option<Arc<Executable>>,
    pub maps: Arc<Compiled>,
    pub calls: Vec<Call>,
    /// How often each guard has failed in a way that recompiling could avoid.
    pub failures: Vec<u32>,
    pub entries: u32,
    /// How often its loop has ended while a fiber was running.
    pub ends_in_fibers: u32,
    /// What entries from the interpreter have cost beyond what they gained, in units of fuel.
    pub overhead: u64,
    pub charged: usize,
    /// A dropped unit is never entered again, and is kept only while it may be on the native stack.
    pub is_dropped: bool,
}

impl Unit {
    /// A unit that has no code yet.
    pub fn new(start: Site, ip: Ip, source: Arc<Source>) -> Unit {
        Unit {
            start,
            ip,
            source,
            code: None,
            maps: Arc::default(),
            calls: Vec::new(),
            failures: Vec::new(),
            entries: 0,
            ends_in_fibers: 0,
            overhead: 0,
            charged: 0,
            is_dropped: false,
        }
    }

    /// Whether a guard has failed again, after its first failure had its operation profiled.
    pub fn has_failing_guards(&self) -> bool {
        self.failures.iter().any(|&count| count > 1)
    }

    /// Whether the guard that fails most leads to a path that had not run when the unit was built.
    pub fn mostly_lacks_a_path(&self) -> bool {
        let worst = self.maps.guards.iter().zip(&self.failures).max_by_key(|&(_, count)| count);
        worst.is_some_and(|(guard, _)| guard.reason == Reason::NeverRan && !guard.is_hoisted)
    }
}

#[derive(Default)]
pub(super) struct Units {
    /// The units, indexed by number.
    list: Vec<Option<Box<Unit>>>,
    /// The units that have code, by the address of the operation at which each starts.
    pub starts: HashMap<usize, Start>,
    pub tables: Tables,
    /// The units that are being compiled, oldest first.
    pub waiting: VecDeque<Waiting>,
    /// The root handle of every global that some unit assumes to be constant.
    pub constants: HashSet<RootHandle>,
    /// By class, the shapes that units have been compiled for.
    pub shapes: HashMap<Descriptor, HashSet<Descriptor>>,
    /// Counts the units that have been dropped, so that running code can notice.
    pub epoch: u64,
    has_dropped: bool,
    /// The memory that the JIT has been charged, and how much of that it has freed but not refunded.
    pub charged: usize,
    pub released: usize,
}

impl Units {
    pub fn add(&mut self, unit: Unit) -> u32 {
        let number = self.list.iter().position(Option::is_none).unwrap_or(self.list.len()) as u32;
        self.put(number, unit);
        number
    }

    pub fn put(&mut self, number: u32, unit: Unit) {
        self.list.resize_with(self.list.len().max(number as usize + 1), || None);
        self.list[number as usize] = Some(Box::new(unit));
    }

    /// Each unit, with its number.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &Unit)> {
        (0..).zip(&self.list).filter_map(|(number, unit)| Some((number, unit.as_deref()?)))
    }

    /// Lets a unit that has code be entered.
    pub fn list_start(&mut self, unit: u32, is_entered: bool) {
        let Unit { ip, code, .. } = &self[unit];
        let code = code.as_ref().expect("it is installed").addresses().start;
        self.starts.insert(ip.address(), Start { unit, code, is_entered });
    }

    /// The unit that the interpreter enters at an operation.
    #[inline(always)]
    pub fn starting_at(&self, ip: Ip) -> Option<u32> {
        self.starts.get(&ip.address()).filter(|start| start.is_entered).map(|start| start.unit)
    }

    /// Forgets a unit that never had code.
    pub fn remove(&mut self, number: u32) {
        self.list[number as usize] = None;
    }

    /// Frees the code that has been dropped. None may be running.
    pub fn free_dropped(&mut self) {
        if std::mem::take(&mut self.has_dropped) {
            for entry in &mut self.list {
                entry.take_if(|unit| unit.is_dropped && unit.code.is_some());
            }
        }
    }
}

impl Index<u32> for Units {
    type Output = Unit;

    #[inline]
    fn index(&self, number: u32) -> &Unit {
        self.list[number as usize].as_ref().expect("a unit is kept while anything names it")
    }
}

impl IndexMut<u32> for Units {
    fn index_mut(&mut self, number: u32) -> &mut Unit {
        self.list[number as usize].as_mut().expect("a unit is kept while anything names it")
    }
}

impl Tiering {
    /// Invalidates a unit. Its entry point stays trapped until it next runs.
    pub(super) fn drop_unit(&mut self, number: u32, why: &str) {
        let unit = &mut self.units[number];
        unit.is_dropped = true;
        let (site, ip) = (unit.start, unit.ip);
        let place = unit.source.place.clone();
        let has_code = unit.code.is_some();
        self.units.released += std::mem::take(&mut self.units[number].charged);
        if let Some(start) = self.entry_point_mut(site) {
            start.is_compiling &= has_code;
            start.unit = start.unit.filter(|_| !has_code);
        }
        if has_code {
            if site.index.0 == 0 {
                self.units.tables.set_code(site.function, None);
            }
            self.units.starts.remove(&ip.address());
            self.units.epoch += 1;
            self.units.has_dropped = true;
            self.stats.dropped += 1;
            self.report(|| event(place, format!("dropped, as {why}")));
            if !self.running.is_active() {
                self.units.free_dropped();
            }
        }
    }

    pub(super) fn drop_units(&mut self, why: &str, is_outdated: impl Fn(&Unit) -> bool) {
        for number in 0..self.units.list.len() {
            let unit = self.units.list[number].as_ref();
            if unit.is_some_and(|unit| !unit.is_dropped && is_outdated(unit)) {
                self.drop_unit(number as u32, why);
            }
        }
    }

    pub(super) fn drop_profiles(&mut self, is_outdated: impl Fn(Descriptor) -> bool) {
        for (function, profile) in self.profiles.extract_if(|&function, _| is_outdated(function)) {
            self.units.released += Profile::cost(profile.operations.len());
            self.units.tables.unlist(function);
        }
        self.sample_counts.retain(|&function, _| !is_outdated(function));
        self.too_deep.retain(|&function| !is_outdated(function));
        self.units.tables.clear_lookups();
    }

    pub(super) fn take_released(&mut self) -> usize {
        self.units.charged -= self.units.released;
        std::mem::take(&mut self.units.released)
    }
}

impl Runtime {
    /// Charges memory to the JIT, up to a quarter of the limit. It never collects.
    pub(super) fn charge_for_jit(&mut self, bytes: usize) -> bool {
        let released = self.tiering.take_released();
        self.refund(released);
        let is_charged = self.tiering.units.charged + bytes <= self.options.heap.max_memory / 4
            && self.heap.try_charge(bytes);
        if is_charged {
            self.tiering.units.charged += bytes;
        }
        is_charged
    }
}
