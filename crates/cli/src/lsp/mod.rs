//! `vm lsp`: the Language Server Protocol, around the services of `cheney_editor`.
//!
//! One thread takes the messages in order. Diagnostics are worked out only while no message is
//! waiting, so a burst of keys costs one check, and a request waits for at most one file's.

mod convert;
mod documents;
mod environments;
mod requests;
mod server;
mod uri;

use anyhow::{Context, Result};
use clap::Args;
use lsp_server::Connection;
use serde_json::json;

use self::server::Server;
use crate::declarations::DeclarationsOption;

/// The language server's options.
#[derive(Args)]
pub struct Lsp {
    #[command(flatten)]
    declarations: DeclarationsOption,

    // Some clients add this to every server's command.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    /// Serves one client on the standard streams, until it says to exit or goes away.
    pub fn run(self) -> Result<()> {
        let (connection, threads) = Connection::stdio();
        let outcome = self.serve(&connection);
        // Only once the reader has stopped can its thread be joined, for the reason why.
        let has_stopped = connection.receiver.try_recv().is_err_and(|it| it.is_disconnected());
        drop(connection);
        if has_stopped || outcome.is_ok() {
            threads.join().context("can't talk to the editor")?;
        }
        outcome
    }

    fn serve(self, connection: &Connection) -> Result<()> {
        let (id, parameters) = connection.initialize_start()?;
        let parameters = serde_json::from_value(parameters).context("can't read 'initialize'")?;
        let about = json!({ "name": "cheney", "version": env!("CARGO_PKG_VERSION") });
        let result = json!({ "capabilities": requests::capabilities(), "serverInfo": about });
        connection.initialize_finish(id, result)?;
        Server::new(connection, &parameters, self.declarations).run()
    }
}
