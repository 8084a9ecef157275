//! Comparing 16 bytes at once, for searches of strings and of the tags in a small table.

pub(crate) use native::Vector;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
use portable as native;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use sse2 as native;

/// The bytes in a [`Vector`].
pub(crate) const LANES: usize = 16;

impl Vector {
    #[inline(always)]
    pub fn filled(byte: u8) -> Vector {
        Vector::new([byte; LANES])
    }

    /// A vector that is zero but for `byte` in one lane.
    #[inline(always)]
    pub fn in_lane(lane: usize, byte: u8) -> Vector {
        static MASKS: [[u8; LANES]; LANES] = {
            let mut masks = [[0; LANES]; LANES];
            let mut lane = 0;
            while lane < LANES {
                masks[lane][lane] = u8::MAX;
                lane += 1;
            }
            masks
        };
        Vector::new(MASKS[lane % LANES]).and(Vector::filled(byte))
    }

    /// A bit for each lane that holds `byte`, with the first lane's lowest.
    #[inline(always)]
    pub fn places_of(self, byte: u8) -> u16 {
        self.equal_lanes(Vector::filled(byte))
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use std::arch::x86_64::{
        __m128i, _mm_and_si128, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_xor_si128,
    };

    use super::LANES;

    /// In memory it is just its bytes, in order.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub(crate) struct Vector(__m128i);

    impl Vector {
        #[inline(always)]
        pub fn new(bytes: [u8; LANES]) -> Vector {
            // SAFETY: any 16 bytes are a vector.
            Vector(unsafe { std::mem::transmute::<[u8; LANES], __m128i>(bytes) })
        }

        #[inline(always)]
        pub fn and(self, other: Vector) -> Vector {
            // SAFETY: the target has SSE2.
            Vector(unsafe { _mm_and_si128(self.0, other.0) })
        }

        #[inline(always)]
        pub fn xor(self, other: Vector) -> Vector {
            // SAFETY: the target has SSE2.
            Vector(unsafe { _mm_xor_si128(self.0, other.0) })
        }

        /// A bit for each lane in which the two are equal, with the first lane's lowest.
        #[inline(always)]
        pub fn equal_lanes(self, other: Vector) -> u16 {
            // SAFETY: the target has SSE2.
            unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(self.0, other.0)) as u16 }
        }
    }
}

/// The same operations, done a word at a time.
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
mod portable {
    use super::LANES;

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub(crate) struct Vector([u8; LANES]);

    impl Vector {
        #[inline(always)]
        pub fn new(bytes: [u8; LANES]) -> Vector {
            Vector(bytes)
        }

        #[inline(always)]
        fn bits(self) -> u128 {
            u128::from_le_bytes(self.0)
        }

        #[inline(always)]
        pub fn and(self, other: Vector) -> Vector {
            Vector((self.bits() & other.bits()).to_le_bytes())
        }

        #[inline(always)]
        pub fn xor(self, other: Vector) -> Vector {
            Vector((self.bits() ^ other.bits()).to_le_bytes())
        }

        #[inline(always)]
        pub fn equal_lanes(self, other: Vector) -> u16 {
            let differences = self.xor(other).bits();
            zero_bytes(differences as u64) | zero_bytes((differences >> 64) as u64) << 8
        }
    }

    /// A bit for each byte of `word` that is zero.
    #[inline(always)]
    fn zero_bytes(word: u64) -> u16 {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7F; 8]);
        /// Multiplying by this gathers the top bit of each byte in the top byte.
        const GATHER: u64 = 0x0002_0408_1020_4081;
        let marks = !(((word & LOW_BITS) + LOW_BITS) | word | LOW_BITS);
        (marks.wrapping_mul(GATHER) >> 56) as u16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_vector_find_the_lanes_that_are_equal() {
        for expected in 0..=u16::MAX {
            let left: [u8; LANES] = std::array::from_fn(|lane| (lane * 17) as u8);
            // The lanes that differ do so in just one bit, which is each bit in turn.
            let right = std::array::from_fn(|lane| match expected >> lane & 1 {
                1 => left[lane],
                _ => left[lane] ^ 1 << ((lane + usize::from(expected)) % 8),
            });
            assert_eq!(Vector::new(left).equal_lanes(Vector::new(right)), expected);
            let [left, right] = [left, right].map(portable::Vector::new);
            assert_eq!(left.equal_lanes(right), expected);
            assert_eq!(left.and(right).equal_lanes(left.xor(left.and(left.xor(right)))), u16::MAX);
        }
    }
}
