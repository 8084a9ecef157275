//! The table of a polymorphic site, which has met several headers.
//!
//! It is a hash table with linear probing, whose buckets are called *ways*. While it is small, its
//! multiplier is chosen to give each header a way of its own, so that a lookup has no branch to
//! mispredict.

use cheney_gc::raw::Header;

use super::Found;

/// Up to this size, a table is made larger or given another multiplier to avoid a collision.
const MOST_PERFECT_WAYS: usize = 256;
/// How many multipliers are tried for each size.
const ATTEMPTS: u32 = 48;
const GOLDEN_RATIO: u32 = 0x9E37_79B1;

/// What a site has found for one header. The key of an empty way is zero.
#[derive(Clone, Copy, Debug, Default)]
struct Way {
    key: u32,
    found: Found,
}

/// The parts of a table that its operation stores, for the handler to search it.
#[derive(Clone, Copy)]
pub(crate) struct TableView {
    pub(super) ways: *const (),
    pub(super) multiplier: u32,
    /// Shifting a hash right by this gives the index of a way.
    pub(super) shift: u8,
}

#[inline(always)]
fn first_way(key: u32, multiplier: u32, shift: u8) -> usize {
    key.wrapping_mul(multiplier).wrapping_shr(shift.into()) as usize
}

impl TableView {
    /// # Safety
    /// The table is still alive.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn get(self, Header(key): Header) -> Option<Found> {
        let mut index = first_way(key, self.multiplier, self.shift);
        loop {
            // SAFETY: the shift keeps every index below the number of ways.
            let way = unsafe { &*self.ways.cast::<Way>().add(index) };
            if way.key == key {
                return Some(way.found);
            }
            std::hint::cold_path();
            if way.key == 0 {
                return None;
            }
            index = (index + 1) & u32::MAX.wrapping_shr(self.shift.into()) as usize;
        }
    }
}

/// The number of ways is a power of two, and at most half of them are in use.
#[derive(Clone, Default)]
pub(super) struct Table {
    ways: Vec<Way>,
    used: usize,
    multiplier: u32,
}

impl Table {
    fn empty(size: usize, multiplier: u32) -> Table {
        Table { ways: vec![Way::default(); size], used: 0, multiplier }
    }

    fn shift(&self) -> u8 {
        (u32::BITS - self.ways.len().ilog2()) as u8
    }

    /// The view is valid until the table next changes.
    pub fn view(&self) -> TableView {
        let ways = self.ways.as_ptr().cast();
        TableView { ways, multiplier: self.multiplier, shift: self.shift() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.ways)
    }

    /// Puts `way` in a table that has room, and returns whether it met no collision.
    fn put(&mut self, way: Way) -> bool {
        let first = first_way(way.key, self.multiplier, self.shift());
        let mut index = first;
        while ![0, way.key].contains(&self.ways[index].key) {
            index = (index + 1) & (self.ways.len() - 1);
        }
        if self.ways[index].key == 0 {
            self.used += 1;
        }
        self.ways[index] = way;
        index == first
    }

    fn ways(&self) -> impl Iterator<Item = Way> {
        self.ways.iter().copied().filter(|way| way.key != 0)
    }

    /// A copy in which no two headers share a first way, if a small one can be found.
    fn perfected(&self) -> Option<Table> {
        let sizes = std::iter::successors(Some(self.ways.len()), |size| Some(2 * size));
        sizes.take_while(|&size| size <= MOST_PERFECT_WAYS).find_map(|size| {
            (1..=ATTEMPTS).find_map(|attempt| {
                let mut table = Table::empty(size, GOLDEN_RATIO.wrapping_pow(attempt));
                self.ways().all(|way| table.put(way)).then_some(table)
            })
        })
    }

    /// Adds what was found for a header, unless the table must grow and `pay` refuses the bytes.
    pub fn insert(
        &mut self,
        Header(key): Header,
        found: Found,
        mut pay: impl FnMut(usize) -> bool,
    ) {
        if 2 * self.used >= self.ways.len() {
            let size = (2 * self.ways.len()).max(4);
            if !pay((size - self.ways.len()) * size_of::<Way>()) {
                return;
            }
            // With the same multiplier, headers that were apart stay apart.
            let keeps_multiplier = (8..=MOST_PERFECT_WAYS).contains(&size);
            let mut grown =
                Table::empty(size, if keeps_multiplier { self.multiplier } else { GOLDEN_RATIO });
            self.ways().for_each(|way| _ = grown.put(way));
            *self = grown;
        }
        if !self.put(Way { key, found })
            && let Some(perfect) = self.perfected()
            && pay(perfect.bytes() - self.bytes())
        {
            *self = perfect;
        }
    }
}
