//! Tells the compiler where the machine's fields and the helpers are.

use std::mem::offset_of;

use cheney_gc::raw::inline;
use cheney_jit::abi::{Abi, MachineOffsets};

use super::helpers;
use crate::machine::Machine;
use crate::runtime::code::Operation;

pub(super) fn abi() -> Abi {
    Abi {
        machine: machine(),
        operation_bytes: size_of::<Operation>(),
        helpers: helpers::addresses(),
    }
}

fn machine() -> MachineOffsets {
    let heap = |field: usize| (offset_of!(Machine, runtime.heap) + field) as i32;
    MachineOffsets {
        free: heap(inline::FREE),
        limit: heap(inline::LIMIT),
        young_first: heap(inline::YOUNG_FIRST),
        young_bytes: heap(inline::YOUNG_BYTES),
        remembered_next: heap(inline::REMEMBERED_NEXT),
        remembered_end: heap(inline::REMEMBERED_END),
        log_next: heap(inline::LOG_NEXT),
        log_end: heap(inline::LOG_END),
        handles: heap(inline::ROOT_TABLE),
        frames_end: Machine::FRAMES_END as i32,
        calls_end: Machine::CALLS_END as i32,
        native_end: offset_of!(Machine, runtime.tiering.running.native_end) as i32,
        countdown: offset_of!(Machine, runtime.tiering.running.countdown) as i32,
        stub_arguments: offset_of!(Machine, runtime.tiering.running.stub_arguments) as i32,
        entries: offset_of!(Machine, runtime.tiering.units.tables.entries) as i32,
        entry_count: offset_of!(Machine, runtime.tiering.units.tables.entry_count) as i32,
        lookups: offset_of!(Machine, runtime.tiering.units.tables.lookups) as i32,
    }
}
