//! `vm dap`, which lets an editor debug a program by the Debug Adapter Protocol.
//!
//! The main thread reads requests, and the program runs on another. So breakpoints can be set, and
//! the program paused, while it runs. A request that needs the program to be stopped is passed to the
//! program's thread, which answers it from within the stop.

mod breakpoints;
mod client;
mod coordinates;
mod debuggee;
mod launch;
mod output;
mod session;
mod standard_streams;
mod stopped;
mod variables;
mod wire;

use std::io::BufReader;

use anyhow::{Context, Result};

use self::client::Client;
use self::session::Session;
use crate::report::ErrorFormat;

/// Serves one editor on the standard streams, until it disconnects or closes them.
pub fn serve(format: ErrorFormat) -> Result<()> {
    let (input, output) =
        standard_streams::take().context("can't take over the standard streams")?;
    let mut input = BufReader::new(input);
    let mut session = Session::new(Client::new(output), format);
    let outcome = loop {
        match wire::read(&mut input) {
            Ok(Some(message)) if session.receive(&message).is_continue() => {}
            Ok(_) => break Ok(()),
            Err(error) => break Err(error).context("can't read the editor's message"),
        }
    };
    session.end_program();
    outcome
}
