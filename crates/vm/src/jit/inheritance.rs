//! What a fork's JIT gets from its snapshot.
//!
//! Machine code has no address of any one machine in it. It names descriptors and root handles,
//! which a fork has the same of, and reaches all else through the machine that runs it. So forks
//! share their snapshot's code and side tables, which never change. Each has its own counters and
//! drops units by itself, and copies a function's feedback when it first adds to that.

use std::sync::Arc;

use cheney_gc::raw::{Descriptor, RootHandle};
use cheney_jit::{Options, Site};
use foldhash::{HashMap, HashSet};

use super::Tiering;
use super::executable::synchronise;
use super::hooks::assigned_globals;
use super::jobs::Installed;
use super::profile::Profile;
use super::tables::Tables;
use super::units::{Source, Unit};
use crate::runtime::Runtime;
use crate::runtime::fuel::Count;

pub(crate) struct Inheritance {
    /// A fork can't find these two out, because it does not translate the functions that show them.
    assigned: HashSet<RootHandle>,
    allocations_are_visible: bool,
    /// What the code was compiled for. A fork that differs starts with none.
    options: Options,
    /// The memory that the rest is charged, in each fork.
    cost: usize,
    profiles: HashMap<Descriptor, Profile>,
    units: Vec<SharedUnit>,
    tables: Tables,
    constants: HashSet<RootHandle>,
    shapes: HashMap<Descriptor, HashSet<Descriptor>>,
    jobs: u32,
    lookup_keys: u32,
}

struct SharedUnit {
    /// The code passes this to its helpers, so it is the same in every fork.
    number: u32,
    start: Site,
    source: Arc<Source>,
    installed: Installed,
    is_entered: bool,
}

impl Tiering {
    /// Installs the code that is being compiled, waiting for it if need be.
    pub fn finish_jobs(runtime: &mut Runtime) {
        runtime.install_due(Count::MAX);
    }

    /// What a fork's JIT starts with, and the memory that this JIT is charged, which a fork doesn't
    /// owe.
    pub fn bequeath(runtime: &Runtime) -> (Inheritance, usize) {
        let (tiering, descriptors) = (&runtime.tiering, &runtime.realm.descriptors);
        let (units, mut assigned) = (&tiering.units, tiering.assigned.clone());
        for function in descriptors.all() {
            assigned.extend(assigned_globals(descriptors, function));
        }
        let share = |(number, unit): (u32, &Unit)| {
            let code = unit.code.clone().filter(|_| !unit.is_dropped)?;
            Some(SharedUnit {
                number,
                start: unit.start,
                source: unit.source.clone(),
                installed: Installed { code, maps: unit.maps.clone(), charged: unit.charged },
                is_entered: units.starting_at(unit.ip) == Some(number),
            })
        };
        let mut profiles = tiering.profiles.clone();
        // Otherwise every fork might start to compile what was nearly hot, and end before it had.
        profiles.values_mut().for_each(|profile| profile.hotness = 0);
        let inheritance = Inheritance {
            assigned,
            allocations_are_visible: tiering.allocations_are_visible,
            options: runtime.compiler_options(),
            cost: units.charged - units.released,
            profiles,
            units: units.iter().filter_map(share).collect(),
            tables: units.tables.clone(),
            constants: units.constants.clone(),
            shapes: units.shapes.clone(),
            jobs: tiering.jobs,
            lookup_keys: tiering.lookup_keys,
        };
        (inheritance, units.charged)
    }

    /// Starts the JIT of a new fork. Its functions are still trapped where the snapshot's were.
    pub fn inherit(runtime: &mut Runtime, from: &Inheritance) {
        runtime.tiering.assigned = from.assigned.clone();
        runtime.tiering.allocations_are_visible = from.allocations_are_visible;
        let suits = runtime.tiering.is_on() && runtime.compiler_options() == from.options;
        if !(suits && from.cost > 0 && runtime.charge_for_jit(from.cost)) {
            return;
        }
        synchronise();
        let tiering = &mut runtime.tiering;
        tiering.profiles = from.profiles.clone();
        tiering.jobs = from.jobs;
        tiering.lookup_keys = from.lookup_keys;
        tiering.units.constants = from.constants.clone();
        tiering.units.shapes = from.shapes.clone();
        tiering.units.tables = from.tables.clone();
        for &function in from.profiles.keys() {
            let first = runtime.realm.descriptors.function(function).code().entry();
            tiering.units.tables.set_operations(function, first);
        }
        for SharedUnit { number, start, source, installed, is_entered } in &from.units {
            let ip = runtime.ip_of(*start);
            runtime.tiering.units.put(*number, Unit::new(*start, ip, source.clone()));
            runtime.give_code(*number, installed.clone());
            runtime.tiering.units.list_start(*number, *is_entered);
        }
        runtime.tiering.stats.inherited = from.units.len() as u64;
    }
}
