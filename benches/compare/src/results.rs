//! The arithmetic of the main comparison: ratios for one program, and means over a set of them.

use crate::measure::{Figure, Outcome};

/// One program's outcome on each engine. An engine is known by its position.
pub struct Row {
    pub program: &'static str,
    pub outcomes: Vec<Outcome>,
}

impl Row {
    /// The fastest of the rivals that have this program. It is not known if any of them failed.
    pub fn fastest(&self, rivals: &[usize], figure: Figure) -> Option<usize> {
        let mut times = Vec::new();
        for &rival in rivals {
            match self.outcomes[rival] {
                Outcome::NotRun => {}
                outcome => times.push((rival, outcome.figure(figure)?)),
            }
        }
        Some(times.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// The engine's speed over that of the fastest rival.
    pub fn speed(&self, engine: usize, rivals: &[usize], figure: Figure) -> Option<f64> {
        self.outcomes[self.fastest(rivals, figure)?].ratio(self.outcomes[engine], figure)
    }

    pub fn memory_ratio(&self, engine: usize, rival: usize) -> Option<f64> {
        self.outcomes[engine].ratio(self.outcomes[rival], Figure::Memory)
    }
}

/// One ratio for each program of a set.
pub struct Ratios(Vec<(&'static str, f64)>);

impl Ratios {
    /// There are none unless every member has one, since a mean over part of a set would mislead.
    pub fn of(rows: &[Row], members: &[&str], ratio: impl Fn(&Row) -> Option<f64>) -> Option<Self> {
        let mut ratios = Vec::new();
        for &member in members {
            let row = rows.iter().find(|row| row.program == member)?;
            ratios.push((row.program, ratio(row)?));
        }
        Some(Self(ratios))
    }

    pub fn geometric_mean(&self) -> f64 {
        let logarithms = self.0.iter().map(|(_, ratio)| ratio.ln());
        (logarithms.sum::<f64>() / self.0.len() as f64).exp()
    }

    /// The least ratio, after its program.
    pub fn least(&self) -> Option<(&'static str, f64)> {
        self.0.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::measure::Cost;

    fn outcome(clock: u64, cpu: u64) -> Outcome {
        let [wall, cpu] = [clock, cpu].map(Duration::from_secs);
        Outcome::Measured(Cost { cpu, wall, peak_bytes: 0 })
    }

    fn row<const N: usize>(program: &'static str, seconds: [u64; N]) -> Row {
        Row { program, outcomes: seconds.map(|time| outcome(time, time)).to_vec() }
    }

    fn speeds(rows: &[Row], members: &[&str]) -> Option<Ratios> {
        Ratios::of(rows, members, |row| row.speed(0, &[1, 2], Figure::Clock))
    }

    #[test]
    fn each_program_is_set_against_its_fastest_rival() {
        let speeds = speeds(&[row("a", [4, 2, 8]), row("b", [1, 9, 8])], &["a", "b"]).unwrap();
        assert!((speeds.geometric_mean() - 2.0).abs() < 1e-9);
        assert_eq!(speeds.least(), Some(("a", 0.5)));
    }

    #[test]
    fn the_fastest_by_the_clock_need_not_be_the_fastest_by_cpu_time() {
        let row = Row { program: "a", outcomes: vec![outcome(2, 2), outcome(1, 8), outcome(4, 4)] };
        assert_eq!(row.speed(0, &[1, 2], Figure::Clock), Some(0.5));
        assert_eq!(row.speed(0, &[1, 2], Figure::Cpu), Some(2.0));
    }

    #[test]
    fn a_missing_twin_is_passed_over_but_a_failure_or_a_missing_program_leaves_no_mean() {
        let mut rows = [row("a", [4, 2, 8])];
        assert!(speeds(&rows, &["a", "b"]).is_none());
        rows[0].outcomes[1] = Outcome::NotRun;
        assert_eq!(speeds(&rows, &["a"]).unwrap().least(), Some(("a", 2.0)));
        rows[0].outcomes[1] = Outcome::Failed;
        assert!(speeds(&rows, &["a"]).is_none());
    }
}
