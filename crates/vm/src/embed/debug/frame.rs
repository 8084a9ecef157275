//! The fibers of a stopped program, and their frames.

use std::ops::Range;
use std::sync::Arc;

use super::{FiberId, Stop};
use crate::debugger::{Activation, function_name};
use crate::embed::{Error, Location, Result};
use crate::machine::Machine;

/// The most fibers that are listed as running, which they are if each has resumed the next.
const MAX_RUNNING_FIBERS: usize = 1000;

/// A fiber or a task that has frames, or else the code that is in neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fiber {
    /// Its id, which stays the same from one stop to the next.
    pub id: FiberId,
    /// Whether it is the one that has stopped, or is resuming that one. If not, it is waiting.
    pub is_running: bool,
}

/// Identifies a frame until the program goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId {
    /// Its fiber.
    pub fiber: FiberId,
    /// Its place there, from 0 for the innermost. The library's own frames are not counted.
    pub index: usize,
}

impl FrameId {
    pub(super) fn find(self, machine: &Machine) -> Result<Activation> {
        machine.activations(self.fiber)?.nth(self.index).ok_or_else(|| self.missing())
    }

    fn missing(self) -> Error {
        Error::runtime(format!("There is no frame {}.", self.index))
    }
}

/// A call that has not returned.
#[derive(Clone, Debug)]
pub struct Frame {
    id: FrameId,
    name: String,
    file: Arc<str>,
    location: Option<Location>,
}

impl Frame {
    fn new(machine: &mut Machine, id: FrameId, frame: Activation) -> Frame {
        let position = machine.position_of(frame);
        let at = machine.locate_activation(frame);
        let module = at.module.source();
        Frame {
            id,
            name: function_name(module, at.function.index),
            file: module.name.clone(),
            location: position.map(|position| Location::within(module, position)),
        }
    }

    /// What identifies it.
    pub fn id(&self) -> FrameId {
        self.id
    }

    /// The function's name, `Class.method`, `<fn>` if it has none, or `script` at a file's top level.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that the function's file was compiled under.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The statement that it is about to run, or the place within one, if the program has positions.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

impl Stop<'_> {
    /// The frame that has stopped.
    pub fn innermost_frame(&mut self) -> Result<Frame> {
        let fibers = self.context.scoped(|context| Ok(context.machine.running_fibers(1)?))?;
        self.frame(FrameId { fiber: fibers[0], index: 0 })
    }

    /// The fiber that has stopped and its resumers, innermost first, and then the waiting fibers. Of
    /// each kind it gives up to 1,000. If any may be waiting, it collects the heap to find them.
    pub fn fibers(&mut self) -> Result<Vec<Fiber>> {
        self.context.scoped(|context| {
            let running = context.machine.running_fibers(MAX_RUNNING_FIBERS)?.into_iter();
            let waiting = context.machine.waiting_fibers()?.into_iter();
            let running = running.map(|id| Fiber { id, is_running: true });
            Ok(running.chain(waiting.map(|id| Fiber { id, is_running: false })).collect())
        })
    }

    /// How many frames a fiber has.
    pub fn frame_count(&mut self, fiber: FiberId) -> Result<usize> {
        self.context.scoped(|context| Ok(context.machine.activations(fiber)?.count()))
    }

    /// Those frames of a fiber whose indexes are in `range`, innermost first.
    pub fn frames(&mut self, fiber: FiberId, range: Range<usize>) -> Result<Vec<Frame>> {
        self.context.scoped(|context| {
            let frames = context.machine.activations(fiber)?.enumerate();
            let frames = Vec::from_iter(frames.take(range.end).skip(range.start));
            let describe =
                |(index, frame)| Frame::new(context.machine, FrameId { fiber, index }, frame);
            Ok(frames.into_iter().map(describe).collect())
        })
    }

    /// One frame.
    pub fn frame(&mut self, id: FrameId) -> Result<Frame> {
        self.context.scoped(|context| {
            let frame = id.find(context.machine)?;
            Ok(Frame::new(context.machine, id, frame))
        })
    }
}
