//! The generator's source of choices.

use fastrand::Rng;

/// Takes its choices from some bytes, so that a fuzzer can steer it, and then from a seed.
pub struct Dice<'a> {
    bytes: &'a [u8],
    rng: Rng,
}

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8], seed: u64) -> Dice<'a> {
        Dice { bytes, rng: Rng::with_seed(seed) }
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        let choice = self.bytes.split_off_first().map_or_else(|| self.rng.u32(..), |&it| it.into());
        choice as usize % end
    }

    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
