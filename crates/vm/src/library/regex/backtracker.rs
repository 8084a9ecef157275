//! The quick way to find a match's groups: try one path through the NFA at a time.
//!
//! That can take exponential time, so it gives up once it has done much more work than the text
//! that it has seen would warrant. It looks a byte ahead at each fork, so most forks leave nothing
//! to come back to, and a loop such as `[^"]*` is one scan.

use regex_automata::nfa::thompson::{NFA, State, Transition};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::StateID;

use super::byte_set::ByteSet;
use super::meter::{Meter, Metered};
use super::nfa::{Offsets, STATE_STEPS, UNSET, after_byte};

/// A larger NFA is left to the threads, since its guides would take too much memory.
const MOST_STATES: usize = 1 << 14;

/// It gives up past so many steps for each byte that it has reached, and a few more.
const STEPS_PER_BYTE: usize = 256;
const FREE_BYTES: usize = 16;

/// It gives up rather than have more than this to come back to.
const MOST_PENDING: usize = 1 << 13;

/// The most bytes that are read between looks at the meter.
const PIECE_BYTES: usize = 4096;

/// What is known of a state beforehand.
#[derive(Clone, Copy, Default)]
struct Guide {
    /// No path from it can start with any other byte.
    first: ByteSet,
    /// The bytes for which its only path just reads the byte, and then is at `next`.
    plain: ByteSet,
    next: StateID,
}

pub(super) struct Backtracker {
    guides: Box<[Guide]>,
}

/// What to do when a path fails.
#[derive(Clone, Copy)]
pub(super) enum Pending {
    Try { state: StateID, at: u32 },
    Restore { slot: u32, offset: u32 },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Found,
    Absent,
    GaveUp,
}

/// One search.
pub(super) struct Search<'a, 'm> {
    pub nfa: &'a NFA,
    pub text: &'a str,
    pub offsets: &'a mut Offsets,
    pub pending: &'a mut Vec<Pending>,
    pub meter: &'a mut Meter<'m>,
}

/// How much a search has done, and how far it has got.
struct Effort {
    steps: usize,
    start: usize,
    furthest: usize,
}

impl Backtracker {
    pub fn new(nfa: &NFA) -> Option<Backtracker> {
        if nfa.states().len() > MOST_STATES {
            return None;
        }
        let first = first_bytes(nfa);
        let leading = |from: StateID, to: StateID| {
            let ranges = transitions(nfa.state(from)).iter().filter(|range| range.next == to);
            ByteSet::of(ranges.map(|range| range.start..=range.end))
        };
        let guides = (0..first.len()).map(StateID::must).map(|id| {
            // For a fork, the path that matters is the one around its loop.
            let (plain, next) = match *nfa.state(id) {
                State::BinaryUnion { alt1, alt2 } => {
                    let around = |path, other: StateID| leading(path, id).without(first[other]);
                    (around(alt1, alt2) | around(alt2, alt1), id)
                }
                ref state => {
                    let next = transitions(state).first().map_or(id, |range| range.next);
                    (leading(id, next), next)
                }
            };
            Guide { first: first[id], plain, next }
        });
        Some(Backtracker { guides: guides.collect() })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.guides)
    }

    /// Looks for a match that starts at `start` or, unless it `is_anchored`, after it.
    pub fn find(&self, search: &mut Search, start: usize, is_anchored: bool) -> Metered<Verdict> {
        let mut effort = Effort { steps: 0, start, furthest: start };
        let (first, text) = (search.nfa.start_anchored(), search.text);
        search.offsets.fill(UNSET);
        for at in start..=if is_anchored { start } else { text.len() } {
            search.meter.add(1)?;
            if !self.admits(first, text.as_bytes().get(at)) || !text.is_char_boundary(at) {
                continue;
            }
            search.pending.clear();
            search.pending.push(Pending::Try { state: first, at: at as u32 });
            while let Some(pending) = search.pending.pop() {
                match pending {
                    Pending::Restore { slot, offset } => search.offsets[slot as usize] = offset,
                    Pending::Try { state, at } => {
                        match self.follow(search, &mut effort, state, at as usize)? {
                            Verdict::Absent => {}
                            verdict => return Ok(verdict),
                        }
                    }
                }
            }
        }
        Ok(Verdict::Absent)
    }

    #[inline(always)]
    fn admits(&self, state: StateID, byte: Option<&u8>) -> bool {
        byte.is_none_or(|&byte| self.guides[state.as_usize()].first.has(byte))
    }

    /// Follows one path until it ends.
    #[inline]
    fn follow(
        &self,
        search: &mut Search,
        effort: &mut Effort,
        mut state: StateID,
        mut at: usize,
    ) -> Metered<Verdict> {
        let (nfa, text) = (search.nfa, search.text.as_bytes());
        loop {
            let from = at;
            (state, at) = self.read_plainly(state, &text[..text.len().min(at + PIECE_BYTES)], at);
            let mut steps = STATE_STEPS + (at - from);
            let next = match *nfa.state(state) {
                State::Match { .. } => return Ok(Verdict::Found),
                State::Look { look, next } => {
                    steps *= 2;
                    nfa.look_matcher().matches(look, text, at).then_some(next)
                }
                State::Capture { next, slot, .. } => {
                    let offset = std::mem::replace(&mut search.offsets[slot], at as u32);
                    search.pending.push(Pending::Restore { slot: slot.as_u32(), offset });
                    Some(next)
                }
                State::BinaryUnion { alt1, alt2 } => {
                    self.fork(search.pending, &[alt1, alt2], text.get(at), at)
                }
                State::Union { ref alternates } => {
                    steps += alternates.len();
                    self.fork(search.pending, alternates, text.get(at), at)
                }
                ref reader => {
                    text.get(at).and_then(|&byte| after_byte(reader, byte)).inspect(|_| at += 1)
                }
            };
            search.meter.add(steps)?;
            (effort.steps, effort.furthest) = (effort.steps + steps, effort.furthest.max(at));
            if effort.steps / STEPS_PER_BYTE > effort.furthest - effort.start + FREE_BYTES
                || search.pending.len() > MOST_PENDING
            {
                return Ok(Verdict::GaveUp);
            }
            let Some(next) = next else { return Ok(Verdict::Absent) };
            state = next;
        }
    }

    /// Reads on for as long as there is no choice to make, and nothing to note.
    #[inline(always)]
    fn read_plainly(&self, mut state: StateID, text: &[u8], mut at: usize) -> (StateID, usize) {
        loop {
            let guide = &self.guides[state.as_usize()];
            let is_plain = |at: usize| text.get(at).is_some_and(|&byte| guide.plain.has(byte));
            if guide.next == state {
                while is_plain(at) {
                    at += 1;
                }
                return (state, at);
            }
            if !is_plain(at) {
                return (state, at);
            }
            (state, at) = (guide.next, at + 1);
        }
    }

    /// Gives the first of some paths that may start with a byte, and leaves the others pending.
    #[inline(always)]
    fn fork(
        &self,
        pending: &mut Vec<Pending>,
        paths: &[StateID],
        byte: Option<&u8>,
        at: usize,
    ) -> Option<StateID> {
        let mut first = None;
        for &path in paths.iter().rev().filter(|&&path| self.admits(path, byte)) {
            if let Some(state) = first.replace(path) {
                pending.push(Pending::Try { state, at: at as u32 });
            }
        }
        first
    }
}

fn transitions(state: &State) -> &[Transition] {
    match state {
        State::ByteRange { trans } => std::slice::from_ref(trans),
        State::Sparse(sparse) => &sparse.transitions,
        _ => &[],
    }
}

/// The bytes with which a path from each state may start. Where it can't tell, it says all.
fn first_bytes(nfa: &NFA) -> Vec<ByteSet> {
    let mut first = vec![ByteSet::ALL; nfa.states().len()];
    let mut is_seen = vec![false; first.len()];
    // A state is met twice: to go on to those that it leads to, and then to gather their sets.
    let mut work: Vec<_> = (0..first.len()).map(|index| (StateID::must(index), false)).collect();
    while let Some((id, is_gathering)) = work.pop() {
        if !is_gathering && std::mem::replace(&mut is_seen[id], true) {
            continue;
        }
        let onward: &[StateID] = match nfa.state(id) {
            State::Match { .. } | State::Dense(_) => continue,
            State::Look { look: Look::End, .. } => &[],
            State::Look { next, .. } | State::Capture { next, .. } => &[*next],
            State::BinaryUnion { alt1, alt2 } => &[*alt1, *alt2],
            State::Union { alternates } => alternates,
            State::ByteRange { .. } | State::Sparse(_) | State::Fail => &[],
        };
        if is_gathering {
            let own = ByteSet::of(transitions(nfa.state(id)).iter().map(|it| it.start..=it.end));
            first[id] = onward.iter().fold(own, |set, &next| set | first[next]);
        } else {
            work.push((id, true));
            work.extend(onward.iter().map(|&next| (next, false)));
        }
    }
    first
}
