//! Hashing of map keys. The seed differs from one machine to the next, and nothing that a script
//! can see depends on it.

use std::hash::{BuildHasher, Hasher as _};

use cheney_gc::raw::{RawHeap, Word};
use foldhash::fast::{FixedState, RandomState};

use super::{kind, text};

/// Set in every hash, as the heap requires. Zero means "not yet hashed".
const PRESENT: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub(crate) struct Hasher {
    seed: u64,
    /// How many objects have been given an identity.
    identities: u64,
}

impl Hasher {
    pub fn new(seed: Option<u64>) -> Hasher {
        Hasher { seed: seed.unwrap_or_else(|| RandomState::default().hash_one(0)), identities: 0 }
    }

    /// The hash of a value that is not a reference.
    #[inline(always)]
    pub fn immediate(&self, word: Word) -> u32 {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        // Doubles differ mostly in their top bits, and one round does not spread those evenly.
        let once = fold(word.0 ^ self.seed, 0x9E37_79B9_7F4A_7C15);
        fold(once, 0xD6E8_FEB8_6659_FD93) as u32 | PRESENT
    }

    #[inline]
    pub fn bytes(&self, bytes: &[u8]) -> u32 {
        let mut hasher = FixedState::with_seed(self.seed).build_hasher();
        hasher.write(bytes);
        hasher.finish() as u32 | PRESENT
    }

    /// The hash of a key, if that takes no work.
    ///
    /// # Safety
    /// The key is current.
    #[inline(always)]
    pub unsafe fn at_hand(&self, key: Word) -> Option<u32> {
        match key.object() {
            // SAFETY: the key is current.
            Some(object) => unsafe { object.own_hash() },
            None => Some(self.immediate(key)),
        }
    }

    /// The hash of a key, unless it has no identity yet, and so can't be a key of any map.
    ///
    /// # Safety
    /// The key is current.
    #[inline(always)]
    pub unsafe fn known(&self, heap: &RawHeap, key: Word) -> Option<u32> {
        // SAFETY: the key is current, and its bytes are read only if its header says that it has
        // some.
        unsafe {
            if let Some(hash) = self.at_hand(key) {
                return Some(hash);
            }
            let object = key.object()?;
            let mut hash = heap.hash(object);
            if hash == 0 && kind::is_compared_by_bytes(object.header()) {
                hash = self.bytes(text::bytes(object));
                heap.set_hash(object, hash);
            }
            (hash != 0).then_some(hash)
        }
    }

    /// The hash of a key, which is given an identity if it needs one.
    ///
    /// # Safety
    /// The key is current.
    #[inline(always)]
    pub unsafe fn assign(&mut self, heap: &RawHeap, key: Word) -> u32 {
        // SAFETY: the key is current, and only an object can lack a hash.
        unsafe {
            if let Some(hash) = self.known(heap, key) {
                return hash;
            }
            self.identities += 1;
            let hash = self.immediate(Word(self.identities));
            heap.set_hash(key.object().unwrap_unchecked(), hash);
            hash
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_given_seed_fixes_every_hash() {
        let hashes = |seed| {
            let hasher = Hasher::new(Some(seed));
            (hasher.bytes(b"key"), hasher.immediate(Word(7)))
        };
        assert_eq!(hashes(1), hashes(1));
        assert!(hashes(1).0 != hashes(2).0 && hashes(1).1 != hashes(2).1);
    }
}
