//! The frames of a stopped program, whether they are on the stack or saved in a fiber.

use cheney_bytecode::Position;
use cheney_slots as slots;

use super::FiberId;
use crate::runtime::code::Ip;
use crate::runtime::object::fiber::State;
use crate::runtime::program::Located;
use crate::runtime::stack::Frame;
use crate::runtime::{Result, Runtime, Slot, Val};

/// A call of a script's function that has not returned. It is valid until the slots that were pushed
/// to find it are popped, or its fiber runs.
#[derive(Clone, Copy)]
pub(crate) struct Activation {
    ip: Ip,
    /// The index of its slot 0, on the stack or among the fiber's saved slots.
    base: usize,
    /// The slot of the fiber that has saved the frame, unless the frame is on the stack.
    saved_in: Option<Slot>,
}

impl Activation {
    pub(super) fn on_stack(frame: Frame) -> Activation {
        Activation { ip: frame.ip, base: frame.base.0, saved_in: None }
    }

    /// Where one of its slots is on the stack, unless a fiber has saved it.
    pub(super) fn stack_slot(self, slot: slots::Slot) -> Option<Slot> {
        self.saved_in.is_none().then(|| Slot(self.base).plus(slot))
    }
}

impl Runtime {
    /// The frames on the stack, innermost first. The library's own are left out.
    pub(super) fn script_frames(&self) -> impl Iterator<Item = (Frame, Located<'_>)> {
        self.realm.stack.frames().filter_map(|frame| Some((frame, self.in_script(frame.ip)?)))
    }

    fn in_script(&self, ip: Ip) -> Option<Located<'_>> {
        self.realm.descriptors.locate(ip).filter(|at| !at.module.is_library)
    }

    pub(super) fn innermost_activation(&self) -> Activation {
        Activation::on_stack(self.script_frames().next().expect("a script has stopped").0)
    }

    /// The frames of a fiber, innermost first. This may push slots.
    pub(crate) fn activations(
        &self,
        fiber: FiberId,
    ) -> Result<Box<dyn Iterator<Item = Activation> + '_>> {
        let fiber = self.push_fiber(fiber)?;
        if let Some(fiber) = fiber.filter(|&fiber| self.fiber_at(fiber).state() != State::Running) {
            return Ok(Box::new(self.saved_activations(fiber).into_iter().rev()));
        }
        let word_in = |slot: Option<Slot>| slot.map(|slot| self.word(slot));
        let frames = self.script_frames().map(|(frame, _)| frame);
        let own = frames.filter(move |&frame| word_in(self.fiber_of(frame)) == word_in(fiber));
        Ok(Box::new(own.map(Activation::on_stack)))
    }

    /// The frames that a fiber has saved, outermost first. Each starts at the base of its caller's call.
    fn saved_activations(&self, fiber: Slot) -> Vec<Activation> {
        let (mut activations, mut base) = (Vec::new(), 0);
        for ip in self.return_addresses_of(self.fiber_at(fiber)) {
            let Some(at) = self.realm.descriptors.locate(ip) else { continue };
            if !at.module.is_library {
                activations.push(Activation { ip, base, saved_in: Some(fiber) });
            }
            base += at.operation().call().map_or(0, |call| call.base.0 as usize);
        }
        activations
    }

    pub(crate) fn locate_activation(&self, frame: Activation) -> Located<'_> {
        self.realm.descriptors.locate(frame.ip).expect("a frame keeps its code alive")
    }

    /// The start of the statement that `frame` is about to run, or else the place of its operation.
    pub(crate) fn position_of(&mut self, frame: Activation) -> Option<Position> {
        let at = self.realm.descriptors.locate(frame.ip)?;
        let session = self.debugging.session_mut();
        let statement = session.modules.get(at.module, &session.settings).place_of(at);
        let own = || at.source().positions.get(at.site().offset as usize).copied();
        statement.map(|place| place.start.position).or_else(own)
    }

    /// The value in one of the live slots of `frame`.
    pub(super) fn value_in(&self, frame: Activation, slot: slots::Slot) -> Val<'_> {
        let index = frame.base + slot.0 as usize;
        match frame.saved_in {
            Some(fiber) => self.fiber_at(fiber).slot(index),
            None => self.get(Slot(index)),
        }
    }
}
