//! What the backtracker and the threads both need of regex-automata's NFA.

use regex_automata::nfa::thompson::State;
use regex_automata::util::primitives::StateID;

/// The offsets at which each group starts and ends, the whole match first.
pub type Offsets = [u32];

/// The offset of a group that took no part. No string is so long.
pub const UNSET: u32 = u32::MAX;

/// What looking at one state of the NFA costs.
pub(crate) const STATE_STEPS: usize = 4;

/// Where a state goes on a byte, if it is one that reads.
#[inline(always)]
pub(crate) fn after_byte(state: &State, byte: u8) -> Option<StateID> {
    match state {
        State::ByteRange { trans } => trans.matches_byte(byte).then_some(trans.next),
        State::Sparse(transitions) => transitions.matches_byte(byte),
        State::Dense(transitions) => transitions.matches_byte(byte),
        _ => None,
    }
}
