//! Where an error happened: locations, stack traces and the compiler's diagnostics.

use std::fmt;
use std::sync::Arc;

use cheney_bytecode::Position;

use crate::runtime;

/// A place in a source file.
#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    file: Arc<str>,
    position: Position,
    source: Option<Arc<str>>,
}

impl Location {
    pub(super) fn new(file: &str, position: Position, source: Option<Arc<str>>) -> Location {
        Location { file: file.into(), position, source }
    }

    /// The name that the file was compiled under.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.position.line
    }

    /// The column, in code points from 1.
    pub fn column(&self) -> u32 {
        self.position.column
    }

    /// The whole text of the file, if the program has kept it.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }
}

/// `file:line:column`.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line(), self.column())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// The calls that were active when an error happened. A deep trace keeps only its two ends.
#[derive(Clone, Debug)]
pub struct Trace {
    frames: Vec<Frame>,
    whole: runtime::Trace,
}

impl Trace {
    pub(super) fn new(whole: runtime::Trace) -> Trace {
        Trace { frames: whole.frames().map(Frame).collect(), whole }
    }

    /// The calls, innermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// How many calls were left out of the middle.
    pub fn omitted(&self) -> usize {
        self.whole.omitted
    }

    /// The index of the first frame after those that were left out.
    pub fn gap(&self) -> usize {
        self.whole.gap
    }

    /// Formats the trace like `Display`, but adds the file to each line if the calls are in several
    /// files.
    pub(super) fn report(&self) -> String {
        if self.frames.windows(2).all(|pair| pair[0].file() == pair[1].file()) {
            return self.to_string();
        }
        let mut lines: Vec<_> =
            self.frames.iter().map(|frame| format!("{frame} of {}", frame.file())).collect();
        if self.omitted() > 0 {
            lines.insert(self.gap(), format!("... {} more calls ...", self.omitted()));
        }
        lines.join("\n")
    }
}

/// A line for each frame, such as `[line 3] in f()`.
impl fmt::Display for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole.fmt(formatter)
    }
}

/// One call in a [`Trace`].
#[derive(Clone, Debug)]
pub struct Frame(runtime::TraceFrame);

impl Frame {
    /// The function's name, which is empty if it has none, or `None` at a file's top level.
    pub fn function(&self) -> Option<&str> {
        self.0.function()
    }

    /// The name that the function's file was compiled under.
    pub fn file(&self) -> &str {
        &self.0.module().name
    }

    /// How far the call had got, if the program has kept its positions.
    pub fn location(&self) -> Option<Location> {
        Some(Location::new(self.file(), self.0.position()?, self.0.module().source.clone()))
    }
}

/// `[line 3] in f()`.
impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One mistake in source text: an error, or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    hint: Option<String>,
    location: Location,
    length: u32,
    is_incomplete: bool,
    line: String,
}

impl Diagnostic {
    #[cfg(feature = "compiler")]
    pub(super) fn new(found: &cheney_compiler::Diagnostic) -> Diagnostic {
        Diagnostic {
            message: found.message().to_owned(),
            hint: found.hint().map(str::to_owned),
            location: Location::new(found.file(), found.position(), found.source_text().cloned()),
            length: found.length(),
            is_incomplete: found.is_incomplete(),
            line: found.to_string(),
        }
    }

    /// The memory that the diagnostic holds, besides its file's source.
    pub(super) fn bytes(&self) -> usize {
        let texts = [&self.message, &self.line].into_iter().chain(&self.hint);
        size_of::<Diagnostic>()
            + self.location.file.len()
            + texts.map(String::capacity).sum::<usize>()
    }

    /// The message, without a position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// A suggestion for mending it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Where it starts.
    pub fn location(&self) -> Location {
        self.location.clone()
    }

    /// How many code points it covers.
    pub fn length(&self) -> u32 {
        self.length
    }

    /// Whether more text could mend it, so that a prompt should ask for another line.
    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }
}

/// `[line 1] Error at ';': Expect expression.`
impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.line)
    }
}
