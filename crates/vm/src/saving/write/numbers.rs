//! The number that each object has been given, by its address.
//!
//! A collector would record that in the object's header, but a save must leave the heap as it is.
//! So each space has a side table, which the walk visits in much the same order as the space.

use std::ops::Range;

use foldhash::HashMap;

/// The bytes of a space that one entry of its table covers. Any object with a slot or an extent is
/// at least this large, so no two share an entry.
const GRAIN: usize = 16;

pub(super) struct Numbers {
    spaces: [(Range<usize>, Vec<u32>); 2],
    /// For large objects, and for those that are only a header.
    others: HashMap<usize, u32>,
}

impl Numbers {
    pub fn new(spaces: [Range<usize>; 2]) -> Numbers {
        let spaces = spaces.map(|space| (space.clone(), vec![0; space.len().div_ceil(GRAIN)]));
        Numbers { spaces, others: HashMap::default() }
    }

    /// The entry of an object: one more than its number, or zero.
    #[inline(always)]
    pub fn entry(&mut self, address: usize, is_only_header: bool) -> &mut u32 {
        match self.spaces.iter_mut().find(|(space, _)| space.contains(&address)) {
            Some((space, table)) if !is_only_header => &mut table[(address - space.start) / GRAIN],
            _ => other_entry(&mut self.others, address),
        }
    }
}

#[inline(never)]
fn other_entry(others: &mut HashMap<usize, u32>, address: usize) -> &mut u32 {
    others.entry(address).or_default()
}
