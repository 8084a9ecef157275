//! The course of one run, reduced from all its pauses to a few hundred points.

use std::iter::successors;

use serde::Serialize;

/// A run is divided into this many periods of equal length.
const PERIODS: u64 = 100;
const SHORTEST_WINDOW_NS: u64 = 10_000;

/// One collection, or one step of a cycle. Sizes are in bytes.
#[derive(Clone, Copy, Default)]
pub struct Pause {
    /// When it began, which is not before the previous one ended.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// The size of all objects before it.
    pub before: u64,
    /// The size of all objects after it.
    pub after: u64,
    /// What it moved out of the nursery.
    pub promoted: u64,
    /// What counted against the limit after it.
    pub footprint: u64,
    /// Whether it covered the whole heap.
    pub is_major: bool,
}

impl Pause {
    fn length(&self) -> u64 {
        self.end_ns - self.start_ns
    }
}

/// The points of the charts of one run. Times are in nanoseconds.
#[derive(Default, Serialize)]
pub struct Timeline {
    /// A length, and how many pauses were at least that long.
    pub pauses: Vec<(u64, usize)>,
    /// A window's length, and the least fraction of any such window in which the program ran.
    pub utilisation: Vec<(u64, f64)>,
    /// A time, the bytes of all objects, and the footprint.
    pub heap: Vec<(u64, u64, u64)>,
    /// A time, and the fraction of the nursery's bytes that survived minor collections about then.
    pub minor_survival: Vec<(u64, f64)>,
    /// A time, and the fraction of the heap's bytes that survived major collections about then.
    pub major_survival: Vec<(u64, f64)>,
}

impl Timeline {
    /// Summarises a run that ended at `end_ns`, with `in_use` bytes of objects and a `footprint`.
    pub fn of(pauses: &[Pause], end_ns: u64, in_use: u64, footprint: u64) -> Timeline {
        let period = end_ns / PERIODS + 1;
        let periods = || pauses.chunk_by(|one, next| one.end_ns / period == next.end_ns / period);
        let start = (0, 0, 0);
        let end = (end_ns, in_use, footprint);
        let windows = successors(Some(SHORTEST_WINDOW_NS), |window| window.checked_add(window / 4));
        let windows = windows.take_while(|&window| window < end_ns).chain([end_ns.max(1)]);
        Timeline {
            pauses: distribution(pauses),
            utilisation: windows
                .map(|window| (window, minimum_utilisation(pauses, window, end_ns)))
                .collect(),
            heap: [start].into_iter().chain(periods().flat_map(extremes)).chain([end]).collect(),
            minor_survival: periods().filter_map(|period| survival(period, false)).collect(),
            major_survival: periods().filter_map(|period| survival(period, true)).collect(),
        }
    }
}

/// Keeps each of the longest pauses, and ever fewer of the shorter ones.
fn distribution(pauses: &[Pause]) -> Vec<(u64, usize)> {
    let mut lengths: Vec<u64> = pauses.iter().map(Pause::length).collect();
    lengths.sort_unstable_by(|one, other| other.cmp(one));
    let total = lengths.len();
    let next = |&rank: &usize| (rank < total).then(|| (rank + 1 + rank / 8).min(total));
    successors(next(&0), next).map(|rank| (lengths[rank - 1], rank)).collect()
}

/// Cheng and Blelloch's *minimum mutator utilisation*.
///
/// A window loses no paused time by sliding until it starts where a pause does, or meets the end of
/// the run. So only those windows are tried.
fn minimum_utilisation(pauses: &[Pause], window: u64, end_ns: u64) -> f64 {
    let mut before_start = PausedTime::new(pauses);
    let mut before_end = PausedTime::new(pauses);
    let mut most = 0;
    for pause in pauses {
        let start = pause.start_ns.min(end_ns.saturating_sub(window));
        most = most.max(before_end.up_to(start + window) - before_start.up_to(start));
    }
    rounded(1.0 - most as f64 / window as f64)
}

/// The total of the pauses up to a time that only moves forwards.
struct PausedTime<'p> {
    unfinished: &'p [Pause],
    finished_ns: u64,
}

impl PausedTime<'_> {
    fn new(pauses: &[Pause]) -> PausedTime<'_> {
        PausedTime { unfinished: pauses, finished_ns: 0 }
    }

    fn up_to(&mut self, time: u64) -> u64 {
        while let [first, rest @ ..] = self.unfinished {
            if first.end_ns > time {
                return self.finished_ns + time.saturating_sub(first.start_ns);
            }
            self.finished_ns += first.length();
            self.unfinished = rest;
        }
        self.finished_ns
    }
}

/// The fullest and the emptiest moments of a period, in order of time.
fn extremes(period: &[Pause]) -> Vec<(u64, u64, u64)> {
    let footprint = period.iter().map(|pause| pause.footprint).max().unwrap_or(0);
    let fullest = period.iter().max_by_key(|pause| pause.before);
    let emptiest = period.iter().min_by_key(|pause| pause.after);
    let mut points = Vec::new();
    points.extend(fullest.map(|pause| (pause.start_ns, pause.before, footprint)));
    points.extend(emptiest.map(|pause| (pause.end_ns, pause.after, footprint)));
    points.sort_by_key(|&(time, ..)| time);
    points
}

/// What survived a period's major collections, or else its minor ones, if it had any.
fn survival(period: &[Pause], is_major: bool) -> Option<(u64, f64)> {
    let mut survived = 0;
    let mut died = 0;
    let mut time = 0;
    for pause in period.iter().filter(|pause| pause.is_major == is_major) {
        survived += if is_major { pause.after } else { pause.promoted };
        died += pause.before.saturating_sub(pause.after);
        time = pause.end_ns;
    }
    let examined = survived + died;
    (examined > 0).then(|| (time, rounded(survived as f64 / examined as f64)))
}

/// Four places are more than a chart can show, and keep the page small.
fn rounded(fraction: f64) -> f64 {
    (fraction * 1e4).round() / 1e4
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(spans: &[(u64, u64)]) -> Vec<Pause> {
        let pause = |&(start_ns, end_ns)| Pause { start_ns, end_ns, ..Pause::default() };
        spans.iter().map(pause).collect()
    }

    #[test]
    fn utilisation_is_that_of_the_worst_of_all_windows() {
        let spans = [(3, 4), (10, 15), (17, 19), (19, 20), (40, 47), (52, 53), (54, 59)];
        let is_paused = |time: &u64| spans.iter().any(|(start, end)| (start..end).contains(&time));
        for window in 1..=60 {
            let paused = |start: u64| (start..start + window).filter(is_paused).count();
            let most = (0..=60 - window).map(paused).max().unwrap();
            let expected = rounded(1.0 - most as f64 / window as f64);
            assert_eq!(minimum_utilisation(&pauses(&spans), window, 60), expected, "{window}");
        }
    }

    #[test]
    fn a_long_run_keeps_its_extremes_in_few_points() {
        let spans: Vec<_> = (0..10_000).map(|index| (index * 100, index * 100 + 10)).collect();
        let mut all = pauses(&spans);
        for pause in &mut all {
            *pause = Pause { before: 140, after: 110, promoted: 10, ..*pause };
        }
        all[5001] =
            Pause { end_ns: 500_190, before: 1000, after: 100, is_major: true, ..all[5001] };
        let timeline = Timeline::of(&all, 1_000_000, 120, 0);

        assert!(timeline.pauses.len() < 100 && timeline.heap.len() <= 202);
        assert_eq!(timeline.pauses[..2], [(90, 1), (10, 2)]);
        assert_eq!(timeline.pauses.last(), Some(&(10, 10_000)));
        assert!(timeline.heap.contains(&(500_100, 1000, 0)));
        assert!(timeline.heap.is_sorted_by_key(|&(time, ..)| time));
        assert!(timeline.minor_survival.iter().all(|&(_, fraction)| fraction == 0.25));
        assert_eq!(timeline.major_survival, [(500_190, 0.1)]);
    }
}
