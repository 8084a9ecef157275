//! Where the prompt's lines come from: a line editor, or a pipe.

use std::cell::RefCell;
use std::env;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use cheney_vm::{Error, Vm, decode_source};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::completion::Names;
use crate::files::{self, MOST_SOURCE_BYTES};

const HISTORY_ENTRIES: usize = 1000;
const GREETING: &str =
    concat!("Cheney ", env!("CARGO_PKG_VERSION"), ". Tab completes names, and Ctrl-D leaves.\n");

/// What asking for a line gave.
pub enum Line {
    /// A line, without its ending.
    Text(String),
    /// A line that is not text.
    Undecodable(Error),
    /// Ctrl-C.
    Cancelled,
    /// The end of the input.
    End,
}

/// A source of lines.
pub enum Input {
    /// A person, with the file that keeps their history.
    Terminal(Box<Editor<Names, FileHistory>>, Option<PathBuf>),
    /// A pipe or a file, which gets no prompts and leaves no history.
    Piped,
}

impl Input {
    /// Opens standard input. Completion looks names up in `vm`.
    pub fn open(vm: &Rc<RefCell<Vm>>) -> Result<Input> {
        if !io::stdin().is_terminal() {
            return Ok(Input::Piped);
        }
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .max_history_size(HISTORY_ENTRIES)?
            .build();
        let mut editor = Editor::with_config(config).context("can't use the terminal")?;
        editor.set_helper(Some(Names(vm.clone())));
        let history = history_path();
        if let Some(path) = &history {
            // There is none on the first run.
            let _ = editor.load_history(path);
        }
        files::print(GREETING.as_bytes())?;
        Ok(Input::Terminal(Box::new(editor), history))
    }

    /// Reads the first line of an entry, or a later one.
    pub fn read(&mut self, is_first: bool) -> Result<Line> {
        let Input::Terminal(editor, _) = self else { return read_piped() };
        match editor.readline(if is_first { "> " } else { ". " }) {
            Ok(line) => Ok(Line::Text(line)),
            Err(ReadlineError::Interrupted) => Ok(Line::Cancelled),
            Err(ReadlineError::Eof) => Ok(Line::End),
            Err(error) => Err(error).context("can't read the terminal"),
        }
    }

    /// Adds a whole entry to the history. A history that can't be saved doesn't stop the work.
    pub fn remember(&mut self, entry: &str) {
        if let Input::Terminal(editor, history) = self
            && editor.add_history_entry(entry).unwrap_or(false)
            && let Some(path) = history
        {
            let _ = editor.append_history(path);
        }
    }
}

fn read_piped() -> Result<Line> {
    let bytes = read_bounded_line().context("can't read a line of <stdin>")?;
    if bytes.is_empty() {
        return Ok(Line::End);
    }
    let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    Ok(decode_source(super::NAME, line).map_or_else(Line::Undecodable, Line::Text))
}

fn read_bounded_line() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut input = io::stdin().lock().take(MOST_SOURCE_BYTES + 1);
    input.read_until(b'\n', &mut bytes)?;
    if input.limit() == 0 { Err(files::too_large(MOST_SOURCE_BYTES)) } else { Ok(bytes) }
}

fn history_path() -> Option<PathBuf> {
    match env::var_os("CHENEY_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => env::home_dir().map(|home| home.join(".cheney_history")),
    }
}
