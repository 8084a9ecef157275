//! The generator behind `math.random`.

use std::hash::{BuildHasher, RandomState};

/// SplitMix64. It is written out here so that a seed gives the same numbers in every release.
#[derive(Clone, Debug)]
pub(crate) struct Random {
    pub state: u64,
    /// Whether the host or a script chose the sequence. If neither did, a fork or a restored VM
    /// starts a sequence of its own.
    pub is_seeded: bool,
    /// The seed that the host gave. A restore that gives it again goes on from `state`.
    pub host_seed: Option<u64>,
}

impl Default for Random {
    fn default() -> Random {
        // The standard library takes this hasher's keys from the system, and changes them for each.
        Random { state: RandomState::new().hash_one(()), is_seeded: false, host_seed: None }
    }
}

impl Random {
    pub fn with_host_seed(seed: u64) -> Random {
        Random { state: seed, is_seeded: true, host_seed: Some(seed) }
    }

    /// Restarts the sequence, for `math.seed`.
    pub(super) fn restart(&mut self, seed: u64) {
        self.state = seed;
        self.is_seeded = true;
    }

    /// The generator for a snapshot's fork. `earlier_forks` is the number of forks made before it.
    ///
    /// No two forks draw the same numbers. With a seed, the first goes on with this sequence, as a
    /// rollback needs, and the sequence of each later one depends only on its place in the order.
    pub fn for_fork(&self, earlier_forks: u64) -> Random {
        match (self.is_seeded, earlier_forks) {
            (false, _) => Random::default(),
            (true, 0) => self.clone(),
            (true, _) => Random { state: mix(self.state ^ mix(earlier_forks)), ..*self },
        }
    }

    /// A number from 0 up to, but not including, 1.
    pub(super) fn fraction(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (mix(self.state) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
