//! A compiled pattern, and the choice of a way to search with it.
//!
//! Two lazy DFAs find a match's bounds. If groups are wanted, or the DFAs can't tell, a bounded
//! backtracker runs. If that gives up, a Pike VM (`threads.rs`) does. All three give the same match.

use std::sync::Arc;

use memchr::memmem::Finder;
use regex_automata::PatternID;
use regex_automata::nfa::thompson::{NFA, State};

use crate::automaton::{Automaton, Scan};
use crate::backtracker::{Backtracker, Pending, Search, Verdict};
use crate::meter::{Meter, Metered, Stop};
use crate::nfa::Offsets;
use crate::threads::Threads;

/// The most bytes of a pattern's literal start that are searched for.
const LONGEST_PREFIX: usize = 32;

/// The part of a matcher that never changes, and so is shared between clones.
struct Program {
    nfa: NFA,
    backtracker: Option<Backtracker>,
    /// What every match starts with.
    prefix: Option<Finder<'static>>,
    bytes: usize,
}

/// A compiled pattern, with the caches that its searches build.
#[derive(Clone)]
pub struct Matcher {
    program: Arc<Program>,
    /// The forward DFA, and the reverse DFA.
    automata: Option<[Automaton; 2]>,
    pending: Vec<Pending>,
    threads: Option<Threads>,
}

impl Matcher {
    pub(crate) fn new(nfa: NFA, reverse: NFA) -> Matcher {
        let backtracker = Backtracker::new(&nfa);
        // The NFAs don't count the room that their vectors have to spare.
        let bytes = 2 * (nfa.memory_usage() + reverse.memory_usage())
            + backtracker.as_ref().map_or(0, Backtracker::bytes)
            + size_of::<Program>();
        let automata = Automaton::new(nfa.clone()).zip(Automaton::new(reverse)).map(Into::into);
        let program = Arc::new(Program { prefix: literal_prefix(&nfa), nfa, backtracker, bytes });
        Matcher { program, automata, pending: Vec::new(), threads: None }
    }

    /// The length of the [`Offsets`] that a search needs.
    pub fn offset_count(&self) -> usize {
        self.nfa().group_info().slot_len()
    }

    /// The number of the group that has a name.
    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.nfa().group_info().to_index(PatternID::ZERO, name)
    }

    /// The names of the groups that have one.
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.nfa().group_info().pattern_names(PatternID::ZERO).flatten()
    }

    #[inline]
    fn nfa(&self) -> &NFA {
        &self.program.nfa
    }

    /// All the memory that it takes, which grows as it is used.
    #[inline]
    pub fn bytes(&mut self) -> usize {
        let cached: usize = self.automata.iter_mut().flatten().map(Automaton::cached_bytes).sum();
        let threads = self.threads.as_ref().map_or(0, |_| self.thread_bytes());
        let pending = self.pending.capacity() * size_of::<Pending>();
        size_of::<Matcher>() + self.program.bytes + cached + threads + pending
    }

    /// The memory that [`Matcher::add_threads`] will take.
    pub fn thread_bytes(&self) -> usize {
        Threads::bytes(self.nfa())
    }

    /// Makes the state for the slowest way to search, which few patterns need.
    pub fn add_threads(&mut self) {
        self.threads = Some(Threads::new(self.nfa()));
    }

    /// Frees the caches that searches have built.
    pub fn shrink(&mut self) {
        self.automata.iter_mut().flatten().for_each(Automaton::forget_states);
        self.pending = Vec::new();
        self.threads = None;
    }

    /// Tells whether there is a match. It uses `offsets` as scratch space.
    pub fn test(&mut self, text: &str, offsets: &mut Offsets, meter: &mut Meter) -> Metered<bool> {
        let Some(start) = self.skip(text, 0, meter)? else { return Ok(false) };
        match self.find_end(text, start, true, meter)? {
            Scan::Found(_) => Ok(true),
            Scan::Absent => Ok(false),
            Scan::Unsure => self.find_groups(text, start, false, offsets, meter),
        }
    }

    /// Finds the first match from `start` on. Without `with_groups`, it may set only its bounds.
    pub fn find(
        &mut self,
        text: &str,
        start: usize,
        with_groups: bool,
        offsets: &mut Offsets,
        meter: &mut Meter,
    ) -> Metered<bool> {
        let Some(start) = self.skip(text, start, meter)? else { return Ok(false) };
        let with_groups = with_groups && offsets.len() > 2;
        // A pattern with groups often describes a whole line, and then one pass will do.
        if with_groups && self.backtrack(text, start, true, offsets, meter)? == Verdict::Found {
            return Ok(true);
        }
        let end = match self.find_end(text, start, false, meter)? {
            Scan::Found(end) => end,
            Scan::Absent => return Ok(false),
            Scan::Unsure => return self.find_groups(text, start, false, offsets, meter),
        };
        let [_, reverse] = self.automata.as_mut().expect("the forward DFA has found the end");
        match reverse.find_start(text.as_bytes(), start, end, meter)? {
            Scan::Found(start) if with_groups => {
                self.find_groups(text, start, true, offsets, meter)
            }
            Scan::Found(start) => {
                offsets[..2].copy_from_slice(&[start as u32, end as u32]);
                Ok(true)
            }
            _ => self.find_groups(text, start, false, offsets, meter),
        }
    }

    /// The first offset from `start` on at which a match might begin.
    #[inline]
    fn skip(&self, text: &str, start: usize, meter: &mut Meter) -> Metered<Option<usize>> {
        let Some(prefix) = &self.program.prefix else { return Ok(Some(start)) };
        let skipped = prefix.find(&text.as_bytes()[start..]);
        meter.add(skipped.unwrap_or(text.len() - start))?;
        Ok(skipped.map(|skipped| start + skipped))
    }

    fn find_end(
        &mut self,
        text: &str,
        start: usize,
        any: bool,
        meter: &mut Meter,
    ) -> Metered<Scan> {
        let Some([forward, _]) = &mut self.automata else { return Ok(Scan::Unsure) };
        Ok(match forward.find_end(text.as_bytes(), start, any, meter)? {
            // The automaton sees only bytes, so it can find an empty match inside a character.
            Scan::Found(end) if !text.is_char_boundary(end) => Scan::Unsure,
            scan => scan,
        })
    }

    fn backtrack(
        &mut self,
        text: &str,
        start: usize,
        is_anchored: bool,
        offsets: &mut Offsets,
        meter: &mut Meter,
    ) -> Metered<Verdict> {
        let Program { nfa, backtracker, .. } = &*self.program;
        let Some(backtracker) = backtracker else { return Ok(Verdict::GaveUp) };
        let mut search = Search { nfa, text, offsets, pending: &mut self.pending, meter };
        backtracker.find(&mut search, start, is_anchored)
    }

    fn find_groups(
        &mut self,
        text: &str,
        start: usize,
        is_anchored: bool,
        offsets: &mut Offsets,
        meter: &mut Meter,
    ) -> Metered<bool> {
        let is_anchored = is_anchored || self.nfa().is_always_start_anchored();
        match self.backtrack(text, start, is_anchored, offsets, meter)? {
            Verdict::GaveUp => {
                let threads = self.threads.as_mut().ok_or(Stop::NeedsThreads)?;
                threads.find(&self.program.nfa, text, (start, is_anchored), offsets, meter)
            }
            verdict => Ok(verdict == Verdict::Found),
        }
    }
}

/// A search for the characters that every match starts with, if there are any.
fn literal_prefix(nfa: &NFA) -> Option<Finder<'static>> {
    let (mut state, mut prefix) = (nfa.start_anchored(), Vec::new());
    for _ in 0..LONGEST_PREFIX {
        state = match *nfa.state(state) {
            State::Capture { next, .. } | State::Look { next, .. } => next,
            State::ByteRange { trans } if trans.start == trans.end => {
                prefix.push(trans.start);
                trans.next
            }
            _ => break,
        };
    }
    (!prefix.is_empty() && !nfa.is_always_start_anchored())
        .then(|| Finder::new(&prefix).into_owned())
}
