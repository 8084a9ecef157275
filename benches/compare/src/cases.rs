//! The cases of `benches/operations`, each of which is one operation in a hot loop.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::catalogue::workspace_root;

const SUITES: [&str; 5] = ["numbers", "text", "collections", "calls", "control"];

pub struct Case {
    pub suite: &'static str,
    pub name: String,
    /// How long it must run for its trouble to show.
    pub least_time: Duration,
    /// The case that does the same work in an easier form.
    pub baseline: Option<String>,
}

impl Case {
    /// Every suite's cases. `list` runs a suite's script, and gives what it prints.
    pub fn all(mut list: impl FnMut(PathBuf) -> Result<String>) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for suite in SUITES {
            for line in list(script(suite))?.lines() {
                cases.push(Self::parse(suite, line)?);
            }
        }
        Ok(cases)
    }

    fn parse(suite: &'static str, line: &str) -> Result<Self> {
        let mut words = line.split_whitespace();
        let name = words.next().context("expected a name")?.into();
        let least_time = Duration::from_millis(words.next().context("expected a time")?.parse()?);
        Ok(Self { suite, name, least_time, baseline: words.next().map(Into::into) })
    }

    /// The script that prints this case's program, when given its name.
    pub fn script(&self) -> PathBuf {
        script(self.suite)
    }

    /// A filter is a suite or a part of a name. One that ends in `$` is a whole name.
    fn matches(&self, filter: &str) -> bool {
        match filter.strip_suffix('$') {
            Some(name) => self.name == name,
            None => self.suite == filter || self.name.contains(filter),
        }
    }
}

fn script(suite: &str) -> PathBuf {
    workspace_root().join(format!("benches/operations/{suite}.lox"))
}

/// The cases that match a filter, and their baselines. No filters means all.
pub fn select(mut cases: Vec<Case>, filters: &[String]) -> Result<Vec<Case>> {
    for filter in filters {
        let is_known = cases.iter().any(|case| case.matches(filter));
        ensure!(is_known, "no case matches '{filter}'; the suites are {}", SUITES.join(", "));
    }
    let is_wanted =
        |case: &Case| filters.is_empty() || filters.iter().any(|filter| case.matches(filter));
    let wanted = cases.iter().filter(|case| is_wanted(case));
    let baselines: Vec<_> = wanted.filter_map(|case| case.baseline.clone()).collect();
    cases.retain(|case| is_wanted(case) || baselines.contains(&case.name));
    Ok(cases)
}

#[cfg(test)]
mod tests;
