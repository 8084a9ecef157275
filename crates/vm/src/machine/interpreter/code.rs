//! A function's slot code, and the rewriting of it as caches fill and empty.

use std::sync::Arc;

use cheney_gc::raw::{Cell, Descriptor, Header, Word};
use foldhash::HashMap;

use super::dispatch::Entry;
use super::{Family, Ip, Op, Operation};
use crate::machine::translate::{Catch, Site, Translation};

/// The most operations that one handler runs.
pub(super) const LONGEST_RUN: usize = 4;
/// The most ways in the table of a site that has seen several headers.
const MOST_WAYS: usize = 256;
/// How many multipliers are tried before a table is made larger.
const ATTEMPTS: u32 = 48;

/// What a site has found for one header.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Way {
    pub key: u32,
    pub constant: Word,
}

impl Way {
    /// The one way of a table in which a header can be. Each table has a multiplier that keeps
    /// its headers apart, so a lookup has no branch to mispredict.
    #[inline(always)]
    pub fn index(header: Header, multiplier: u32, mask: u8) -> usize {
        (header.0.wrapping_mul(multiplier) >> 24) as usize & usize::from(mask)
    }
}

/// Lays ways out in the smallest table that a multiplier can be found for. In the largest, those
/// that come first give way to later ones.
fn lay_out(ways: &[Way], least: usize) -> (Vec<Way>, u32) {
    let mut size = least;
    loop {
        for attempt in 1..=ATTEMPTS {
            let multiplier = 0x9E37_79B1_u32.wrapping_pow(attempt);
            let index = |way: &Way| Way::index(Header(way.key), multiplier, (size - 1) as u8);
            let mut taken = [false; MOST_WAYS];
            let is_perfect =
                ways.iter().all(|way| !std::mem::replace(&mut taken[index(way)], true));
            if is_perfect || (size == MOST_WAYS && attempt == ATTEMPTS) {
                let mut table = vec![Way::default(); size];
                ways.iter().for_each(|way| table[index(way)] = *way);
                return (table, multiplier);
            }
        }
        size *= 2;
    }
}

/// A clone is sound only while the caches are empty.
#[derive(Clone)]
pub(in crate::machine) struct Code {
    /// Never resized, since frames and caches point into it.
    operations: Vec<Operation>,
    pub sites: Arc<[Site]>,
    /// In order, and apart.
    pub catches: Arc<[Catch]>,
    /// See [`Translation`].
    pub class_slot: Option<u32>,
    pub first_shifted: u32,
    /// The tables of ways, by the index of their operation.
    tables: HashMap<usize, Vec<Way>>,
    has_caches: bool,
}

impl Code {
    /// What code of so many operations is charged.
    pub fn cost(operations: usize) -> usize {
        128 + operations.saturating_mul(size_of::<Operation>() + size_of::<Site>())
    }

    pub fn new(mut translation: Translation, fusion: bool) -> Code {
        translation.operations.shrink_to_fit();
        let mut code = Code {
            operations: translation.operations,
            sites: translation.sites.into(),
            catches: translation.catches.into(),
            class_slot: translation.class_slot,
            first_shifted: translation.first_shifted,
            tables: HashMap::default(),
            has_caches: false,
        };
        (0..code.sites.len()).for_each(|index| code.fuse(index, fusion));
        code
    }

    #[inline]
    pub fn entry(&self) -> Ip {
        Ip::first_of(&self.operations)
    }

    pub fn at(&self, index: usize) -> Ip {
        assert!(index < self.operations.len());
        // SAFETY: the index has been checked.
        unsafe { self.entry().add(index) }
    }

    pub fn index_of(&self, ip: Ip) -> Option<usize> {
        let index = ip.address().checked_sub(self.entry().address())? / size_of::<Operation>();
        (index < self.operations.len()).then_some(index)
    }

    fn write(&mut self, index: usize, operation: Operation) {
        assert!(index < self.operations.len());
        // SAFETY: the index has been checked. Going through the pointer leaves `Ip`s valid.
        unsafe { self.operations.as_mut_ptr().add(index).write(operation) }
    }

    /// Chooses the handler for an operation, which may run the next few too. Those keep handlers
    /// of their own, so a jump or a slow path can go to any of them.
    fn fuse(&mut self, index: usize, fusion: bool) {
        let operation = *self.at(index).operation();
        let run = std::array::from_fn(|ahead| match index + ahead < self.operations.len() {
            true => self.at(index + ahead).operation().op,
            false => Op::FinishS,
        });
        let fused = if fusion { Op::fuse(run) } else { operation.op };
        self.write(index, Operation { fused, entry: Entry::of(fused), ..operation });
    }

    /// Moves an operation to another family with the same forms, and gives it a cache.
    pub(super) fn rewrite(
        &mut self,
        index: usize,
        family: Family,
        way: Way,
        extra: u8,
        fusion: bool,
    ) {
        let before = *self.at(index).operation();
        let op =
            Op::new(family, before.op.form()).expect("a family has the forms of its relatives");
        self.write(index, Operation { op, key: way.key, constant: way.constant, extra, ..before });
        self.has_caches |= family.uncached().is_some();
        if op != before.op {
            (index.saturating_sub(LONGEST_RUN - 1)..=index).for_each(|at| self.fuse(at, fusion));
        }
    }

    /// Adds a way to an operation's table, which is made if it has none. It does nothing if the
    /// table must grow and `pay` refuses the bytes.
    pub(super) fn add_way(
        &mut self,
        index: usize,
        family: Family,
        way: Way,
        fusion: bool,
        pay: impl FnOnce(usize) -> bool,
    ) {
        let Operation { key: multiplier, extra: mask, .. } = *self.at(index).operation();
        let mut ways = Vec::new();
        if let Some(table) = self.tables.get_mut(&index) {
            let place =
                table.as_mut_ptr().wrapping_add(Way::index(Header(way.key), multiplier, mask));
            // SAFETY: the mask is less than the table's length.
            let place = unsafe { &mut *place };
            if place.key == 0 || place.key == way.key || table.len() == MOST_WAYS {
                *place = way;
                return;
            }
            ways.extend(table.iter().filter(|way| way.key != 0));
        }
        ways.push(way);
        let before = self.tables.get(&index).map_or(0, Vec::len);
        let (table, key) = lay_out(&ways, before.max(4));
        if pay((table.len() - before) * size_of::<Way>()) {
            let constant = Word(table.as_ptr().expose_provenance() as u64);
            self.rewrite(index, family, Way { key, constant }, (table.len() - 1) as u8, fusion);
            self.tables.insert(index, table);
        }
    }

    pub(super) fn has_table(&self, index: usize) -> bool {
        self.tables.contains_key(&index)
    }

    /// What has been charged for the tables.
    pub fn table_bytes(&self) -> usize {
        self.tables.values().map(|table| size_of_val(&**table)).sum()
    }

    /// Forgets every descriptor and address, and gives the charged bytes released.
    pub fn clear_caches(&mut self, fusion: bool) -> usize {
        if !self.has_caches {
            return 0;
        }
        for index in 0..self.operations.len() {
            if let Some(family) = self.at(index).operation().family().uncached() {
                self.rewrite(index, family, Way::default(), 0, fusion);
            }
        }
        let released = self.table_bytes();
        (self.tables, self.has_caches) = (HashMap::default(), false);
        released
    }
}

/// What a handler needs in order to call something that its site has not cached.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Callee {
    pub(super) entry: Ip,
    /// The number of parameters, plus [`Callee::CLASS`] for a class.
    pub(super) signature: u32,
}

impl Callee {
    pub const NONE: Callee = Callee { entry: Ip::launch(), signature: u32::MAX };
    pub(super) const CLASS: u32 = 256;

    pub fn function(entry: Ip, arity: u8) -> Callee {
        Callee { entry, signature: arity.into() }
    }

    pub(super) fn class(initializer: Ip, arity: u8) -> Callee {
        Callee { entry: initializer, signature: Callee::CLASS + u32::from(arity) }
    }
}

/// For each method of a class that uses captures, an operation that puts the class in the new
/// frame and jumps to the method. Caches lead there, so other methods' calls pay nothing.
#[derive(Default)]
pub(in crate::machine) struct Thunks(HashMap<Descriptor, Vec<Operation>>);

/// A fork has code at other addresses, so it makes its own.
impl Clone for Thunks {
    fn clone(&self) -> Thunks {
        Thunks::default()
    }
}

impl Thunks {
    /// What one is charged, allowing for the table's spare room.
    pub(super) const COST: usize =
        size_of::<Operation>() + 3 * size_of::<(Descriptor, Vec<Operation>)>();

    pub(super) fn has(&self, method: Descriptor) -> bool {
        self.0.contains_key(&method)
    }

    pub(super) fn entry(&mut self, method: Descriptor, code: Ip, class: Cell, slot: u32) -> Ip {
        Ip::first_of(self.0.entry(method).or_insert_with(|| {
            let enter = Operation::plain(Family::EnterMethod);
            vec![Operation { target: slot, left: class.0, constant: code.word(), ..enter }]
        }))
    }
}
