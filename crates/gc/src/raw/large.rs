//! Large objects, which the generational collector never moves.
//!
//! Each has a block of its own. One word before its header serves as both its mark and the link
//! in a chain of those still to be scanned, so that marking takes no memory.

use super::os::Block;
use super::{Object, WORD, Word};

const UNMARKED: Word = Word(0);
const END_OF_CHAIN: usize = 1;
/// What an object takes beyond its size: the rest of its last page, and a little to keep track.
const OVERHEAD: usize = 4096 + 64;

fn link(object: Object) -> *mut Word {
    object.place(0).wrapping_sub(1)
}

fn object_in(block: &Block) -> Object {
    Object::at(block.start() + WORD)
}

/// All the large objects.
#[derive(Debug, Default)]
pub(super) struct LargeSpace {
    blocks: Vec<Block>,
    /// How many of `blocks` were there at the last collection.
    old: usize,
    bytes: usize,
}

impl LargeSpace {
    /// The memory that an object of this size takes.
    pub(super) fn cost(bytes: usize) -> usize {
        bytes.saturating_add(OVERHEAD)
    }

    /// The sum of the objects' sizes.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The sum of their costs.
    pub(super) fn footprint(&self) -> usize {
        self.bytes + self.blocks.len() * OVERHEAD
    }

    /// Takes room for an object, and tells whether it reads as zeros.
    pub(super) fn allocate(&mut self, bytes: usize) -> Option<(Object, bool)> {
        self.blocks.try_reserve(1).ok()?;
        let block = Block::new(bytes + WORD, true)?;
        let allocation = (object_in(&block), block.starts_zeroed());
        // SAFETY: the link is the block's first word.
        unsafe { link(allocation.0).write(UNMARKED) };
        self.bytes += bytes;
        self.blocks.push(block);
        Some(allocation)
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Object> {
        self.blocks.iter().map(object_in)
    }

    /// Those made since the last collection. They were filled without the write barrier, so a
    /// minor collection scans them whole.
    pub(super) fn fresh(&self) -> impl Iterator<Item = Object> {
        self.blocks[self.old..].iter().map(object_in)
    }

    pub(super) fn age(&mut self) {
        self.old = self.blocks.len();
    }

    /// Frees those that a major collection did not reach.
    pub(super) fn sweep(&mut self) {
        // SAFETY: the link is the block's first word.
        self.blocks.retain(|block| unsafe { link(object_in(block)).replace(UNMARKED) } != UNMARKED);
        self.bytes = self.blocks.iter().map(|block| block.bytes() - WORD).sum();
    }
}

/// Whether the major collection under way has reached a large object.
pub(super) unsafe fn is_reached(object: Object) -> bool {
    // SAFETY: the caller's object is large, so it has a link.
    unsafe { *link(object) != UNMARKED }
}

/// The large objects that have been reached but not scanned.
#[derive(Debug, Default)]
pub(super) struct GreyLarge {
    first: Option<Object>,
}

impl GreyLarge {
    #[inline]
    pub(super) unsafe fn reach(&mut self, object: Object) {
        // SAFETY: the caller's object is large, so it has a link.
        unsafe {
            if !is_reached(object) {
                let next = self.first.replace(object).map_or(END_OF_CHAIN, Object::address);
                link(object).write(Word(next as u64));
            }
        }
    }

    pub(super) fn take(&mut self) -> Option<Object> {
        let object = self.first?;
        // SAFETY: only `reach` adds to the chain, and no block is freed while it is in use.
        let next = unsafe { (*link(object)).0 } as usize;
        self.first = (next != END_OF_CHAIN).then_some(Object::at(next));
        Some(object)
    }
}
