//! Which setting is best by a figure, and which others differ from it only by noise.
//!
//! Noise is proportional, so the statistics are of logarithms. A few runs say little about one
//! setting's spread, so the *noise* is taken from all of a program's settings together. A setting
//! is worse than the best only if its median exceeds the best's by more than that, and none of its
//! own runs did as well as the best's median.

use serde::Serialize;

use super::data::median;
use super::{Figures, Setting};

/// How many standard errors a real difference must exceed. The best of many settings is compared
/// with each of the others, so the usual two would give false winners.
const STANDARD_ERRORS: f64 = 3.0;
/// However steady the runs, a smaller difference than this is not trusted.
const LEAST_NOISE: f64 = 0.02;

/// The best settings of a program.
#[derive(Serialize)]
pub struct Verdicts {
    /// By time.
    pub fastest: Verdict,
    /// By peak memory.
    pub leanest: Verdict,
    /// By the longest pause.
    pub pauses_least: Verdict,
}

/// The best setting by one figure.
#[derive(Serialize)]
pub struct Verdict {
    /// The index of the setting with the lowest median.
    pub best: usize,
    /// The indexes of the other settings that can't be told from it.
    pub ties: Vec<usize>,
    /// The fraction by which a median may exceed the best by chance. One run gives no estimate.
    pub noise: Option<f64>,
    /// The ties and the noise, as a sentence.
    pub remark: String,
}

impl Verdicts {
    /// Judges settings that have the same number of runs, unless there are none.
    pub fn of(settings: &[Setting]) -> Option<Verdicts> {
        let default = settings.iter().position(|setting| setting.is_default);
        let by = |figure: fn(&Figures) -> u64| {
            let samples = settings.iter().map(|setting| setting.runs.iter().map(figure).collect());
            Verdict::of(&samples.collect::<Vec<_>>(), default)
        };
        Some(Verdicts {
            fastest: by(|run| run.time_ns)?,
            leanest: by(|run| run.peak_memory)?,
            pauses_least: by(|run| run.longest_pause_ns)?,
        })
    }
}

impl Verdict {
    /// `samples` has a figure from each run of each setting. The `default` setting wins a dead heat.
    fn of(samples: &[Vec<u64>], default: Option<usize>) -> Option<Verdict> {
        let logarithms = |runs: &Vec<u64>| runs.iter().map(|&run| (run as f64).ln_1p()).collect();
        let middle = |runs: &Vec<u64>| median(runs.iter().map(|&run| run as f64).collect()).ln_1p();
        let medians: Vec<f64> = samples.iter().map(middle).collect();
        let samples: Vec<Vec<f64>> = samples.iter().map(logarithms).collect();
        let candidates = default.into_iter().chain(0..samples.len());
        let best = candidates.min_by(|&one, &other| medians[one].total_cmp(&medians[other]))?;

        let noise = noise_of(&samples);
        let is_tie = |&index: &usize| {
            medians[index] - medians[best] <= noise.unwrap_or(0.0).ln_1p()
                || samples[index].iter().any(|&run| run <= medians[best])
        };
        let others = (0..samples.len()).filter(|&index| index != best);
        let ties = others.filter(is_tie).collect();
        let mut verdict = Verdict { best, ties, noise, remark: String::new() };
        verdict.remark = verdict.describe(samples.len(), default);
        Some(verdict)
    }

    fn describe(&self, settings: usize, default: Option<usize>) -> String {
        let Some(noise) = self.noise else {
            return "One run can't tell a real difference from noise.".to_owned();
        };
        let noise = format!("noise ({:.0}%)", 100.0 * noise);
        let has_default = default.is_some_and(|default| self.ties.contains(&default));
        match self.ties.len() {
            _ if settings == 1 => "There is no other setting.".to_owned(),
            0 => format!("Every other setting is worse by more than {noise}."),
            ties if ties + 1 == settings => format!("All the differences are only {noise}."),
            1 if has_default => format!("The default is within {noise} of it."),
            1 => format!("One other setting is within {noise} of it."),
            ties if has_default => {
                format!("{ties} others, including the default, are within {noise} of it.")
            }
            ties => format!("{ties} others are within {noise} of it."),
        }
    }
}

/// The fraction by which two settings that are really equal may differ. It rests on the median of
/// the settings' deviations, so that one disturbed run doesn't hide every difference.
fn noise_of(samples: &[Vec<f64>]) -> Option<f64> {
    let runs = samples.first()?.len() as f64;
    if runs < 2.0 {
        return None;
    }
    let deviation = median(samples.iter().map(|sample| standard_deviation(sample)).collect());
    // The median deviation of a few runs falls short of the true one, by about this factor (Wilson
    // and Hilferty's approximation).
    let shortfall = (1.0 - 2.0 / (9.0 * (runs - 1.0))).powf(1.5);
    let standard_error = deviation / shortfall * (2.0 / runs).sqrt();
    Some((STANDARD_ERRORS * standard_error).exp_m1().max(LEAST_NOISE))
}

fn standard_deviation(sample: &[f64]) -> f64 {
    let count = sample.len() as f64;
    let mean = sample.iter().sum::<f64>() / count;
    let squares: f64 = sample.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (count - 1.0)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::Verdict;

    fn judge(samples: &[&[u64]], default: Option<usize>) -> Verdict {
        let samples: Vec<_> = samples.iter().map(|runs| runs.to_vec()).collect();
        Verdict::of(&samples, default).unwrap()
    }

    #[test]
    fn the_best_has_the_least_median_as_the_table_shows_it() {
        assert_eq!(Verdict::of(&[vec![10, 100], vec![50, 52]], None).unwrap().best, 1);
    }

    #[test]
    fn the_same_gap_is_real_in_steady_runs_and_noise_in_unsteady_ones() {
        let steady = judge(&[&[1100, 1101, 1102], &[1000, 1001, 1002]], Some(0));
        assert_eq!((steady.best, steady.ties), (1, vec![]));
        assert_eq!(steady.remark, "Every other setting is worse by more than noise (2%).");

        let runs: [&[u64]; 3] = [&[1020, 1101, 1200], &[900, 1001, 1100], &[1900, 2000, 2200]];
        let unsteady = judge(&runs, Some(0));
        assert_eq!((unsteady.best, unsteady.ties), (1, vec![0]));
        assert!(unsteady.remark.starts_with("The default is within noise"), "{}", unsteady.remark);
    }

    #[test]
    fn one_disturbed_run_hides_no_difference() {
        let verdict = judge(&[&[100, 101, 900], &[150, 151, 152], &[200, 201, 202]], None);
        assert_eq!((verdict.best, verdict.ties), (0, vec![]));
    }

    #[test]
    fn a_setting_that_once_did_as_well_is_a_tie() {
        let verdict = judge(&[&[100, 101, 102], &[99, 150, 151], &[200, 201, 202]], None);
        assert_eq!(verdict.ties, [1]);
    }

    #[test]
    fn the_default_wins_a_dead_heat_and_one_run_has_no_noise() {
        let unpaused = judge(&[&[0, 0], &[0, 0], &[0, 0]], Some(1));
        assert_eq!((unpaused.best, unpaused.ties), (1, vec![0, 2]));
        assert!(unpaused.remark.starts_with("All the differences"));
        let single = judge(&[&[101], &[100]], None);
        assert_eq!((single.best, single.noise), (1, None));
    }
}
