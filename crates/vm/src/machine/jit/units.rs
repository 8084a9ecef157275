//! The machine's units of machine code, what each assumes, and dropping those that are outdated.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cheney_gc::raw::{Cell, Descriptor, Marks, Tracer};
use cheney_jit::{CallPoint, Compiled, Site, Size};
use cheney_slots::{Operation, Place, Slot};
use foldhash::{HashMap, HashSet};

use super::Jit;
use super::executable::Executable;
use super::jobs::Waiting;
use super::profile::Profile;
use super::report::event;
use super::tables::Tables;
use crate::machine::Machine;
use crate::machine::code::Ip;
use crate::machine::descriptors::{Descriptors, Entry};

/// What must stay true for a unit to be right.
#[derive(Default)]
pub(super) struct Assumptions {
    /// These descriptors keep their meanings.
    pub descriptors: HashSet<Descriptor>,
    /// These globals keep their values.
    pub handles: HashSet<Cell>,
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

pub(super) struct Unit {
    pub start: Site,
    pub place: String,
    pub assumptions: Assumptions,
    /// The number of jobs that had been started, including this unit's.
    pub job: u32,
    pub size: Size,
    /// There is no code while the unit is being compiled.
    pub code: Option<Executable>,
    pub maps: Arc<Compiled>,
    pub calls: Vec<Call>,
    /// How often each guard has failed in a way that recompiling could avoid.
    pub failures: Vec<u32>,
    pub entries: u32,
    pub charged: usize,
    /// A dropped unit is never entered again, and is kept only while it may be on the native stack.
    pub is_dropped: bool,
}

impl Unit {
    /// Whether a guard has failed again, after its first failure had its operation profiled.
    pub fn has_failing_guards(&self) -> bool {
        self.failures.iter().any(|&count| count > 1)
    }
}

#[derive(Default)]
pub(super) struct Units {
    /// The units, indexed by number.
    list: Vec<Option<Box<Unit>>>,
    pub tables: Tables,
    /// The units that are being compiled, oldest first.
    pub waiting: VecDeque<Waiting>,
    /// The root handle of every global that some unit assumes to be constant.
    pub constants: HashSet<Cell>,
    /// By class, the shapes that units have been compiled for.
    pub shapes: HashMap<Descriptor, HashSet<Descriptor>>,
    /// Counts the units that have been dropped, so that running code can notice.
    pub epoch: u64,
    has_dropped: bool,
    /// The memory that the JIT has been charged, and how much of that it has freed but not refunded.
    charged: usize,
    released: usize,
}

impl Units {
    pub fn add(&mut self, unit: Unit) -> u32 {
        let number = self.list.iter().position(Option::is_none).unwrap_or_else(|| {
            self.list.push(None);
            self.list.len() - 1
        });
        self.list[number] = Some(Box::new(unit));
        number as u32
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

impl Jit {
    /// Invalidates a unit. Its entry point stays trapped until it next runs.
    pub(super) fn drop_unit(&mut self, number: u32, why: &str) {
        let unit = &mut self.units[number];
        unit.is_dropped = true;
        let site = unit.start;
        let place = unit.place.clone();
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
            self.units.epoch += 1;
            self.units.has_dropped = true;
            self.stats.dropped += 1;
            self.report(|| event(place, format!("dropped, as {why}")));
            if !self.running.is_active() {
                self.units.free_dropped();
            }
        }
    }

    fn drop_units(&mut self, why: &str, is_outdated: impl Fn(&Unit) -> bool) {
        for number in 0..self.units.list.len() {
            let unit = self.units.list[number].as_ref();
            if unit.is_some_and(|unit| !unit.is_dropped && is_outdated(unit)) {
                self.drop_unit(number as u32, why);
            }
        }
    }

    fn drop_profiles(&mut self, is_outdated: impl Fn(Descriptor) -> bool) {
        for (function, profile) in self.profiles.extract_if(|&function, _| is_outdated(function)) {
            self.units.released += Profile::cost(profile.operations.len());
            self.units.tables.unlist(function);
        }
        self.sample_counts.retain(|&function, _| !is_outdated(function));
        self.too_deep.retain(|&function| !is_outdated(function));
        self.units.tables.clear_lookups();
    }

    fn take_released(&mut self) -> usize {
        self.units.charged -= self.units.released;
        std::mem::take(&mut self.units.released)
    }
}

/// The hooks that the lower layers call. A hook that returns a number returns the bytes to refund.
impl Jit {
    /// Keeps alive the shapes of a live class that code has been compiled for. Instances of a shape
    /// often all die, and are then made again.
    pub fn trace(&self, class: Descriptor, tracer: &mut dyn Tracer) {
        let shapes = self.units.shapes.get(&class).into_iter().flatten();
        shapes.for_each(|&shape| tracer.descriptor(shape));
    }

    /// Drops the units and profiles that depend on dead descriptors.
    pub fn sweep(&mut self, marks: &Marks) -> usize {
        let is_dead = |descriptor: Descriptor| !marks.is_marked(descriptor);
        let rests_on_the_dead =
            |unit: &Unit| unit.assumptions.descriptors.iter().copied().any(is_dead);
        self.drop_units("something that it used has been collected", rests_on_the_dead);
        self.drop_profiles(is_dead);
        self.units.shapes.retain(|&class, shapes| {
            shapes.retain(|&shape| !is_dead(shape));
            !is_dead(class)
        });
        self.take_released()
    }

    /// Drops all machine code and all profiles.
    pub fn forget(&mut self, why: &str) -> usize {
        self.drop_units(why, |_| true);
        self.drop_profiles(|_| true);
        (self.units.constants, self.units.shapes) = Default::default();
        // A running unit now only deoptimises, so it never reads the tables again.
        self.units.released += std::mem::take(&mut self.units.tables).cost();
        self.take_released()
    }

    /// Notes that a global is being defined. That alone is no sign that it will change again, so it
    /// matters only if a unit assumes the old value.
    #[inline]
    pub fn note_definition(&mut self, handle: Cell) {
        if self.units.constants.contains(&handle) {
            self.note_assignment(handle);
        }
    }

    /// Notes that a global is not constant, and drops the units that assume it is.
    fn note_assignment(&mut self, handle: Cell) {
        if self.assigned.insert(handle) && self.units.constants.remove(&handle) {
            let why = "a global that it took to be constant has changed";
            self.drop_units(why, |unit| unit.assumptions.handles.contains(&handle));
        }
    }

    /// Notes that the program can notice a missing allocation, and drops the units that may omit one.
    pub fn note_interest_in_objects(&mut self) {
        if !std::mem::replace(&mut self.allocations_are_visible, true) {
            self.drop_units("the program looks at the collector", |_| true);
        }
    }
}

impl Machine {
    /// Charges memory to the JIT, up to a quarter of the limit. It never collects.
    pub(super) fn charge_for_jit(&mut self, bytes: usize) -> bool {
        let released = self.jit.take_released();
        self.refund(released);
        let is_charged = self.jit.units.charged + bytes <= self.options.heap.max_memory / 4
            && self.heap.try_charge(bytes);
        if is_charged {
            self.jit.units.charged += bytes;
        }
        is_charged
    }

    /// Notes that a function has been translated, and so which globals it may assign.
    #[cold]
    pub(in crate::machine) fn note_translation(&mut self, function: Descriptor) {
        if !self.jit.is_on() {
            return;
        }
        for handle in assigned_globals(&self.realm.descriptors, function) {
            self.jit.note_assignment(handle);
        }
        self.count_samples(function, 0);
    }
}

/// The globals that a descriptor's code assigns, if it is a function that has been translated.
pub(super) fn assigned_globals(
    descriptors: &Descriptors,
    function: Descriptor,
) -> impl Iterator<Item = Cell> {
    let translated = match descriptors.get(function) {
        Some(Entry::Function(record)) => record.code.as_ref().map(|code| (record.module, code)),
        _ => None,
    };
    translated.into_iter().flat_map(|(module, code)| {
        let module = descriptors.module(module);
        code.slots.operations().iter().filter_map(|operation| match *operation {
            Operation::SetGlobal { name, .. }
            | Operation::Arithmetic { target: Place::Global(name), .. } => {
                Some(module.global_cell(name).expect("it has been linked"))
            }
            _ => None,
        })
    })
}
