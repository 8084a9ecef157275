//! `gc`, and weak references.

use cheney_gc::Collection;

use super::definitions::native;
use crate::machine::Machine;
use crate::runtime::{Arguments, Definition, Result, Slot};

pub(super) static MEMBERS: [Definition; 2] =
    [native("collect", 0, 0, collect), native("stats", 0, 0, stats)];

pub(super) static WEAK_REF_METHODS: [Definition; 1] = [native("get", 0, 0, get)];

/// The price is fixed, since a count of fuel must not depend on the collector.
const COLLECTION_FUEL: usize = 1000;

fn collect(machine: &mut Machine, _: Arguments) -> Result<Slot> {
    machine.spend(COLLECTION_FUEL)?;
    machine.poll_interrupt()?;
    machine.collect(Collection::Major);
    Ok(machine.nil())
}

/// Pause times are left out, as they would give a clock to a script that has not been granted one.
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

pub(super) fn weak_ref(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.weak_ref(arguments.at(0))
}

fn get(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.weak_target(arguments.this()).expect("it is a method of weak references").push())
}
