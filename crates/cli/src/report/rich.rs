//! Errors with their place, source line, hint and trace.

use std::env;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cheney_vm::{Diagnostic, Error, Location, Trace};

use super::excerpt::Excerpt;
use super::sanitize;

/// Wider than any excerpt, so that the renderer never cuts one again.
const WIDTH: usize = 1000;

/// Longer messages are cut. A script controls the length, and the renderer needs about a hundred
/// times a message's size in memory.
const MAX_MESSAGE_BYTES: usize = 10_000;

/// Draws errors, or warnings.
pub struct Painter {
    level: Level<'static>,
    renderer: Renderer,
}

impl Painter {
    /// A painter that labels its output `error`.
    pub fn for_errors(is_for_terminal: bool) -> Painter {
        Painter { level: Level::ERROR, renderer: renderer(is_for_terminal) }
    }

    /// A painter that labels its output `warning`.
    pub fn for_warnings(is_for_terminal: bool) -> Painter {
        Painter { level: Level::WARNING, renderer: renderer(is_for_terminal) }
    }

    /// Draws an error that has only a message.
    pub fn headline(&self, message: &str) -> String {
        self.block(message, None, 0, None)
    }

    /// Draws every diagnostic of a compile error, or any other error with its trace.
    pub fn error(&self, error: &Error) -> String {
        if error.diagnostics().is_empty() {
            let mut lines = vec![self.block(error.message(), error.location(), 1, error.hint())];
            lines.extend(trace_lines(error.trace()));
            return lines.join("\n");
        }
        let blocks = error.diagnostics().iter().map(|diagnostic| self.diagnostic(diagnostic));
        blocks.collect::<Vec<_>>().join("\n\n")
    }

    /// Draws one diagnostic with its source line.
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let length = diagnostic.length() as usize;
        self.block(diagnostic.message(), Some(diagnostic.location()), length, diagnostic.hint())
    }

    fn block(
        &self,
        message: &str,
        location: Option<Location>,
        length: usize,
        hint: Option<&str>,
    ) -> String {
        let heading = Group::with_title(self.level.clone().primary_title(shorten(message)));
        let (earlier, last) = match location {
            Some(location) => with_place(heading, self.level.clone(), &location, length),
            None => (None, heading),
        };
        let last = last.elements(hint.map(|hint| Level::HELP.message(sanitize(hint))));
        self.renderer.render(&earlier.into_iter().chain([last]).collect::<Vec<_>>())
    }
}

/// Adds the place and the source line, which may take a second group.
fn with_place<'a>(
    heading: Group<'a>,
    level: Level<'a>,
    location: &Location,
    length: usize,
) -> (Option<Group<'a>>, Group<'a>) {
    let file = sanitize(location.file());
    let (line, column) = (location.line() as usize, location.column() as usize);
    let origin = Origin::path(file.clone()).line(line).char_column(column);
    let excerpt = location.source().and_then(|source| Excerpt::new(source, line, column, length));
    let Some(Excerpt { text, span }) = excerpt else { return (None, heading.element(origin)) };

    // A snippet works its column out from its text, which is wrong if the line's start was cut.
    let keeps_column = text[..span.start].chars().count() + 1 == column;
    let underline = AnnotationKind::Primary.span(span);
    let snippet = Snippet::source(text).line_start(line).annotation(underline);
    if keeps_column {
        (None, heading.element(snippet.path(file)))
    } else {
        (Some(heading.element(origin)), Group::with_level(level).element(snippet))
    }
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

fn shorten(message: &str) -> String {
    match message.split_at(message.floor_char_boundary(MAX_MESSAGE_BYTES)) {
        (whole, "") => sanitize(whole),
        (start, rest) => format!("{}... ({} more bytes)", sanitize(start), rest.len()),
    }
}

fn renderer(is_for_terminal: bool) -> Renderer {
    let wants_colour = is_for_terminal
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_some_and(|terminal| terminal != "dumb");
    if wants_colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH)
}
