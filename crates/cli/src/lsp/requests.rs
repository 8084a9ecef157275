//! The requests that the server answers.

use std::collections::HashMap;

use cheney_editor::{Cursor, Location, Refusal};
use lsp_server::{ErrorCode, Response, ResponseError};
use lsp_types::request::{self, Request};
use lsp_types::{
    self as lsp, CompletionResponse, DocumentSymbolResponse, GotoDefinitionResponse, MessageType,
    PrepareRenameResponse, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
    WorkspaceSymbolResponse,
};
use serde_json::{Value, json};

use super::convert;
use super::server::Server;

/// How many places a rename lists among those that it left.
const MOST_PLACES_LISTED: usize = 10;

type Answer<T> = Result<T, Refusal>;

/// Which files an answer depends on.
enum Reach {
    /// The file and its imports.
    Imports,
    /// Also every file that imports one of those.
    Importers,
}

pub fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::FULL, "save": true },
        "completionProvider": { "triggerCharacters": ["."] },
        "hoverProvider": true,
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "renameProvider": { "prepareProvider": true },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

impl Server<'_> {
    pub(super) fn answer(&mut self, request: lsp_server::Request) -> Response {
        let lsp_server::Request { id, method, params } = request;
        macro_rules! handlers {
            ($($request:ident => $handler:ident,)*) => {
                match &*method {
                    $(request::$request::METHOD => self.handle::<request::$request>(params, Self::$handler),)*
                    _ => Err(failure(ErrorCode::MethodNotFound, format!("There is no '{method}'."))),
                }
            };
        }
        let response_result = handlers! {
            Completion => completion,
            HoverRequest => hover,
            SignatureHelpRequest => signature_help,
            GotoDefinition => definition,
            References => references,
            DocumentHighlightRequest => highlights,
            DocumentSymbolRequest => document_symbols,
            WorkspaceSymbolRequest => workspace_symbols,
            Formatting => format,
            PrepareRenameRequest => prepare_rename,
            Rename => rename,
        };
        Response { id, response_result }
    }

    fn handle<R: Request>(
        &mut self,
        parameters: Value,
        handler: fn(&mut Self, R::Params) -> Answer<R::Result>,
    ) -> Result<Value, ResponseError> {
        let parameters = serde_json::from_value(parameters)
            .map_err(|error| failure(ErrorCode::InvalidParams, error.to_string()))?;
        match handler(self, parameters) {
            Ok(result) => Ok(json!(result)),
            Err(Refusal(message)) => Err(failure(ErrorCode::RequestFailed, message)),
        }
    }

    /// Analyses the program around a place, and asks one question there.
    fn ask<T>(
        &mut self,
        place: &TextDocumentPositionParams,
        reach: Reach,
        question: impl FnOnce(&Cursor) -> T,
    ) -> Answer<T> {
        let name = self.documents.name_of(&place.text_document.uri);
        let others = match reach {
            Reach::Imports => Vec::new(),
            Reach::Importers => self.documents.all_names(),
        };
        let environment = self.environments.for_script(&name);
        let project = self.documents.workspace.project(&name, &others, &environment)?;
        Ok(question(&project.cursor(convert::from_position(place.position))))
    }

    fn completion(
        &mut self,
        parameters: lsp::CompletionParams,
    ) -> Answer<Option<CompletionResponse>> {
        let found =
            self.ask(&parameters.text_document_position, Reach::Imports, |it| it.completions())?;
        Ok(Some(CompletionResponse::Array(found.into_iter().map(convert::completion).collect())))
    }

    fn hover(&mut self, parameters: lsp::HoverParams) -> Answer<Option<lsp::Hover>> {
        let place = &parameters.text_document_position_params;
        Ok(self.ask(place, Reach::Imports, |cursor| cursor.hover())?.map(convert::hover))
    }

    fn signature_help(
        &mut self,
        parameters: lsp::SignatureHelpParams,
    ) -> Answer<Option<lsp::SignatureHelp>> {
        let place = &parameters.text_document_position_params;
        let calls = self.ask(place, Reach::Imports, |cursor| cursor.signatures())?;
        Ok((!calls.is_empty()).then(|| convert::signature_help(calls)))
    }

    fn definition(
        &mut self,
        parameters: lsp::GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let place = &parameters.text_document_position_params;
        let found = self.ask(place, Reach::Imports, |cursor| cursor.definitions())?;
        Ok(Some(GotoDefinitionResponse::Array(self.locations(&found))))
    }

    fn references(
        &mut self,
        parameters: lsp::ReferenceParams,
    ) -> Answer<Option<Vec<lsp::Location>>> {
        let with_definitions = parameters.context.include_declaration;
        let place = &parameters.text_document_position;
        let found = self.ask(place, Reach::Importers, |it| it.references(with_definitions))?;
        Ok(Some(self.locations(&found)))
    }

    fn highlights(
        &mut self,
        parameters: lsp::DocumentHighlightParams,
    ) -> Answer<Option<Vec<lsp::DocumentHighlight>>> {
        let place = &parameters.text_document_position_params;
        let name = self.documents.name_of(&place.text_document.uri);
        let found = self.ask(place, Reach::Imports, |cursor| cursor.references(true))?;
        let here = found.into_iter().filter(|location| location.file == name);
        let highlight =
            |it: Location| lsp::DocumentHighlight { range: convert::range(it.span), kind: None };
        Ok(Some(here.map(highlight).collect()))
    }

    fn document_symbols(
        &mut self,
        parameters: lsp::DocumentSymbolParams,
    ) -> Answer<Option<DocumentSymbolResponse>> {
        let name = self.documents.name_of(&parameters.text_document.uri);
        let symbols = self.documents.workspace.symbols(&name)?;
        Ok(Some(DocumentSymbolResponse::Nested(symbols.into_iter().map(convert::symbol).collect())))
    }

    fn workspace_symbols(
        &mut self,
        parameters: lsp::WorkspaceSymbolParams,
    ) -> Answer<Option<WorkspaceSymbolResponse>> {
        let names = self.documents.all_names();
        let found = self.documents.workspace.search(&names, &parameters.query);
        let symbols = found.into_iter().filter_map(|found| {
            let location = self.location(&found.location)?;
            Some(convert::found_symbol(found, location))
        });
        Ok(Some(WorkspaceSymbolResponse::Nested(symbols.collect())))
    }

    /// A file with a syntax error is left alone. Its diagnostics say why, and an editor that formats
    /// on saving would show a refusal each time.
    fn format(
        &mut self,
        parameters: lsp::DocumentFormattingParams,
    ) -> Answer<Option<Vec<TextEdit>>> {
        let name = self.documents.name_of(&parameters.text_document.uri);
        let Ok(edit) = self.documents.workspace.format(&name) else { return Ok(None) };
        Ok(Some(
            edit.into_iter().map(|it| TextEdit::new(convert::range(it.span), it.text)).collect(),
        ))
    }

    fn prepare_rename(
        &mut self,
        place: TextDocumentPositionParams,
    ) -> Answer<Option<PrepareRenameResponse>> {
        let span = self.ask(&place, Reach::Imports, |cursor| cursor.renameable())??;
        Ok(Some(PrepareRenameResponse::Range(convert::range(span))))
    }

    fn rename(&mut self, parameters: lsp::RenameParams) -> Answer<Option<WorkspaceEdit>> {
        let (place, new_name) = (&parameters.text_document_position, &parameters.new_name);
        let renaming = self.ask(place, Reach::Importers, |cursor| cursor.rename(new_name))??;
        if !renaming.left.is_empty() {
            let places = self.list(&renaming.left);
            let old_name = renaming.old_name;
            let message =
                format!("Not renamed, since '{old_name}' may mean something else there: {places}.");
            self.show(MessageType::WARNING, message);
        }
        #[expect(clippy::mutable_key_type, reason = "the protocol's crate chose the key")]
        let mut changes: HashMap<_, Vec<_>> = HashMap::new();
        for lsp::Location { uri, range } in self.locations(&renaming.changed) {
            changes.entry(uri).or_default().push(TextEdit::new(range, new_name.clone()));
        }
        Ok(Some(WorkspaceEdit::new(changes)))
    }

    /// Such as `shop.lox:3:9, shop.lox:8:1`, with paths from the editor's folders.
    fn list(&self, locations: &[Location]) -> String {
        let place = |Location { file, span }: &Location| {
            let path = std::path::Path::new(file);
            let short = self.documents.folders.iter().find_map(|it| path.strip_prefix(it).ok());
            format!(
                "{}:{}:{}",
                short.unwrap_or(path).display(),
                span.start.line + 1,
                span.start.column + 1
            )
        };
        let mut places: Vec<_> = locations.iter().take(MOST_PLACES_LISTED).map(place).collect();
        if locations.len() > MOST_PLACES_LISTED {
            places.push(format!("and {} more", locations.len() - MOST_PLACES_LISTED));
        }
        places.join(", ")
    }

    fn locations(&self, locations: &[Location]) -> Vec<lsp::Location> {
        locations.iter().filter_map(|location| self.location(location)).collect()
    }

    fn location(&self, Location { file, span }: &Location) -> Option<lsp::Location> {
        Some(lsp::Location::new(self.documents.uri_of(file)?, convert::range(*span)))
    }
}

fn failure(code: ErrorCode, message: String) -> ResponseError {
    ResponseError { code: code as i32, message, data: None }
}
