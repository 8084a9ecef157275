//! Runs commands in turn, checks what they print, and keeps the least that each cost.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// What a run cost.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// User and system time together, of all the threads.
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_bytes: u64,
}

impl Cost {
    /// Interference only adds time, so the least is the truest. Memory is given at its worst.
    fn merge(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            wall: self.wall.min(other.wall),
            peak_bytes: self.peak_bytes.max(other.peak_bytes),
        }
    }
}

/// One part of a [`Cost`].
#[derive(Clone, Copy)]
pub enum Figure {
    Clock,
    Cpu,
    Memory,
}

/// What came of all the runs of one command.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    NotRun,
    Failed,
    Measured(Cost),
}

impl Outcome {
    /// The text of a table's cell.
    pub fn show(self, format: impl FnOnce(Cost) -> String) -> String {
        match self {
            Self::NotRun => String::new(),
            Self::Failed => "failed".into(),
            Self::Measured(cost) => format(cost),
        }
    }

    pub fn cost(self) -> Option<Cost> {
        match self {
            Self::Measured(cost) => Some(cost),
            _ => None,
        }
    }

    pub fn figure(self, figure: Figure) -> Option<f64> {
        let cost = self.cost()?;
        Some(match figure {
            Figure::Clock => cost.wall.as_secs_f64(),
            Figure::Cpu => cost.cpu.as_secs_f64(),
            Figure::Memory => cost.peak_bytes as f64,
        })
    }

    /// One figure of this outcome as a multiple of the same figure of `other`.
    pub fn ratio(self, other: Self, figure: Figure) -> Option<f64> {
        Some(self.figure(figure)? / other.figure(figure)?)
    }

    /// This outcome without the time of `part`.
    pub fn less(self, part: Self) -> Self {
        match (self, part) {
            (Self::Measured(cost), Self::Measured(part)) => Self::Measured(Cost {
                cpu: cost.cpu.saturating_sub(part.cpu),
                wall: cost.wall.saturating_sub(part.wall),
                ..cost
            }),
            (Self::Measured(_), unknown) => unknown,
            _ => self,
        }
    }

    pub fn cpu_ratio(self, other: Self) -> Option<f64> {
        self.ratio(other, Figure::Cpu)
    }
}

pub struct Bench {
    runs: u32,
    any_failed: bool,
}

impl Bench {
    pub fn new(runs: u32) -> Self {
        Self { runs, any_failed: false }
    }

    pub fn runs(&self) -> u32 {
        self.runs
    }

    pub fn any_failed(&self) -> bool {
        self.any_failed
    }

    /// Runs the commands in rotation, so that a slow spell of the machine falls on them all alike.
    /// One that fails, or doesn't print `expected`, is reported and not run again.
    pub fn interleave(
        &mut self,
        commands: impl IntoIterator<Item = Option<Command>>,
        expected: &str,
    ) -> Vec<Outcome> {
        let job =
            |command| Job { command, input: None, status: 0, output: Output::Exactly(expected) };
        self.interleave_jobs(commands.into_iter().map(|command| command.map(job)).collect())
    }

    /// Like [`Bench::interleave`], for commands that each have their own expectations.
    pub fn interleave_jobs(&mut self, jobs: Vec<Option<Job>>) -> Vec<Outcome> {
        self.rotate(jobs, self.runs)
    }

    /// Runs a job one time, however many runs were asked for.
    pub fn once(&mut self, job: Job) -> Outcome {
        self.rotate(vec![Some(job)], 1)[0]
    }

    fn rotate(&mut self, mut jobs: Vec<Option<Job>>, runs: u32) -> Vec<Outcome> {
        let mut agreed = None;
        let mut outcomes = vec![Outcome::NotRun; jobs.len()];
        for _ in 0..runs {
            for (slot, outcome) in jobs.iter_mut().zip(&mut outcomes) {
                let Some(job) = slot else { continue };
                *outcome = match (job.run(&mut agreed), *outcome) {
                    (Ok(cost), Outcome::Measured(best)) => Outcome::Measured(best.merge(cost)),
                    (Ok(cost), _) => Outcome::Measured(cost),
                    (Err(error), _) => {
                        eprintln!("{:?} {error:#}", job.command);
                        self.any_failed = true;
                        *slot = None;
                        Outcome::Failed
                    }
                };
            }
        }
        outcomes
    }
}

/// A command, and what it must do for its run to count.
pub struct Job<'a> {
    pub command: Command,
    /// The file that is its standard input.
    pub input: Option<PathBuf>,
    pub status: i32,
    pub output: Output<'a>,
}

/// What a job must print.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    Any,
    Exactly(&'a str),
    /// The same as the first job of its rotation that has this expectation.
    Agreed,
}

impl Job<'_> {
    fn run(&mut self, agreed: &mut Option<String>) -> Result<Cost> {
        // Files, unlike pipes, can't fill up and stall the child while we wait for it.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let stdin = self.input.as_ref().map(File::open).transpose()?;
        self.command.stdin(stdin.map_or_else(Stdio::null, Stdio::from));
        self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let start = Instant::now();
        let ended = self.command.spawn().context("did not start")?.wait4()?;
        let wall = start.elapsed();

        let (status, usage) = (ended.status, ended.rusage);
        ensure!(status.code() == Some(self.status), "ended with {status}\n{}", read_back(stderr)?);
        match (self.output, &agreed) {
            (Output::Any, _) => {}
            (Output::Exactly(expected), _) => check_output(&read_back(stdout)?, expected)?,
            (Output::Agreed, Some(expected)) => check_output(&read_back(stdout)?, expected)?,
            (Output::Agreed, None) => *agreed = Some(read_back(stdout)?),
        }
        Ok(Cost { cpu: usage.utime + usage.stime, wall, peak_bytes: usage.maxrss })
    }
}

fn check_output(printed: &str, expected: &str) -> Result<()> {
    let is_right = printed.lines().eq(expected.lines());
    ensure!(is_right, "printed:\n{printed:.2000}\ninstead of:\n{expected:.2000}");
    Ok(())
}

fn read_back(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Option<Command> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Some(command)
    }

    #[test]
    fn only_a_clean_exit_with_the_right_output_is_measured() {
        let mut bench = Bench::new(2);
        let commands = [shell("echo 1"), shell("echo 2"), shell("echo 1; exit 3"), None];
        let outcomes = bench.interleave(commands, "1\n");
        let cells: Vec<_> = outcomes.iter().map(|outcome| outcome.show(|_| "ok".into())).collect();
        assert_eq!(cells, ["ok", "failed", "failed", ""]);
        assert!(bench.any_failed());
    }

    #[test]
    fn jobs_that_must_agree_are_held_to_the_first() {
        let job = |script| {
            Some(Job { command: shell(script)?, input: None, status: 0, output: Output::Agreed })
        };
        let jobs = ["echo 1", "echo 2", "echo 1"].map(job);
        let outcomes = Bench::new(2).interleave_jobs(jobs.into());
        assert!(outcomes.iter().map(|outcome| outcome.cost().is_some()).eq([true, false, true]));
    }

    #[test]
    fn start_up_comes_off_both_times_but_only_if_it_was_measured() {
        let outcome = |cpu, wall| {
            let [cpu, wall] = [cpu, wall].map(Duration::from_secs);
            Outcome::Measured(Cost { cpu, wall, peak_bytes: 9 })
        };
        let rest = outcome(7, 5).less(outcome(3, 2));
        let figures =
            [Figure::Cpu, Figure::Clock, Figure::Memory].map(|figure| rest.figure(figure));
        assert_eq!(figures, [Some(4.0), Some(3.0), Some(9.0)]);
        assert!(matches!(rest.less(Outcome::Failed), Outcome::Failed));
    }

    #[test]
    fn commands_take_turns() {
        let folder = tempfile::tempdir().unwrap();
        let commands = ["printf a >> log", "printf b >> log"].map(|script| {
            let mut command = shell(script)?;
            command.current_dir(&folder);
            Some(command)
        });
        let mut bench = Bench::new(3);
        bench.interleave(commands, "");
        assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap(), "ababab");
        assert!(!bench.any_failed());
    }
}
