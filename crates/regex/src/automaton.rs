//! regex-automata's lazy DFA, which finds where a match ends or, run backwards, where it starts.
//!
//! This file follows the transitions itself, because the crate's own searches can't be stopped, and
//! don't report how far they read or how many states they built.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, Config, DFA};
use regex_automata::nfa::thompson::NFA;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use crate::byte_set::ByteSet;
use crate::meter::{Meter, Metered};

/// The most bytes of states that are kept, unless the pattern is so large that it needs more.
const CACHE_BYTES: usize = 512 << 10;

/// The most bytes that are read between checks of the meter.
const PIECE_BYTES: usize = 4096;

/// The fixed cost of building a transition. Each state of the NFA adds to it.
const LEAST_BUILDING_STEPS: usize = 128;

const NEVER_GIVES_UP: &str = "the DFA is not set to give up";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scan {
    /// A match reaches this offset.
    Found(usize),
    Absent,
    /// It can't tell, as when `\b` meets a character that is not ASCII.
    Unsure,
}

#[derive(Clone)]
pub(crate) struct Automaton {
    dfa: DFA,
    cache: Cache,
    /// The most that the cache has held, which its tables still have room for.
    most_cached: usize,
    taken: Taken,
}

/// The transitions out of match states that have been taken. For other states, regex-automata
/// reports whether a transition is cached. For these it silently builds one, which must be paid
/// for.
#[derive(Clone, Default)]
struct Taken {
    classes: IndexMap<LazyStateID, ByteSet, RandomState>,
    /// For each class of bytes, the two states that were last looked up with it. Most patterns have
    /// so few match states that this answers with no hashing.
    latest: Vec<[LazyStateID; 2]>,
    /// How often the cache had been emptied, which gives the states' numbers new meanings.
    clearings: usize,
}

impl Automaton {
    pub fn new(nfa: NFA) -> Option<Automaton> {
        let kind = if nfa.is_reverse() { MatchKind::All } else { MatchKind::LeftmostFirst };
        let config = Config::new().match_kind(kind).unicode_word_boundary(true);
        let capacity = CACHE_BYTES.max(2 * config.get_minimum_cache_capacity(&nfa).ok()?);
        let dfa = DFA::builder().configure(config.cache_capacity(capacity)).build_from_nfa(nfa);
        dfa.ok().map(|dfa| Automaton {
            cache: dfa.create_cache(),
            dfa,
            most_cached: 0,
            taken: Taken::default(),
        })
    }

    /// The bytes that its states take. Their tables grow by doubling.
    pub fn cached_bytes(&mut self) -> usize {
        self.most_cached = self.most_cached.max(self.cache.memory_usage());
        let taken = self.taken.classes.capacity() * 2 * size_of::<ByteSet>();
        2 * self.most_cached + taken + size_of_val(&*self.taken.latest)
    }

    pub fn forget_states(&mut self) {
        self.cache = self.dfa.create_cache();
        self.most_cached = 0;
        self.taken = Taken::default();
    }

    /// The end of the first match from `start` on. With `any`, that of the shortest will do.
    pub fn find_end(
        &mut self,
        text: &[u8],
        start: usize,
        any: bool,
        meter: &mut Meter,
    ) -> Metered<Scan> {
        let before = start.checked_sub(1).map(|last| text[last]);
        let config = start::Config::new().look_behind(before);
        let scan = self.run(&config, text[start..].iter(), None, any, meter)?;
        Ok(if let Scan::Found(length) = scan { Scan::Found(start + length) } else { scan })
    }

    /// The earliest start, from `start` on, of a match that ends at `end`.
    pub fn find_start(
        &mut self,
        text: &[u8],
        start: usize,
        end: usize,
        meter: &mut Meter,
    ) -> Metered<Scan> {
        let before = start.checked_sub(1).map(|last| text[last]);
        let config =
            start::Config::new().anchored(Anchored::Yes).look_behind(text.get(end).copied());
        let scan = self.run(&config, text[start..end].iter().rev(), before, false, meter)?;
        Ok(if let Scan::Found(length) = scan { Scan::Found(end - length) } else { scan })
    }

    /// Gives how many of the bytes lead to the last match. `beyond` is the byte after them, if any.
    #[inline]
    fn run<'t>(
        &mut self,
        config: &start::Config,
        mut bytes: impl ExactSizeIterator<Item = &'t u8>,
        beyond: Option<u8>,
        any: bool,
        meter: &mut Meter,
    ) -> Metered<Scan> {
        let Ok(mut state) = self.dfa.start_state(&mut self.cache, config) else {
            return Ok(Scan::Unsure);
        };
        let (length, mut scan) = (bytes.len(), Scan::Absent);
        let mut unpaid_from = length;
        while !(state.is_dead() || state.is_quit() || any && state.is_match()) {
            let Some(&byte) = bytes.next() else {
                let last = match beyond {
                    Some(byte) => self.transition(state, byte, meter)?,
                    // A state has only one such transition, so making the state paid for it.
                    None => self.dfa.next_eoi_state(&mut self.cache, state).expect(NEVER_GIVES_UP),
                };
                state = last;
                if state.is_match() {
                    scan = Scan::Found(length);
                }
                break;
            };
            state = self.transition(state, byte, meter)?;
            // A DFA enters a match state one byte after the match ends.
            if state.is_match() {
                scan = Scan::Found(length - bytes.len() - 1);
            }
            if unpaid_from - bytes.len() >= PIECE_BYTES {
                meter.add(PIECE_BYTES)?;
                unpaid_from = bytes.len();
            }
        }
        meter.add(unpaid_from - bytes.len())?;
        Ok(if state.is_quit() { Scan::Unsure } else { scan })
    }

    /// Follows a transition, and pays if it has to be worked out.
    #[inline(always)]
    fn transition(
        &mut self,
        state: LazyStateID,
        byte: u8,
        meter: &mut Meter,
    ) -> Metered<LazyStateID> {
        let is_known = if state.is_tagged() {
            self.has_left(state, byte)
        } else {
            let next = self.dfa.next_state_untagged(&self.cache, state, byte);
            if !next.is_unknown() {
                return Ok(next);
            }
            false
        };
        if !is_known {
            meter.add(LEAST_BUILDING_STEPS + 2 * self.dfa.get_nfa().states().len())?;
        }
        Ok(self.dfa.next_state(&mut self.cache, state, byte).expect(NEVER_GIVES_UP))
    }

    /// Tells whether a match state has been left by this byte before, and notes that it now has.
    #[inline(always)]
    fn has_left(&mut self, state: LazyStateID, byte: u8) -> bool {
        let class = self.dfa.byte_classes().get(byte);
        let latest = self.taken.latest.get(usize::from(class));
        let is_latest = latest.is_some_and(|&[first, second]| (first == state) | (second == state));
        is_latest && self.taken.clearings == self.cache.clear_count() || self.look_up(state, class)
    }

    /// The rest of [`Automaton::has_left`].
    #[cold]
    fn look_up(&mut self, state: LazyStateID, class: u8) -> bool {
        let taken = &mut self.taken;
        if std::mem::replace(&mut taken.clearings, self.cache.clear_count()) != taken.clearings {
            taken.classes.clear();
            taken.latest.clear();
        }
        // The default state is not a match state, so it stands for none.
        taken.latest.resize(self.dfa.byte_classes().alphabet_len(), Default::default());
        let latest = &mut taken.latest[usize::from(class)];
        *latest = [state, latest[0]];
        !taken.classes.entry(state).or_default().insert(class)
    }
}
