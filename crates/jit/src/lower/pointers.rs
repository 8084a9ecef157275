//! The three pointers that a unit is given, and keeps until it returns.
//!
//! As ordinary values they would be live everywhere and have thousands of uses, and Cranelift would
//! spend much of its time splitting them around calls. So the machine is in Cranelift's pinned
//! register, and the other two are in the native frame. Each is fetched where it is needed.

use cheney_layout::object::WORD;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlot, StackSlotData, StackSlotKind};
use cranelift_frontend::FunctionBuilder;

use super::Lowering;
use super::values::WORD_SHIFT;

#[derive(Clone, Copy)]
pub enum Pointer {
    Machine,
    /// The address of the unit's slot 0.
    Frame,
    /// Where the unit's first return address goes.
    Calls,
}

pub struct Pointers {
    /// The slot for each pointer. The machine's holds what the caller had in the pinned register.
    slots: [StackSlot; 3],
    /// The latest fetch of each, with its block, unless there has been a call since.
    fetched: [Option<(clif::Block, clif::Value)>; 3],
}

pub fn native_slot(out: &mut FunctionBuilder) -> StackSlot {
    out.create_sized_stack_slot(StackSlotData::new(
        StackSlotKind::ExplicitSlot,
        WORD as u32,
        WORD_SHIFT as u8,
    ))
}

impl Pointers {
    /// Puts away the pointers that a unit has just been given.
    pub fn new(out: &mut FunctionBuilder, given: [clif::Value; 3]) -> Pointers {
        let [machine, frame, calls] = given;
        let outer = out.ins().get_pinned_reg(I64);
        out.ins().set_pinned_reg(machine);
        let slots = [outer, frame, calls].map(|value| {
            let slot = native_slot(out);
            out.ins().stack_store(I64, value, slot, 0);
            slot
        });
        Pointers { slots, fetched: given.map(|value| out.current_block().zip(Some(value))) }
    }

    pub fn forget(&mut self) {
        self.fetched = [None; 3];
    }

    /// Notes that `next` is reached only from `block`, so that it may use the same fetches.
    pub fn carry(&mut self, block: Option<clif::Block>, next: clif::Block) {
        let fetches = self.fetched.iter_mut().flatten();
        fetches.filter(|(own, _)| Some(*own) == block).for_each(|(own, _)| *own = next);
    }
}

impl Lowering<'_> {
    pub fn pointer(&mut self, pointer: Pointer) -> clif::Value {
        let block = self.out.current_block();
        if let Some((_, value)) =
            self.pointers.fetched[pointer as usize].filter(|&(own, _)| Some(own) == block)
        {
            return value;
        }
        let value = match pointer {
            Pointer::Machine => self.out.ins().get_pinned_reg(I64),
            _ => self.out.ins().stack_load(I64, I64, self.pointers.slots[pointer as usize], 0),
        };
        self.pointers.fetched[pointer as usize] = block.zip(Some(value));
        value
    }

    /// Restores the pinned register, and returns a result and the fuel.
    pub fn return_with(&mut self, results: [clif::Value; 2]) {
        let outer =
            self.out.ins().stack_load(I64, I64, self.pointers.slots[Pointer::Machine as usize], 0);
        self.out.ins().set_pinned_reg(outer);
        self.out.ins().return_(&results);
    }
}
