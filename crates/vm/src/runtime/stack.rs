//! The operand stack, whose slots are the roots, and the stack of return addresses beside it.
//!
//! Frames overlap: a call's callee and arguments become the first slots of the new frame. A
//! return address points at the call, which records the size of the caller's frame and the slot for
//! the result. Nothing points into the stack, so it can move and be copied freely.
//!
//! The frames of one fiber, task or call from the host are a *segment*, above a [`Boundary`].
//!
//! **Every slot holds a current value**, even one that is dead or not yet written: a collection
//! forwards all those below the top, and clears the rest.

use std::cell::{Cell, UnsafeCell};

use cheney_gc::raw::{Tracer, WORD, Word};
use cheney_gc::{Collection, OutOfMemory};
use cheney_slots as slots;

use super::attempt::Attempt;
use super::code::{Ip, Operation};
use super::value::{Bits, NIL};
use super::{Cause, Fault, Result, Runtime, Val};

/// How many extra slots are initialised whenever the stack grows.
const SLACK: usize = 192;
/// How many frames lie between the watermark and the running frame, so that returns seldom reach
/// it.
const WATERMARK_DISTANCE: usize = 24;
/// In an incremental heap, a recursion that has filled this many slots collects, even if it has
/// allocated nothing. Otherwise a single pause would have to scan them all.
const MAX_CHANGED_SLOTS: usize = 8192;
/// How many slots are replicated at a time. The batch is small because each slot may cause a large
/// copy.
const SLOTS_PER_BATCH: usize = 8;
/// The bytes that a return address is charged, allowing for a boundary at every second one.
const CALL_COST: usize = size_of::<Ip>() + size_of::<Boundary>() / 2;

/// The value of the top while it is unknown.
const POISONED: usize = usize::MAX;

/// A place on the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(crate) usize);

impl std::ops::Add<usize> for Slot {
    type Output = Slot;

    #[inline(always)]
    fn add(self, offset: usize) -> Slot {
        Slot(self.0 + offset)
    }
}

impl Slot {
    /// The stack slot for `slot` of the frame whose base is `self`.
    #[inline(always)]
    pub(crate) fn plus(self, slot: slots::Slot) -> Slot {
        self + slot.0 as usize
    }
}

/// Who started a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Starter {
    /// A script, by resuming the fiber in the slot below.
    Fiber,
    /// The host, by resuming the task in the slot below.
    Task,
    /// The host, which is waiting on the native stack.
    Host,
}

/// The bottom of a segment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boundary {
    pub starter: Starter,
    /// The first slot of the segment.
    pub base: Slot,
    /// The number of return addresses below it. The last of them is the starter's.
    pub depth: usize,
    /// The starter's frame.
    pub outer: Slot,
}

/// An active call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub ip: Ip,
    pub base: Slot,
    /// The number of return addresses below it.
    pub depth: usize,
    /// The number of boundaries below it.
    pub boundaries: usize,
}

pub(crate) struct Stack {
    /// No reference into the slots outlives a method, so `&self` is enough to push and write.
    slots: UnsafeCell<Vec<Word>>,
    /// The first slot not in use. Handlers don't update it.
    top: Cell<usize>,
    /// The running frame, and its operation.
    pub base: Slot,
    pub ip: Ip,
    pub calls: Vec<Ip>,
    pub boundaries: Vec<Boundary>,
    /// The size of the largest frame of any translated function. That many slots are ready above
    /// every frame's base, so a call need not know the size of its callee.
    pub margin: usize,
    /// The watermark. The frames of this many return addresses, which end at `clean_slots`, have
    /// not run since the last collection, so are unchanged and refer to nothing young.
    pub clean_calls: usize,
    clean_slots: Cell<usize>,
    /// The minimum for `clean_calls`, which makes a return from that depth take the slow path.
    return_stop: usize,
    /// A frame with fewer return addresses is waiting in machine code, so handlers must not go back
    /// to it. It is zero if there is none.
    pub floor: usize,
    /// During an incremental cycle, a copy of the lowest slots that refers to the objects'
    /// replicas. The flip swaps it for `slots`, so that no pause has to scan a deep stack. The
    /// collector charges for it.
    replica: Vec<Word>,
    pub charged: usize,
    is_growing: bool,
    /// While an attempt is under way, the slots must not move.
    pub(super) attempt: Attempt,
}

impl Default for Stack {
    fn default() -> Stack {
        Stack {
            slots: UnsafeCell::default(),
            top: Cell::new(0),
            base: Slot(0),
            ip: Ip::idle(),
            calls: Vec::new(),
            boundaries: Vec::new(),
            margin: 4,
            clean_calls: 0,
            clean_slots: Cell::new(0),
            return_stop: 0,
            floor: 0,
            replica: Vec::new(),
            charged: 0,
            is_growing: false,
            attempt: Attempt::None,
        }
    }
}

impl Stack {
    #[inline(always)]
    pub fn read(&self, slot: Slot) -> Word {
        // SAFETY: no method lets a reference to the slots escape, so this is the only one.
        unsafe { (&*self.slots.get())[slot.0] }
    }

    /// # Safety
    /// The word is current.
    #[inline(always)]
    pub unsafe fn write(&self, slot: Slot, word: Word) {
        if slot.0 < self.clean_slots.get() {
            self.clean_slots.set(slot.0);
        }
        // SAFETY: no method lets a reference to the slots escape, so this is the only one.
        unsafe { (&mut *self.slots.get())[slot.0] = word }
    }

    /// # Safety
    /// The word is current.
    #[inline(always)]
    pub unsafe fn push(&self, word: Word) -> Slot {
        let slot = self.top();
        // SAFETY: this is the only reference to the slots, and its last use is before `write` makes
        // another. The caller guarantees that the word is current.
        unsafe {
            let slots = &mut *self.slots.get();
            if slot.0 >= slots.len() {
                self.lengthen(slots, slot);
            }
            self.write(slot, word);
        }
        self.top.set(slot.0 + 1);
        slot
    }

    /// Initialises the slots up to `slot`, and some more.
    #[cold]
    fn lengthen(&self, slots: &mut Vec<Word>, slot: Slot) {
        let most = if self.attempt == Attempt::None { usize::MAX } else { slots.capacity() };
        assert!(slot.0 < most, "a builtin pushed many values without reserving slots");
        slots.resize(most.min(slot.0 + SLACK), NIL);
    }

    #[inline(always)]
    pub fn top(&self) -> Slot {
        debug_assert_ne!(self.top.get(), POISONED, "the top of the stack is stale");
        Slot(self.top.get())
    }

    /// In a debug build, makes any use of `ip` or the top fail until they are set again. Machine
    /// code updates neither.
    #[inline(always)]
    pub fn poison_position(&mut self) {
        if cfg!(debug_assertions) {
            self.top.set(POISONED);
            self.ip = Ip::idle();
        }
    }

    #[inline(always)]
    pub fn set_top(&self, top: Slot) {
        self.top.set(top.0);
    }

    /// All the initialised slots.
    #[inline(always)]
    pub fn slots(&mut self) -> &[Word] {
        self.slots.get_mut()
    }

    /// The address of the first slot. Whoever writes through it must put only current words there,
    /// and only above the watermark.
    #[inline(always)]
    pub fn first_slot(&mut self) -> *mut Word {
        self.slots.get_mut().as_mut_ptr()
    }

    /// The active calls, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        let (depth, boundaries) = (self.calls.len(), self.boundaries.len());
        let running = Frame { ip: self.ip, base: self.base, depth, boundaries };
        std::iter::successors(Some(running), |inner| {
            let depth = inner.depth.checked_sub(1)?;
            let ip = self.calls[depth];
            Some(match self.boundaries[..inner.boundaries].last() {
                Some(boundary) if boundary.depth == inner.depth => {
                    Frame { ip, base: boundary.outer, depth, boundaries: inner.boundaries - 1 }
                }
                _ => {
                    // SAFETY: a frame's slot 0 keeps its code alive.
                    let size = unsafe { ip.operation() }.base();
                    let base = Slot(inner.base.0 - size.0 as usize);
                    Frame { ip, base, depth, boundaries: inner.boundaries }
                }
            })
        })
    }

    /// The frames that an error can unwind: those above the host's innermost call or task.
    pub fn frames_above_host(&self) -> impl Iterator<Item = Frame> {
        let mut within = self.boundaries.len();
        self.frames().take_while(move |frame| {
            let has_left = std::mem::replace(&mut within, frame.boundaries) > frame.boundaries;
            !has_left || self.boundaries[frame.boundaries].starter == Starter::Fiber
        })
    }

    #[inline]
    pub fn innermost_boundary(&self) -> Boundary {
        *self.boundaries.last().expect("something is running")
    }

    /// The index of the innermost boundary at which the host started a call or a task.
    pub fn innermost_host_boundary(&self) -> usize {
        let mut boundaries = self.boundaries.iter();
        boundaries.rposition(|it| it.starter != Starter::Fiber).expect("something is running")
    }

    /// Enters a frame. There must be room for one return address.
    #[inline]
    pub fn enter(&mut self, base: Slot, entry: Ip) {
        self.calls.push(self.ip);
        self.ip = entry;
        self.base = base;
    }

    /// Like [`Stack::enter`], for a frame that starts a segment.
    #[inline]
    pub fn enter_segment(&mut self, starter: Starter, base: Slot, entry: Ip) {
        let (depth, outer) = (self.calls.len() + 1, self.base);
        self.boundaries.push(Boundary { starter, base, depth, outer });
        self.enter(base, entry);
    }

    /// Drops the innermost segment. Its starter becomes the running frame.
    #[inline]
    pub fn leave_segment(&mut self) {
        let Boundary { base, depth, outer, .. } = self.innermost_boundary();
        let (depth, boundaries) = (depth - 1, self.boundaries.len() - 1);
        self.return_to(Frame { ip: self.calls[depth], base: outer, depth, boundaries });
        self.set_top(base);
    }

    /// Sets `slots` of the frame at `base` to `nil`.
    pub fn clear(&self, base: Slot, slots: impl Iterator<Item = slots::Slot>) {
        // SAFETY: `nil` is not a reference, so it can't be stale.
        slots.for_each(|slot| unsafe { self.write(base.plus(slot), NIL) });
    }

    /// Empties the dead slots of a frame that is at a call.
    pub(super) fn clear_below_call(&self, frame: Frame) {
        // SAFETY: a frame's slot 0 keeps its code alive.
        self.clear(frame.base, unsafe { frame.ip.operation() }.dead_slots());
    }

    /// Drops the frames above `frame`, which becomes the running frame.
    #[inline]
    pub fn return_to(&mut self, frame: Frame) {
        self.calls.truncate(frame.depth);
        self.boundaries.truncate(frame.boundaries);
        self.ip = frame.ip;
        self.base = frame.base;
        if frame.depth < self.clean_calls {
            let (depth, base) = self.frame_for_watermark();
            self.lower_watermark_to(depth, base);
        }
    }

    /// Moves the watermark up. It is called after a collection, when no slot refers to anything
    /// young.
    pub(super) fn raise_watermark(&mut self) {
        let (depth, base) = self.frame_for_watermark();
        self.clean_calls = depth.max(self.return_stop);
        self.clean_slots.set(base.0);
    }

    /// Lowers the watermark as a return to a frame would, without dropping any frame.
    pub fn lower_watermark_to(&mut self, depth: usize, base: Slot) {
        self.clean_calls = self.clean_calls.min(depth).max(self.return_stop);
        self.clean_slots.set(self.clean_slots.get().min(base.0));
    }

    /// The depth and the base of the frame at which the watermark belongs.
    #[cold]
    fn frame_for_watermark(&self) -> (usize, Slot) {
        self.frames()
            .nth(WATERMARK_DISTANCE)
            .map_or((0, Slot(0)), |frame| (frame.depth, frame.base))
    }

    /// Makes a frame with `depth` return addresses return by the slow path, at no cost to other
    /// returns. Zero turns this off.
    pub fn stop_returns_at(&mut self, depth: usize) {
        self.return_stop = depth;
        self.clean_calls = self.clean_calls.max(depth);
    }

    pub fn return_stop(&self) -> usize {
        self.return_stop
    }

    /// The address of `slot`, by which a collection's observer identifies it, and its value.
    pub fn look_at(&self, slot: Slot) -> Option<(usize, Word)> {
        // SAFETY: no method lets a reference to the slots escape, so this is the only one.
        let word = unsafe { &*self.slots.get() }.get(slot.0)?;
        Some((std::ptr::from_ref(word).addr(), *word))
    }

    /// Reports the slots that a collection must forward.
    pub fn trace(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        let top = self.top.get().min(self.slots().len());
        let first = if kind == Collection::Minor { self.clean_slots.get().min(top) } else { 0 };
        tracer.slots(&mut self.slots.get_mut()[first..top]);
    }

    /// The memory that a whole replica takes.
    pub(super) fn replica_bytes(&mut self) -> usize {
        self.slots.get_mut().capacity() * WORD
    }

    /// Whether too many slots have changed for one incremental step to scan. The watermark moves
    /// only past whole frames, so a collection would not help with a few huge ones.
    fn is_too_much_for_one_step(&self) -> bool {
        self.top.get() > self.clean_slots.get() + MAX_CHANGED_SLOTS
            && self.calls.len() > self.clean_calls + 2 * WATERMARK_DISTANCE
    }

    /// Before a collection: drops the replicas of the slots that may have changed.
    pub(super) fn trim_replica(&mut self) {
        let unchanged = self.clean_slots.get().min(self.top.get());
        self.replica.truncate(unchanged);
    }

    /// See [`cheney_gc::raw::Client::replicate_roots`].
    pub(super) fn replicate_some(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        let (slots, replica) = (self.slots.get_mut(), &mut self.replica);
        let (first, top) = (replica.len(), self.top.get().min(slots.len()));
        let more =
            slots.get(first..top.min(first + SLOTS_PER_BATCH)).filter(|it| !it.is_empty())?;
        replica.reserve_exact(slots.capacity() - first);
        replica.extend_from_slice(more);
        tracer.slots(&mut replica[first..]);
        Some(self.clean_slots.get().saturating_sub(first).min(more.len()))
    }

    pub(super) fn adopt_replica(&mut self) {
        let (slots, replica) = (self.slots.get_mut(), &mut self.replica);
        let is_alike = |(a, b): (&Word, &Word)| a == b || a.object().and(b.object()).is_some();
        debug_assert!(replica.iter().zip(&*slots).all(is_alike), "a slot changed unnoticed");
        replica.reserve_exact(slots.capacity() - replica.len());
        replica.resize(slots.len(), NIL);
        std::mem::swap(slots, replica);
        replica.clear();
    }

    pub(super) fn forget_replica(&mut self) {
        self.replica = Vec::new();
    }

    /// Clears the slots above the top. It first drops all but a few of them, so that clearing stays
    /// cheap after a deep recursion.
    pub(super) fn clear_above_top(&mut self) {
        let (top, slots) = (self.top.get(), self.slots.get_mut());
        slots.truncate(top + self.margin + SLACK);
        slots.iter_mut().skip(top).for_each(|slot| *slot = NIL);
    }

    /// Frees the capacity that a deep recursion left unused, and returns the bytes to refund.
    pub fn shrink(&mut self) -> usize {
        let slots = self.slots.get_mut();
        let needed = cost(2 * slots.len(), 2 * self.calls.len() + SLACK);
        if self.is_growing || self.charged <= 2 * needed {
            return 0;
        }
        slots.shrink_to(2 * slots.len());
        self.replica.shrink_to(2 * slots.len());
        self.calls.shrink_to(2 * self.calls.len() + SLACK);
        self.boundaries.shrink_to(self.calls.len() + SLACK);
        std::mem::replace(&mut self.charged, needed) - needed
    }
}

fn cost(slots: usize, calls: usize) -> usize {
    slots.saturating_mul(WORD).saturating_add(calls.saturating_mul(CALL_COST))
}

/// The capacity for a vector that must hold `needed` items.
fn grown(capacity: usize, needed: usize) -> usize {
    if needed <= capacity { capacity } else { needed.max(capacity + capacity / 2).max(16) }
}

impl Runtime {
    /// The running frame's current operation.
    #[inline(always)]
    pub(crate) fn operation(&self) -> &Operation {
        // SAFETY: the frame's slot 0 keeps its code alive. To rewrite or free that code takes a
        // unique borrow of the machine.
        unsafe { self.realm.stack.ip.operation() }
    }

    /// The value in a slot.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Val<'_> {
        // SAFETY: every slot holds a current value, and the borrow keeps collections away.
        unsafe { self.realm.val(self.word(slot)) }
    }

    #[inline(always)]
    pub(crate) fn word(&self, slot: Slot) -> Word {
        self.realm.stack.read(slot)
    }

    /// Pushes a value that is not a reference.
    #[inline(always)]
    pub(crate) fn immediate(&self, word: Word) -> Slot {
        assert!(word.object().is_none());
        // SAFETY: a word that is not a reference can't be stale.
        unsafe { self.realm.stack.push(word) }
    }

    #[inline]
    pub fn nil(&self) -> Slot {
        self.immediate(NIL)
    }

    #[inline]
    pub fn boolean(&self, value: bool) -> Slot {
        self.immediate(Word::boolean(value))
    }

    #[inline]
    pub fn number(&self, value: f64) -> Slot {
        self.immediate(Word::number(value))
    }

    /// The slot that the next push will fill.
    #[inline(always)]
    pub fn top(&self) -> Slot {
        self.realm.stack.top()
    }

    /// Pops `slot` and all above it. A loop that pushes must do this on each pass.
    #[inline(always)]
    pub fn pop_to(&self, slot: Slot) {
        self.realm.stack.set_top(slot.min(self.top()));
    }

    /// Moves `result` to `slot`, and pops everything above that.
    #[inline(always)]
    pub fn collapse(&self, slot: Slot, result: Slot) -> Slot {
        self.get(result).store(slot);
        self.pop_to(slot + 1);
        slot
    }

    /// Charges for `count` more pushes. A few dozen pushes need no reservation.
    pub fn reserve_slots(&mut self, count: usize) -> Result<()> {
        self.reserve_stack(self.top() + count, 0)
    }

    /// Whether a script or a native function is running.
    #[inline]
    pub fn is_running(&self) -> bool {
        !self.realm.stack.boundaries.is_empty()
    }

    /// The most return addresses that there may be. The host's first call takes two.
    #[inline(always)]
    pub(crate) fn max_calls(&self) -> usize {
        self.options.max_depth.saturating_add(1)
    }

    /// Makes room for a frame at `base`, and for `calls` more return addresses.
    #[inline]
    pub(crate) fn reserve_stack(&mut self, base: Slot, calls: usize) -> Result<()> {
        let most = self.max_calls();
        let stack = &mut self.realm.stack;
        let (slots, calls) = (base.0 + stack.margin + 1, stack.calls.len() + calls);
        if slots <= stack.slots().len() && calls <= stack.calls.capacity().min(most) {
            return Ok(());
        }
        self.grow_stack(slots + SLACK, calls)
    }

    #[cold]
    fn grow_stack(&mut self, slots: usize, calls: usize) -> Result<()> {
        self.refuse_attempt()?;
        if calls > self.max_calls() {
            return Err(self.halt(Fault::new(Cause::StackOverflow, "Stack overflow.")));
        }
        // The verifier scans the whole stack at each collection, so an extra one would only slow
        // it.
        let is_deep = self.heap.is_incremental() && self.realm.stack.is_too_much_for_one_step();
        if is_deep && !self.options.heap.verify {
            self.collect_early();
        }
        let stack = &mut self.realm.stack;
        let slot_capacity = grown(stack.slots.get_mut().capacity(), slots);
        let call_capacity = grown(stack.calls.capacity(), calls);
        let unpaid = cost(slot_capacity, call_capacity).saturating_sub(stack.charged);
        if unpaid > 0 {
            stack.is_growing = true;
            let charged = self.charge(unpaid);
            self.realm.stack.is_growing = false;
            charged?;
            self.realm.stack.charged += unpaid;
        }
        let stack = &mut self.realm.stack;
        let words = stack.slots.get_mut();
        let reserved = words
            .try_reserve_exact(slot_capacity - words.len())
            .and(stack.calls.try_reserve_exact(call_capacity - stack.calls.len()));
        if reserved.is_err() {
            return Err(self.halt(OutOfMemory::System));
        }
        words.resize(slots.max(words.len()), NIL);
        Ok(())
    }
}
