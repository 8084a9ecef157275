//! The quick way to find a match's groups: try one path through the NFA at a time.
//!
//! That can take exponential time, so it gives up once it has done much more work than the text
//! that it has seen would warrant. It looks a byte ahead at each fork, so most forks leave nothing
//! to come back to. A loop such as `[^"]*` is one scan, which leaves at most one thing.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use regex_automata::nfa::thompson::{NFA, State, Transition};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::StateID;

use crate::byte_set::ByteSet;
use crate::meter::{Meter, Metered};
use crate::nfa::{Offsets, STATE_STEPS, UNSET, after_byte};

/// A larger NFA is left to the Pike VM, since its guides would take too much memory.
const MOST_STATES: usize = 1 << 14;

/// The search gives up after `STEPS_PER_BYTE` steps for each byte that it has reached, with
/// `FREE_BYTES` added to that count.
const STEPS_PER_BYTE: usize = 256;
const FREE_BYTES: usize = 16;

/// The search gives up when its backtracking stack is deeper than this.
const MOST_PENDING: usize = 1 << 13;

/// The most bytes that are read, and about the most steps that are taken, between checks of the meter.
const PIECE: usize = 4096;

/// What is computed in advance for each state of the NFA.
#[derive(Clone, Copy)]
struct Guide {
    /// The bytes with which a path from this state may start.
    first: ByteSet,
    action: Action,
}

/// The usual work of a state, in a form that is quicker to follow than the NFA's.
#[derive(Clone, Copy)]
enum Action {
    /// Any of these bytes leads to `next`.
    Read {
        plain: ByteSet,
        next: StateID,
    },
    /// A choice of two paths, with the index of the table that tells what each byte does to it. With
    /// `gives_back`, the second path could start with a byte that goes round the first.
    Fork {
        paths: [StateID; 2],
        table: u32,
        gives_back: bool,
    },
    /// Notes where a group starts or ends.
    Save {
        slot: u32,
        next: StateID,
    },
    Other,
}

/// What a byte does at a fork.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// The path to try first reads it, and is then back at the fork.
    Round,
    /// Only the second path may start with it.
    Second,
    Unknown,
}

type Table = [Turn; 256];

pub(crate) struct Backtracker {
    guides: Box<[Guide]>,
    /// The tables of the forks. Identical forks share one.
    tables: Box<[Table]>,
}

/// What to do when a path fails.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Try {
        state: StateID,
        at: u32,
    },
    /// A loop has read these bytes, and could have left for `state` before any of them.
    GiveBack {
        state: StateID,
        from: u32,
        to: u32,
    },
    Restore {
        slot: u32,
        offset: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Found,
    Absent,
    GaveUp,
}

/// One search.
pub(crate) struct Search<'a, 'm> {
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

impl Search<'_, '_> {
    /// Pays for `steps` of work that ended at the offset `at`, and tells whether to give up.
    #[inline(always)]
    fn should_give_up(&mut self, effort: &mut Effort, steps: usize, at: usize) -> Metered<bool> {
        self.meter.add(steps)?;
        effort.steps += steps;
        effort.furthest = effort.furthest.max(at);
        Ok(effort.steps / STEPS_PER_BYTE > effort.furthest - effort.start + FREE_BYTES
            || self.pending.len() > MOST_PENDING)
    }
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
        let mut forks = IndexSet::<_, RandomState>::default();
        let guides = (0..first.len()).map(StateID::must).map(|id| {
            let action = match *nfa.state(id) {
                State::BinaryUnion { alt1, alt2 } => {
                    let (greedy, lazy) =
                        (leading(alt1, id), leading(alt2, id).without(first[alt1]));
                    let table = forks.insert_full((greedy | lazy, first[alt1])).0 as u32;
                    Action::Fork {
                        paths: [alt1, alt2],
                        table,
                        gives_back: greedy.meets(first[alt2]),
                    }
                }
                State::Capture { next, slot, .. } => Action::Save { slot: slot.as_u32(), next },
                ref state => match *transitions(state) {
                    [Transition { next, .. }, ..] => {
                        Action::Read { plain: leading(id, next), next }
                    }
                    [] => Action::Other,
                },
            };
            Guide { first: first[id], action }
        });
        let guides = guides.collect();
        let tables = forks.into_iter().map(|(round, first)| {
            std::array::from_fn(|byte| match byte as u8 {
                byte if round.has(byte) => Turn::Round,
                byte if first.has(byte) => Turn::Unknown,
                _ => Turn::Second,
            })
        });
        Some(Backtracker { guides, tables: tables.collect() })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.guides) + size_of_val(&*self.tables)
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
                let verdict = match pending {
                    Pending::Restore { slot, offset } => {
                        search.offsets[slot as usize] = offset;
                        continue;
                    }
                    Pending::Try { state, at } => {
                        self.follow(search, &mut effort, state, at as usize)?
                    }
                    Pending::GiveBack { state, from, to } => {
                        self.give_back(search, &mut effort, state, from as usize..to as usize)?
                    }
                };
                if verdict != Verdict::Absent {
                    return Ok(verdict);
                }
            }
        }
        Ok(Verdict::Absent)
    }

    #[inline(always)]
    fn admits(&self, state: StateID, byte: Option<&u8>) -> bool {
        let Guide { first, action } = &self.guides[state.as_usize()];
        byte.map_or(!matches!(action, Action::Read { .. }), |&byte| first.has(byte))
    }

    /// Follows one path until it ends.
    #[inline(never)]
    fn follow(
        &self,
        search: &mut Search,
        effort: &mut Effort,
        mut state: StateID,
        mut at: usize,
    ) -> Metered<Verdict> {
        let (guides, text, mut steps) = (&*self.guides, search.text.as_bytes(), 0);
        let verdict = loop {
            let mut action = &guides[state.as_usize()].action;
            // Reading and saving go round no loop by themselves, so they don't look at the count.
            while let Action::Read { plain, next } = action
                && text.get(at).is_some_and(|&byte| plain.has(byte))
            {
                state = *next;
                at += 1;
                steps += STATE_STEPS;
                action = &guides[state.as_usize()].action;
            }
            steps += STATE_STEPS;
            let next = match *action {
                Action::Save { slot, next } => {
                    let offset = std::mem::replace(&mut search.offsets[slot as usize], at as u32);
                    search.pending.push(Pending::Restore { slot, offset });
                    state = next;
                    continue;
                }
                Action::Fork { ref paths, table, gives_back } => {
                    let piece = &text[at..text.len().min(at + PIECE)];
                    let (length, turn) = go_round(&self.tables[table as usize], piece);
                    if gives_back && length > 0 {
                        let (from, to) = (at as u32, (at + length) as u32);
                        search.pending.push(Pending::GiveBack { state: paths[1], from, to });
                    }
                    steps += length;
                    at += length;
                    match turn {
                        Turn::Second => Some(paths[1]),
                        _ => self.fork(search.pending, paths, text.get(at), at),
                    }
                }
                Action::Read { .. } | Action::Other => match *search.nfa.state(state) {
                    State::Match { .. } => break Verdict::Found,
                    State::Look { look, next } => {
                        steps += STATE_STEPS;
                        search.nfa.look_matcher().matches(look, text, at).then_some(next)
                    }
                    State::Union { ref alternates } => {
                        steps += alternates.len();
                        self.fork(search.pending, alternates, text.get(at), at)
                    }
                    ref reader => {
                        text.get(at).and_then(|&byte| after_byte(reader, byte)).inspect(|_| at += 1)
                    }
                },
            };
            let Some(next) = next else { break Verdict::Absent };
            if steps >= PIECE && search.should_give_up(effort, std::mem::take(&mut steps), at)? {
                return Ok(Verdict::GaveUp);
            }
            state = next;
        };
        let is_over_budget = search.should_give_up(effort, steps, at)?;
        Ok(if is_over_budget && verdict == Verdict::Absent { Verdict::GaveUp } else { verdict })
    }

    /// Backtracks into a loop: leaves it before the last of the bytes in `read` at which `state`
    /// may start.
    fn give_back(
        &self,
        search: &mut Search,
        effort: &mut Effort,
        state: StateID,
        read: Range<usize>,
    ) -> Metered<Verdict> {
        let text = search.text.as_bytes();
        let last = read.clone().rfind(|&at| self.admits(state, text.get(at)));
        if search.should_give_up(
            effort,
            STATE_STEPS + read.end - last.unwrap_or(read.start),
            read.start,
        )? {
            return Ok(Verdict::GaveUp);
        }
        let Some(at) = last else { return Ok(Verdict::Absent) };
        search.pending.push(Pending::GiveBack { state, from: read.start as u32, to: at as u32 });
        self.follow(search, effort, state, at)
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

/// How many of a text's first bytes go round a loop, and what the next one does.
#[inline(always)]
fn go_round(table: &Table, text: &[u8]) -> (usize, Turn) {
    const UNROLLED: usize = 8;
    let mut length = 0;
    for chunk in text.as_chunks::<UNROLLED>().0 {
        for &byte in chunk {
            match table[usize::from(byte)] {
                Turn::Round => length += 1,
                turn => return (length, turn),
            }
        }
    }
    for &byte in &text[length..] {
        match table[usize::from(byte)] {
            Turn::Round => length += 1,
            turn => return (length, turn),
        }
    }
    (length, Turn::Unknown)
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
