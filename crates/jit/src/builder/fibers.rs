//! Resuming a fiber, and yielding.
//!
//! A site whose fibers always wait at the same few places *inlines* the rest of the fiber, as it
//! would a call. The fiber's saved slots become values, and a `yield` stores back those that have
//! changed. Only a side exit puts such a fiber on the operand stack, so it must make no call that
//! is not inlined too. Any other switch is a runtime call, with a helper of its own.

use std::mem::take;

use cheney_layout::object::{Extent, WORD, WordIndex};
use cheney_layout::{array, fiber, kind};
use cheney_slots::{Arithmetic, Call, Comparison, Iteration, Jump, Operation, Slot};

use super::Builder;
use super::state::State;
use crate::ir::{Area, BlockId, Constant, Interval, Op, Service, Type, Value};
use crate::{BitOperator, Function, Reason, Site};

/// A frame of a fiber that is waiting.
struct SavedFrame {
    site: Site,
    function: Function,
    call: Call,
    /// Counted from the fiber's first slot.
    base: u32,
}

/// What a fiber's bottom activation knows about the fiber.
pub struct InlinedFiber {
    /// The operation that resumed it.
    pub resumed_by: Site,
    suspension: Suspension,
    /// The paths that have yielded, each with where it did and the value.
    yields: Vec<(State, Suspension, Value)>,
}

/// Where a fiber waits, and what it has saved.
#[derive(Clone, PartialEq)]
struct Suspension {
    /// The call that each frame is at, outermost first.
    sites: Vec<Site>,
    /// The base of the innermost frame.
    base: u32,
    slots: u32,
}

impl Suspension {
    fn of(frames: &[SavedFrame]) -> Suspension {
        let top = frames.last().expect("a waiting fiber has a frame");
        let sites = frames.iter().map(|frame| frame.site).collect();
        Suspension { sites, base: top.base, slots: top.base + top.call.base.0 }
    }

    /// The words of the fiber that count what is saved. The first return address is the launch's.
    fn counts(&self) -> [(WordIndex, u64); 3] {
        let calls = self.sites.len() as u64 + 1;
        [(fiber::SLOTS, self.slots.into()), (fiber::CALLS, calls), (fiber::BASE, self.base.into())]
    }
}

/// An inlined fiber's slots as they were loaded, and the place just after those loads.
struct Restored {
    slots: Vec<Option<Value>>,
    frames: Value,
    block: BlockId,
    position: usize,
    /// The number of instructions that the graph had.
    first_instruction: usize,
}

impl Builder<'_> {
    /// Ends the path with `fiber.resume(value)`.
    pub fn resume(&mut self, call: Call, fiber: Value, value: Value) -> Option<()> {
        let fiber = self.object(fiber, &[kind::FIBER]);
        let by_helper = |builder: &mut Self| {
            builder.set(call.base, fiber);
            builder.set(call.base + 1, value);
            builder.call_runtime_for(Service::Resume);
        };
        let Some(mut cases) = self.inlinable_suspensions() else {
            by_helper(self);
            return None;
        };
        let is_open = self.feedback().avoids_exits;
        let is_waiting = self.word_of_fiber_is(fiber, fiber::STATE, fiber::WAITING);
        match is_open || self.feedback().suspensions.has_others {
            true => self.when(is_waiting, false, by_helper)?,
            false => self.guard(is_waiting, true, Reason::OtherSuspension),
        }
        let last = cases.pop_if(|_| !is_open);
        for frames in cases {
            let tests = self.tests_for(fiber, &Suspension::of(&frames));
            let both = |all, test| self.emit(Op::Both, Type::Bool, &[all, test]);
            let is_there = tests.into_iter().reduce(both).expect("the counts are always tested");
            self.when(is_there, true, |builder| builder.inline_fiber(call, fiber, value, frames))?;
        }
        let Some(frames) = last else {
            match is_open {
                true => by_helper(self),
                false => self.exit(Reason::OtherSuspension),
            }
            return None;
        };
        for test in self.tests_for(fiber, &Suspension::of(&frames)) {
            self.guard(test, true, Reason::OtherSuspension);
        }
        self.inline_fiber(call, fiber, value, frames);
        Some(())
    }

    /// The frames at each place where this operation's fibers have waited, if all may be inlined.
    fn inlinable_suspensions(&mut self) -> Option<Vec<Vec<SavedFrame>>> {
        let seen = self.feedback().suspensions.all()?.to_vec();
        // A stale copy of a slot could keep alive what a script expects to be collected.
        let is_allowed =
            !self.graph.allocations_are_visible && self.corrections.allows_fiber(self.site());
        let cases: Vec<Vec<SavedFrame>> = is_allowed
            .then(|| seen.iter().map(|sites| self.saved_frames(sites)).collect::<Option<_>>())??;
        let depth = cases.iter().map(Vec::len).max().unwrap_or(0);
        let size =
            |frame: &SavedFrame| self.operations_run(frame.site.function, &frame.function).count();
        self.has_room_for_fiber(depth, cases.iter().flatten().map(size).sum()).then_some(cases)
    }

    /// Feedback may name a function whose descriptor has since been reused, so each site is checked.
    fn saved_frames(&mut self, sites: &[Site]) -> Option<Vec<SavedFrame>> {
        let (mut frames, mut base) = (Vec::new(), 0);
        for &site in sites {
            let function = self.program.function(site.function)?;
            function.flow.order().contains(&site.index.0).then_some(())?;
            let call = function.code.operation(site.index).call()?;
            frames.push(SavedFrame { site, function, call, base });
            base += call.base.0;
        }
        Some(frames)
    }

    fn word_of_fiber_is(&mut self, fiber: Value, word: WordIndex, count: u64) -> Value {
        let found = self.load(fiber, word, Area::Fibers);
        let count = self.graph.constant(Constant::Word(count));
        self.emit(Op::Same, Type::Bool, &[found, count])
    }

    fn set_word_of_fiber(&mut self, fiber: Value, word: WordIndex, count: u64) {
        let count = self.graph.constant(Constant::Word(count));
        self.store(fiber, word, Area::Fibers, count);
    }

    /// The saved frames of a fiber that is known not to be done.
    fn frames_of(&mut self, fiber: Value) -> Value {
        let frames = self.load(fiber, fiber::FRAMES, Area::Fibers);
        self.emit(Op::AssumeObject, Type::Object, &[frames])
    }

    /// The slots that `frames` has room for. Its return addresses follow them.
    fn room_for_slots(&mut self, frames: Value) -> Value {
        let extent = self.load_bits(frames, WordIndex::EXTENT);
        let (half, mask) = (self.half(extent, true), self.int(Extent::MAX_SLOTS));
        self.emit_int(Op::Bits(BitOperator::And), Interval::NATURAL, &[half, mask])
    }

    /// The conditions that all hold if a waiting fiber is at `suspension`.
    fn tests_for(&mut self, fiber: Value, suspension: &Suspension) -> Vec<Value> {
        let [slots, calls, _] = suspension.counts();
        let test = |(word, count)| self.word_of_fiber_is(fiber, word, count);
        let mut tests = Vec::from([slots, calls].map(test));
        let frames = self.frames_of(fiber);
        let first = self.room_for_slots(frames);
        let calls = self.load(fiber, fiber::CALLS, Area::Fibers);
        let calls = self.count(calls);
        let last = self.offset(calls, -1);
        for (number, &site) in (1..).zip(&suspension.sites) {
            // No test has passed yet, so the fiber may have fewer return addresses than this.
            let number = self.int(number);
            let number = self.emit_int(Op::Min, Interval::EXACT, &[number, last]);
            let add = Op::Arithmetic(Arithmetic::Add);
            let word = self.emit_int(add, Interval::EXACT, &[first, number]);
            let found =
                self.emit(Op::Item(array::FIRST, Area::Fibers), Type::Word, &[frames, word]);
            let expected = self.emit(Op::ReturnAddress(site), Type::Word, &[]);
            tests.push(self.emit(Op::Same, Type::Bool, &[found, expected]));
        }
        tests
    }

    /// Builds a fiber that is known to have these frames, up to each `yield` and its end.
    fn inline_fiber(&mut self, call: Call, fiber: Value, value: Value, frames: Vec<SavedFrame>) {
        let (first, suspension) = (self.frame().base + call.base.0 + 1, Suspension::of(&frames));
        self.state.slots.truncate(first as usize - 1);
        self.set(call.base, fiber);
        self.set_word_of_fiber(fiber, fiber::STATE, fiber::RUNNING);
        self.state.owed += 1;
        let restored = self.restore_slots(fiber, first, &frames);
        let mut inlined =
            Some(InlinedFiber { resumed_by: self.site(), suspension, yields: Vec::new() });
        for frame in &frames {
            self.activate(frame.site, frame.function.clone(), first + frame.base);
            let feedback = self.program.feedback(frame.site).clone();
            let activation = self.frame_mut();
            activation.feedback = feedback;
            activation.fiber = inlined.take();
            activation.start_in_the_middle();
        }
        self.graph.depth = self.graph.depth.max(self.frame_count() - 1);

        let mut results = vec![(take(&mut self.state), value)];
        for frame in frames.iter().rev() {
            self.return_to(frame.call, results);
            let activation = self.build_waiting_paths();
            results = activation.returns;
            inlined = activation.fiber;
        }
        let InlinedFiber { suspension, yields, .. } = inlined.expect("the bottom frame has it");
        let kept = self.clear_stale_slots(restored, first);
        for (path, _) in &mut results {
            std::mem::swap(&mut self.state, path);
            self.finish_fiber(fiber);
            std::mem::swap(&mut self.state, path);
        }
        for (path, at, value) in yields {
            self.state = path;
            self.save_slots(fiber, first, &at, &kept);
            if at != suspension {
                self.save_suspension(fiber, &at);
            }
            self.set_word_of_fiber(fiber, fiber::STATE, fiber::WAITING);
            results.push((take(&mut self.state), value));
        }
        self.return_to(call, results);
    }

    /// Loads the live slots of a fiber's frames into the unit's slots, from `first` on.
    fn restore_slots(&mut self, fiber: Value, first: u32, saved: &[SavedFrame]) -> Restored {
        let (frames, mut slots) = (self.frames_of(fiber), Vec::new());
        for frame in saved {
            let site = frame.function.code.site(frame.site.index);
            for slot in (0..frame.call.base.0).map(Slot) {
                let word = array::FIRST + slots.len();
                slots.push(site.is_live(slot).then(|| self.load(frames, word, Area::Fibers)));
            }
        }
        self.state.slots.resize(first as usize, None);
        self.state.slots.extend(&slots);
        let block = self.state.block;
        let position = self.graph[block].body.len();
        Restored {
            slots,
            frames,
            block,
            position,
            first_instruction: self.graph.instructions.len(),
        }
    }

    /// Clears, just after they are loaded, the saved slots that a collection might find to be out
    /// of date. Gives what each saved slot then holds, which is `None` for `nil`.
    fn clear_stale_slots(&mut self, restored: Restored, first: u32) -> Vec<Option<Value>> {
        let Restored { mut slots, frames, block, position, first_instruction } = restored;
        let graph = &self.graph;
        let built = (first_instruction..graph.instructions.len()).map(|index| Value(index as u32));
        let safepoints = built.filter(|&value| graph[value].op.is_safepoint());
        let mut stale = Vec::new();
        for snapshot in safepoints.filter_map(|value| graph.snapshot_used_by(value)) {
            for (index, saved) in slots.iter_mut().enumerate() {
                let held = snapshot.slots.iter().find(|(slot, _)| *slot == first + index as u32);
                let held = held.map(|&(_, value)| graph.origin(value));
                stale.extend(saved.take_if(|saved| Some(*saved) != held).map(|_| index));
            }
        }
        for index in stale {
            let (store, nil) = (Op::Store(array::FIRST + index, Area::Fibers), self.nil());
            let store = self.graph.add(store, Type::None, &[frames, nil], self.site());
            self.graph[block].body.insert(position, store);
        }
        slots
    }

    /// Stores a fiber's slots, apart from those that `kept` says it has saved already.
    fn save_slots(&mut self, fiber: Value, first: u32, at: &Suspension, kept: &[Option<Value>]) {
        let frames = self.frames_of(fiber);
        for index in 0..kept.len().max(at.slots as usize) {
            let held = self.state.slots.get(first as usize + index).copied().flatten();
            if kept.get(index) != Some(&held.map(|value| self.graph.origin(value))) {
                let value = held.unwrap_or(self.nil());
                self.store(frames, array::FIRST + index, Area::Fibers, value);
            }
        }
    }

    fn save_suspension(&mut self, fiber: Value, at: &Suspension) {
        let frames = self.frames_of(fiber);
        let first = self.room_for_slots(frames);
        for (number, &site) in (1..).zip(&at.sites) {
            let word = self.offset(first, number);
            let address = self.emit(Op::ReturnAddress(site), Type::Word, &[]);
            self.emit(
                Op::SetItem(array::FIRST, Area::Fibers),
                Type::None,
                &[frames, word, address],
            );
        }
        at.counts()
            .into_iter()
            .for_each(|(word, count)| self.set_word_of_fiber(fiber, word, count));
    }

    fn finish_fiber(&mut self, fiber: Value) {
        let nil = self.nil();
        self.store(fiber, fiber::FRAMES, Area::Fibers, nil);
        for word in [fiber::SLOTS, fiber::CALLS, fiber::BASE] {
            self.set_word_of_fiber(fiber, word, 0);
        }
        self.set_word_of_fiber(fiber, fiber::STATE, fiber::DONE);
    }

    /// Ends the path with `yield(value)`.
    pub fn suspend(&mut self, call: Call, value: Value) -> Option<()> {
        let Some(bottom) = self.activations.iter().rposition(|frame| frame.fiber.is_some()) else {
            self.set(call.base + 1, value);
            self.call_runtime_for(Service::Yield);
            return None;
        };
        let (frames, first) = (&self.activations[bottom..], self.activations[bottom].base);
        let sites = frames.iter().map(|frame| Site { function: frame.id, index: frame.at });
        let base = self.frame().base - first;
        let at = Suspension { sites: sites.collect(), base, slots: base + call.base.0 };
        let before = &frames[0].fiber.as_ref().expect("it was found above").suspension;
        if at.slots > before.slots || at.sites.len() > before.sites.len() {
            let fiber = self.state.slots[first as usize - 1].expect("a fiber is below its frames");
            self.require_room(fiber, &at)?;
        }
        self.state.owed += 1 + self.program.fuel_for_values(at.slots as usize + at.sites.len());
        let value = self.current(value);
        self.state.slots.truncate((first + at.slots) as usize);
        let path = take(&mut self.state);
        self.activations[bottom].fiber.as_mut()?.yields.push((path, at, value));
        Some(())
    }

    /// Requires that a fiber's saved frames have room for a suspension.
    fn require_room(&mut self, fiber: Value, at: &Suspension) -> Option<()> {
        let fiber = self.address(fiber);
        let frames = self.frames_of(fiber);
        let extent = self.load_bits(frames, WordIndex::EXTENT);
        let rooms = [self.room_for_slots(frames), self.half(extent, false)];
        for (room, needed) in
            rooms.into_iter().zip([at.slots as usize, (at.sites.len() + 1) * WORD])
        {
            let needed = self.int(needed as u32);
            let fits = self.compare_unboxed(Comparison::LessEqual, needed, room);
            self.require(fits, Reason::Unusual)?;
        }
        Some(())
    }

    /// Notes a call that is not inlined, which rules out inlining the fibers that it is in.
    pub fn note_real_call(&mut self) {
        if let Some(fiber) = self.activations.iter().find_map(|frame| frame.fiber.as_ref()) {
            self.corrections.refuse_fiber(fiber.resumed_by);
        }
    }

    /// Resumes the fiber that a loop is over.
    pub fn resume_for_loop(&mut self, operation: Operation, iteration: Iteration) -> Option<()> {
        let (call, nil) = (operation.call()?, self.nil());
        self.resume(call, self.get(iteration.state), nil);
        Some(())
    }

    /// Takes what a loop's fiber has yielded, unless it has finished. The cursor counts the items.
    pub fn take_yielded(&mut self, iteration: Iteration, body: Jump) -> Option<()> {
        (!self.feedback().avoids_exits).then_some(())?;
        let (fiber, kinds) = (self.get(iteration.state), self.feedback().operands[1]);
        let fiber = self.object(fiber, &[kind::FIBER]);
        let is_done = self.word_of_fiber_is(fiber, fiber::STATE, fiber::DONE);
        if self.continue_or_jump(is_done, false, self.ahead(1)).is_some() {
            let (steps, one) = (self.number(self.get(iteration.state + 1), kinds), self.float(1.0));
            let cursor = self.compute(Arithmetic::Add, steps, one, kinds);
            self.take_item(iteration, body, [cursor, steps, self.get(iteration.state + 3)]);
        }
        Some(())
    }
}
