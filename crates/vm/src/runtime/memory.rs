//! Allocation, charges and root handles. Whatever may collect goes through [`Runtime::with_heap`].

use std::time::Duration;

use cheney_gc::raw::{Fresh, Layout, RawHeap, RootHandle};
use cheney_gc::{Cause, Collection, OutOfMemory, Report, Stats};

use super::client::HeapClient;
use super::value::{ABSENT, NIL};
use super::{Result, Runtime, Slot, Val};

impl Runtime {
    /// Runs `work`, which may collect, on the heap.
    #[inline(always)]
    pub(crate) fn with_heap<T>(
        &mut self,
        work: impl FnOnce(&mut RawHeap, &mut HeapClient) -> T,
    ) -> T {
        assert!(!self.is_attempting(), "a builtin whose effects allow an attempt must not collect");
        self.slow_requests += 1;
        let Runtime { heap, realm, listeners, dead, tiering, .. } = self;
        let mut client = HeapClient { realm, listeners, dead, tiering };
        work(heap, &mut client)
    }

    #[inline(always)]
    pub fn slow_requests(&self) -> u64 {
        self.slow_requests
    }

    /// Asks the heap for memory. If the limit refuses it, this drops the machine code and asks
    /// again.
    #[inline(always)]
    fn request<T>(
        &mut self,
        ask: impl Fn(&mut RawHeap, &mut HeapClient) -> std::result::Result<T, OutOfMemory>,
    ) -> std::result::Result<T, OutOfMemory> {
        self.refuse_attempt().map_err(|_| OutOfMemory::Limit)?;
        let answer = self.with_heap(&ask);
        if matches!(answer, Err(OutOfMemory::Limit)) && self.forget_machine_code("memory is short")
        {
            return self.with_heap(ask);
        }
        answer
    }

    /// Drops all that the JIT holds, and tells whether that freed any memory.
    #[cold]
    pub(crate) fn forget_machine_code(&mut self, why: &str) -> bool {
        let released = self.tiering.forget(why);
        self.refund(released);
        released > 0
    }

    /// Makes an object whose slots are `nil`.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, layout: Layout) -> Result<Fresh> {
        match self.heap.try_allocate(layout, NIL) {
            Some(fresh) => Ok(fresh),
            None => self.allocate_slowly(layout),
        }
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, layout: Layout) -> Result<Fresh> {
        let fresh = self.request(|heap, client| heap.allocate(layout, NIL, client));
        let fresh = fresh.map_err(|why| self.halt(why))?;
        self.listeners.allocated(fresh.object(), &self.realm, &self.heap);
        Ok(fresh)
    }

    /// Like [`Runtime::allocate`]. A `layout` of `None` means that the object would be too large.
    #[inline(always)]
    pub(super) fn allocate_sized(&mut self, layout: Option<Layout>) -> Result<Fresh> {
        let layout = layout.ok_or_else(|| self.halt(OutOfMemory::TooLarge))?;
        self.allocate(layout)
    }

    /// Counts memory that is about to be taken outside the heap against the limit.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.try_charge(bytes).map_err(|why| self.halt(why))
    }

    /// Like [`Runtime::charge`], but a refusal does not halt the script.
    pub(crate) fn try_charge(&mut self, bytes: usize) -> std::result::Result<(), OutOfMemory> {
        self.request(|heap, client| heap.charge(bytes, client))
    }

    /// Undoes a charge.
    pub fn refund(&mut self, bytes: usize) {
        self.heap.refund(bytes);
    }

    /// Makes room for the collector to track one more weak reference or finaliser.
    pub(super) fn reserve_weak_entry(&mut self) -> Result<()> {
        self.request(|heap, client| heap.reserve_weak_entry(client)).map_err(|why| self.halt(why))
    }

    pub fn collect(&mut self, kind: Collection) {
        self.listeners.notify(|listener| listener.requested());
        self.with_heap(|heap, client| heap.collect(kind, client));
    }

    /// Makes a minor collection now, because the next one would otherwise be too long.
    pub(super) fn collect_early(&mut self) {
        self.listeners.notify(|listener| listener.requested());
        self.with_heap(|heap, client| {
            heap.collect_because(Collection::Minor, Cause::Pacing, client)
        });
    }

    /// Makes room for about `bytes` of new objects that will all survive.
    pub(crate) fn expect_survivors(&mut self, bytes: usize) {
        if self.refuse_attempt().is_ok() {
            self.with_heap(|heap, client| heap.expect_survivors(bytes, client));
        }
    }

    pub(crate) fn end_overdraft(&mut self) -> Result<()> {
        self.request(|heap, client| heap.end_overdraft(client)).map_err(|why| self.halt(why))
    }

    /// Lets an incremental heap work for about `time`, and tells whether it has more to do.
    pub fn collect_while_idle(&mut self, time: Duration) -> bool {
        let mut idle = self.heap.allow_idle(time);
        while self.with_heap(|heap, client| heap.take_idle_step(&mut idle, client)) {}
        self.heap.has_idle_work()
    }

    /// Calls `listener` after each collection.
    pub fn on_collection(&mut self, listener: impl FnMut(&Report) + Send + 'static) {
        self.listeners.add(listener);
    }

    pub fn gc_stats(&self) -> Stats {
        self.heap.stats()
    }

    /// Runs the heap verifier now.
    pub fn verify_heap(&mut self) -> std::result::Result<(), String> {
        self.with_heap(|heap, client| heap.verify(client))
    }

    /// For tests: makes the Nth allocation from now fail.
    pub fn fail_allocation(&mut self, countdown: Option<u64>) {
        self.heap.fail_allocation(countdown);
    }

    /// Charges `cost` and makes an empty root handle. Its owner must trace it, and at the end free
    /// it and refund `cost`.
    pub(crate) fn new_root(&mut self, cost: usize) -> Result<RootHandle> {
        self.charge(cost)?;
        self.new_prepaid_root().inspect_err(|_| self.refund(cost))
    }

    /// Makes an empty root handle without collecting.
    pub(crate) fn new_prepaid_root(&mut self) -> Result<RootHandle> {
        self.refuse_attempt()?;
        // SAFETY: `ABSENT` is not a reference, so it can't be stale.
        unsafe { self.heap.new_root(ABSENT) }.map_err(|why| self.halt(why))
    }

    /// Like [`Runtime::new_prepaid_root`], for a value that can never be changed.
    pub(crate) fn new_sealed_root(&mut self, value: Slot) -> Result<RootHandle> {
        let root = self.new_prepaid_root()?;
        self.set_root(root, value);
        self.heap.seal_root(root);
        Ok(root)
    }

    #[inline]
    pub(crate) fn root_value(&self, root: RootHandle) -> Val<'_> {
        // SAFETY: every root handle holds a current word, and the borrow prevents collections.
        unsafe { self.realm.val(self.heap.root_value(root)) }
    }

    /// Panics if the root handle is free or sealed.
    #[inline]
    pub(crate) fn set_root(&mut self, root: RootHandle, value: Slot) {
        let value = self.word(value);
        // SAFETY: the value was just read from the stack, so it is current.
        unsafe { self.heap.set_root(root, value) }
    }

    pub(crate) fn clear_root(&mut self, root: RootHandle) {
        // SAFETY: `ABSENT` is not a reference, so it can't be stale.
        unsafe { self.heap.set_root(root, ABSENT) }
    }
}
