//! Finding one byte in a text, a word at a time. Where what is wanted is near, that is quicker than
//! `memchr`, which is slow to start.

const WORD: usize = size_of::<u64>();
const ONES: u64 = u64::from_ne_bytes([1; WORD]);
const LOW_BITS: u64 = ONES * 0x7F;

/// The top bit of each byte of `word` that equals `byte`, with the first byte's lowest.
#[inline(always)]
fn marks(word: &[u8; WORD], byte: u8) -> u64 {
    let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// The offset of the first `byte`.
#[inline(always)]
pub(super) fn find_byte(byte: u8, text: &[u8]) -> Option<usize> {
    match text.len() {
        0..WORD => text.iter().position(|&other| other == byte),
        // These words may overlap, so that there is no loop whose length must be predicted.
        WORD..=32 => [0, 8, 16, 24].into_iter().find_map(|start: usize| {
            let start = start.min(text.len() - WORD);
            let marks = marks(text[start..].first_chunk()?, byte);
            (marks != 0).then(|| start + marks.trailing_zeros() as usize / WORD)
        }),
        _ => memchr::memchr(byte, text),
    }
}

/// Finds each place of one byte in turn. It marks all those in a window of 64 bytes at once, so how
/// far apart they are costs no branch.
pub(super) struct Separators {
    byte: u8,
    /// The offsets of the window's start, and of the first byte that has not been looked at.
    start: usize,
    end: usize,
    /// A bit for each place in the window that has not been given.
    places: u64,
}

impl Separators {
    pub fn new(byte: u8) -> Separators {
        Separators { byte, start: 0, end: 0, places: 0 }
    }

    /// The next offset. The text must have the same bytes each time, but may have moved.
    #[inline(always)]
    pub fn next(&mut self, text: &[u8]) -> Option<usize> {
        while self.places == 0 {
            (self.end < text.len()).then_some(())?;
            self.start = self.end;
            self.end = text.len().min(self.start + u64::BITS as usize);
            self.places = places_in(&text[self.start..self.end], self.byte);
            if self.places == 0 {
                let rest = &text[self.end..];
                self.end += find_byte(self.byte, rest).unwrap_or(rest.len());
            }
        }
        let offset = self.start + self.places.trailing_zeros() as usize;
        self.places &= self.places - 1;
        Some(offset)
    }
}

/// A bit for each place of `byte` in a window of up to 64 bytes.
#[inline(always)]
fn places_in(window: &[u8], byte: u8) -> u64 {
    /// Multiplying by this gathers the top bit of each byte in the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let bits_of = |word| marks(word, byte).wrapping_mul(GATHER) >> 56;
    let Some(last) = window.last_chunk() else {
        return window.iter().rfold(0, |places, &other| places << 1 | u64::from(other == byte));
    };
    let whole = window.as_chunks().0.iter().rfold(0, |places, word| places << WORD | bits_of(word));
    whole | bits_of(last) << (window.len() - WORD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_agree_with_a_plain_one() {
        for length in 0..200 {
            for gap in [1, 2, 7, 8, 9, 31, 63, 64, 65, 150] {
                // The others are the bytes that are nearest to a comma, in value and in bits.
                let byte_at = |at: usize| match (at + length) % gap {
                    0 => b',',
                    _ => [b'-', b'+', b',' | 0x80, 0][at % 4],
                };
                let text = Vec::from_iter((0..length).map(byte_at));
                let expected = Vec::from_iter((0..length).filter(|&at| text[at] == b','));
                let mut separators = Separators::new(b',');
                let found = Vec::from_iter(std::iter::from_fn(|| separators.next(&text)));
                assert_eq!(found, expected);
                assert_eq!(find_byte(b',', &text), expected.first().copied());
            }
        }
    }
}
