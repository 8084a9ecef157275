//! The conversation at each stop, and the commands that decide where the next one is.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use cheney_vm::Program;
use cheney_vm::debug::{Breakpoint, Debugger, ErrorStops, Reason, Resume, Stop};

use super::command::{Command, HELP, Look};
use super::console::{Console, Request};
use super::describe;
use super::looking::Viewer;
use crate::signals;

pub struct Session {
    program: Program,
    console: Console,
    /// The kind of the latest step, and how many more of them are to be taken in silence.
    steps: (Resume, u64),
    /// The code that is printed at every stop.
    displayed: Vec<String>,
    has_quit: Arc<AtomicBool>,
}

impl Debugger for Session {
    fn stopped(&mut self, stop: &mut Stop) -> Resume {
        // An interrupt waits for any `finally` block that is running, which may stop again.
        if self.has_quit.load(Ordering::Relaxed) {
            return Resume::Interrupt;
        }
        if let (Reason::Step, (kind, left @ 1..)) = (stop.reason(), &mut self.steps) {
            *left -= 1;
            return *kind;
        }
        let mut viewer = Viewer::new(stop);
        self.announce(&mut viewer);
        loop {
            let line = match self.console.ask() {
                Request::Command(line) => line,
                Request::Leave => return self.quit(),
                Request::End => return leave_unattended(viewer.stop),
            };
            match Command::parse(&line).and_then(|command| self.obey(command, &mut viewer)) {
                Ok(Some(resume)) => return resume,
                Ok(None) => {}
                Err(error) => self.complain(&error),
            }
        }
    }

    fn log(&mut self, message: &str) {
        self.console.say(message);
    }
}

impl Session {
    pub fn new(program: Program, console: Console, has_quit: Arc<AtomicBool>) -> Session {
        let (steps, displayed) = ((Resume::Continue, 0), Vec::new());
        Session { program, console, steps, displayed, has_quit }
    }

    /// Says why and where the program has stopped.
    fn announce(&mut self, viewer: &mut Viewer) {
        let why = match viewer.stop.reason() {
            Reason::Pause => {
                self.console.note_pause();
                None
            }
            Reason::Breakpoint(id) => Some(format!("Breakpoint {}", id.0)),
            Reason::BadCondition(id, error) => Some(format!(
                "The condition of breakpoint {} failed: {}",
                id.0,
                describe::error(error)
            )),
            Reason::Error { error, is_caught } => {
                let kind = if *is_caught { "Caught" } else { "Uncaught" };
                Some(format!("{kind} error: {}", describe::error(error)))
            }
            _ => None,
        };
        why.iter().for_each(|why| self.console.say(why));
        self.show(viewer.look(Look::Frame(None)));
        for code in self.displayed.clone() {
            self.display(viewer, &code);
        }
    }

    fn display(&mut self, viewer: &mut Viewer, code: &str) {
        let value = viewer.look(Look::Print(code)).unwrap_or_else(|error| format!("<{error}>"));
        self.console.say(&format!("{code} = {value}"));
    }

    fn show(&mut self, answer: Result<String>) {
        match answer {
            Ok(text) => self.console.say(&text),
            Err(error) => self.complain(&error),
        }
    }

    fn complain(&mut self, error: &anyhow::Error) {
        self.console.say(&format!("error: {}", describe::failure(error)));
    }

    /// Carries out a command. If that lets the program go on, it says how.
    fn obey(&mut self, command: Command, viewer: &mut Viewer) -> Result<Option<Resume>> {
        let control = viewer.stop.control();
        match command {
            Command::Resume(kind, count) => {
                self.steps = (kind, count - 1);
                return Ok(Some(kind));
            }
            Command::Quit => return Ok(Some(self.quit())),
            Command::Break { place, ignored_hits, condition } => {
                let breakpoint = self.breakpoint_at(place, viewer)?.ignoring(ignored_hits);
                self.add(condition.into_iter().fold(breakpoint, Breakpoint::when), viewer.stop)?;
            }
            Command::Log { place, message } => {
                self.add(self.breakpoint_at(place, viewer)?.logging(message), viewer.stop)?;
            }
            Command::ListBreakpoints => {
                let breakpoints = control.breakpoints();
                ensure!(!breakpoints.is_empty(), "There are no breakpoints. Write: break PLACE");
                for (id, breakpoint) in breakpoints {
                    self.console.say(&format!("{}: {breakpoint}", id.0));
                }
            }
            Command::Delete(Some(id)) => {
                ensure!(control.remove(id), "There is no breakpoint {}.", id.0)
            }
            Command::Delete(None) => control.remove_all(),
            Command::Errors(errors) => control.stop_at_errors(errors),
            Command::Display(Some(code)) => {
                self.displayed.push(code.to_owned());
                self.display(viewer, code);
            }
            Command::Display(None) => self.displayed.clear(),
            Command::Look(look) => self.show(viewer.look(look)),
            Command::Help => self.console.say(HELP),
            Command::Nothing => {}
        }
        Ok(None)
    }

    fn quit(&mut self) -> Resume {
        self.has_quit.store(true, Ordering::Relaxed);
        Resume::Interrupt
    }

    fn add(&mut self, breakpoint: Breakpoint, stop: &Stop) -> Result<()> {
        let found = self.program.locate(&breakpoint);
        let location = found
            .context("The program has no such function, or no statement from that line on.")?;
        let id = stop.control().add(breakpoint);
        self.console.say(&format!("Breakpoint {} is at {location}.", id.0));
        Ok(())
    }

    /// Reads `[FILE:]LINE[:COLUMN]`, or else a function's name. The default file is the chosen frame's.
    fn breakpoint_at(&self, place: &str, viewer: &mut Viewer) -> Result<Breakpoint> {
        let Some((before, last)) = split_off_number(place) else {
            return Ok(Breakpoint::function(place));
        };
        let (file, line, column) = match split_off_number(before) {
            Some((file, line)) => (file, line, Some(last)),
            None => (before, last, None),
        };
        let file = match file {
            "" => viewer.frame()?.file().to_owned(),
            file => self.file_named(file)?.to_owned(),
        };
        Ok(match column {
            Some(column) => Breakpoint::statement(file, line, column),
            None => Breakpoint::line(file, line),
        })
    }

    /// The file of the program that `path` leads to, or else the only one whose name ends with it.
    fn file_named(&self, path: &str) -> Result<&str> {
        if let Some(name) = describe::file_at(&self.program, path.as_ref()) {
            return Ok(name);
        }
        let names = self.program.files().map(|(name, _)| name);
        match Vec::from_iter(names.filter(|name| Path::new(name).ends_with(path)))[..] {
            [only] => Ok(only),
            [] => bail!("The program has no file {path}."),
            ref several => bail!("That could be any of {}.", several.join(", ")),
        }
    }
}

/// Lets the program run on as it would alone, since the commands have run out.
fn leave_unattended(stop: &Stop) -> Resume {
    signals::stop_pausing();
    stop.control().remove_all();
    stop.control().stop_at_errors(ErrorStops::Never);
    Resume::Continue
}

/// The text before the last `:`, and the number after it. A number alone has no text before it.
fn split_off_number(text: &str) -> Option<(&str, u32)> {
    let (before, number) = text.rsplit_once(':').unwrap_or(("", text));
    Some((before, number.parse().ok()?))
}
