//! Errors with their place, source line, hint and trace.

use std::env;
use std::io::{self, IsTerminal};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cheney_vm::{Error, Location, Trace};

use super::excerpt::{Excerpt, printable};

/// Wider than any excerpt, so that the renderer never cuts one again.
const WIDTH: usize = 1000;

/// An error that has only a message.
pub fn headline(message: &str) -> String {
    block(message, None, 0, None)
}

/// Every diagnostic of a compile error, or another error with its trace.
pub fn render(error: &Error) -> String {
    if error.diagnostics().is_empty() {
        let mut lines = vec![block(error.message(), error.location(), 1, error.hint())];
        lines.extend(trace_lines(error.trace()));
        return lines.join("\n");
    }
    let blocks = error.diagnostics().iter().map(|diagnostic| {
        let (location, length) = (diagnostic.location(), diagnostic.length() as usize);
        block(diagnostic.message(), Some(location), length, diagnostic.hint())
    });
    blocks.collect::<Vec<_>>().join("\n\n")
}

fn block(message: &str, location: Option<Location>, length: usize, hint: Option<&str>) -> String {
    let mut heading = Group::with_title(Level::ERROR.primary_title(sanitize(message)));
    let mut body = Group::with_level(Level::ERROR);
    if let Some(location) = &location {
        let (line, column) = (location.line() as usize, location.column() as usize);
        // The place is given apart from the snippet, whose columns are off if its line was cut.
        heading =
            heading.element(Origin::path(sanitize(location.file())).line(line).char_column(column));
        let excerpt = location.source().and_then(|text| Excerpt::new(text, line, column, length));
        if let Some(Excerpt { text, span }) = excerpt {
            let underline = AnnotationKind::Primary.span(span);
            body = body.element(Snippet::source(text).line_start(line).annotation(underline));
        }
    }
    if let Some(hint) = hint {
        body = body.element(Level::HELP.message(sanitize(hint)));
    }
    let groups = if body.is_empty() { vec![heading] } else { vec![heading, body] };
    renderer().render(&groups)
}

fn trace_lines(trace: &Trace) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, frame) in trace.frames().iter().enumerate() {
        if trace.omitted() > 0 && index == trace.gap() {
            lines.push(format!("  ... {} more calls ...", trace.omitted()));
        }
        let function = match frame.function() {
            None => "script".to_owned(),
            Some("") => "<fn>()".to_owned(),
            Some(name) => format!("{name}()"),
        };
        let place = frame.location().map(|place| format!(":{}:{}", place.line(), place.column()));
        let place = place.unwrap_or_default();
        lines.push(sanitize(&format!("  in {function} at {}{place}", frame.file())));
    }
    lines
}

fn sanitize(text: &str) -> String {
    text.chars().map(printable).collect()
}

fn renderer() -> Renderer {
    let wants_colour = io::stderr().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_some_and(|terminal| terminal != "dumb");
    if wants_colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH)
}
