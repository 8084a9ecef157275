//! The debugger's commands, and their syntax.

use std::str::FromStr;

use anyhow::{Result, anyhow, bail};
use cheney_vm::debug::{BreakpointId, ErrorStops, FiberId, Resume};

pub const HELP: &str = "\
c, continue             Run until something stops the program
s, step [N]             Run to the next line, into calls; N times
n, next [N]             Run to the next line, over calls
finish                  Run until this function returns
b, break PLACE [after N] [if CONDITION]
                        Stop at [FILE:]LINE[:COLUMN], FUNCTION or CLASS.METHOD
b, break                List the breakpoints
log PLACE MESSAGE       Show MESSAGE there, with each {EXPRESSION} filled in
d, delete [N]           Remove a breakpoint, or all of them
errors none|uncaught|all
                        Choose the errors that stop the program
bt, backtrace [N]       Show the calls, or the innermost N
f, frame [N], up, down  Choose a call to look at
fibers, fiber N         List the fibers, or choose one to look at
l, list [LINE]          Show the source around the chosen call
locals, globals         Show its locals and captures, or its file's globals
p, print CODE           Evaluate an expression or run statements there
display [CODE]          Print CODE at every stop, or stop printing any
q, quit                 End the program, after its finally blocks";

pub enum Command<'a> {
    /// Resumes this many times, unless something else stops the program first.
    Resume(Resume, u64),
    Break {
        place: &'a str,
        ignored_hits: u64,
        condition: Option<&'a str>,
    },
    Log {
        place: &'a str,
        message: &'a str,
    },
    ListBreakpoints,
    Delete(Option<BreakpointId>),
    Errors(ErrorStops),
    Display(Option<&'a str>),
    Look(Look<'a>),
    Help,
    Quit,
    Nothing,
}

/// A command that concerns the frames.
pub enum Look<'a> {
    Backtrace(Option<usize>),
    Frame(Option<usize>),
    Up,
    Down,
    Fibers,
    Fiber(FiberId),
    List(Option<u32>),
    Locals,
    Globals,
    Print(&'a str),
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a str) -> Result<Command<'a>> {
        let (word, rest) = first_word(line);
        let step = |kind| match optional(rest)? {
            Some(0) => bail!("The number of steps must be at least 1."),
            count => Ok(Command::Resume(kind, count.unwrap_or(1))),
        };
        let alone = |command| match rest {
            "" => Ok(command),
            _ => Err(anyhow!("'{word}' takes nothing after it.")),
        };
        match (word, rest) {
            _ if word.is_empty() || word.starts_with("//") => Ok(Command::Nothing),
            ("c" | "continue", _) => alone(Command::Resume(Resume::Continue, 1)),
            ("s" | "step", _) => step(Resume::StepIn),
            ("n" | "next", _) => step(Resume::StepOver),
            ("finish", _) => alone(Command::Resume(Resume::StepOut, 1)),
            ("b" | "break", "") => Ok(Command::ListBreakpoints),
            ("b" | "break", _) => parse_break(rest),
            ("log", _) => match first_word(rest) {
                (_, "") => bail!("Write: log PLACE MESSAGE"),
                (place, message) => Ok(Command::Log { place, message }),
            },
            ("d" | "delete", _) => Ok(Command::Delete(optional(rest)?.map(BreakpointId))),
            ("errors", "none") => Ok(Command::Errors(ErrorStops::Never)),
            ("errors", "uncaught") => Ok(Command::Errors(ErrorStops::Uncaught)),
            ("errors", "all") => Ok(Command::Errors(ErrorStops::All)),
            ("errors", _) => bail!("Write: errors none|uncaught|all"),
            ("display", _) => Ok(Command::Display(Some(rest).filter(|code| !code.is_empty()))),
            ("bt" | "backtrace", _) => Ok(Command::Look(Look::Backtrace(optional(rest)?))),
            ("f" | "frame", _) => Ok(Command::Look(Look::Frame(optional(rest)?))),
            ("up", _) => alone(Command::Look(Look::Up)),
            ("down", _) => alone(Command::Look(Look::Down)),
            ("fibers", _) | ("fiber", "") => alone(Command::Look(Look::Fibers)),
            ("fiber", _) => Ok(Command::Look(Look::Fiber(FiberId(number(rest)?)))),
            ("l" | "list", _) => Ok(Command::Look(Look::List(optional(rest)?))),
            ("locals", _) => alone(Command::Look(Look::Locals)),
            ("globals", _) => alone(Command::Look(Look::Globals)),
            ("p" | "print", "") => bail!("Write: print CODE"),
            ("p" | "print", _) => Ok(Command::Look(Look::Print(rest))),
            ("h" | "help", _) => Ok(Command::Help),
            ("q" | "quit", _) => alone(Command::Quit),
            _ => bail!(
                "There is no command '{word}'. Type help for the commands, or print CODE to evaluate."
            ),
        }
    }
}

fn parse_break(text: &str) -> Result<Command<'_>> {
    let (place, mut rest) = first_word(text);
    let mut ignored_hits = 0;
    if let ("after", after) = first_word(rest) {
        let (count, following) = first_word(after);
        ignored_hits = number(count)?;
        rest = following;
    }
    let condition = match first_word(rest) {
        ("", _) => None,
        ("if", condition) if !condition.is_empty() => Some(condition),
        _ => bail!("Write: break PLACE [after N] [if CONDITION]"),
    };
    Ok(Command::Break { place, ignored_hits, condition })
}

/// The first word of `text`, and the rest. A word in double quotes may have spaces, as a path may.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let quoted = text.strip_prefix('"').and_then(|inside| inside.split_once('"'));
    let (word, rest) =
        quoted.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| anyhow!("Expected a whole number, not '{text}'."))
}

fn optional<T: FromStr>(text: &str) -> Result<Option<T>> {
    if text.is_empty() { Ok(None) } else { number(text).map(Some) }
}
