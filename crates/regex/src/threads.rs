//! A Pike VM, which finds a match and its groups by following every path through the NFA at once.
//!
//! It never gives up, and looks at each state at most once for each byte of text.

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;

use crate::meter::{Meter, Metered};
use crate::nfa::{Offsets, STATE_STEPS, UNSET, after_byte};

/// What is left to do while a thread follows the paths that read nothing.
#[derive(Clone, Copy)]
enum Pending {
    Try(StateID),
    Restore { slot: u32, offset: u32 },
}

/// The paths that have reached one offset, the preferred first.
#[derive(Clone)]
struct Paths {
    states: Vec<StateID>,
    /// Each one's offsets, end to end.
    offsets: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Threads {
    current: Paths,
    next: Paths,
    frontier: Frontier,
}

/// The working state for following the transitions that read nothing.
#[derive(Clone)]
struct Frontier {
    /// For each state, the last round in which a path reached it.
    reached: Vec<u64>,
    round: u64,
    pending: Vec<Pending>,
    /// The offsets of the path that is being followed.
    offsets: Vec<u32>,
}

impl Threads {
    /// The most bytes that the threads for an NFA take.
    pub fn bytes(nfa: &NFA) -> usize {
        let path = size_of::<StateID>() + nfa.group_info().slot_len() * size_of::<u32>();
        nfa.states().len().saturating_mul(2 * path + size_of::<u64>() + 2 * size_of::<Pending>())
    }

    pub fn new(nfa: &NFA) -> Threads {
        let (states, slots) = (nfa.states().len(), nfa.group_info().slot_len());
        let paths = || Paths {
            states: Vec::with_capacity(states),
            offsets: Vec::with_capacity(states * slots),
        };
        let (reached, offsets) = (vec![0; states], vec![UNSET; slots]);
        let frontier = Frontier { reached, round: 0, pending: Vec::new(), offsets };
        Threads { current: paths(), next: paths(), frontier }
    }

    /// Looks for a match that starts at `start` or, unless it `is_anchored`, after it.
    pub fn find(
        &mut self,
        nfa: &NFA,
        text: &str,
        (start, is_anchored): (usize, bool),
        found: &mut Offsets,
        meter: &mut Meter,
    ) -> Metered<bool> {
        let Threads { current, next, frontier } = self;
        let mut has_match = false;
        frontier.begin(current);
        for at in start..=text.len() {
            let may_start = !has_match && (at == start || !is_anchored);
            if !may_start && current.states.is_empty() {
                break;
            }
            if may_start && text.is_char_boundary(at) {
                frontier.offsets.fill(UNSET);
                meter.add(frontier.add(current, nfa, nfa.start_anchored(), text, at))?;
            }
            frontier.begin(next);
            for (&id, offsets) in current.states.iter().zip(current.offsets.chunks(found.len())) {
                let (state, mut steps) = (nfa.state(id), STATE_STEPS);
                if let State::Match { .. } = state {
                    // The paths after this one could only give a match of lower priority.
                    found.copy_from_slice(offsets);
                    has_match = true;
                    break;
                }
                if let Some(state) = text.as_bytes().get(at).and_then(|&it| after_byte(state, it)) {
                    frontier.offsets.copy_from_slice(offsets);
                    steps += frontier.add(next, nfa, state, text, at + 1);
                }
                meter.add(steps)?;
            }
            std::mem::swap(current, next);
        }
        Ok(has_match)
    }
}

impl Frontier {
    /// Starts on the paths for another offset.
    fn begin(&mut self, paths: &mut Paths) {
        self.round += 1;
        paths.states.clear();
        paths.offsets.clear();
    }

    /// Adds the paths that lead from a state without reading, and gives the steps taken.
    fn add(
        &mut self,
        paths: &mut Paths,
        nfa: &NFA,
        state: StateID,
        text: &str,
        at: usize,
    ) -> usize {
        let copying = self.offsets.len() / 4;
        let (mut steps, then) = (copying, Pending::Try);
        self.pending.push(then(state));
        while let Some(pending) = self.pending.pop() {
            steps += STATE_STEPS;
            let id = match pending {
                Pending::Try(state) => state,
                Pending::Restore { slot, offset } => {
                    self.offsets[slot as usize] = offset;
                    continue;
                }
            };
            if std::mem::replace(&mut self.reached[id], self.round) == self.round {
                continue;
            }
            match *nfa.state(id) {
                State::Look { look, next } => {
                    steps += STATE_STEPS;
                    let holds = nfa.look_matcher().matches(look, text.as_bytes(), at);
                    self.pending.extend(holds.then(|| then(next)));
                }
                State::Capture { next, slot, .. } => {
                    let offset = std::mem::replace(&mut self.offsets[slot], at as u32);
                    self.pending
                        .extend([Pending::Restore { slot: slot.as_u32(), offset }, then(next)]);
                }
                State::BinaryUnion { alt1, alt2 } => self.pending.extend([then(alt2), then(alt1)]),
                State::Union { ref alternates } => {
                    self.pending.extend(alternates.iter().rev().copied().map(then));
                }
                _ => {
                    steps += copying;
                    paths.states.push(id);
                    paths.offsets.extend_from_slice(&self.offsets);
                }
            }
        }
        steps
    }
}
