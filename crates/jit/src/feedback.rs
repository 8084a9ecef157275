//! Type feedback: what the VM saw while it profiled an operation. Feedback is only a hint, because
//! the compiled code guards whatever it relies on.

use cheney_layout::object::Header;

use crate::Site;
use crate::ir::Interval;

/// A set of kinds of value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u16);

impl Kinds {
    /// A whole number from 0 to 2²⁴, which leaves it room to grow within 31 bits.
    const SMALL: Kinds = Kinds(1);
    const UNSIGNED: Kinds = Kinds(1 << 1);
    const LARGE: Kinds = Kinds(1 << 2);
    const SMALL_NEGATIVE: Kinds = Kinds(1 << 3);
    const LARGE_NEGATIVE: Kinds = Kinds(1 << 4);
    /// Any other positive number, which includes whatever is past 2⁵³.
    const FRACTION: Kinds = Kinds(1 << 5);
    /// Any other negative number, which includes `-0`.
    const NEGATIVE_FRACTION: Kinds = Kinds(1 << 14);
    pub(crate) const NAN: Kinds = Kinds(1 << 6);
    /// `nil`.
    pub const NIL: Kinds = Kinds(1 << 7);
    /// `true` or `false`.
    pub const BOOLEAN: Kinds = Kinds(1 << 8);
    /// A string of one ASCII character.
    pub const CHARACTER: Kinds = Kinds(1 << 9);
    /// Any other string on which work costs no fuel.
    pub const SHORT_TEXT: Kinds = Kinds(1 << 10);
    /// A longer string.
    pub const LONG_TEXT: Kinds = Kinds(1 << 11);
    /// Accompanies the kind of a string that is not all ASCII.
    pub const NOT_ASCII: Kinds = Kinds(1 << 12);
    /// Any other object.
    pub const OBJECT: Kinds = Kinds(1 << 13);

    pub(crate) const NEGATIVE: Kinds = Kinds::SMALL_NEGATIVE.or(Kinds::LARGE_NEGATIVE);
    const WHOLE: Kinds = Kinds::SMALL.or(Kinds::UNSIGNED).or(Kinds::LARGE).or(Kinds::NEGATIVE);
    pub(crate) const NUMBER: Kinds =
        Kinds::WHOLE.or(Kinds::FRACTION).or(Kinds::NEGATIVE_FRACTION).or(Kinds::NAN);
    pub(crate) const SIGNED: Kinds = Kinds::NEGATIVE.or(Kinds::NEGATIVE_FRACTION);
    pub(crate) const CHEAP_TEXT: Kinds =
        Kinds::CHARACTER.or(Kinds::SHORT_TEXT).or(Kinds::NOT_ASCII);
    pub(crate) const TEXT: Kinds = Kinds::CHEAP_TEXT.or(Kinds::LONG_TEXT);
    pub(crate) const REFERENCE: Kinds = Kinds::TEXT.or(Kinds::OBJECT);

    /// The kind of a number.
    pub fn of_number(number: f64) -> Kinds {
        match Interval::of_number(number).map(|whole| whole.low) {
            None if number.is_nan() => Kinds::NAN,
            None if number.is_sign_negative() => Kinds::NEGATIVE_FRACTION,
            None => Kinds::FRACTION,
            Some(0..0x100_0000) => Kinds::SMALL,
            Some(0x100_0000..0x1_0000_0000) => Kinds::UNSIGNED,
            Some(0x1_0000_0000..) => Kinds::LARGE,
            Some(-0x100_0000..0) => Kinds::SMALL_NEGATIVE,
            Some(_) => Kinds::LARGE_NEGATIVE,
        }
    }

    /// The kinds that are in either set.
    #[must_use]
    pub const fn or(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub(crate) fn and(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }

    /// Adds some kinds, and tells whether any was new.
    pub fn add(&mut self, other: Kinds) -> bool {
        std::mem::replace(self, self.or(other)) != *self
    }

    pub(crate) fn has_any(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set is a subset of `other`, and is not empty.
    pub(crate) fn is_only(self, other: Kinds) -> bool {
        self.0 != 0 && self.0 & !other.0 == 0
    }

    /// The interval to expect, if every number was whole.
    pub(crate) fn interval(self) -> Option<Interval> {
        let numbers = self.and(Kinds::NUMBER);
        let choices = [
            (Kinds::SMALL, Interval::NATURAL),
            (Kinds::SMALL.or(Kinds::UNSIGNED), Interval::UNSIGNED),
            (Kinds::SMALL.or(Kinds::SMALL_NEGATIVE), Interval::SIGNED),
            (Kinds::SMALL.or(Kinds::UNSIGNED).or(Kinds::LARGE), Interval::EXACT_NATURAL),
            (Kinds::WHOLE, Interval::EXACT),
        ];
        choices.into_iter().find(|&(kinds, _)| numbers.is_only(kinds)).map(|(_, found)| found)
    }
}

/// The headers that a site has seen. A site that sees too many is *megamorphic*.
#[derive(Clone, Copy, Debug)]
pub struct SeenHeaders {
    first: [Header; SeenHeaders::MAX],
    count: u8,
    is_megamorphic: bool,
}

impl Default for SeenHeaders {
    fn default() -> SeenHeaders {
        SeenHeaders { first: [Header(0); SeenHeaders::MAX], count: 0, is_megamorphic: false }
    }
}

impl SeenHeaders {
    const MAX: usize = 8;

    /// Records a header, and tells whether that changed anything.
    pub fn add(&mut self, header: Header) -> bool {
        if self.is_megamorphic || self.contains(&header) {
            return false;
        }
        self.is_megamorphic = self.len() == SeenHeaders::MAX;
        if !self.is_megamorphic {
            self.first[usize::from(self.count)] = header;
            self.count += 1;
        }
        true
    }

    /// The headers that were recorded, as if there had been no others.
    pub(crate) fn first_few(&self) -> SeenHeaders {
        SeenHeaders { is_megamorphic: false, ..*self }
    }

    /// All the headers, unless the site is megamorphic.
    pub(crate) fn all(&self) -> Option<&[Header]> {
        (!self.is_megamorphic).then_some(self)
    }
}

impl std::ops::Deref for SeenHeaders {
    type Target = [Header];

    fn deref(&self) -> &[Header] {
        &self.first[..self.count.into()]
    }
}

/// Where the fibers that a site has resumed were waiting.
#[derive(Clone, Debug, Default)]
pub struct SeenSuspensions {
    /// For each place, the call that each frame was at, outermost first.
    first: Vec<Box<[Site]>>,
    /// Whether the site has met a fiber that was not waiting.
    pub(crate) has_others: bool,
    /// Whether it has met too many places, or too deep a fiber.
    is_megamorphic: bool,
}

impl SeenSuspensions {
    const MAX: usize = 3;
    /// A fiber with more frames is never inlined.
    pub const MAX_FRAMES: usize = 3;

    /// Records where a fiber was waiting, if it was, and tells whether that changed anything.
    pub fn add(&mut self, sites: Option<&[Site]>) -> bool {
        let Some(sites) = sites.filter(|sites| !sites.is_empty()) else {
            return !std::mem::replace(&mut self.has_others, true);
        };
        if self.is_megamorphic || self.first.iter().any(|seen| **seen == *sites) {
            return false;
        }
        self.is_megamorphic =
            self.first.len() == SeenSuspensions::MAX || sites.len() > SeenSuspensions::MAX_FRAMES;
        self.first.push(sites.into());
        true
    }

    /// All the places, unless the site is megamorphic.
    pub(crate) fn all(&self) -> Option<&[Box<[Site]>]> {
        (!self.is_megamorphic).then_some(&self.first)
    }
}

/// What one operation did while it was profiled, and which speculations about it have failed.
#[derive(Clone, Debug, Default)]
pub struct Feedback {
    /// How many runs were profiled.
    pub runs: u8,
    /// The kinds of the first two operands, and then of all the rest together.
    pub operands: [Kinds; 3],
    /// The result of arithmetic or of `slice`, or the bounds and step of the range that a loop is over.
    pub result: Kinds,
    /// The headers of the object that the operation dispatches on.
    pub headers: SeenHeaders,
    /// The headers of the closures that it called through a field or a module's member.
    pub closures: SeenHeaders,
    /// The headers of the second operand, if the first was a native function or either was the host's.
    pub argument_headers: SeenHeaders,
    /// Where the fibers that it resumed were waiting.
    pub suspensions: SeenSuspensions,
    /// Whether the operation's map had entries that were removed.
    pub has_removed: bool,
    /// The map entry that held the operation's key, if the key was the identical object each time.
    pub entry: Option<u8>,
    /// At the head of a loop, or where paths meet in a small frame, the kinds in each slot.
    pub slots: Box<[Kinds]>,
    /// The operation's numbers did not stay whole, or within 2⁵³.
    pub avoids_integers: bool,
    /// The operation's guards failed after they were hoisted out of a loop.
    pub avoids_hoisting: bool,
    /// The guards kept failing although the feedback did not change, so they become runtime calls.
    pub avoids_exits: bool,
}

impl Feedback {
    /// Whether the operation ran too seldom to be worth inlining or hoisting.
    pub(crate) fn is_rare(&self) -> bool {
        self.runs < 2
    }

    /// The interval to expect of numbers of these kinds, if the operation may treat them as integers.
    pub(crate) fn interval(&self, kinds: Kinds) -> Option<Interval> {
        kinds.interval().filter(|_| !self.avoids_integers)
    }
}
