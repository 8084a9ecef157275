//! Standard input, which the prompt shares with the code that it runs. Both take it through one
//! reader, so that each line goes to whichever of them asks next.

use std::io::{self, BufRead, Cursor, IsTerminal, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use cheney_vm::Builder;

use super::pipe::Pipe;
use super::terminal::Terminal;

/// What asking for a line gave.
pub enum Line {
    /// A line, without its ending.
    Text(String),
    /// A line that is not text.
    Undecodable(anyhow::Error),
    /// Ctrl-C, or a signal.
    Cancelled,
    /// The end of the input.
    End,
}

/// A source of lines.
pub enum Source {
    /// A terminal, with line editing and history.
    Terminal(Box<Terminal>),
    /// A pipe or a file, which gets no prompts and leaves no history.
    Pipe(Pipe),
}

/// A handle to the shared source. The prompt has one, and the VM has another.
#[derive(Clone)]
pub struct Input {
    source: Arc<Mutex<Source>>,
    /// What a script has been given and has not yet read.
    piece: Cursor<Vec<u8>>,
}

impl Input {
    /// Opens standard input, by `open_terminal` if it is a terminal.
    pub fn open(open_terminal: impl FnOnce() -> Result<Terminal>) -> Result<Input> {
        let source = match io::stdin().is_terminal() {
            true => Source::Terminal(Box::new(open_terminal()?)),
            false => Source::Pipe(Pipe::default()),
        };
        Ok(Input { source: Arc::new(Mutex::new(source)), piece: Cursor::default() })
    }

    /// Gives a VM this input, and on a terminal the output that goes with it.
    pub fn share_with(&self, builder: Builder) -> Builder {
        let screen = self.with_terminal(|terminal| terminal.screen());
        screen.into_iter().fold(builder.input(self.clone()), Builder::output)
    }

    /// Reads a line. Only a terminal shows `prompt`.
    pub fn read_line(&self, prompt: &str) -> Result<Line> {
        match &mut *self.source() {
            Source::Terminal(terminal) => terminal.read_line(prompt),
            Source::Pipe(pipe) => pipe.read_line(),
        }
    }

    /// Calls `action` with the terminal, if that is the source.
    pub fn with_terminal<T>(&self, action: impl FnOnce(&mut Terminal) -> T) -> Option<T> {
        match &mut *self.source() {
            Source::Terminal(terminal) => Some(action(terminal)),
            Source::Pipe(_) => None,
        }
    }

    fn source(&self) -> MutexGuard<'_, Source> {
        self.source.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.fill_buf()?.is_empty() {
            let piece = match &mut *self.source() {
                Source::Terminal(terminal) => terminal.read_for_script()?,
                Source::Pipe(pipe) => pipe.read_for_script()?,
            };
            self.piece = Cursor::new(piece);
        }
        self.piece.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.piece.consume(bytes);
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.piece.read(buffer)
    }
}
