//! The machine, as machine code sees it.

use std::mem::offset_of;

use cheney_gc::raw::{WordIndex, inline};
use cheney_jit::layout::{self, Layout, MachineLayout, ObjectLayout};

use super::helpers;
use crate::machine::Machine;
use crate::machine::object::{array, bytes, closure, kind, list, map, range, text};
use crate::machine::value::{ABSENT, FALSE, NIL, TRUE};

const _: () = {
    assert!(layout::TAG == inline::TAG && layout::NIL == NIL.0 && layout::ABSENT == ABSENT.0);
    assert!(layout::FALSE == FALSE.0 && layout::FALSE - 1 == TRUE.0);
    assert!(
        closure::VALUE.0 == 1 && range::START.0 == 1 && range::STEP.0 == 3 && range::LENGTH.0 == 4
    );
    assert!(
        list::ARRAY.0 == 1 && list::LENGTH.0 == 2 && bytes::STORE.0 == 1 && bytes::LENGTH.0 == 2
    );
    assert!(kind::MAP.short_slots() == 5 && layout::MOST_TEXT_BYTES as usize == 24 + text::SHORT);
};

pub(super) fn layout() -> Layout {
    Layout { machine: machine(), objects: objects(), helpers: helpers::addresses() }
}

fn machine() -> MachineLayout {
    let heap = |field: usize| (offset_of!(Machine, heap) + field) as i32;
    MachineLayout {
        free: heap(inline::FREE),
        limit: heap(inline::LIMIT),
        young_first: heap(inline::YOUNG_FIRST),
        young_bytes: heap(inline::YOUNG_BYTES),
        remembered_next: heap(inline::REMEMBERED_NEXT),
        remembered_end: heap(inline::REMEMBERED_END),
        log_next: heap(inline::LOG_NEXT),
        log_end: heap(inline::LOG_END),
        cells: heap(inline::CELLS),
        frames_end: offset_of!(Machine, bounds.frames_end) as i32,
        calls_end: offset_of!(Machine, bounds.calls_end) as i32,
        native_end: offset_of!(Machine, jit.running.native_end) as i32,
        answer: offset_of!(Machine, jit.running.answer) as i32,
        countdown: offset_of!(Machine, jit.running.countdown) as i32,
        entries: offset_of!(Machine, jit.units.tables.entries) as i32,
        entry_count: offset_of!(Machine, jit.units.tables.entry_count) as i32,
        lookups: offset_of!(Machine, jit.units.tables.lookups) as i32,
    }
}

fn objects() -> ObjectLayout {
    let word = |index: WordIndex| index.0 as u32;
    ObjectLayout {
        text: kind::TEXT.0,
        prefix: kind::PREFIX.0,
        list: kind::LIST.0,
        array: kind::ARRAY.0,
        bytes: kind::BYTES.0,
        map: kind::MAP.0,
        table: kind::TABLE.0,
        variable_box: kind::BOX.0,
        range: kind::RANGE.0,
        first_item: word(array::FIRST),
        prefix_buffer: word(text::BUFFER),
        text_size: word(text::SIZE),
        text_bytes: word(text::BYTES),
        list_storage: word(list::ARRAY),
        list_length: word(list::LENGTH),
        first_capacity: list::FIRST_CAPACITY as u32,
        map_table: word(map::TABLE),
        map_length: word(map::LENGTH),
        map_used: word(map::USED),
        map_first_live: word(map::FIRST_LIVE),
        map_additions: word(map::ADDITIONS),
        range_start: word(range::START),
        range_step: word(range::STEP),
        range_length: word(range::LENGTH),
    }
}
