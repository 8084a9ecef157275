//! Converts the answers of `cheney_editor` to the protocol's types.

use cheney_editor::{
    Completion, Diagnostic, Found, Hover, Kind, Position, Severity, Signature, Span, Symbol,
};
use lsp_types::{
    self as lsp, CompletionItemKind, DiagnosticSeverity, Documentation, HoverContents,
    MarkupContent, MarkupKind, OneOf, ParameterLabel, SymbolKind,
};

pub fn from_position(position: lsp::Position) -> Position {
    Position { line: position.line, column: position.character }
}

pub fn range(Span { start, end }: Span) -> lsp::Range {
    let position = |Position { line, column }| lsp::Position::new(line, column);
    lsp::Range::new(position(start), position(end))
}

pub fn diagnostic(Diagnostic { span, severity, message, hint }: Diagnostic) -> lsp::Diagnostic {
    lsp::Diagnostic {
        range: range(span),
        severity: Some(match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        source: Some("lox".to_owned()),
        message: hint.iter().fold(message, |message, hint| format!("{message}\n{hint}")),
        ..Default::default()
    }
}

pub fn completion(Completion { item, rank }: Completion) -> lsp::CompletionItem {
    lsp::CompletionItem {
        sort_text: Some(format!("{}{}", rank as u8, item.name)),
        label: item.name,
        kind: Some(kinds(item.kind).0),
        detail: Some(item.label).filter(|label| !label.is_empty()),
        documentation: documentation(item.help),
        ..Default::default()
    }
}

pub fn hover(Hover { span, items }: Hover) -> lsp::Hover {
    let sections = items.iter().map(|item| code_block(&item.label) + &plain_markdown(&item.help));
    let value = sections.collect::<Vec<_>>().join("\n\n").trim_end().to_owned();
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    lsp::Hover { contents, range: Some(range(span)) }
}

/// The fence is longer than any run of backticks in the code.
fn code_block(code: &str) -> String {
    let fence = "`".repeat(3 + code.matches('`').count());
    format!("{fence}lox\n{code}\n{fence}\n")
}

/// Markdown that shows a text as it is, with no links, images or markup.
fn plain_markdown(text: &str) -> String {
    let mut markdown = String::new();
    for character in text.chars() {
        if "\\`*_[]<>&#|~".contains(character) {
            markdown.push('\\');
        }
        markdown.push(character);
    }
    markdown
}

pub fn signature_help(signatures: Vec<Signature>) -> lsp::SignatureHelp {
    let active_parameter = signatures.first().map(|signature| signature.active as u32);
    let signatures = signatures.into_iter().map(|Signature { item, active }| {
        let column = |offset: usize| item.label[..offset].encode_utf16().count() as u32;
        let parameters = item.parameters.iter().flatten().map(|bytes| lsp::ParameterInformation {
            label: ParameterLabel::LabelOffsets([column(bytes.start), column(bytes.end)]),
            documentation: None,
        });
        lsp::SignatureInformation {
            parameters: Some(parameters.collect()),
            label: item.label,
            documentation: documentation(item.help),
            active_parameter: Some(active as u32),
        }
    });
    lsp::SignatureHelp {
        signatures: signatures.collect(),
        active_signature: Some(0),
        active_parameter,
    }
}

pub fn symbol(Symbol { name, kind, span, name_span, children }: Symbol) -> lsp::DocumentSymbol {
    #[expect(deprecated, reason = "the struct has no default")]
    lsp::DocumentSymbol {
        name,
        detail: None,
        kind: kinds(kind).1,
        tags: None,
        deprecated: None,
        range: range(span),
        selection_range: range(name_span),
        children: Some(children.into_iter().map(symbol).collect()),
    }
}

pub fn found_symbol(found: Found, location: lsp::Location) -> lsp::WorkspaceSymbol {
    lsp::WorkspaceSymbol {
        name: found.name,
        kind: kinds(found.kind).1,
        tags: None,
        container_name: found.container,
        location: OneOf::Left(location),
        data: None,
    }
}

fn documentation(help: String) -> Option<Documentation> {
    (!help.is_empty()).then_some(Documentation::String(help))
}

fn kinds(kind: Kind) -> (CompletionItemKind, SymbolKind) {
    match kind {
        Kind::Variable => (CompletionItemKind::VARIABLE, SymbolKind::VARIABLE),
        Kind::Function => (CompletionItemKind::FUNCTION, SymbolKind::FUNCTION),
        Kind::Class => (CompletionItemKind::CLASS, SymbolKind::CLASS),
        Kind::Method => (CompletionItemKind::METHOD, SymbolKind::METHOD),
        Kind::Field => (CompletionItemKind::FIELD, SymbolKind::FIELD),
        Kind::Module => (CompletionItemKind::MODULE, SymbolKind::MODULE),
        Kind::Keyword => (CompletionItemKind::KEYWORD, SymbolKind::KEY),
    }
}
