//! Resuming a fiber that has yielded, and yielding. The slow paths in `slow/fibers.rs` do the same
//! more plainly, so read those first.

use cheney_gc::raw::{Object, WORD, Word};

use super::natives::optional_argument;
use super::*;
use crate::interpreter::registers::keep_branch;
use crate::runtime::Slot;
use crate::runtime::code::Ip;
use crate::runtime::fuel::VALUES_PER_UNIT;
use crate::runtime::object::array::{FIRST, follow};
use crate::runtime::object::fiber::{self, State};
use crate::runtime::object::kind;
use crate::runtime::stack::{Boundary, Starter};
use crate::runtime::value::{Bits, NIL};

/// Copies a fiber's frames above the operation's base, and returns `value` from its `yield`.
#[inline(always)]
pub(in crate::interpreter) unsafe fn resume(
    registers: &mut Registers,
    fiber: Object,
    value: Word,
) -> Option<Flow> {
    // SAFETY: the caller has checked that it is a fiber. A waiting fiber has a frames object with
    // the counts that it records, and at least one return address. The room for slots, return
    // addresses and boundaries is checked before anything is written.
    unsafe {
        require(*fiber.word(fiber::STATE) == State::Waiting.word())?;
        let frames = follow(fiber, fiber::FRAMES);
        let (bounds, boundaries) = (registers.bounds(), registers.boundaries());
        let (slots, calls) =
            ((*fiber.word(fiber::SLOTS)).count(), (*fiber.word(fiber::CALLS)).count());
        let (base, saved) = (registers.base().add(1), frames.word(fiber::return_addresses(frames)));
        require(base.wrapping_add(slots) < bounds.frames_end)?;
        require(registers.calls.wrapping_add(calls) <= bounds.calls_end)?;
        require(boundaries.len() < boundaries.capacity())?;
        require(!fiber::is_portable(*saved.add(calls - 1)))?;
        let counts = registers.heap().try_edit(fiber, fiber::STATE, fiber::WORDS)?;
        let emptied = registers.heap().try_edit(frames, FIRST, slots)?;
        registers.spend()?;

        *base.sub(1) = Word::reference(fiber);
        registers.calls.write(registers.ip);
        boundaries.as_mut_ptr().add(boundaries.len()).write(Boundary {
            starter: Starter::Fiber,
            base: Slot(base.offset_from_unsigned(bounds.first_slot)),
            depth: registers.calls.offset_from_unsigned(bounds.first_call) + 1,
            outer: Slot(registers.frame.offset_from_unsigned(bounds.first_slot)),
        });
        boundaries.set_len(boundaries.len() + 1);
        for index in 0..slots {
            *base.add(index) = emptied.word(FIRST + index).replace(NIL);
            keep_branch();
        }
        for index in 1..calls {
            registers.calls.add(index).write(Ip::from_word(*saved.add(index - 1)));
            keep_branch();
        }
        registers.calls = registers.calls.add(calls);
        registers.ip = Ip::from_word(*saved.add(calls - 1));
        registers.frame = base.add((*fiber.word(fiber::BASE)).count());
        counts.set(fiber::STATE, State::Running.word());
        counts.set(fiber::CALLS, Word::from_count(0));
        registers.give(value);
    }
    Some(Flow::Returned)
}

/// Clears the dead slots of the running frame, and of its callers down to `first_call`.
#[inline(always)]
unsafe fn clear_dead_slots(registers: &Registers, first_call: *mut Ip) {
    let (mut ip, mut frame, mut calls) = (registers.ip, registers.frame, registers.calls);
    // SAFETY: each of those frames is at a call in live code, which lists dead slots of that frame
    // and whose base leads to the frame below.
    unsafe {
        while calls > first_call {
            ip.operation().dead_slots().for_each(|slot| *frame.add(slot.0 as usize) = NIL);
            calls = calls.sub(1);
            ip = *calls;
            frame = frame.sub(ip.operation().base().0 as usize);
        }
    }
}

/// Saves the running fiber's frames, and gives `value` to its resumer.
#[inline(always)]
pub(in crate::interpreter) unsafe fn suspend(
    registers: &mut Registers,
    value: Word,
) -> Option<Flow> {
    // SAFETY: the fiber is in the slot just below its boundary's base, and the resumer's return
    // address is just below the boundary's depth. The room in its frames object is checked.
    unsafe {
        let (bounds, boundaries) = (registers.bounds(), registers.boundaries());
        let boundary = *boundaries.last()?;
        require(boundary.starter == Starter::Fiber)?;
        let base = bounds.first_slot.add(boundary.base.0);
        let first_call = bounds.first_call.add(boundary.depth);
        require(first_call > bounds.watermark)?;

        let fiber = object(*base.sub(1))?;
        let frames = follow(fiber, fiber::FRAMES);
        let slots = registers.base().offset_from_unsigned(base);
        let calls = registers.calls.offset_from_unsigned(first_call);
        let cost = 1 + ((slots + calls) / VALUES_PER_UNIT) as i64;
        require(
            slots <= frames.long_layout().slots() && calls * WORD < frames.long_layout().raw(),
        )?;
        require(cost <= registers.fuel)?;
        let saved = fiber::return_addresses(frames);
        let counts = registers.heap().try_edit(fiber, fiber::STATE, fiber::WORDS)?;
        let values = registers.heap().try_edit(frames, FIRST, slots)?;
        let addresses = registers.heap().try_edit(frames, saved, calls + 1)?;
        clear_dead_slots(registers, first_call);
        for index in 0..slots {
            // Nothing reads the saved slots while the fiber runs, so it is harmless to bail out
            // half way.
            require(registers.heap().try_store_in(values, FIRST + index, *base.add(index)))?;
        }
        for index in 0..calls {
            addresses.set(saved + index, (*first_call.add(index)).word());
            keep_branch();
        }
        addresses.set(saved + calls, registers.ip.word());
        counts.set(fiber::STATE, State::Waiting.word());
        counts.set(fiber::SLOTS, Word::from_count(slots));
        counts.set(fiber::CALLS, Word::from_count(calls + 1));
        counts.set(fiber::BASE, Word::from_count(registers.frame.offset_from_unsigned(base)));

        boundaries.pop();
        registers.fuel -= cost;
        registers.calls = first_call.sub(1);
        registers.ip = *registers.calls;
        registers.frame = bounds.first_slot.add(boundary.outer.0);
        registers.give(value);
    }
    Some(Flow::Returned)
}

handlers! {
    fn Resume(r) {
        resume(r, object_with(r.left::<F>(), kind::FIBER)?, optional_argument(r, 0))
    }

    /// Checks that the loop is over a fiber, and falls through to [`NextInFiber`].
    fn NextIsFiber(r) {
        object_with(r.left::<F>(), kind::FIBER).map(|_| Flow::Next)
    }

    fn NextInFiber(r) {
        resume(r, object_with(r.left::<F>(), kind::FIBER)?, NIL)
    }

    fn Yield(r) {
        r.cached::<F>()?;
        suspend(r, optional_argument(r, 0))
    }
}
