//! The program's output, as events.

use std::io::{self, Write};

use emmy_dap_types::types::OutputEventCategory;

use super::client::Client;

/// One of the program's streams. An event holds text, so bytes that are not UTF-8 are replaced.
pub struct Output {
    client: Client,
    category: OutputEventCategory,
    /// The first bytes of a character whose others have not been written yet.
    unfinished: Vec<u8>,
}

impl Output {
    pub fn new(client: &Client, category: OutputEventCategory) -> Output {
        Output { client: client.clone(), category, unfinished: Vec::new() }
    }

    /// Sends all but the last `kept` bytes.
    fn send(&mut self, kept: usize) -> io::Result<()> {
        let ready = Vec::from_iter(self.unfinished.drain(..self.unfinished.len() - kept));
        if ready.is_empty() {
            return Ok(());
        }
        self.client.show(self.category.clone(), String::from_utf8_lossy(&ready).into_owned())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unfinished.extend_from_slice(bytes);
        let tail = self.unfinished.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_go_on = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        self.send(if may_go_on { tail.len() } else { 0 })?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let _ = self.send(0);
    }
}
