//! Reading fibers and tasks.
//!
//! The handlers check the type of every value, but they take the shape of the stack on trust. So
//! this file checks that each frame is at a place where one can stop, with the count of values
//! that the verifier found there; that it has the captures which its code names; that its code
//! stays alive; and that no fiber can be put on the stack twice.
//!
//! Frames are assembled last. By then the globals have their values, which gives better slot code,
//! and every stop in each function is known.

use std::ops::Range;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::Descriptor;
use cheney_slots::{Phase, Resumption, Stop};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::Reader;
use crate::interpreter::launch;
use crate::runtime::code::Ip;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::fiber::State;
use crate::runtime::{Result, Slot};
use crate::saving::format::FiberKind;

struct Frame {
    function: Descriptor,
    stop: Stop,
    /// The frame's class or `nil`, and then the values on the bytecode's operand stack.
    values: Range<usize>,
}

struct Fiber {
    number: usize,
    state: State,
    frames: Range<usize>,
    /// The values above its frames.
    rest: Range<usize>,
}

/// The fibers that have been read. Their ranges of values index the list in `values`.
pub(super) struct Fibers {
    values: Slot,
    frames: Vec<Frame>,
    all: Vec<Fiber>,
}

impl Fibers {
    pub fn new(values: Slot) -> Fibers {
        Fibers { values, frames: Vec::new(), all: Vec::new() }
    }
}

type Resumptions = HashMap<(Descriptor, Stop), Resumption>;

impl Reader<'_, '_> {
    pub(super) fn fiber(&mut self, object: Slot) -> Result<()> {
        let (kind, is_held) = (self.input.code()?, self.input.code()?);
        let is_task = self.machine.get(object).as_task().is_some();
        let state = match (kind, is_held, is_task) {
            (FiberKind::New, false, _) => State::New,
            (FiberKind::Done, false, _) => State::Done,
            (FiberKind::Waiting, false, _) => State::Waiting,
            (FiberKind::Paused, false, true) => State::Paused,
            (FiberKind::Resuming, false, true) => State::Resuming,
            (FiberKind::Waiting, true, false) => State::HeldWaiting,
            (FiberKind::Paused, true, false) => State::HeldPaused,
            (FiberKind::Resuming, true, false) => State::HeldResuming,
            _ => return Err(self.input.error("a fiber is in a state that it can't be in")),
        };
        let (first, count) = (self.fibers.frames.len(), self.charged_count(size_of::<Frame>())?);
        for index in 0..count {
            let frame = self.frame()?;
            let is_paused = kind == FiberKind::Paused && index + 1 == count;
            let is_right = is_paused != (frame.stop.phase == Phase::Calling);
            self.input.require(is_right, "a frame has stopped in the wrong way")?;
            self.fibers.frames.push(frame);
        }
        let rest = self.input.count().and_then(|count| self.stack_values(count))?;
        let fits = match kind {
            FiberKind::New => {
                count == 0 && (1..=if is_task { 256 } else { 1 }).contains(&rest.len())
            }
            FiberKind::Done => count == 0 && rest.is_empty(),
            FiberKind::Waiting => rest.is_empty(),
            FiberKind::Paused => rest.len() == usize::from(count == 0),
            FiberKind::Resuming => rest.len() == 1,
        };
        self.input.require(fits, "a fiber's frames don't suit its state")?;
        self.fibers.all.push(Fiber {
            number: self.scanned,
            state,
            frames: first..first + count,
            rest,
        });
        Ok(())
    }

    fn frame(&mut self) -> Result<Frame> {
        let (function, _) = self.function()?;
        let stop = Stop { offset: self.input.integer()? as u32, phase: self.input.code()? };
        let (class, count) = (self.stack_values(1)?, self.input.count()?);
        Ok(Frame { function, stop, values: class.start..self.stack_values(count)?.end })
    }

    fn stack_values(&mut self, count: usize) -> Result<Range<usize>> {
        let first = self.machine.list_at(self.fibers.values).len();
        for _ in 0..count {
            let value = self.value()?;
            self.machine.list_push(self.fibers.values, value)?;
            self.machine.pop_to(value);
        }
        Ok(first..first + count)
    }

    pub(super) fn finish_fibers(&mut self) -> Result<()> {
        let (frames, fibers) =
            (std::mem::take(&mut self.fibers.frames), std::mem::take(&mut self.fibers.all));
        self.check_holders(&fibers)?;
        let resumptions = self.translate(&frames)?;
        for fiber in &fibers {
            self.finish_fiber(fiber, &frames[fiber.frames.clone()], &resumptions)?;
        }
        Ok(())
    }

    /// Checks that each resuming task or fiber holds a held fiber of its own. Resuming puts that
    /// fiber back on the stack without checking its state.
    fn check_holders(&self, fibers: &[Fiber]) -> Result<()> {
        use State::{HeldPaused, HeldResuming, HeldWaiting, Resuming};
        let held =
            fibers.iter().filter(|it| matches!(it.state, HeldWaiting | HeldPaused | HeldResuming));
        let mut unclaimed: HashSet<_> =
            held.map(|fiber| self.item(self.objects.list, fiber.number).address()).collect();
        let mut holders = fibers.iter().filter(|it| matches!(it.state, Resuming | HeldResuming));
        let are_sound = holders.all(|holder| {
            unclaimed.remove(&self.item(self.fibers.values, holder.rest.start).address())
        });
        self.input.require(are_sound, "a task is resuming what has not stopped with it")
    }

    fn translate(&mut self, frames: &[Frame]) -> Result<Resumptions> {
        let mut functions = IndexMap::<_, IndexSet<_, RandomState>, RandomState>::default();
        for frame in frames {
            functions.entry(frame.function).or_default().insert(frame.stop);
        }
        let mut resumptions = Resumptions::default();
        for (function, stops) in functions {
            let stops = Vec::from_iter(stops);
            // All the state's modules are new, so none of their functions has been translated.
            let found = self.machine.translate_function(function, &stops)?;
            for (stop, resumption) in stops.into_iter().zip(found) {
                let nowhere = || self.input.error("a frame is where none can stop");
                resumptions.insert((function, stop), resumption.ok_or_else(nowhere)?);
            }
        }
        Ok(resumptions)
    }

    fn finish_fiber(
        &mut self,
        fiber: &Fiber,
        frames: &[Frame],
        resumptions: &Resumptions,
    ) -> Result<()> {
        let object = self.item(self.objects.list, fiber.number).push();
        if fiber.state == State::Done {
            self.machine.finish_fiber(object);
            self.machine.pop_to(object);
            return Ok(());
        }
        let mut addresses: Vec<Ip> = match (fiber.state, frames) {
            (State::New, _) => Vec::new(),
            // SAFETY: the launch code has two operations, so this stays inside it. The second takes
            // the result from slot 0.
            (State::Paused | State::HeldPaused, []) => vec![unsafe { launch().add(1) }],
            _ => vec![launch()],
        };
        let (mut slots, mut base) = (Vec::new(), 0);
        for frame in frames {
            let Resumption { index, slots: wanted } = resumptions[&(frame.function, frame.stop)];
            let code = self.machine.realm.descriptors.function(frame.function).code();
            let (class, values) =
                (code.slots.class_place(), frame.values.start + 1..frame.values.end);
            let fits = values.len() + usize::from(class.is_some()) == wanted as usize;
            self.input.require(fits, "a frame has the wrong number of values")?;
            addresses.push(code.at(index));
            base = slots.len();
            slots.extend(values);
            if let Some(place) = class {
                slots.insert(base + place.0 as usize, frame.values.start);
            }
            self.check_owners(frame, class.is_some())?;
        }
        slots.extend(fiber.rest.clone());
        // SAFETY: the loop above gave each frame exactly the slots that its operation expects, and
        // checked its slot 0 and its class. `fiber` checked that every frame is at a call, but for
        // the last of a paused fiber, and checked the count of values above them. `check_holders`
        // checked the fibers that are being resumed.
        unsafe {
            self.machine.set_frames(
                object,
                fiber.state,
                self.fibers.values,
                &slots,
                &addresses,
                base,
            )
        }?;
        self.machine.pop_to(object);
        Ok(())
    }

    /// Checks the values in which a frame's code finds its captures, and keeps that code alive.
    fn check_owners(&mut self, frame: &Frame, has_class: bool) -> Result<()> {
        let descriptors = &self.machine.realm.descriptors;
        let function = descriptors.function(frame.function);
        let module = descriptors.module(function.module);
        let source = &module.source().functions[function.index];
        // A frame has slot 0 wherever it stops.
        let [class, first] =
            [0, 1].map(|index| self.item(self.fibers.values, frame.values.start + index));

        let (fits, is_kept_alive) = match (source.kind, first.entry()) {
            (FunctionKind::Method, entry) => {
                let has_captures = !has_class || class.class_captures() == Some(function.captures);
                let own = first.as_instance().map(|instance| instance.class());
                let is_receiver = own.is_some()
                    || (module.is_library && first.address().is_some() && entry.is_none());
                let inherited = own.and_then(|class| class.method(module.string(source.name)));
                let inherited =
                    inherited.map(|method| descriptors.function(method.function).module);
                let declared = own.map(|class| class.info.definition().module);
                (
                    has_captures && is_receiver,
                    [inherited, declared].contains(&Some(function.module)),
                )
            }
            // A reload may have given the closure other code.
            (_, Some(Entry::Function(now))) => {
                (now.captures == function.captures, now.module == function.module)
            }
            _ => (false, false),
        };
        self.input.require(fits, "a frame lacks its closure, its receiver or its class")?;
        if !is_kept_alive {
            self.retire(function.module);
        }
        Ok(())
    }
}
