//! The server's loop, the notifications that it takes, and the diagnostics that it sends.

use anyhow::{Result, bail};
use lsp_server::{Connection, Message};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidChangeWorkspaceFolders, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Exit, LogMessage, Notification, PublishDiagnostics,
    ShowMessage,
};
use lsp_types::request::{RegisterCapability, Request};
use lsp_types::{
    InitializeParams, LogMessageParams, MessageType, PublishDiagnosticsParams, ShowMessageParams,
};
use serde_json::{Value, json};

use super::convert;
use super::documents::{Document, Documents};
use super::environments::Environments;
use super::uri::path_of;
use crate::declarations::{self, DeclarationsOption};

pub struct Server<'a> {
    connection: &'a Connection,
    pub documents: Documents,
    pub environments: Environments,
    /// The open files whose diagnostics may be out of date, with the most urgent last.
    unchecked: Vec<String>,
}

impl<'a> Server<'a> {
    pub fn new(
        connection: &'a Connection,
        client: &InitializeParams,
        declarations: DeclarationsOption,
    ) -> Server<'a> {
        #[expect(deprecated, reason = "a client that has no folders gives only a root")]
        let folders = match &client.workspace_folders {
            Some(folders) => folders.iter().filter_map(|folder| path_of(&folder.uri)).collect(),
            None => client.root_uri.iter().filter_map(path_of).collect(),
        };
        let server = Server {
            connection,
            documents: Documents::new(folders),
            environments: Environments::new(declarations),
            unchecked: Vec::new(),
        };
        let watching =
            client.capabilities.workspace.as_ref().and_then(|it| it.did_change_watched_files);
        if watching.is_some_and(|it| it.dynamic_registration == Some(true)) {
            server.watch_files();
        }
        server
    }

    /// Asks to be told when a file changes on disk, since an open file may import it.
    fn watch_files(&self) {
        let watchers = ["*.lox", declarations::FILE_NAME]
            .map(|pattern| json!({ "globPattern": format!("**/{pattern}") }));
        let parameters = json!({ "registrations": [{
            "id": "files",
            "method": DidChangeWatchedFiles::METHOD,
            "registerOptions": { "watchers": watchers },
        }] });
        self.send(lsp_server::Request::new(
            0.into(),
            RegisterCapability::METHOD.into(),
            parameters,
        ));
    }

    pub fn run(mut self) -> Result<()> {
        while let Some(message) = self.next_message() {
            match message {
                Message::Request(request) => {
                    if self.connection.handle_shutdown(&request)? {
                        return Ok(());
                    }
                    let response = self.answer(request);
                    self.send(response);
                }
                Message::Notification(notification) if notification.method == Exit::METHOD => break,
                Message::Notification(lsp_server::Notification { method, params }) => {
                    if let Err(error) = self.take_notification(&method, params) {
                        let message = format!("Can't read '{method}': {error}.");
                        self.notify::<LogMessage>(LogMessageParams {
                            typ: MessageType::ERROR,
                            message,
                        });
                    }
                }
                Message::Response(_) => {}
            }
        }
        bail!("the editor left without a 'shutdown' request")
    }

    /// Waits for a message, and sends diagnostics while there is none.
    fn next_message(&mut self) -> Option<Message> {
        loop {
            for complaint in std::mem::take(&mut self.environments.complaints) {
                self.show(MessageType::ERROR, complaint);
            }
            if let Ok(message) = self.connection.receiver.try_recv() {
                return Some(message);
            }
            match self.unchecked.pop() {
                Some(name) => self.publish_diagnostics(&name),
                None => return self.connection.receiver.recv().ok(),
            }
        }
    }

    fn take_notification(&mut self, method: &str, parameters: Value) -> serde_json::Result<()> {
        let mut edited = None;
        match method {
            DidOpenTextDocument::METHOD => {
                let item = read::<DidOpenTextDocument>(parameters)?.text_document;
                let document = Document { uri: item.uri, version: item.version };
                edited = Some(self.documents.set(document, &item.text));
            }
            DidChangeTextDocument::METHOD => {
                let change = read::<DidChangeTextDocument>(parameters)?;
                let item = change.text_document;
                let document = Document { uri: item.uri, version: item.version };
                // The server asks for the whole text each time, so only the last matters.
                let text = change.content_changes.last().map(|change| &change.text);
                edited = text.map(|text| self.documents.set(document, text));
            }
            DidCloseTextDocument::METHOD => {
                let uri = read::<DidCloseTextDocument>(parameters)?.text_document.uri;
                self.documents.close(&uri);
                self.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, vec![], None));
            }
            DidChangeWorkspaceFolders::METHOD => {
                let event = read::<DidChangeWorkspaceFolders>(parameters)?.event;
                let removed: Vec<_> =
                    event.removed.iter().filter_map(|it| path_of(&it.uri)).collect();
                self.documents.folders.retain(|folder| !removed.contains(folder));
                self.documents.folders.extend(event.added.iter().filter_map(|it| path_of(&it.uri)));
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        // Any open file may import the one that has changed.
        self.unchecked = self.documents.open_names();
        self.unchecked.sort_by_key(|name| Some(name) == edited.as_ref());
        Ok(())
    }

    fn publish_diagnostics(&mut self, name: &str) {
        let environment = self.environments.for_script(name);
        let Ok(project) = self.documents.workspace.project(name, &[], &environment) else { return };
        let Some(Document { uri, version }) = self.documents.get(name) else { return };
        let diagnostics = project.diagnostics().into_iter().map(convert::diagnostic).collect();
        let parameters = PublishDiagnosticsParams::new(uri.clone(), diagnostics, Some(*version));
        self.notify::<PublishDiagnostics>(parameters);
    }

    /// Has the editor show a message to the user.
    pub fn show(&self, kind: MessageType, message: String) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: kind, message });
    }

    fn notify<N: Notification>(&self, parameters: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.to_owned(), parameters));
    }

    /// If the client has gone, the next read says so.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }
}

fn read<N: Notification>(parameters: Value) -> serde_json::Result<N::Params> {
    serde_json::from_value(parameters)
}
