//! A job's output. What can't be written is kept, to be saved with the job.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use cheney_vm::Interrupter;

use super::pipe::Pipe;
use crate::signals;
use crate::streams::{self, OUTPUT_BUFFER};

/// A buffered stream whose writes never fail. When the underlying stream fails, the spool keeps the
/// bytes and pauses the job.
#[derive(Clone)]
pub struct Spool(Arc<Mutex<State>>);

struct State {
    stream: Box<dyn Write + Send>,
    is_terminal: bool,
    pipe: Option<Pipe>,
    backlog: Vec<u8>,
    /// Why writing has stopped.
    failure: Option<io::Error>,
    pauser: Option<Interrupter>,
}

impl Spool {
    /// The spools of standard output and standard error. If both go to one place, they are one
    /// spool, which keeps their order.
    pub fn standard() -> [Spool; 2] {
        let output = Spool::new(io::stdout());
        let errors = if streams::are_merged() { output.clone() } else { Spool::new(io::stderr()) };
        [output, errors]
    }

    fn new(stream: impl streams::Standard + IsTerminal + Write + Send + 'static) -> Spool {
        let is_terminal = stream.is_terminal();
        let pipe = streams::duplicate(&stream).and_then(Pipe::new);
        // `Stdout` has a buffer, which hides how much was written. But only it can write text to a
        // console on Windows.
        let file = streams::duplicate(&stream).filter(|_| !(cfg!(windows) && is_terminal));
        let stream: Box<dyn Write + Send> = match file {
            Some(file) => Box::new(file),
            None => Box::new(stream),
        };
        let backlog = Vec::new();
        let state = State { stream, is_terminal, pipe, backlog, failure: None, pauser: None };
        Spool(Arc::new(Mutex::new(state)))
    }

    /// Sets the interrupter that pauses the job when a write fails.
    pub fn set_pauser(&self, pauser: &Interrupter) {
        self.state().pauser = Some(pauser.clone());
    }

    /// Writes the `backlog` of an earlier run. Fails if the stream takes none of it, because a
    /// shell loop that resumes the job would otherwise never end.
    pub fn catch_up(&self, backlog: &[u8]) -> Result<()> {
        let mut state = self.state();
        state.backlog.extend_from_slice(backlog);
        let length = state.backlog.len();
        state.drain();
        match state.backlog.len() == length && signals::received().is_none() {
            true => state.failure.take().map_or(Ok(()), Err).context("can't write the output"),
            false => Ok(()),
        }
    }

    /// Whether writing has stopped.
    pub fn has_failed(&self) -> bool {
        self.state().failure.is_some()
    }

    /// Flushes, and returns the bytes that could not be written. They include what a departed
    /// reader left in a pipe, unless the job ended with no failure or signal.
    pub fn take_backlog(&self, has_job_ended: bool) -> Vec<u8> {
        let mut state = self.state();
        state.drain();
        let is_signalled = signals::received().is_some();
        let ended_cleanly = has_job_ended && state.failure.is_none() && !is_signalled;
        let pipe = state.pipe.take().filter(|_| !ended_cleanly);
        let mut backlog = pipe.map(|pipe| pipe.abandoned_bytes(is_signalled)).unwrap_or_default();
        backlog.append(&mut state.backlog);
        backlog
    }

    /// Fails if a write did, for any cause but a signal.
    pub fn take_failure(&self) -> Result<()> {
        let failure = self.state().failure.take().filter(|it| it.kind() != ErrorKind::Interrupted);
        failure.map_or(Ok(()), Err).context("can't write the output")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Writes the backlog, until that fails or a signal comes while the reader is stalled.
    fn drain(&mut self) {
        let mut written = 0;
        while written < self.backlog.len() && self.failure.is_none() {
            match self.stream.write(&self.backlog[written..]) {
                Ok(0) => self.failure = Some(ErrorKind::WriteZero.into()),
                Ok(count) => written += count,
                Err(error)
                    if error.kind() == ErrorKind::Interrupted && signals::received().is_none() => {}
                Err(error) => self.failure = Some(error),
            }
        }
        if let Some(pipe) = &mut self.pipe {
            pipe.record(&self.backlog[..written]);
        }
        self.backlog.drain(..written);
        if self.failure.is_none() {
            self.failure = self.stream.flush().err();
        }
        if let Some(pauser) = self.pauser.as_ref().filter(|_| self.failure.is_some()) {
            pauser.interrupt();
        }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.state();
        state.backlog.extend_from_slice(bytes);
        if state.backlog.len() >= OUTPUT_BUFFER || (state.is_terminal && bytes.contains(&b'\n')) {
            state.drain();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.state().drain();
        Ok(())
    }
}
