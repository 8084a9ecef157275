//! The names and texts that both debuggers show.

use std::fs;
use std::path::Path;

use cheney_vm::debug::{Fiber, FiberId, FrameId, Stop};
use cheney_vm::{Error, Program, Value};

/// The most characters of a value that a list of variables shows.
const BRIEF_LENGTH: usize = 200;

/// The name under which the file at `path` was compiled into `program`, if it is part of that.
pub fn file_at<'p>(program: &'p Program, path: &Path) -> Option<&'p str> {
    let real = fs::canonicalize(path).ok();
    let is_same = |name: &&str| {
        Path::new(name) == path || (real.is_some() && fs::canonicalize(name).ok() == real)
    };
    program.files().map(|(name, _)| name).find(is_same)
}

/// A value as `inspect` shows it.
pub fn in_full(stop: &mut Stop, value: &Value) -> String {
    stop.context().inspect(value).unwrap_or_else(|error| format!("<{}>", error.message()))
}

/// The start of what [`in_full`] gives.
pub fn briefly(stop: &mut Stop, value: &Value) -> String {
    let mut text = in_full(stop, value);
    if let Some((end, _)) = text.char_indices().nth(BRIEF_LENGTH) {
        text.replace_range(end.., "...");
    }
    text
}

/// Such as `main`, or `fiber 2, waiting in produce`.
pub fn fiber(stop: &mut Stop, fiber: Fiber) -> String {
    if fiber.id == FiberId::MAIN {
        return "main".to_owned();
    }
    let state = if fiber.is_running { "running" } else { "waiting" };
    let frame = stop.frame(FrameId { fiber: fiber.id, index: 0 });
    let place = frame.map(|frame| format!(" in {}", frame.name())).unwrap_or_default();
    format!("fiber {}, {state}{place}", fiber.id.0)
}

/// An error's message, and its hint.
pub fn error(error: &Error) -> String {
    match error.hint() {
        Some(hint) => format!("{} {hint}", error.message()),
        None => error.message().to_owned(),
    }
}

/// Why a command failed. The place of an error in evaluated code would mean nothing to the user.
pub fn failure(failure: &anyhow::Error) -> String {
    failure.downcast_ref().map_or_else(|| format!("{failure:#}"), error)
}
