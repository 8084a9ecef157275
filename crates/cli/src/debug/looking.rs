//! The commands that look at a stopped program's frames. Each gives its answer as text.

use anyhow::{Context, Result};
use cheney_vm::Location;
use cheney_vm::debug::{FiberId, Frame, FrameId, Scope, Stop};

use super::command::Look;
use super::describe;
use crate::report::Excerpt;

/// How many frames a backtrace shows unless it is told.
const BACKTRACE_LENGTH: usize = 50;
/// How many lines a listing shows on each side of its middle.
const LISTING_REACH: u32 = 5;

/// A stop, and the frame that the user has chosen to look at.
pub struct Viewer<'a, 'vm> {
    pub stop: &'a mut Stop<'vm>,
    /// By default it is the innermost.
    chosen: Option<FrameId>,
}

impl<'a, 'vm> Viewer<'a, 'vm> {
    pub fn new(stop: &'a mut Stop<'vm>) -> Self {
        Viewer { stop, chosen: None }
    }

    pub fn frame(&mut self) -> Result<Frame> {
        Ok(match self.chosen {
            Some(id) => self.stop.frame(id)?,
            None => self.stop.innermost_frame()?,
        })
    }

    pub fn look(&mut self, look: Look) -> Result<String> {
        let id = match self.chosen {
            Some(id) => id,
            None => self.stop.innermost_frame()?.id(),
        };
        match look {
            Look::Backtrace(most) => self.backtrace(id, most.unwrap_or(BACKTRACE_LENGTH)),
            Look::Frame(index) => self.choose(FrameId { index: index.unwrap_or(id.index), ..id }),
            Look::Up => self.choose(FrameId { index: id.index + 1, ..id }),
            Look::Down => {
                let index = id.index.checked_sub(1).context("This is the innermost frame.")?;
                self.choose(FrameId { index, ..id })
            }
            Look::Fibers => self.fibers(id.fiber),
            Look::Fiber(fiber) => self.choose(FrameId { fiber, index: 0 }),
            Look::List(line) => listing(&self.frame()?, line),
            Look::Locals => self.variables(id, &[Scope::Locals, Scope::Captures]),
            Look::Globals => self.variables(id, &[Scope::Globals]),
            Look::Print(code) => {
                let value = self.stop.evaluate(id, code)?;
                Ok(describe::in_full(self.stop, &value))
            }
        }
    }

    fn choose(&mut self, id: FrameId) -> Result<String> {
        let frame = self.stop.frame(id)?;
        self.chosen = Some(id);
        let fiber = match id.fiber {
            FiberId::MAIN => String::new(),
            FiberId(number) => format!(" in fiber {number}"),
        };
        let source = frame.location().and_then(|at| source_line(at, at.line(), true));
        let source = source.map(|line| format!("\n{line}")).unwrap_or_default();
        Ok(format!("{}{fiber}{source}", heading(&frame)))
    }

    fn backtrace(&mut self, chosen: FrameId, most: usize) -> Result<String> {
        let frames = self.stop.frames(chosen.fiber, 0..most)?;
        let line = |frame: &Frame| {
            format!("{} #{} {}", arrow(frame.id() == chosen), frame.id().index, heading(frame))
        };
        let mut lines = Vec::from_iter(frames.iter().map(line));
        let omitted = self.stop.frame_count(chosen.fiber)? - frames.len();
        if omitted > 0 {
            lines.push(format!("   ... {omitted} more calls"));
        }
        Ok(lines.join("\n"))
    }

    fn fibers(&mut self, chosen: FiberId) -> Result<String> {
        let lines = self.stop.fibers()?.into_iter().map(|fiber| {
            let frame = self.stop.frame(FrameId { fiber: fiber.id, index: 0 }).ok();
            let place = frame.as_ref().and_then(Frame::location).map(|at| format!(" at {at}"));
            let name = describe::fiber(self.stop, fiber);
            format!(
                "{} {}: {name}{}",
                arrow(fiber.id == chosen),
                fiber.id.0,
                place.unwrap_or_default()
            )
        });
        Ok(Vec::from_iter(lines).join("\n"))
    }

    fn variables(&mut self, frame: FrameId, scopes: &[Scope]) -> Result<String> {
        let mut lines = Vec::new();
        for &scope in scopes {
            let note = if scope == Scope::Captures { " (captured)" } else { "" };
            for variable in self.stop.variables(frame, scope)? {
                let value = describe::briefly(self.stop, variable.value());
                lines.push(format!("{}{note} = {value}", variable.name()));
            }
        }
        Ok(if lines.is_empty() { "There are none.".to_owned() } else { lines.join("\n") })
    }
}

fn arrow(is_chosen: bool) -> &'static str {
    if is_chosen { "->" } else { "  " }
}

/// Such as `Shape.area at main.lox:3:5`.
fn heading(frame: &Frame) -> String {
    let place = frame.location().map_or(frame.file().to_owned(), Location::to_string);
    format!("{} at {place}", frame.name())
}

fn listing(frame: &Frame, middle: Option<u32>) -> Result<String> {
    let at = frame
        .location()
        .filter(|at| at.source().is_some())
        .context("The program has no source.")?;
    let middle = middle.unwrap_or(at.line());
    let numbers = middle.saturating_sub(LISTING_REACH)..=middle.saturating_add(LISTING_REACH);
    let lines = Vec::from_iter(numbers.filter_map(|line| source_line(at, line, line == at.line())));
    Some(lines.join("\n")).filter(|text| !text.is_empty()).context("The file is not that long.")
}

/// A line of the file that `at` is in, with its number.
fn source_line(at: &Location, line: u32, is_current: bool) -> Option<String> {
    let source = at.source()?;
    let column = if is_current { at.column() } else { 1 };
    let excerpt = Excerpt::new(
        source.strip_suffix('\n').unwrap_or(source),
        line as usize,
        column as usize,
        0,
    )?;
    Some(format!("{} {line:>4} | {}", arrow(is_current), excerpt.text).trim_end().to_owned())
}
