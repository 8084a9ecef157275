//! `gc`, and weak references.

use cheney_gc::Collection;

use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// The garbage collector.
        gc -> Module, SeesCollector = Namespace(MEMBERS);
        /// Gives a reference that doesn't keep the value alive.
        WeakRef(value) -> WeakRef, SeesCollector = Native(weak_ref);
    }

    static MEMBERS {
        /// Runs a major collection.
        collect() -> Nil, SeesCollector = Native(collect);
        /// Gives a map of the collector's counts and sizes.
        stats() -> Map, SeesCollector = Native(stats);
    }

    pub(super) static WEAK_REF_METHODS {
        /// Gives the value, or nil once it has been collected.
        get() -> Any, SeesCollector = Native(get);
    }
}

/// The least fuel for `gc.collect()`.
const COLLECTION_FUEL: usize = 1000;

/// Pays for the objects and the stack that survive, which are known only afterwards. The bytes that
/// were copied would be a closer measure, but they depend on the collector, and fuel must not.
fn collect(machine: &mut Machine, _: Arguments) -> Result<Slot> {
    machine.spend(COLLECTION_FUEL)?;
    machine.poll_interrupt()?;
    machine.collect(Collection::Major);
    let (live, slots) = (machine.heap.in_use(), machine.top().0);
    machine.spend_on_bytes(live)?;
    machine.spend_on_values(slots)?;
    Ok(machine.nil())
}

/// Leaves out the pause times, which would give a clock to a script that has not been granted one.
fn stats(machine: &mut Machine, _: Arguments) -> Result<Slot> {
    let stats = machine.gc_stats();
    let figures = [
        ("collections", stats.minor_collections + stats.major_collections + stats.steps),
        ("minorCollections", stats.minor_collections),
        ("majorCollections", stats.major_collections),
        ("allocated", stats.allocated),
        ("copied", stats.copied),
        ("promoted", stats.promoted),
        ("inUse", stats.in_use as u64),
        ("footprint", stats.footprint as u64),
    ];
    let map = machine.map(figures.len())?;
    for (name, figure) in figures {
        let name = machine.text(name)?;
        machine.runtime.map_set(map, name, machine.number(figure as f64))?;
        machine.pop_to(name);
    }
    Ok(map)
}

fn weak_ref(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.weak_ref(arguments.at(0))
}

fn get(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.weak_target(arguments.this()).expect("it is a method of weak references").push())
}
