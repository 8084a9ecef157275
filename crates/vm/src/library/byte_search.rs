//! Searching a string a *window* of 64 bytes at a time. Within a window, how far away a thing is
//! costs no branch. So this is quicker than `memchr`, which is slow to start, for what is near.

use memchr::memmem;

use crate::runtime::{LANES, Text, Vector};

pub(super) const WINDOW: usize = u64::BITS as usize;

/// In up to this many bytes, a part of several bytes is looked for by windows alone. In more,
/// `memmem` takes over after the first window.
const NEAR: usize = 4 * WINDOW;

/// A bit for each byte that `mark` marks, in the window that begins at `start`.
#[inline(always)]
pub(super) fn places(text: Text, start: usize, mark: impl Fn(Vector) -> u16) -> u64 {
    let end = text.as_str().len().min(start + WINDOW);
    let mut places = 0;
    for back in (0..WINDOW / LANES).map(|vector| vector * LANES) {
        places = places << LANES | u64::from(mark(text.vector_before(end.saturating_sub(back))));
    }
    places.unbounded_shr((start + WINDOW - end) as u32)
}

#[inline(always)]
fn places_of(byte: u8, text: Text, start: usize) -> u64 {
    places(text, start, |vector| vector.places_of(byte))
}

/// Whether `part` is in `text`, ending at the offset `end`.
#[inline(always)]
pub(super) fn has_before(text: Text, end: usize, part: Text) -> bool {
    let (whole, length) = (text.as_str().as_bytes(), part.as_str().len());
    if length > end || end > whole.len() {
        return false;
    }
    if length > LANES {
        return whole[..end].ends_with(part.as_str().as_bytes());
    }
    let differing = !text.vector_before(end).equal_lanes(part.vector_before(length));
    u32::from(differing) >> (LANES - length) == 0
}

/// The offset of the first occurrence of `part` from `start` on.
#[inline(always)]
pub(super) fn find(text: Text, part: Text, start: usize) -> Option<usize> {
    match part.as_str().as_bytes() {
        &[byte] => find_byte(byte, text, start),
        _ => find_bytes(text, part, start),
    }
}

#[inline(always)]
fn find_byte(byte: u8, text: Text, start: usize) -> Option<usize> {
    match places_of(byte, text, start) {
        0 => find_far_byte(byte, text, start + WINDOW),
        places => Some(start + places.trailing_zeros() as usize),
    }
}

#[inline(always)]
fn find_far_byte(byte: u8, text: Text, start: usize) -> Option<usize> {
    let rest = text.as_str().as_bytes().get(start..)?;
    Some(start + memchr::memchr(byte, rest)?)
}

#[inline(never)]
fn find_bytes(text: Text, part: Text, mut start: usize) -> Option<usize> {
    let (whole, wanted) = (text.as_str().as_bytes(), part.as_str().as_bytes());
    let last_start = whole.len().checked_sub(wanted.len())?;
    if let &[first, .., last] = wanted
        && wanted.len() <= LANES
    {
        loop {
            (start <= last_start).then_some(())?;
            let mut candidates =
                places_of(first, text, start) & places_of(last, text, start + wanted.len() - 1);
            while candidates != 0 {
                let offset = start + candidates.trailing_zeros() as usize;
                if has_before(text, offset + wanted.len(), part) {
                    return Some(offset);
                }
                candidates &= candidates - 1;
            }
            start += WINDOW;
            if whole.len() > start + (NEAR - WINDOW) {
                break;
            }
        }
    }
    (start <= last_start).then_some(())?;
    Some(start + memmem::find(&whole[start..], wanted)?)
}

/// How many times `byte` is in `text`.
#[inline]
pub(super) fn count_byte(byte: u8, text: Text) -> usize {
    match text.as_str().as_bytes() {
        whole if whole.len() > WINDOW => memchr::memchr_iter(byte, whole).count(),
        _ => places_of(byte, text, 0).count_ones() as usize,
    }
}

/// How many times `part`, which is not empty, is in `text` without overlapping.
pub(super) fn count_bytes(text: Text, part: Text) -> usize {
    let (whole, wanted) = (text.as_str().as_bytes(), part.as_str().as_bytes());
    if whole.len() > NEAR && whole.len() >= wanted.len() {
        return memmem::find_iter(whole, wanted).count();
    }
    let next = |&offset: &usize| find_bytes(text, part, offset + wanted.len());
    std::iter::successors(find_bytes(text, part, 0), next).count()
}

/// Finds each place of one byte in turn, and looks at each window only once.
pub(super) struct Separators {
    byte: u8,
    /// The offset just after the latest window.
    end: usize,
    /// A bit for each place in that window that has not been given.
    places: u64,
}

impl Separators {
    pub fn new(byte: u8) -> Separators {
        Separators { byte, end: 0, places: 0 }
    }

    /// The next offset. The text must have the same bytes each time, but may have moved.
    #[inline(always)]
    pub fn next(&mut self, text: Text) -> Option<usize> {
        while self.places == 0 {
            let length = text.as_str().len();
            (self.end < length).then_some(())?;
            self.places = places_of(self.byte, text, self.end);
            self.end += WINDOW;
            if self.places == 0 {
                self.end = find_far_byte(self.byte, text, self.end).unwrap_or(length);
            }
        }
        let offset = self.end - WINDOW + self.places.trailing_zeros() as usize;
        self.places &= self.places - 1;
        Some(offset)
    }
}
