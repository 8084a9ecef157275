//! Fibers, and the host's tasks. [`cheney_layout::fiber`] draws their layout.
//!
//! A running fiber's frames are on the one operand stack. Suspending the fiber copies them into an
//! ordinary heap object, so a fiber needs no destructor and no stack of its own.

use cheney_gc::raw::{Descriptor, Header, Layout, Object, SlotIndex, WORD, Word, WordIndex};
pub use cheney_layout::fiber::*;
use cheney_slots::OperationIndex;

use super::array::{FIRST, follow};
use super::kind;
use crate::runtime::code::Ip;
use crate::runtime::stack::{Boundary, Starter};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Result, Runtime, Slot, Val};

/// The number of words from `STATE` on.
pub const WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// The fiber has not started. Its slots are a callee and its arguments.
    New,
    /// The fiber stopped in a call, which waits for a result.
    Waiting = WAITING as isize,
    /// The fiber's frames are on the stack.
    Running = RUNNING as isize,
    Done = DONE as isize,
    /// A task that stopped between two operations.
    Paused,
    /// A task that stopped while it was resuming the fiber in its last slot.
    Resuming,
    /// `Waiting`, `Paused` and `Resuming` for a fiber that stopped along with its task. Scripts see
    /// such a fiber as still running.
    HeldWaiting,
    HeldPaused,
    HeldResuming,
}

impl State {
    const ALL: [State; 9] = {
        use State::*;
        [New, Waiting, Running, Done, Paused, Resuming, HeldWaiting, HeldPaused, HeldResuming]
    };

    #[inline(always)]
    pub fn word(self) -> Word {
        Word::from_count(self as usize)
    }
}

/// Encodes a return address so that it is valid in a fork: its function, its index there, and a low
/// bit that no real address has.
fn portable(function: Descriptor, index: OperationIndex) -> Word {
    Word(u64::from(function.0) << 32 | u64::from(index.0) << 1 | 1)
}

#[inline(always)]
pub fn is_portable(return_address: Word) -> bool {
    return_address.0 & 1 == 1
}

/// The first word of the return addresses in `frames`. The last address is the running operation's.
///
/// # Safety
/// The object is current, and holds frames.
#[inline(always)]
pub unsafe fn return_addresses(frames: Object) -> WordIndex {
    // SAFETY: a frames object is long, and this one is current.
    FIRST + unsafe { frames.long_layout().slots() }
}

/// A fiber or a task.
#[derive(Clone, Copy)]
pub(crate) struct Fiber<'m> {
    val: Val<'m>,
    pub(super) object: Object,
}

impl<'m> Fiber<'m> {
    #[inline(always)]
    fn count(self, word: WordIndex) -> usize {
        // SAFETY: a fiber has each of these words.
        unsafe { (*self.object.word(word)).count() }
    }

    #[inline(always)]
    pub(crate) fn state(self) -> State {
        State::ALL[self.count(STATE)]
    }

    /// The number of slots that restoring the fiber puts on the stack.
    pub(crate) fn saved_slots(self) -> usize {
        self.count(SLOTS)
    }

    /// The number of return addresses that restoring the fiber puts on the stack.
    pub(crate) fn saved_calls(self) -> usize {
        self.count(CALLS)
    }

    /// A saved slot.
    pub(crate) fn slot(self, index: usize) -> Val<'m> {
        self.val.part_at(FRAMES).part(SlotIndex(index))
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_fiber(self) -> Option<Fiber<'m>> {
        self.object_with(kind::FIBER).map(|object| Fiber { val: self, object })
    }

    #[inline(always)]
    pub fn as_task(self) -> Option<Fiber<'m>> {
        self.object_with(kind::TASK).map(|object| Fiber { val: self, object })
    }
}

impl Runtime {
    #[inline(always)]
    pub(crate) fn fiber_at(&self, slot: Slot) -> Fiber<'_> {
        let value = self.get(slot);
        value.as_fiber().or_else(|| value.as_task()).expect("the slot was known to hold a fiber")
    }

    /// Pushes a fiber that will call `callee`.
    pub fn fiber(&mut self, callee: Slot) -> Result<Slot> {
        self.push_unstarted(kind::FIBER, callee, 1)
    }

    /// Pushes a task that will call `callee`, with the `arguments` slots above it as arguments.
    pub fn task(&mut self, callee: Slot, arguments: u8) -> Result<Slot> {
        self.push_unstarted(kind::TASK, callee, 1 + usize::from(arguments))
    }

    fn push_unstarted(&mut self, header: Header, first: Slot, count: usize) -> Result<Slot> {
        let frames = self.push_object(Layout::long(kind::FRAMES.descriptor(), count, 0))?;
        // SAFETY: a saved slot may hold any value.
        (0..count)
            .for_each(|index| unsafe { self.set_part(frames, SlotIndex(index), first + index) });
        let [state, slots, zero] =
            [State::New as usize, count, 0].map(|count| self.immediate(Word::from_count(count)));
        // SAFETY: the frames have that many slots, and there are no return addresses.
        let fiber = unsafe { self.push_record(header, &[state, frames, slots, zero, zero]) }?;
        Ok(self.collapse(frames, fiber))
    }

    /// Marks the fiber in `slot` as done, and releases its frames.
    pub(crate) fn finish_fiber(&mut self, slot: Slot) {
        // SAFETY: a fiber has these words, and none of the values is a reference.
        unsafe {
            let fiber = self.heap.edit(self.fiber_at(slot).object, STATE, WORDS);
            fiber.set(STATE, State::Done.word());
            fiber.set(FRAMES, NIL);
            [SLOTS, CALLS, BASE].into_iter().for_each(|word| fiber.set(word, Word::from_count(0)));
        }
    }

    /// Makes sure that the fiber below a boundary can save its slots up to `top`, and its frames
    /// up to the one at `depth`.
    #[inline]
    pub(crate) fn reserve_frames(
        &mut self,
        boundary: Boundary,
        top: Slot,
        depth: usize,
    ) -> Result<()> {
        let fiber = Slot(boundary.base.0 - 1);
        let (slots, calls) = (top.0 - boundary.base.0, depth - boundary.depth + 1);
        // SAFETY: a fiber that is not done has a frames object.
        let room = unsafe { follow(self.fiber_at(fiber).object, FRAMES).long_layout() };
        if slots > room.slots() || calls * WORD > room.raw() {
            let (slots, calls) = (slots + slots / 2, calls + calls / 2 + 1);
            let frames =
                self.push_object(Layout::long(kind::FRAMES.descriptor(), slots, calls * WORD))?;
            let fiber = self.fiber_at(fiber).object;
            // SAFETY: both come from roots, and a running fiber has nothing in its frames object.
            unsafe { self.heap.store(fiber, FRAMES, self.word(frames)) };
            self.pop_to(frames);
        }
        Ok(())
    }

    /// Moves the innermost segment, with its slots up to `top`, into its fiber. The segment's
    /// starter becomes the running frame. [`Runtime::reserve_frames`] must have made room.
    #[inline]
    pub(crate) fn save_frames(&mut self, top: Slot, state: State) {
        let boundary = self.realm.stack.innermost_boundary();
        let has_yielded = state == State::Waiting && boundary.starter == Starter::Fiber;
        self.realm.clear_dead_slots_from(boundary.depth, has_yielded);
        let fiber = self.fiber_at(Slot(boundary.base.0 - 1)).object;
        let stack = &mut self.realm.stack;
        let (slots, calls) = (top.0 - boundary.base.0, stack.calls.len() - boundary.depth);
        // SAFETY: the room is checked, and the values come from roots.
        unsafe {
            let frames = follow(fiber, FRAMES);
            let room = frames.long_layout();
            assert!(slots <= room.slots() && calls * WORD < room.raw());
            let saved = &stack.slots()[boundary.base.0..top.0];
            self.heap.write_slots(frames, FIRST, slots, |room| room.copy_from_slice(saved));
            let first = return_addresses(frames);
            let addresses = self.heap.edit(frames, first, calls + 1);
            for (index, ip) in stack.calls[boundary.depth..].iter().chain([&stack.ip]).enumerate() {
                addresses.set(first + index, ip.word());
            }
            let fiber = self.heap.edit(fiber, STATE, WORDS);
            fiber.set(STATE, state.word());
            fiber.set(SLOTS, Word::from_count(slots));
            fiber.set(CALLS, Word::from_count(calls + 1));
            fiber.set(BASE, Word::from_count(stack.base.0 - boundary.base.0));
        }
        self.realm.stack.leave_segment();
    }

    /// Moves a fiber's frames onto the stack, above its slot and the boundary just made there.
    /// The stack must have room for them.
    #[inline]
    pub(crate) fn restore_frames(&mut self, slot: Slot) {
        let fiber = self.fiber_at(slot);
        let (slots, calls, base) = (fiber.count(SLOTS), fiber.count(CALLS), fiber.count(BASE));
        let (fiber, first) = (fiber.object, slot + 1);
        // SAFETY: the counts were within the frames object when they were saved. The return
        // addresses are still good, as each frame's slot 0 has kept its code alive.
        unsafe {
            let frames = follow(fiber, FRAMES);
            for index in 0..slots {
                self.realm.stack.write(first + index, frames.get(FIRST + index));
            }
            for index in 0..calls {
                let ip = self.return_address(frames.get(return_addresses(frames) + index));
                let stack = &mut self.realm.stack;
                if index + 1 < calls { stack.calls.push(ip) } else { stack.ip = ip }
            }
        }
        self.empty_frames(slot);
        self.realm.stack.base = first + base;
        self.realm.stack.set_top(first + slots);
    }

    /// Marks the fiber in `slot` as running, once its frames are on the stack.
    #[inline]
    pub(crate) fn empty_frames(&mut self, slot: Slot) {
        let (slots, fiber) = (self.fiber_at(slot).saved_slots(), self.fiber_at(slot).object);
        assert_ne!(self.fiber_at(slot).state(), State::Done);
        // SAFETY: a fiber that is not done has a frames object with that many slots, and nothing
        // stored here is a reference.
        unsafe {
            // A copy left behind would keep its object alive for as long as the fiber runs.
            self.heap.fill_slots(follow(fiber, FRAMES), FIRST, slots, NIL);
            let fiber = self.heap.edit(fiber, STATE, WORDS);
            fiber.set(STATE, State::Running.word());
            fiber.set(CALLS, Word::from_count(0));
        }
    }

    /// # Safety
    /// The word is a saved return address, of a frame whose slots are still traced.
    #[inline(always)]
    unsafe fn return_address(&self, saved: Word) -> Ip {
        if !is_portable(saved) {
            // SAFETY: the caller's word was saved from an `Ip` whose code is still alive.
            return unsafe { Ip::from_word(saved) };
        }
        let function = self.realm.descriptors.function(Descriptor((saved.0 >> 32) as u32));
        function.code().at(OperationIndex(saved.0 as u32 >> 1))
    }

    /// The return address of each of a suspended fiber's frames, outermost first.
    ///
    /// # Safety
    /// The object is a current fiber or task, whose code is alive.
    pub(super) unsafe fn saved_addresses(&self, fiber: Object) -> impl Iterator<Item = Ip> {
        // SAFETY: a fiber with saved calls has a frames object that holds that many return
        // addresses.
        unsafe {
            (0..fiber.get(CALLS).count()).map(move |index| {
                let frames = follow(fiber, FRAMES);
                self.return_address(frames.get(return_addresses(frames) + index))
            })
        }
    }

    /// Pushes up to `most` of the live fibers and tasks that have saved frames, and returns their slots.
    #[cfg(feature = "debugger")]
    pub(crate) fn push_waiting_fibers(
        &mut self,
        most: usize,
    ) -> impl Iterator<Item = Slot> + use<> {
        // Even a dead fiber's count can be read, since it is not a reference.
        let is_waiting = |value: &Val| {
            let fiber = value.as_fiber().or_else(|| value.as_task());
            fiber.is_some_and(|fiber| fiber.saved_calls() > 0)
        };
        let first = self.top();
        if self.objects().any(|(_, value)| is_waiting(&value)) {
            self.collect(cheney_gc::Collection::Major);
            let waiting = self.objects().map(|(_, value)| value).filter(is_waiting);
            waiting.take(most).for_each(|fiber| _ = fiber.push());
        }
        (first.0..self.top().0).map(Slot)
    }

    /// Rewrites the return addresses of every suspended fiber so that they are valid in a fork. The
    /// heap must hold no dead objects, because their code may have been freed.
    pub(crate) fn make_fibers_portable(&mut self) {
        // SAFETY: the heap gives current objects, and nothing collects here. The counts are within
        // their frames objects, and an address is only looked up, not followed.
        unsafe {
            let is_fiber = |object: &Object| matches!(object.header(), kind::FIBER | kind::TASK);
            for fiber in Vec::from_iter(self.heap.objects().filter(is_fiber)) {
                for index in 0..fiber.get(CALLS).count() {
                    let frames = follow(fiber, FRAMES);
                    let word = return_addresses(frames) + index;
                    let ip = self.return_address(frames.get(word));
                    if let Some(at) = self.realm.descriptors.locate(ip) {
                        self.heap.store_plain(frames, word, portable(at.descriptor, at.index));
                    }
                }
            }
        }
    }
}
