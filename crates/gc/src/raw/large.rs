//! Large objects, which a collection does not move.
//!
//! Each has a block of its own. A major collection moves the blocks that it reaches from one list
//! to another, which is also its queue of those to scan. What is left on the first list is dead.
//! The word before an object's header is its place in its list.

use super::os::Block;
use super::{Object, WORD, Word};

/// What an object takes beyond its size: the rest of its last page, and a little to keep track.
const OVERHEAD: usize = 4096 + 64;
/// How many dead blocks are looked at for one to use again.
const CANDIDATES: usize = 8;

fn place(object: Object) -> *mut Word {
    object.place(0).wrapping_sub(1)
}

fn object_in(block: &Block) -> Object {
    Object::at(block.start() + WORD)
}

/// Puts a block at the end of a list that has room for it.
fn push(list: &mut Vec<Block>, block: Block) {
    debug_assert!(list.len() < list.capacity());
    // SAFETY: the place is the block's first word.
    unsafe { place(object_in(&block)).write(Word(list.len() as u64)) };
    list.push(block);
}

/// Where a large object is in a list, if it is in that one.
unsafe fn position(list: &[Block], object: Object) -> Option<usize> {
    // SAFETY: the caller's object is large, and its block has not been handed back.
    let index = unsafe { *place(object) }.0 as usize;
    list.get(index).is_some_and(|block| object_in(block) == object).then_some(index)
}

/// All the large objects. Each list has room for them all, so a collection takes no memory.
#[derive(Debug, Default)]
pub(super) struct LargeSpace {
    /// All of them, but for those that the major collection under way has reached.
    unreached: Vec<Block>,
    reached: Vec<Block>,
    /// How many of `reached` have been taken for scanning.
    taken: usize,
    /// How many at the end of `unreached` were made since the last collection.
    fresh: usize,
    bytes: usize,
    reached_bytes: usize,
    /// Which of `reached` are replicas, which the program can't see, and the sum of their sizes.
    is_replica: Vec<bool>,
    replica_bytes: usize,
    /// The blocks of the dead. A new object may take one over, with its pages, which is several
    /// times quicker than getting new pages from the system.
    dead: Vec<Block>,
    dead_bytes: usize,
    /// The dead must stay as they are, as the watchlist may still refer to them.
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

    pub(super) fn replica_bytes(&self) -> usize {
        self.replica_bytes
    }

    fn count(&self) -> usize {
        self.unreached.len() + self.reached.len()
    }

    /// The cost of all the blocks that can't be handed back.
    pub(super) fn footprint(&self) -> usize {
        let held = if self.holds_dead { self.dead_cost() } else { 0 };
        self.bytes + self.count() * OVERHEAD + held
    }

    /// The cost of those that can.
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
    pub(super) fn allocate_replica(&mut self, bytes: usize) -> Option<Object> {
        self.reserve()?;
        let block = Block::new(bytes + WORD, false)?;
        let replica = object_in(&block);
        push(&mut self.reached, block);
        self.is_replica.push(true);
        self.bytes += bytes;
        self.reached_bytes += bytes;
        self.replica_bytes += bytes;
        Some(replica)
    }

    /// Takes room for an object, and tells whether it reads as zeros.
    pub(super) fn allocate(&mut self, bytes: usize, huge_pages: bool) -> Option<(Object, bool)> {
        self.reserve()?;
        let (block, is_zeroed) = match self.reuse(bytes + WORD) {
            Some(block) => (block, false),
            None => {
                // So that blocks which fit nothing don't add to the peak.
                self.hand_back(bytes);
                let block = Block::new(bytes + WORD, huge_pages)?;
                let is_zeroed = block.starts_zeroed();
                (block, is_zeroed)
            }
        };
        let object = object_in(&block);
        push(&mut self.unreached, block);
        self.bytes += bytes;
        self.fresh += 1;
        Some((object, is_zeroed))
    }

    /// A dead block of nearly this size, made to fit.
    fn reuse(&mut self, bytes: usize) -> Option<Block> {
        let misfit = |index: &usize| self.dead[*index].bytes().abs_diff(bytes);
        let best = (0..self.dead.len()).rev().take(CANDIDATES).min_by_key(misfit);
        let mut block =
            self.dead.swap_remove(best.filter(|best| !self.holds_dead && misfit(best) <= bytes)?);
        self.dead_bytes -= block.bytes();
        block.resize(bytes).then_some(block)
    }

    /// Hands back so many bytes of the dead blocks, or all of them.
    pub(super) fn hand_back(&mut self, mut bytes: usize) {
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

    /// Hands back dead blocks until they take no more than this.
    pub(super) fn keep_dead(&mut self, bytes: usize) {
        self.hand_back(self.dead_footprint().saturating_sub(bytes));
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Object> {
        let reached =
            self.reached.iter().zip(&self.is_replica).filter(|(_, is_replica)| !**is_replica);
        reached.map(|(block, _)| block).chain(&self.unreached).map(object_in)
    }

    /// Those made since the last collection. They were filled without the write barrier, so a
    /// minor collection scans them whole.
    pub(super) fn fresh(&self) -> impl Iterator<Item = Object> {
        self.unreached[self.unreached.len() - self.fresh..].iter().map(object_in)
    }

    pub(super) fn age(&mut self) {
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
        // SAFETY: as for `is_reached`.
        let Some(index) = (unsafe { position(&self.unreached, object) }) else { return };
        let block = self.unreached.swap_remove(index);
        if let Some(moved) = self.unreached.get(index) {
            // SAFETY: the place is the block's first word.
            unsafe { place(object_in(moved)).write(Word(index as u64)) };
        }
        self.reached_bytes += block.bytes() - WORD;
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
        (self.reached_bytes, self.replica_bytes, self.taken) = (0, 0, 0);
    }

    /// The next that has been reached but not scanned.
    pub(super) fn take_grey(&mut self) -> Option<Object> {
        let object = object_in(self.reached.get(self.taken)?);
        self.taken += 1;
        Some(object)
    }

    /// Ends a major collection: those that it did not reach are dead.
    pub(super) fn sweep(&mut self) {
        self.dead_bytes += self.bytes - self.reached_bytes + self.unreached.len() * WORD;
        self.dead.append(&mut self.unreached);
        std::mem::swap(&mut self.unreached, &mut self.reached);
        (self.bytes, self.reached_bytes) = (self.reached_bytes, 0);
        (self.replica_bytes, self.taken, self.fresh) = (0, 0, 0);
        self.is_replica.clear();
    }
}
