//! Compares a run with a program's expectations.

use crate::expectations::{Expectations, RuntimeError};
use crate::harness::{Outcome, first_difference};

/// A limit's message only begins with these; what follows names the limit's value.
const LIMITS: [&str; 3] = ["Out of memory.", "Out of fuel.", "Stack overflow."];

/// Everything wrong with a run in the short error format.
pub fn short_faults(expected: &Expectations, outcome: &Outcome) -> Vec<String> {
    let mut faults = common_faults(expected, outcome);
    faults.extend(missing_fragments(&expected.stderr_fragments, &outcome.stderr));
    if !expected.compile_errors.is_empty() {
        faults.extend(compile_error_faults(expected, &outcome.stderr));
    } else if let Some(error) = &expected.runtime_error {
        faults.extend(runtime_error_fault(error, &expected.stderr, &outcome.stderr));
    } else if expected.stderr_fragments.is_empty() || !expected.stderr.is_empty() {
        faults.extend(first_difference("stderr", &expected.stderr, &outcome.stderr));
    }
    faults
}

/// Everything wrong with a run in the rich error format.
pub fn rich_faults(expected: &Expectations, outcome: &Outcome) -> Vec<String> {
    let mut faults = common_faults(expected, outcome);
    faults.extend(missing_fragments(&expected.rich_fragments, &outcome.stderr));
    faults
}

fn common_faults(expected: &Expectations, outcome: &Outcome) -> Vec<String> {
    let mut faults = Vec::from_iter(first_difference("stdout", &expected.stdout, &outcome.stdout));
    if outcome.status != expected.status() {
        faults.push(format!("expected exit status {}, got {}", expected.status(), outcome.status));
    }
    faults
}

fn missing_fragments(fragments: &[String], stderr: &str) -> impl Iterator<Item = String> {
    let missing = fragments.iter().filter(move |fragment| !stderr.contains(fragment.as_str()));
    missing.map(|fragment| format!("stderr lacks {fragment:?}"))
}

fn compile_error_faults(expected: &Expectations, stderr: &str) -> Vec<String> {
    let mut missing = expected.compile_errors.clone();
    let mut faults = Vec::new();
    for line in stderr.lines() {
        if let Some(index) = missing.iter().position(|error| error == line) {
            missing.remove(index);
        } else if !expected.allowed_errors.iter().any(|error| error == line) {
            faults.push(format!("unexpected error: {line}"));
        }
    }
    faults.extend(missing.iter().map(|error| format!("missing error: {error}")));
    faults
}

fn runtime_error_fault(error: &RuntimeError, before: &[String], stderr: &str) -> Option<String> {
    let lines: Vec<&str> = stderr.lines().collect();
    let RuntimeError { message, line } = error;
    let Some((written, [reported, frames @ ..])) = lines.split_at_checked(before.len()) else {
        return Some(format!("missing runtime error: {message}"));
    };
    let is_limit = LIMITS.contains(&message.as_str()) && reported.starts_with(message);
    let innermost = format!("[line {line}] in ");
    if written != before {
        Some(format!("expected stderr to begin with {before:?}"))
    } else if reported != message && !is_limit {
        Some(format!("expected runtime error {message:?}, got {reported:?}"))
    } else if !frames.first().is_some_and(|frame| frame.starts_with(&innermost)) {
        Some(format!("expected the trace to begin at line {line}"))
    } else if !frames.last().is_some_and(|frame| frame.ends_with("] in script")) {
        Some("expected the trace to end in the script".to_string())
    } else {
        None
    }
}
