//! Switching fibers for machine code, by the interpreter's own handlers.
//!
//! A resumed fiber runs in the *resumptions* of its frames: the units that start just after their
//! calls. So a `resume` is a loop of calls, innermost frame first, and a `yield` returns through
//! every unit of the fiber.

use cheney_gc::raw::Word;
use cheney_jit::abi::DEOPTIMISED;

use super::crossing::{OpaqueMachine, Point, Position, Registers, Reply, Resume};
use crate::interpreter::Switch;
use crate::machine::Machine;

/// The helper for a `resume`. It gives `None` if it has changed nothing.
///
/// # Safety
/// A unit has flushed its frames for the call at `point`, and passed `registers`. The fiber and the
/// value are in the call's first two slots.
#[inline(always)]
pub(super) unsafe fn resume(
    machine: OpaqueMachine,
    registers: Registers,
    point: Point,
) -> Option<Reply> {
    // SAFETY: the flushed frames make valid registers for a handler, as the bounds are current.
    // Each switch leaves them at an operation, so its unit's contract holds as it does for ours.
    unsafe {
        let mut switch = machine.switch_at(registers, point);
        switch.resume()?;
        loop {
            while switch.try_return().is_some() {}
            let Some(code) = machine.code_at(switch.ip()) else {
                hand_over(machine, &switch, Machine::count_interpreted_resumption);
                break;
            };
            let (frame, calls, fuel) = switch.position();
            let Reply { value, fuel } = machine.run_unit(code, Registers { frame, calls, fuel });
            if value == DEOPTIMISED {
                break;
            }
            switch.return_with(Word(value), fuel);
        }
        Some(machine.follow_callee(registers, |machine, frame| machine.finish_resume(point, frame)))
    }
}

/// The helper for a `yield`. It gives `None` if it has changed nothing.
///
/// # Safety
/// A unit has flushed its frames for the call at `point`, and passed `registers`. The value is in
/// the call's second slot.
#[inline(always)]
pub(super) unsafe fn suspend(
    machine: OpaqueMachine,
    registers: Registers,
    point: Point,
) -> Option<()> {
    // SAFETY: the flushed frames make valid registers for a handler, as the bounds are current.
    unsafe {
        let mut switch = machine.switch_at(registers, point);
        switch.suspend()?;
        hand_over(machine, &switch, |_| {});
    }
    Some(())
}

/// Leaves the machine ready to interpret from where `switch` is, and then runs `work`.
///
/// # Safety
/// The switch's registers are valid, and any unit of its frames has flushed them.
#[inline(always)]
unsafe fn hand_over(machine: OpaqueMachine, switch: &Switch, work: impl FnOnce(&mut Machine)) {
    let (frame, calls, fuel) = switch.position();
    // SAFETY: every frame is on the stack, and the innermost is at the switch's operation.
    unsafe {
        machine.cross(Registers { frame, calls, fuel }, Position::At(switch.ip()), |machine, _| {
            work(machine);
            Resume::Interpreter
        });
    }
}
