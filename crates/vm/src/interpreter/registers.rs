//! The registers that handlers work with, and the invariants that make handlers sound.
//!
//! # Invariants
//!
//! Every unsafe function here and in `handlers` needs *valid* registers. The translator and the
//! driver together guarantee this:
//!
//! - `ip` points at an operation of the handler's own op, in live code that never runs off its end.
//! - Each slot that the operation names is in the frame, and each root handle is in use. A frame
//!   whose base is below `Bounds::frames_end` is wholly within the stack.
//! - Every slot and root handle holds a current value, and nothing collects while handlers run.
//! - What a cache holds is true of any object with the header in its key.
//! - The driver lends the machine as a pointer. Handlers borrow one part of it at a time, never the
//!   whole, so that no borrow overlaps another.

use std::marker::PhantomData;
use std::ptr;

use cheney_gc::raw::{Fresh, Header, Object, RawHeap, RootHandle, Word, WordIndex};
use cheney_slots::Slot;

use crate::machine::Machine;
use crate::runtime::code::form::Operands;
use crate::runtime::code::{Callee, Found, Ip, Location, Operation, Source};
use crate::runtime::stack::Boundary;
use crate::runtime::value::Bits;

/// The limits that handlers check, and the registers that they saved when they last bailed out.
#[derive(Debug)]
pub(crate) struct Bounds {
    /// The starts of the stack of values and the stack of return addresses.
    pub(super) first_slot: *mut Word,
    pub(super) first_call: *mut Ip,
    /// A new frame must start below this.
    pub frames_end: *mut Word,
    /// A return address must go below this.
    pub calls_end: *mut Ip,
    /// A return at this depth must take the slow path, which lowers the watermark.
    pub(super) watermark: *mut Ip,
    pub(super) exit_frame: *mut Word,
    pub(super) exit_calls: *mut Ip,
    /// The native stack pointer.
    #[cfg_attr(not(sibling_calls), allow(dead_code))]
    pub(super) exit_stack_pointer: usize,
}

// SAFETY: these point into the machine's own stacks, and are set afresh whenever handlers start.
unsafe impl Send for Bounds {}

impl Default for Bounds {
    fn default() -> Bounds {
        let (slot, call) = (ptr::null_mut(), ptr::null_mut());
        Bounds {
            first_slot: slot,
            first_call: call,
            frames_end: slot,
            calls_end: call,
            watermark: call,
            exit_frame: slot,
            exit_calls: call,
            exit_stack_pointer: 0,
        }
    }
}

/// The interpreter's state, which is small enough to stay in the processor's registers.
pub(super) struct Registers {
    pub ip: Ip,
    pub frame: *mut Word,
    pub machine: *mut Machine,
    pub fuel: i64,
    /// Where the next return address goes.
    pub calls: *mut Ip,
    pub accumulator: f64,
}

/// Where execution continues after a handler has finished.
pub(super) enum Flow {
    /// At the operation after `ip`.
    Next,
    /// At `ip`, which it has set.
    Jumped,
    /// After the call at `ip`, to which it has returned.
    Returned,
}

pub(super) trait Handler {
    /// Does the operation, or bails out with `None`, having changed nothing that its slow path
    /// reads.
    unsafe fn run(registers: &mut Registers) -> Option<Flow>;
}

/// A fusion: runs the handler `A` and then, unless that jumps, `B`.
pub(super) struct Then<A, B>(PhantomData<(A, B)>);

impl<A: Handler, B: Handler> Handler for Then<A, B> {
    #[inline(always)]
    unsafe fn run(registers: &mut Registers) -> Option<Flow> {
        // SAFETY: a fusion is chosen only where its ops follow one another.
        unsafe {
            match A::run(registers)? {
                Flow::Next => registers.ip = registers.ip.add(1),
                elsewhere => return Some(elsewhere),
            }
            B::run(registers)
        }
    }
}

/// Bails out unless `condition` holds.
#[inline(always)]
pub(super) fn require(condition: bool) -> Option<()> {
    if condition {
        Some(())
    } else {
        std::hint::cold_path();
        keep_branch();
        None
    }
}

/// Stops the compiler from merging a branch with another, or turning it into a conditional move.
/// Each branch that stays has its own history in the processor's predictor.
#[inline(always)]
pub(super) fn keep_branch() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// The object that `word` refers to. Bails out if it is no object.
#[inline(always)]
pub(super) fn object(word: Word) -> Option<Object> {
    let object = word.object();
    require(object.is_some())?;
    object
}

/// The object that `word` refers to. Bails out unless it has `header`.
#[inline(always)]
pub(super) unsafe fn object_with(word: Word, header: Header) -> Option<Object> {
    let object = object(word)?;
    // SAFETY: the caller passes a current value, so the object's header can be read.
    require(unsafe { object.header() } == header)?;
    Some(object)
}

impl Registers {
    #[inline(always)]
    pub unsafe fn operation<'a>(&self) -> &'a Operation {
        // SAFETY: `ip` points into live code, which only slow paths rewrite.
        unsafe { self.ip.operation() }
    }

    #[inline(always)]
    pub unsafe fn bounds<'a>(&self) -> &'a Bounds {
        // SAFETY: the machine outlives the handlers, and the bounds change only before and after
        // they run.
        unsafe { &(*self.machine).interpreter.bounds }
    }

    #[inline(always)]
    pub unsafe fn boundaries<'a>(&self) -> &'a mut Vec<Boundary> {
        // SAFETY: the machine outlives the handlers, and none of them borrows the boundaries twice.
        unsafe { &mut (*self.machine).runtime.realm.stack.boundaries }
    }

    #[inline(always)]
    pub unsafe fn callees<'a>(&self) -> &'a [Callee] {
        // SAFETY: the machine outlives the handlers, and only slow paths change the callees.
        unsafe { &(*self.machine).runtime.realm.descriptors.callees }
    }

    #[inline(always)]
    pub unsafe fn heap<'a>(&self) -> &'a mut RawHeap {
        // SAFETY: the machine outlives the handlers. Each caller makes one call on the heap, with
        // its arguments already computed, so no two borrows overlap.
        unsafe { &mut (*self.machine).runtime.heap }
    }

    #[inline(always)]
    pub unsafe fn slot(&self, Slot(index): Slot) -> *mut Word {
        // SAFETY: the translator keeps each slot that an operation names inside the frame.
        unsafe {
            let slot = self.frame.add(index as usize);
            debug_assert!(
                slot < self
                    .bounds()
                    .frames_end
                    .wrapping_add((*self.machine).runtime.realm.stack.margin)
            );
            slot
        }
    }

    #[inline(always)]
    pub unsafe fn root_value(&self, root: RootHandle) -> *const Word {
        // SAFETY: the root handles that live code names stay in use.
        unsafe { self.heap().root_address(root) }
    }

    /// The base of the operation's call, or the first slot of its row.
    #[inline(always)]
    pub unsafe fn base(&self) -> *mut Word {
        // SAFETY: the operation is live, and the translator keeps its base inside the frame.
        unsafe { self.slot(self.operation().base()) }
    }

    /// What the operation's cache holds.
    #[inline(always)]
    pub unsafe fn found(&self) -> Found {
        // SAFETY: `ip` points into live code.
        unsafe { self.operation().found() }
    }

    #[inline(always)]
    pub unsafe fn read(&self, location: Location) -> Word {
        // SAFETY: the location is an operand of the current operation, so it is a slot of the frame
        // or a root handle that is in use.
        unsafe {
            match location {
                Location::Slot(slot) => *self.slot(slot),
                Location::Constant(word) => word,
                Location::RootHandle(root) => *self.root_value(root),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn left<F: Operands>(&self) -> Word {
        // SAFETY: `F` is the operation's own form, so it decodes the operand as it was packed.
        unsafe { self.read(self.operation().left(F::FORM)) }
    }

    #[inline(always)]
    pub unsafe fn right<F: Operands>(&self) -> Word {
        // SAFETY: `F` is the operation's own form, so it decodes the operand as it was packed.
        unsafe { self.read(self.operation().right(F::FORM)) }
    }

    /// Both operands as floats. Any other value reads as NaN, and so does a number if a slow path
    /// has reset the accumulator.
    #[inline(always)]
    pub unsafe fn numbers<F: Operands>(&self) -> (f64, f64) {
        let number = |source, word: Word| match source {
            // WebAssembly reads the slot instead, because V8 would convert the accumulator to an
            // integer before every operation.
            Source::Accumulator if !cfg!(target_family = "wasm") => self.accumulator,
            _ => word.float(),
        };
        // SAFETY: the caller passes the operation's own form as `F`.
        unsafe {
            (number(F::FORM.left, self.left::<F>()), number(F::FORM.right, self.right::<F>()))
        }
    }

    /// The left operand. Bails out unless its header is the key of the operation's cache.
    #[inline(always)]
    pub unsafe fn cached<F: Operands>(&self) -> Option<Object> {
        // SAFETY: `F` is the operation's own form, and an operand is a current value.
        unsafe { object_with(self.left::<F>(), self.operation().key()) }
    }

    /// Finishes with a result for the target slot.
    #[inline(always)]
    pub unsafe fn give(&mut self, result: Word) -> Option<Flow> {
        // SAFETY: the translator keeps the target slot inside the frame.
        unsafe { *self.slot(self.operation().target()) = result };
        Some(Flow::Next)
    }

    /// Finishes with a store to an object's slot.
    #[inline(always)]
    pub unsafe fn store(&mut self, object: Object, index: WordIndex, value: Word) -> Option<Flow> {
        // SAFETY: the caller has checked that the object has a slot at `index`. The object and the
        // value are current, since handlers never collect.
        unsafe { self.heap().try_store(object, index, value) }.then_some(Flow::Next)
    }

    /// Starts a short object, whose slots the caller must fill.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, header: Header) -> Option<Fresh> {
        let layout = cheney_gc::raw::Layout::short(header);
        // SAFETY: `bump` has reserved the object's bytes, and a short object's first word is just
        // its header.
        unsafe {
            let fresh = self.heap().bump(layout.bytes())?;
            fresh.set(WordIndex::HEADER, Word(header.0.into()));
            Some(fresh)
        }
    }

    /// Bails out unless the slice has a unit of fuel left.
    #[inline(always)]
    pub fn require_fuel(&self) -> Option<()> {
        require(self.fuel > 0)
    }

    /// Spends a unit of fuel. The handler must not bail out afterwards, or the slow path would pay
    /// again.
    #[inline(always)]
    pub fn spend(&mut self) -> Option<()> {
        self.require_fuel()?;
        self.fuel -= 1;
        Some(())
    }

    /// Finishes with the operation's jump, which costs fuel if it is backward.
    #[inline(always)]
    pub unsafe fn jump<const BACKWARD: bool>(&mut self) -> Option<Flow> {
        keep_branch();
        if BACKWARD {
            self.spend()?;
        }
        // SAFETY: only the handlers of jumps call this, and their code is live.
        self.ip = unsafe { self.ip.jump_target() };
        Some(Flow::Jumped)
    }
}
