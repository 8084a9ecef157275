//! The words of each kind of object that machine code reads or writes.

/// Arrays, which hold a list's items or an instance's overflow.
///
/// ```text
/// header | extent | items...
/// ```
pub mod array {
    use crate::object::WordIndex;

    /// The first slot of an array, or of any long object.
    pub const FIRST: WordIndex = WordIndex::FIRST_LONG_SLOT;
}

/// Lists.
///
/// ```text
/// header | array | length
/// ```
///
/// A list always has an array. The array's slots beyond the length are `nil`.
pub mod list {
    use crate::object::WordIndex;

    pub const ARRAY: WordIndex = WordIndex(1);
    pub const LENGTH: WordIndex = WordIndex(2);

    /// The capacity that an empty list starts with.
    pub const FIRST_CAPACITY: usize = 4;
}

/// Byte buffers. They have the same two words as a list, so the same machine code reads both.
///
/// ```text
/// bytes:  header | store | length
/// store:  header | extent | bytes...
/// ```
///
/// A buffer always has a store, which has no slots. The store's raw size is the buffer's capacity,
/// and what it holds beyond the length means nothing.
pub mod bytes {
    use crate::object::WordIndex;

    pub const STORE: WordIndex = super::list::ARRAY;
    pub const LENGTH: WordIndex = super::list::LENGTH;
}

/// Strings. They are always contiguous UTF-8, so reading one never allocates.
///
/// ```text
/// text, buffer:  header | extent | size | bytes... zeros... milestones
/// prefix:        header | buffer | size
///
/// size:          characters:32 | bytes:32
/// ```
///
/// A *milestone* is the offset of every 32nd character, which makes indexing take constant time.
/// Milestones run backwards from the object's end, starting with character 0's. A text that is all
/// ASCII, or has fewer than 32 characters, has none. A *prefix* is the start of a buffer that it
/// shares, which makes appending cheap.
pub mod text {
    use crate::object::{WORD, WordIndex};

    pub const BUFFER: WordIndex = WordIndex(1);
    pub const SIZE: WordIndex = WordIndex(2);
    pub const BYTES: WordIndex = WordIndex(3);

    /// The characters from one milestone to the next.
    pub const MILESTONE_INTERVAL: usize = 32;

    /// A string with fewer bytes than this is *short*. It is never a prefix, and work on it costs no
    /// fuel, so handlers and machine code may do that work themselves.
    pub const SHORT: usize = 64;
    /// The most memory that a short ASCII string takes, in bytes.
    pub const MAX_SHORT_ALLOCATION: usize = BYTES.0 * WORD + SHORT;

    /// The contents of the [`SIZE`] word.
    #[inline(always)]
    pub const fn size_word(bytes: usize, characters: usize) -> u64 {
        (characters as u64) << 32 | bytes as u64
    }

    /// The bytes and the characters that a [`SIZE`] word counts.
    #[inline(always)]
    pub const fn split_size_word(word: u64) -> (usize, usize) {
        (word as u32 as usize, (word >> 32) as usize)
    }
}

/// Maps, which keep their keys in the order of insertion.
///
/// ```text
/// header | table or nil | length | entries used | first live entry | count of additions
/// ```
///
/// Entries move only when a key is added, so removing keys does not disturb an iteration. Whatever
/// adds a key or moves entries changes the last word, so that an iteration notices a stale cursor.
pub mod map {
    use crate::object::WordIndex;

    pub const TABLE: WordIndex = WordIndex(1);
    pub const LENGTH: WordIndex = WordIndex(2);
    pub const USED: WordIndex = WordIndex(3);
    pub const FIRST_LIVE: WordIndex = WordIndex(4);
    pub const ADDITIONS: WordIndex = WordIndex(5);
}

/// The hash table behind a map.
///
/// ```text
/// header | extent | key value key value ... | tags or buckets
/// ```
///
/// The entries are in the order in which they were added, and a removed one has an absent key. A
/// table with room for up to 16 entries has two raw words of tags. A larger one has a raw word of
/// buckets for each entry.
pub mod table {
    use crate::object::WordIndex;

    /// The slots that an entry takes: its key, and then its value.
    pub const ENTRY_SLOTS: usize = 2;

    #[inline(always)]
    pub const fn word_of_key(entry: usize) -> WordIndex {
        WordIndex(super::array::FIRST.0 + ENTRY_SLOTS * entry)
    }

    #[inline(always)]
    pub const fn word_of_value(entry: usize) -> WordIndex {
        WordIndex(word_of_key(entry).0 + 1)
    }
}

/// Ranges. All four slots are numbers.
///
/// ```text
/// header | start | end | step | length
/// ```
pub mod range {
    use crate::object::WordIndex;

    pub const START: WordIndex = WordIndex(1);
    pub const END: WordIndex = WordIndex(2);
    pub const STEP: WordIndex = WordIndex(3);
    pub const LENGTH: WordIndex = WordIndex(4);
}

/// Fibers, and the host's tasks, which have the same layout.
///
/// ```text
/// fiber:   header | state | saved frames | slots | return addresses | base of the top frame
/// frames:  header | extent | slots... | return addresses...
/// ```
///
/// A fiber that is not done has a frames object, whose slots are `nil` beyond those that are saved.
pub mod fiber {
    use crate::object::WordIndex;

    pub const STATE: WordIndex = WordIndex(1);
    pub const FRAMES: WordIndex = WordIndex(2);
    pub const SLOTS: WordIndex = WordIndex(3);
    pub const CALLS: WordIndex = WordIndex(4);
    pub const BASE: WordIndex = WordIndex(5);

    // The states that machine code knows.
    pub const WAITING: u64 = 1;
    pub const RUNNING: u64 = 2;
    pub const DONE: u64 = 3;
}

/// Closures, and the objects that stand for native functions.
///
/// ```text
/// closure:  header | captures...     the descriptor is the function's
/// native:   header                   the descriptor is the native function's
/// ```
///
/// A capture is a copy of a value. A captured variable that is assigned lives in a box.
pub mod closure {}

/// Bound methods.
///
/// ```text
/// header | receiver | what to call | the class that defines it
/// ```
///
/// For a script's method, the last two are descriptors, stored as counts. The receiver's class keeps
/// both alive. Otherwise the class is `nil`, and what to call is a native function, or the index of a
/// prelude method in the receiver's table.
pub mod bound {
    use crate::object::WordIndex;

    pub const RECEIVER: WordIndex = WordIndex(1);
    pub const FUNCTION: WordIndex = WordIndex(2);
    pub const OWNER: WordIndex = WordIndex(3);
}

/// Boxes. Each holds one variable, which closures share.
///
/// ```text
/// header | value
/// ```
pub mod variable_box {
    use crate::object::WordIndex;

    pub const VALUE: WordIndex = WordIndex(1);
}

/// Instances. The descriptor is that of a *shape*, which names the class and each field's word.
///
/// ```text
/// header | fields...
/// header | fields... | overflow array
/// ```
///
/// An instance never grows. When it has more fields than slots, its last slot refers to an array that
/// holds the field that was there and all the later ones.
pub mod instance {}
