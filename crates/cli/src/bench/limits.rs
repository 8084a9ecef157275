//! The memory limits that are tried, and the search for the least that works.
//!
//! Limits are the *rungs* of a ladder of round sizes, sixteen to each doubling. So a limit is short
//! to type, and the search ends within about 5% of the truth.

use anyhow::Result;

const LOWEST: u64 = 64 << 10;
const RUNGS_PER_DOUBLING: usize = 16;

/// The multiples of a collector's least limit that are measured.
pub const MULTIPLES: [f64; 4] = [1.0, 1.5, 2.0, 4.0];

/// The rungs below `top`, in rising order.
fn ladder(top: usize) -> impl Iterator<Item = usize> {
    let rung = |index: usize| {
        let base = u128::from(LOWEST) << (index / RUNGS_PER_DOUBLING);
        base + base / RUNGS_PER_DOUBLING as u128 * (index % RUNGS_PER_DOUBLING) as u128
    };
    (0..).map(rung).take_while(move |&size| size < top as u128).map(|size| size as usize)
}

/// The lowest rung of at least `bytes`, if that is below `top`.
pub fn round_up(bytes: usize, top: usize) -> Option<usize> {
    ladder(top).find(|&rung| rung >= bytes)
}

/// Finds the lowest rung from `bottom` to below `top` that `works`, trying `guess` first.
pub fn least(
    bottom: usize,
    guess: usize,
    top: usize,
    mut works: impl FnMut(usize) -> Result<bool>,
) -> Result<Option<usize>> {
    let rungs: Vec<usize> = ladder(top).filter(|&rung| rung >= bottom).collect();
    // The rungs below `low` fail, and those from `high` work.
    let mut low = 0;
    let mut high = rungs.len();
    let mut next = rungs.partition_point(|&rung| rung < guess);
    while low < high {
        let tried = next.min(high - 1);
        if works(rungs[tried])? {
            high = tried;
        } else {
            low = tried + 1;
        }
        next = if high == rungs.len() { tried + RUNGS_PER_DOUBLING } else { low.midpoint(high) };
    }
    Ok(rungs.get(high).copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_first_rung_that_works_in_few_runs() {
        let top = 1 << 30;
        for needed in [1, 70_000, 1 << 20, 33_000_000, top - 1] {
            for guess in [0, needed / 3, needed, usize::MAX] {
                let mut runs = 0;
                let found = least(0, guess, top, |limit| {
                    runs += 1;
                    Ok(limit >= needed)
                });
                assert_eq!(found.unwrap(), round_up(needed, top));
                assert!(runs <= 20, "{runs}");
            }
        }
        assert_eq!(round_up(33_000_000, top), Some(32 << 20));
        assert_eq!(round_up((32 << 20) + 1, top), Some(34 << 20));
        assert_eq!(round_up(usize::MAX, usize::MAX), None);
    }
}
