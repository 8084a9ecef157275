//! The state of a *cancellation*: a call that is ending early, but first runs its `finally` blocks.
//!
//! A block that has begun is never cut short. If a call is cancelled while a block is running, the
//! cancellation is *deferred*: the current operation goes on, and the block finishes first.
//! `interpreter/cancellation.rs` runs the blocks.

use std::ops::Range;

use cheney_bytecode::{Instruction, TryKind, TryRange};
use cheney_gc::raw::Descriptor;

use super::program::Located;
use super::stack::Frame;
use super::{Cause, Fault, Result, Runtime};

/// Failed writes in a `finally` block are ignored, so that the block reaches its real work. A block
/// that prints for ever must still end, so it is abandoned after this many failures.
const MAX_FAILED_WRITES: u32 = 100_000;

pub(crate) struct Cancellation {
    /// What the host's call will fail with.
    pub fault: Fault,
    /// The block that is being run. There is none while the cancellation is deferred.
    pub block: Option<Block>,
    pub failed_writes: u32,
}

impl Cancellation {
    pub fn new(fault: Fault) -> Box<Cancellation> {
        Box::new(Cancellation { fault, block: None, failed_writes: 0 })
    }
}

/// A `finally` block in one frame.
#[derive(Clone)]
pub(crate) struct Block {
    /// The number of return addresses below the frame.
    pub depth: usize,
    function: Descriptor,
    instructions: Range<usize>,
}

impl Runtime {
    /// Whether a fault cancels the call, and so runs `finally` blocks, when it reaches the driver.
    pub(crate) fn cancels(&self, fault: &Fault) -> bool {
        self.options.cancels_on_stop && matches!(fault.cause, Cause::Interrupted | Cause::Output)
    }

    /// Stops the program for an interrupt or for a failure of its output. If a `finally` block is
    /// running and must be finished, this succeeds instead.
    #[cold]
    pub fn stop_or_defer(&mut self, mut fault: Fault) -> Result<()> {
        if !self.cancels(&fault) || !self.is_running() {
            return Err(self.halt(fault));
        }
        if let Some(cancellation) = &mut self.cancellation {
            if fault.cause == Cause::Output {
                cancellation.failed_writes += 1;
                if cancellation.failed_writes > MAX_FAILED_WRITES {
                    return Err(fault);
                }
            }
            return Ok(());
        }
        if self.outermost_running_block().is_none() {
            return Err(self.halt(fault));
        }
        fault.trace = Some(self.trace());
        self.cancellation = Some(Cancellation::new(fault));
        self.fuel.is_cancellation_due = true;
        Ok(())
    }

    pub(crate) fn outermost_running_block(&self) -> Option<Block> {
        let frames = self.realm.stack.frames_above_host();
        frames.filter_map(|frame| self.running_block_in(frame)).last()
    }

    /// The outermost `finally` block that `frame` is running.
    pub(crate) fn running_block_in(&self, frame: Frame) -> Option<Block> {
        let at = self.realm.descriptors.locate(frame.ip)?;
        let instructions = blocks_around(at).min_by_key(|block| block.start)?;
        Some(Block { depth: frame.depth, function: at.descriptor, instructions })
    }

    /// The block that `frame` is about to start. Hand-written bytecode does not show where a block
    /// ends, so there a block lasts until it rethrows or its frame returns.
    pub(crate) fn block_starting_at(&self, frame: Frame) -> Option<Block> {
        let at = self.realm.descriptors.locate(frame.ip)?;
        let innermost = blocks_around(at).max_by_key(|block| block.start);
        let instructions = innermost.unwrap_or(0..at.source().code.len());
        Some(Block { depth: frame.depth, function: at.descriptor, instructions })
    }

    /// Whether `frame` is in the block that a cancellation is running, or in a call from that
    /// block. If no cancellation is running a block, this is true of every frame.
    pub(crate) fn is_within_cleanup(&self, frame: Frame) -> bool {
        let block = self.cancellation.as_ref().and_then(|it| it.block.as_ref());
        let Some(block) = block else { return true };
        if frame.depth != block.depth {
            return frame.depth > block.depth;
        }
        self.realm.descriptors.locate(frame.ip).is_some_and(|at| {
            at.descriptor == block.function && block.instructions.contains(&offset_of(at))
        })
    }
}

fn offset_of(at: Located) -> usize {
    at.site().offset as usize
}

/// The range of instructions of each `finally` block that contains the operation `at`.
///
/// The compiler pushes two hidden slots before a `try` that has a `finally`, and pops them after
/// the block. So a block, with the jumps that lead to it, runs from the end of its `try` range to
/// where the stack is first lower than it was in that range.
fn blocks_around(at: Located<'_>) -> impl Iterator<Item = Range<usize>> {
    let (function, offset) = (at.source(), offset_of(at));
    let depths = at.module.program.depths(at.module.index, at.function.index);
    let is_compiled_finally = move |range: &&TryRange| {
        let before = &function.code[..range.start as usize];
        range.kind == TryKind::Finally && matches!(before, [.., Instruction::Nil, Instruction::Nil])
    };
    let ended = function.tries.iter().filter(move |range| range.end as usize <= offset);
    ended.filter(is_compiled_finally).filter_map(move |range| {
        let start = range.end as usize;
        // An instruction that can't be reached has a depth of 0.
        let is_inside = |&&depth: &&u16| depth == 0 || u32::from(depth) >= range.depth;
        let end = start + depths[start..].iter().take_while(is_inside).count();
        (offset < end).then_some(start..end)
    })
}
