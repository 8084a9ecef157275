//! A function's packed code, and the rewriting of it as caches fill and empty.

use std::sync::Arc;

use cheney_gc::raw::Header;
use cheney_slots::{self as slots, OperationIndex};
use foldhash::HashMap;

use super::pack::pack;
use super::table::Table;
use super::{Cache, Entry, Family, Found, Ip, Links, Op, Operation};

/// The most operations that one handler runs.
pub(super) const LONGEST_FUSION: usize = 4;

/// How many headers a site caches one at a time before it gets a table. The first is often
/// short-lived, such as that of an instance made before its class had learned how many slots to
/// give.
const MOST_MISSES: u8 = 3;

/// The interpreter's handlers, which it passes down so that this module need not depend on it.
#[derive(Debug)]
pub(crate) struct Dispatch {
    /// The handlers by op. It is empty in a build that dispatches only by `match`.
    pub entries: &'static [Entry],
    /// Whether one handler may run several operations.
    pub fuses: bool,
}

impl Dispatch {
    pub(super) fn entry(&self, op: Op) -> Entry {
        Entry::of(op, self.entries)
    }
}

/// A clone is sound only while the caches are empty.
#[derive(Clone)]
pub(crate) struct Code {
    /// The slot code that this was packed from.
    pub slots: Arc<slots::Code>,
    /// Never resized, since frames and caches point into it.
    operations: Vec<Operation>,
    tables: HashMap<OperationIndex, Table>,
    has_caches: bool,
    pub(super) dispatch: &'static Dispatch,
}

impl Code {
    /// An estimate of the bytes charged for code with this number of `operations`.
    pub fn expected_bytes(operations: usize) -> usize {
        operations.saturating_mul(size_of::<Operation>() + size_of::<slots::Operation>() + 16)
    }

    /// Packs slot code, unless it is too long to jump across.
    pub fn new(
        slots: slots::Code,
        links: &impl Links,
        dispatch: &'static Dispatch,
    ) -> Option<Code> {
        let operations = pack(&slots, links)?;
        let (slots, tables) = (Arc::new(slots), HashMap::default());
        let mut code = Code { slots, operations, tables, has_caches: false, dispatch };
        (0..code.len()).for_each(|index| code.choose_handler(index));
        Some(code)
    }

    /// The bytes charged for this code, apart from its tables.
    pub fn bytes(&self) -> usize {
        self.slots.bytes() + size_of_val(&*self.operations) + 64
    }

    /// The number of operations.
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    #[inline]
    pub fn entry(&self) -> Ip {
        Ip::first_of(&self.operations)
    }

    pub fn at(&self, index: OperationIndex) -> Ip {
        assert!(index.get() < self.len());
        // SAFETY: the index has been checked.
        unsafe { self.entry().add(index.get()) }
    }

    pub fn index_of(&self, ip: Ip) -> Option<OperationIndex> {
        let index = ip.address().checked_sub(self.entry().address())? / size_of::<Operation>();
        (index < self.len()).then_some(OperationIndex(index as u32))
    }

    fn read(&self, index: usize) -> Operation {
        self.operations[index]
    }

    fn write(&mut self, index: usize, operation: Operation) {
        assert!(index < self.len());
        // SAFETY: the index has been checked. Going through the pointer leaves `Ip`s valid.
        unsafe { self.operations.as_mut_ptr().add(index).write(operation) }
    }

    /// Chooses the handler for an operation, which may be a fusion with the next few. Those keep
    /// handlers of their own, so a jump or a slow path can go to any of them.
    fn choose_handler(&mut self, index: usize) {
        let dispatched = |it: &Operation| if it.is_trapped() { Op::TrapS } else { it.op() };
        let op_at = |index| self.operations.get(index).map_or(Op::FinishS, dispatched);
        let fused = match self.dispatch.fuses {
            true => Op::fuse(std::array::from_fn(|ahead| op_at(index + ahead))),
            false => op_at(index),
        };
        self.write(index, self.read(index).with_handler(fused, self.dispatch.entry(fused)));
    }

    /// Replaces an operation, and chooses again every handler that might run it.
    fn rewrite(&mut self, index: usize, operation: Operation) {
        let before = self.read(index);
        let is_same_op =
            (before.op(), before.is_trapped()) == (operation.op(), operation.is_trapped());
        self.write(index, operation);
        if !is_same_op {
            let first = index.saturating_sub(LONGEST_FUSION - 1);
            (first..=index).for_each(|index| self.choose_handler(index));
        }
    }

    /// Sends an operation to the JIT or the debugger instead of to its handler, or stops doing so.
    pub fn set_trap(&mut self, index: OperationIndex, is_on: bool) {
        let before = self.read(index.get());
        if before.is_trapped() != is_on {
            let op = if is_on { Op::TrapS } else { before.op() };
            self.rewrite(index.get(), before.with_handler(op, self.dispatch.entry(op)));
        }
    }

    /// Moves an operation to a relative of its family that needs no cache.
    pub fn specialise(&mut self, index: OperationIndex, family: Family) {
        self.rewrite(index.get(), self.read(index.get()).with_family(family));
    }

    /// Stores `cache` in an operation, for the header `key`. A site first caches one header. If it
    /// keeps meeting others it gets a table, which grows for as long as `pay` allows the bytes.
    pub fn remember(
        &mut self,
        index: OperationIndex,
        key: Header,
        cache: Cache,
        pay: impl FnMut(usize) -> bool,
    ) {
        let (before, has_table) = (self.read(index.get()), self.tables.contains_key(&index));
        let is_new = before.key() != key;
        let needs_table = cache.family_for_many() == Some(cache.family());
        let is_polymorphic = has_table || needs_table || (is_new && before.misses() >= MOST_MISSES);
        let after = match cache.family_for_many().filter(|_| is_polymorphic) {
            Some(Family::CallAny) => before.with_family(Family::CallAny),
            Some(family) => {
                let mut table = self.tables.remove(&index).unwrap_or_default();
                table.insert(key, cache.found(), pay);
                if table.bytes() == 0 {
                    return;
                }
                let view = self.tables.entry(index).or_insert(table).view();
                before.with_family(family).with_table(view)
            }
            None if has_table => return,
            None => {
                let misses = before.misses().saturating_add(is_new.into());
                before.with_family(cache.family()).with_cache(key, cache.found(), misses)
            }
        };
        self.has_caches = true;
        self.rewrite(index.get(), after);
    }

    /// What has been charged for the tables.
    pub fn table_bytes(&self) -> usize {
        self.tables.values().map(Table::bytes).sum()
    }

    /// Empties every cache, and returns the charged bytes that this releases.
    pub fn clear_caches(&mut self) -> usize {
        if !std::mem::take(&mut self.has_caches) {
            return 0;
        }
        for index in 0..self.len() {
            let before = self.read(index);
            if let Some(family) = before.family().uncached() {
                self.rewrite(index, before.with_family(family).with_cache(Header(0), Found(0), 0));
            }
        }
        let released = self.table_bytes();
        self.tables = HashMap::default();
        released
    }
}

impl Operation {
    /// Whether [`Code::remember`] would change nothing. That saves finding the operation's code.
    #[inline]
    pub fn knows(&self, key: Header, cache: Cache) -> bool {
        self.family() == Family::CallAny
            || (self.family(), self.key(), self.found()) == (cache.family(), key, cache.found())
    }
}
