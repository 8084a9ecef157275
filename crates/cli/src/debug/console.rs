//! Where the debugger's commands come from, and where its answers go.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::vec;

use anyhow::{Context, Result};
use cheney_vm::decode_source;

use crate::repl::{Input, Line, Terminal};
use crate::report::printable;
use crate::{files, signals};

const PROMPT: &str = "(debug) ";
const GREETING: &str =
    "Type help for the commands. Ctrl-C pauses the program, and Ctrl-D leaves.\n";

pub struct Console {
    source: Source,
    answers: Box<dyn Write + Send>,
    /// What an empty line on a terminal repeats.
    last_line: String,
}

enum Source {
    /// Standard input. Each line goes to the debugger or the program, whichever asks next.
    Shared(Input),
    File(vec::IntoIter<String>),
}

/// What asking for a command gave.
pub enum Request {
    Command(String),
    /// Ctrl-D, or a signal that asks the process to end.
    Leave,
    /// The end of a file or a pipe.
    End,
}

impl Console {
    pub fn open(commands: Option<&Path>, transcript: Option<&Path>) -> Result<Console> {
        let source = match commands {
            Some(path) => {
                let text = decode_source(&files::name_of(path), &files::read(path)?)?;
                Source::File(Vec::from_iter(text.lines().map(str::to_owned)).into_iter())
            }
            None => Source::Shared(Input::open(|| Terminal::with(GREETING, None))?),
        };
        let answers: Box<dyn Write + Send> = match transcript {
            None => Box::new(io::stderr()),
            Some(path) if files::is_standard_stream(path) => Box::new(io::stdout()),
            Some(path) => Box::new(
                File::create(path).with_context(|| format!("can't write {}", path.display()))?,
            ),
        };
        Ok(Console { source, answers: Box::new(BufWriter::new(answers)), last_line: String::new() })
    }

    /// Standard input, if the commands come from there.
    pub fn shared_input(&self) -> Option<Input> {
        match &self.source {
            Source::Shared(input) => Some(input.clone()),
            Source::File(_) => None,
        }
    }

    /// Writes a line. If that fails, there is nowhere left to say so.
    pub fn say(&mut self, text: &str) {
        if let Source::Shared(input) = &self.source {
            input.with_terminal(Terminal::finish_line);
        }
        let text = String::from_iter(text.chars().map(printable));
        let _ = writeln!(self.answers, "{text}").and_then(|()| self.answers.flush());
    }

    /// On a terminal, leaves the line on which it has echoed `^C`.
    pub fn note_pause(&mut self) {
        let is_terminal =
            self.shared_input().and_then(|input| input.with_terminal(|_| ())).is_some();
        if is_terminal {
            self.say("");
        }
    }

    pub fn ask(&mut self) -> Request {
        let input = match &mut self.source {
            Source::File(lines) => return lines.next().map_or(Request::End, Request::Command),
            Source::Shared(input) => input.clone(),
        };
        let is_terminal = input.with_terminal(Terminal::finish_line).is_some();
        while signals::received().is_none() {
            match input.read_line(PROMPT) {
                Ok(Line::Text(line)) if !is_terminal => return Request::Command(line),
                Ok(Line::Text(line)) => {
                    if !line.trim().is_empty() {
                        input.with_terminal(|terminal| terminal.remember(&line));
                        self.last_line = line;
                    }
                    return Request::Command(self.last_line.clone());
                }
                Ok(Line::Cancelled) => {}
                Ok(Line::Undecodable(error)) => self.say(&format!("error: {error:#}")),
                Ok(Line::End) if is_terminal => break,
                Ok(Line::End) => return Request::End,
                Err(error) => {
                    self.say(&format!("error: {error:#}"));
                    break;
                }
            }
        }
        Request::Leave
    }
}
