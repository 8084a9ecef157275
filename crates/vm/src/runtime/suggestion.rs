//! "Did you mean": offering a name in place of one that was not found.
//!
//! The names in reach change as a program runs, so the likely ones are copied when the error is
//! made. Comparing them is far slower, and is left until the hint is read.

/// The most candidates that are considered.
pub(crate) const MAX_CANDIDATES: usize = 2000;
/// Longer names get no suggestion, since comparing them takes quadratic time.
const LONGEST_NAME: usize = 48;
/// The pairs of letters that one unit of fuel pays to compare.
const PAIRS_PER_UNIT: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Suggestion {
    /// The name and then the likely candidates, one to a line.
    names: String,
    /// How many candidates there were in all.
    seen: usize,
    /// Whether to offer the closest even if it is not close.
    is_wanted_anyway: bool,
}

/// The most edits by which a close name differs.
fn allowed_edits(name: &str) -> usize {
    name.len().div_ceil(3).min(name.len().saturating_sub(1))
}

/// A bit for each letter in `name`, ignoring case. An edit sets at most one bit and clears at most
/// one, which rules most candidates out cheaply.
fn letters(name: &str) -> u32 {
    name.chars().fold(0, |bits, letter| bits | 1 << (u32::from(letter) % 32))
}

impl Suggestion {
    /// Suggests the candidate that is closest to `name`, if it is close.
    pub(super) fn close_to<'a>(
        name: &str,
        candidates: impl Iterator<Item = &'a str>,
    ) -> Option<Self> {
        let (allowed, own) = (allowed_edits(name), letters(name));
        Suggestion::among(name, candidates, |candidate| {
            candidate.len().abs_diff(name.len()) <= allowed && {
                let other = letters(candidate);
                (own & !other).count_ones().max((other & !own).count_ones()) as usize <= allowed
            }
        })
    }

    /// Suggests the candidate that is closest to `name`, however far it is. There should be only a
    /// few.
    pub fn nearest_to<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<Self> {
        Suggestion::among(name, candidates, |_| true)
            .map(|it| Suggestion { is_wanted_anyway: true, ..it })
    }

    fn among<'a>(
        name: &str,
        candidates: impl Iterator<Item = &'a str>,
        is_likely: impl Fn(&str) -> bool,
    ) -> Option<Suggestion> {
        if name.len() > LONGEST_NAME || name.contains('\n') {
            return None;
        }
        let (mut names, mut seen) = (name.to_owned(), 0);
        for candidate in candidates.take(MAX_CANDIDATES) {
            seen += 1;
            if is_likely(candidate) && candidate != name && !candidate.contains('\n') {
                names.extend(["\n", candidate]);
            }
        }
        Some(Suggestion { names, seen, is_wanted_anyway: false })
    }

    fn name(&self) -> &str {
        self.names.split_once('\n').map_or(&self.names, |(name, _)| name)
    }

    /// The most fuel that working out the suggestion could cost.
    pub fn fuel(&self) -> usize {
        self.seen * self.name().len().pow(2) / PAIRS_PER_UNIT
    }

    pub fn bytes(&self) -> usize {
        self.names.capacity()
    }

    /// The sentence that offers a name.
    pub fn offer(&self) -> Option<String> {
        let name = self.name();
        let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
            true => 0,
            false => strsim::osa_distance(name, candidate),
        };
        let candidates = self.names.split('\n').skip(1);
        let (edits, closest) = candidates.map(|it| (distance(it), it)).min()?;
        match edits <= allowed_edits(name) {
            true => Some(format!("Did you mean '{closest}'?")),
            false => self.is_wanted_anyway.then(|| format!("The nearest is '{closest}'.")),
        }
    }
}
