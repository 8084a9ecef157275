//! Lines from a terminal, through the line editor.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, mem};

use anyhow::{Context, Result, anyhow};
use cheney_vm::{Interrupter, Vm};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::completion::Names;
use super::input::Line;
use crate::{files, signals};

const HISTORY_ENTRIES: usize = 1000;
const GREETING: &str =
    concat!("Cheney ", env!("CARGO_PKG_VERSION"), ". Tab completes names, and Ctrl-D leaves.\n");
const NOT_UTF_8: &str = "the terminal sent a byte that is not valid UTF-8, so the entry was \
                         dropped, with any lines that were pasted after it";

/// An unfinished line of this many bytes is too long to be a script's own prompt.
const LONG_LINE: usize = 200;

/// The line editor, and what it must know of the screen.
pub struct Terminal {
    editor: Editor<Names, FileHistory>,
    history: Option<PathBuf>,
    screen: Screen,
    interrupter: Option<Interrupter>,
}

impl Terminal {
    /// Starts the editor for the prompt.
    pub fn open() -> Result<Terminal> {
        Terminal::with(GREETING, history_path())
    }

    /// Starts the editor, and greets its user. It keeps its lines in the file `history`, if there is one.
    pub fn with(greeting: &str, history: Option<PathBuf>) -> Result<Terminal> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .max_history_size(HISTORY_ENTRIES)?
            .build();
        let mut editor = Editor::with_config(config).context("can't use the terminal")?;
        if let Some(path) = &history {
            // The file doesn't exist on the first run.
            let _ = editor.load_history(path);
        }
        files::print(greeting.as_bytes())?;
        Ok(Terminal { editor, history, screen: Screen::default(), interrupter: None })
    }

    /// Where the VM's output must go.
    pub fn screen(&self) -> Screen {
        self.screen.clone()
    }

    /// Makes Tab look up names in `vm`, and makes Ctrl-C interrupt `vm` while it waits for a line.
    pub fn serve(&mut self, vm: &Arc<Mutex<Vm>>) {
        self.editor.set_helper(Some(Names(Arc::downgrade(vm))));
        self.cancel_reads_with(super::lock(vm).interrupter());
    }

    /// Makes Ctrl-C trigger `interrupter` while a script waits for a line.
    pub fn cancel_reads_with(&mut self, interrupter: Interrupter) {
        self.interrupter = Some(interrupter);
    }

    /// Shows a prompt, and reads a line.
    pub fn read_line(&mut self, prompt: &str) -> Result<Line> {
        match signals::while_editing(|| self.editor.readline(prompt)) {
            Ok(line) => Ok(Line::Text(line)),
            Err(ReadlineError::Interrupted) => Ok(Line::Cancelled),
            Err(ReadlineError::Eof) => Ok(Line::End),
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                discard_typed_input();
                Ok(Line::Undecodable(anyhow!(NOT_UTF_8)))
            }
            Err(error) => Err(error).context("can't read the terminal"),
        }
    }

    /// Reads a line and its ending for a script. The line that the script left unfinished is the
    /// prompt, since the editor draws over it.
    pub fn read_for_script(&mut self) -> io::Result<Vec<u8>> {
        if self.screen.unfinished().len() >= LONG_LINE {
            self.finish_line().map_err(io::Error::other)?;
        }
        let prompt = mem::take(&mut *self.screen.unfinished());
        files::print(b"\r").map_err(io::Error::other)?;
        match self.read_line(&String::from_utf8_lossy(&prompt)).map_err(io::Error::other)? {
            Line::Text(line) => Ok((line + "\n").into()),
            Line::Undecodable(_) => Err(io::Error::other("it is not valid UTF-8")),
            Line::Cancelled => {
                self.interrupter.iter().for_each(Interrupter::interrupt);
                Err(ErrorKind::Interrupted.into())
            }
            Line::End => Ok(Vec::new()),
        }
    }

    /// Ends a line that a script left unfinished, so that nothing is drawn over it.
    pub fn finish_line(&mut self) -> Result<()> {
        if mem::take(&mut *self.screen.unfinished()).is_empty() {
            Ok(())
        } else {
            files::print(b"\n")
        }
    }

    /// Adds a whole entry to the history. A history that can't be saved doesn't stop the work.
    pub fn remember(&mut self, entry: &str) {
        if self.editor.add_history_entry(entry).unwrap_or(false)
            && let Some(path) = &self.history
        {
            let _ = self.editor.append_history(path);
        }
    }
}

/// Standard output, which remembers how its unfinished line starts.
#[derive(Clone, Default)]
pub struct Screen(Arc<Mutex<Vec<u8>>>);

impl Screen {
    fn unfinished(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = &bytes[..io::stdout().write(bytes)?];
        let last_line = written.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut unfinished = self.unfinished();
        if last_line.len() < written.len() {
            unfinished.clear();
        }
        let room = LONG_LINE - unfinished.len();
        unfinished.extend(last_line.iter().take(room));
        Ok(written.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Discards the terminal's pending input. When the editor fails, it drops what it has read ahead.
/// The rest of a long paste would then start in the middle of a line, and must not run.
fn discard_typed_input() {
    #[cfg(unix)]
    let _ = nix::sys::termios::tcflush(io::stdin(), nix::sys::termios::FlushArg::TCIFLUSH);
}

fn history_path() -> Option<PathBuf> {
    match env::var_os("CHENEY_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => env::home_dir().map(|home| home.join(".cheney_history")),
    }
}
