//! A pool allocator for WebAssembly's linear memory, which grows at its end and never shrinks.
//!
//! A hole there costs as much as a block, and Rust's allocator leaves many. So the blocks of all
//! heaps come from one pool, which can resize a block where it lies, and which stops growing a
//! little above the sum of the heaps' limits. `linear.rs` is how a heap makes use of that.

use std::ops::Range;

/// The memory that the pool grows. Tests supply a fake one.
pub(super) trait Memory {
    /// The address just past the memory's last byte.
    fn end(&self) -> usize;
    /// Adds at least `bytes`, and returns their addresses.
    fn grow(&mut self, bytes: usize) -> Option<Range<usize>>;
}

/// The part of linear memory that one heap, or all heaps together, may use.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    /// The bytes by which the memory may grow, through the pool and Rust's allocator together.
    pub(super) allowance: u64,
    /// The most of the allocator's growth that the heaps can have caused. The rest is the host's.
    pub(super) liability: u64,
}

pub(super) struct Pool<M> {
    memory: M,
    /// The free ranges, sorted by address. No two touch.
    holes: Vec<Range<usize>>,
    /// All that the pool has added to the memory.
    size: usize,
    shares: Share,
    /// The bytes outside the pool before any of the present heaps was made.
    baseline: usize,
    /// Whether the last refusal was the pool's own, and not the system's.
    pub(super) has_met_allowance: bool,
}

impl<M: Memory> Pool<M> {
    pub(super) const fn new(memory: M) -> Pool<M> {
        let shares = Share { allowance: 0, liability: 0 };
        Pool { memory, holes: Vec::new(), size: 0, shares, baseline: 0, has_met_allowance: false }
    }

    /// Changes a heap's share, which is zero before the heap is made and after it is dropped.
    pub(super) fn replace_share(&mut self, old: Share, new: Share) {
        if self.shares.allowance == 0 {
            self.baseline = self.memory.end() - self.size;
        }
        self.shares.allowance = self.shares.allowance - old.allowance + new.allowance;
        self.shares.liability = self.shares.liability - old.liability + new.liability;
    }

    /// Whether the allowance lets the memory grow by `bytes`, not counting `forgiven` of the pool.
    pub(super) fn may_grow(&self, bytes: usize, forgiven: usize) -> bool {
        let beside = (self.memory.end() - self.size - self.baseline) as u64;
        let taken = (self.size - forgiven) as u64 + beside.min(self.shares.liability);
        taken + bytes as u64 <= self.shares.allowance
    }

    pub(super) fn unused(&self) -> usize {
        self.holes.iter().map(Range::len).sum()
    }

    /// Takes the lowest run that fits, and grows the memory only by what its last hole lacks.
    pub(super) fn take(&mut self, bytes: usize) -> Option<usize> {
        let end = self.memory.end();
        let hole = self.holes.iter().find(|hole| hole.len() >= bytes || hole.end == end);
        let start = hole.map_or(end, |hole| hole.start);
        self.take_from(start, bytes).then_some(start)
    }

    /// Takes a run that starts where a block or the memory ends, if it is free.
    fn take_from(&mut self, start: usize, bytes: usize) -> bool {
        let Some(end) = start.checked_add(bytes) else { return false };
        let reach = self.hole_at(start).map_or(start, |index| self.holes[index].end);
        if reach < end && reach == self.memory.end() {
            self.grow(end - reach);
        }
        let Some(index) = self.hole_at(start).filter(|&index| self.holes[index].end >= end) else {
            return false;
        };
        self.holes[index].start = end;
        if self.holes[index].is_empty() {
            self.holes.remove(index);
        }
        true
    }

    fn hole_at(&self, start: usize) -> Option<usize> {
        self.holes.binary_search_by_key(&start, |hole| hole.start).ok()
    }

    fn grow(&mut self, bytes: usize) {
        self.has_met_allowance = !self.may_grow(bytes, 0);
        if !self.has_met_allowance
            && let Some(added) = self.memory.grow(bytes)
        {
            self.size += added.len();
            self.give(added);
        }
    }

    /// Frees a run, merging it with the holes beside it.
    pub(super) fn give(&mut self, mut run: Range<usize>) {
        if run.is_empty() {
            return;
        }
        let index = self.holes.partition_point(|hole| hole.start < run.start);
        if self.holes.get(index).is_some_and(|next| next.start == run.end) {
            run.end = self.holes.remove(index).end;
        }
        match self.holes[..index].last_mut() {
            Some(previous) if previous.end == run.start => previous.end = run.end,
            _ => self.holes.insert(index, run),
        }
    }

    /// Undoes [`Pool::give`].
    fn take_back(&mut self, run: Range<usize>) {
        let index = self.holes.partition_point(|hole| hole.start <= run.start) - 1;
        let hole = self.holes.remove(index);
        self.give(hole.start..run.start);
        self.give(run.end..hole.end);
    }

    /// Gives a run another size where it lies, and returns whether it could.
    pub(super) fn resize(&mut self, run: Range<usize>, bytes: usize) -> bool {
        if bytes > run.len() {
            return self.take_from(run.end, bytes - run.len());
        }
        self.give(run.start + bytes..run.end);
        true
    }

    /// Resizes two runs to `bytes` each. `fixed` is resized in place if it can be, perhaps over
    /// `loose`, which then goes wherever it fits. If `loose` fits nowhere, nothing changes.
    pub(super) fn resize_pair(
        &mut self,
        [fixed, loose]: [Range<usize>; 2],
        bytes: usize,
    ) -> Option<[Range<usize>; 2]> {
        self.give(loose.clone());
        let length = if self.resize(fixed.clone(), bytes) { bytes } else { fixed.len() };
        let resized = fixed.start..fixed.start + length;
        if let Some(start) = self.take(bytes) {
            return Some([resized, start..start + bytes]);
        }
        self.give(resized);
        self.take_back(fixed);
        self.take_back(loose);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: usize = 16;

    /// A fake memory that is only its end address, which a test may move too.
    impl Memory for usize {
        fn end(&self) -> usize {
            *self
        }

        fn grow(&mut self, bytes: usize) -> Option<Range<usize>> {
            let start = std::mem::replace(self, *self + bytes.next_multiple_of(PAGE));
            Some(start..*self)
        }
    }

    fn pool(allowance: u64, liability: u64) -> Pool<usize> {
        let mut pool = Pool::new(0);
        pool.replace_share(Share::default(), Share { allowance, liability });
        pool
    }

    #[test]
    fn halves_grow_without_leaving_a_hole() {
        let mut pool = pool(1024, 0);
        let mut pair = [(); 2].map(|()| pool.take(16).map(|start| start..start + 16).unwrap());
        for bytes in [48, 160, 512] {
            pair = pool.resize_pair(pair, bytes).unwrap();
            assert_eq!(pair, [0..bytes, bytes..2 * bytes]);
        }
        assert_eq!(pool.resize_pair(pair, 528), None);
        assert!(pool.has_met_allowance);
        assert_eq!((pool.memory, pool.take(1)), (1024, None));
    }

    #[test]
    fn a_host_s_own_memory_is_not_held_against_a_heap() {
        let mut pool = pool(256, 32);
        pool.memory += 4096;
        assert_eq!(pool.take(240), None);
        assert_eq!(pool.take(224), Some(4096));
    }

    #[test]
    fn every_byte_is_in_one_run_or_one_hole() {
        let (mut pool, mut random) = (pool(2048, 0), fastrand::Rng::with_seed(1));
        let (mut runs, mut foreign) = (Vec::<Range<usize>>::new(), Vec::new());
        for _ in 0..if cfg!(miri) { 200 } else { 20_000 } {
            let bytes = random.usize(1..300);
            random.shuffle(&mut runs);
            match (random.u8(..5), &mut runs[..]) {
                (0, [_, ..]) => pool.give(runs.swap_remove(0)),
                (1, [run, ..]) if pool.resize(run.clone(), bytes) => run.end = run.start + bytes,
                (2, [fixed, loose, ..]) => {
                    if let Some(pair) = pool.resize_pair([fixed.clone(), loose.clone()], bytes) {
                        assert_eq!((pair[0].start, pair[1].len()), (fixed.start, bytes));
                        [*fixed, *loose] = pair;
                    }
                }
                (3, _) if foreign.len() < 3 => foreign.extend(pool.memory.grow(PAGE)),
                _ => runs.extend(pool.take(bytes).map(|start| start..start + bytes)),
            }
            assert!(pool.holes.is_sorted_by(|left, right| left.end < right.start));
            let mut all: Vec<_> = runs.iter().chain(&pool.holes).chain(&foreign).collect();
            all.sort_by_key(|run| run.start);
            let end = all.iter().try_fold(0, |end, run| (run.start == end).then_some(run.end));
            assert_eq!(end, Some(pool.memory));
        }
        assert!(pool.size < 2048 + PAGE);
    }
}
