//! Large objects, which a collection does not move.
//!
//! Each large object has a block of its own. A major collection moves the blocks that it reaches
//! from `unreached` to `reached`, which is also its queue for scanning. The blocks left in
//! `unreached` are dead. The word before an object's header holds the block's index in its list.

use super::os::Block;
use super::{Object, WORD, Word};

/// The memory that an object takes beyond its size: the rest of its last page, and bookkeeping.
const OVERHEAD: usize = 4096 + 64;
/// How many dead blocks are searched for one to reuse.
const CANDIDATES: usize = 8;

fn index_word(object: Object) -> *mut Word {
    object.place(0).wrapping_sub(1)
}

fn object_in(block: &Block) -> Object {
    Object::at(block.start() + WORD)
}

/// Puts a block at the end of a list that has room for it.
fn push(list: &mut Vec<Block>, block: Block) {
    debug_assert!(list.len() < list.capacity());
    // SAFETY: the index word is the block's first word.
    unsafe { index_word(object_in(&block)).write(Word(list.len() as u64)) };
    list.push(block);
}

/// The index of a large object in `list`, if it is there.
unsafe fn position(list: &[Block], object: Object) -> Option<usize> {
    // SAFETY: the caller's object is large, and its block has not been released.
    let index = unsafe { *index_word(object) }.0 as usize;
    list.get(index).is_some_and(|block| object_in(block) == object).then_some(index)
}

/// All the large objects. Each list has capacity for them all, so a collection never allocates.
#[derive(Debug, Default)]
pub(super) struct LargeSpace {
    /// Every block that the major collection under way, if any, has not reached.
    unreached: Vec<Block>,
    reached: Vec<Block>,
    /// How many of `reached` have been taken for scanning.
    taken: usize,
    /// How many at the end of `unreached` were made since the last collection.
    fresh: usize,
    bytes: usize,
    reached_bytes: usize,
    /// The part of each of those sums that is in objects with slots. The first omits replicas.
    with_slots: usize,
    reached_with_slots: usize,
    /// Which of `reached` are replicas, which the program can't see, and the sum of their sizes.
    is_replica: Vec<bool>,
    replica_bytes: usize,
    /// The blocks of dead objects. Reusing one is several times quicker than getting new pages.
    dead: Vec<Block>,
    dead_bytes: usize,
    /// The dead blocks must stay untouched, as the weak list may still refer to them.
    holds_dead: bool,
}

impl LargeSpace {
    /// The memory that an object of this size takes.
    pub(super) fn cost(bytes: usize) -> usize {
        bytes.saturating_add(OVERHEAD)
    }

    /// The sum of the objects' sizes, without the replicas.
    pub(super) fn bytes(&self) -> usize {
        self.bytes - self.replica_bytes
    }

    /// The sum of the sizes of the objects that have slots, and so would need replicas.
    pub(super) fn bytes_with_slots(&self) -> usize {
        self.with_slots
    }

    /// Counts an object with slots that has just been allocated.
    pub(super) fn add_slots(&mut self, bytes: usize) {
        self.with_slots += bytes;
    }

    pub(super) fn replica_bytes(&self) -> usize {
        self.replica_bytes
    }

    fn count(&self) -> usize {
        self.unreached.len() + self.reached.len()
    }

    /// The cost of the blocks that can't be released.
    pub(super) fn footprint(&self) -> usize {
        let held = if self.holds_dead { self.dead_cost() } else { 0 };
        self.bytes + self.count() * OVERHEAD + held
    }

    /// The cost of the blocks that can be released.
    pub(super) fn dead_footprint(&self) -> usize {
        if self.holds_dead { 0 } else { self.dead_cost() }
    }

    fn dead_cost(&self) -> usize {
        self.dead_bytes + self.dead.len() * (OVERHEAD - WORD)
    }

    pub(super) fn hold_dead(&mut self, hold: bool) {
        self.holds_dead = hold;
    }

    /// Makes room in every list for one more block.
    fn reserve(&mut self) -> Option<()> {
        let count = self.count() + 1;
        self.unreached.try_reserve(count - self.unreached.len()).ok()?;
        self.reached.try_reserve(count - self.reached.len()).ok()?;
        self.is_replica.try_reserve(count - self.reached.len()).ok()?;
        self.dead.try_reserve(count).ok()
    }

    /// Takes room for a replica, which counts as reached.
    pub(super) fn allocate_replica(&mut self, bytes: usize, huge_pages: bool) -> Option<Object> {
        self.reserve()?;
        // Resizing or releasing a dead block could take longer than a step.
        let block = Block::new(bytes + WORD, huge_pages)?;
        let replica = object_in(&block);
        push(&mut self.reached, block);
        self.is_replica.push(true);
        self.bytes += bytes;
        self.reached_bytes += bytes;
        self.reached_with_slots += bytes;
        self.replica_bytes += bytes;
        Some(replica)
    }

    /// Takes room for an object. Also returns whether that memory is already zeroed.
    pub(super) fn allocate(&mut self, bytes: usize, huge_pages: bool) -> Option<(Object, bool)> {
        self.reserve()?;
        let (block, is_zeroed) = self.take_block(bytes, huge_pages)?;
        let object = object_in(&block);
        push(&mut self.unreached, block);
        self.bytes += bytes;
        self.fresh += 1;
        Some((object, is_zeroed))
    }

    /// A block for an object of `bytes`, and whether it is zeroed.
    fn take_block(&mut self, bytes: usize, huge_pages: bool) -> Option<(Block, bool)> {
        if let Some(block) = self.reuse(bytes + WORD) {
            return Some((block, false));
        }
        // Release dead blocks that did not fit, so that they don't add to the peak.
        self.release_dead(bytes);
        let block = Block::new(bytes + WORD, huge_pages)?;
        let is_zeroed = block.starts_zeroed();
        Some((block, is_zeroed))
    }

    /// Takes a dead block of about `bytes`, and resizes it to fit.
    fn reuse(&mut self, bytes: usize) -> Option<Block> {
        let misfit = |index: &usize| self.dead[*index].bytes().abs_diff(bytes);
        let best = (0..self.dead.len()).rev().take(CANDIDATES).min_by_key(misfit);
        let mut block =
            self.dead.swap_remove(best.filter(|best| !self.holds_dead && misfit(best) <= bytes)?);
        self.dead_bytes -= block.bytes();
        block.resize(bytes).then_some(block)
    }

    /// Releases `bytes` of dead blocks to the system, or all of them if they are fewer.
    pub(super) fn release_dead(&mut self, mut bytes: usize) {
        while bytes > 0
            && !self.holds_dead
            && let Some(mut block) = self.dead.pop()
        {
            let had = block.bytes();
            self.dead_bytes -= had;
            if had > bytes && block.resize(had - bytes) {
                self.dead_bytes += block.bytes();
                self.dead.push(block);
            }
            bytes = bytes.saturating_sub(had + OVERHEAD - WORD);
        }
    }

    /// Releases dead blocks until they take at most `bytes`.
    pub(super) fn trim_dead_to(&mut self, bytes: usize) {
        self.release_dead(self.dead_footprint().saturating_sub(bytes));
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Object> {
        let reached =
            self.reached.iter().zip(&self.is_replica).filter(|(_, is_replica)| !**is_replica);
        reached.map(|(block, _)| block).chain(&self.unreached).map(object_in)
    }

    /// The objects made since the last collection. They were filled without the write barrier, so a
    /// minor collection scans them whole.
    pub(super) fn fresh(&self) -> impl Iterator<Item = Object> {
        self.unreached[self.unreached.len() - self.fresh..].iter().map(object_in)
    }

    pub(super) fn clear_fresh(&mut self) {
        self.fresh = 0;
    }

    /// Whether the major collection under way has reached a large object.
    pub(super) unsafe fn is_reached(&self, object: Object) -> bool {
        // SAFETY: the caller's object is large, and was current when the collection began.
        unsafe { position(&self.reached, object) }.is_some()
    }

    /// Keeps a large object alive, and queues it for scanning, unless that has been done.
    #[cold]
    pub(super) unsafe fn reach(&mut self, object: Object) {
        // SAFETY: `object` is large, and was current when the collection began.
        let Some(index) = (unsafe { position(&self.unreached, object) }) else { return };
        let block = self.unreached.swap_remove(index);
        if let Some(moved) = self.unreached.get(index) {
            // SAFETY: the index word is the block's first word.
            unsafe { index_word(object_in(moved)).write(Word(index as u64)) };
        }
        self.reached_bytes += block.bytes() - WORD;
        // SAFETY: a large object is never overwritten by a broken heart.
        if unsafe { object.layout() }.slots() > 0 {
            self.reached_with_slots += block.bytes() - WORD;
        }
        push(&mut self.reached, block);
        self.is_replica.push(false);
    }

    /// After [`LargeSpace::sweep`], whether a large object lived or has been made since.
    pub(super) unsafe fn is_alive(&self, object: Object) -> bool {
        // SAFETY: the caller's object is large, and alive or among the dead that are held.
        unsafe { position(&self.unreached, object) }.is_some()
    }

    /// Undoes what a cycle has done so far.
    pub(super) fn forget_reached(&mut self) {
        for (block, is_replica) in self.reached.drain(..).zip(self.is_replica.drain(..)) {
            if !is_replica {
                push(&mut self.unreached, block);
            }
        }
        self.bytes -= self.replica_bytes;
        self.reached_bytes = 0;
        self.reached_with_slots = 0;
        self.replica_bytes = 0;
        self.taken = 0;
    }

    /// Takes the next object that has been reached but not scanned.
    pub(super) fn take_grey(&mut self) -> Option<Object> {
        let object = object_in(self.reached.get(self.taken)?);
        self.taken += 1;
        Some(object)
    }

    /// Ends a major collection: the objects that it did not reach are dead.
    pub(super) fn sweep(&mut self) {
        self.dead_bytes += self.bytes - self.reached_bytes + self.unreached.len() * WORD;
        self.dead.append(&mut self.unreached);
        std::mem::swap(&mut self.unreached, &mut self.reached);
        self.bytes = std::mem::take(&mut self.reached_bytes);
        self.with_slots = std::mem::take(&mut self.reached_with_slots);
        self.replica_bytes = 0;
        self.taken = 0;
        self.fresh = 0;
        self.is_replica.clear();
    }
}
