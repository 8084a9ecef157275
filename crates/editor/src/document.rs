//! One file's text and tree, and places in it as editors count them.

use std::cell::OnceCell;
use std::ops::Range;

use cheney_syntax::{
    MAX_SOURCE_BYTES, Node, NodeKind, Problem, SyntaxTree, TokenId, normalize, parse,
};

/// A place between two characters. Both counts start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in UTF-16 code units.
    pub column: u32,
}

/// The text from one position up to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// Where it starts.
    pub start: Position,
    /// Where it ends.
    pub end: Position,
}

/// A span in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The span.
    pub span: Span,
}

self_cell::self_cell!(
    struct Parsed {
        owner: String,
        #[covariant]
        dependent: SyntaxTree,
    }
);

/// Offsets are into the text as the compiler reads it, whose lines end in LF. That moves no
/// character to another line or column.
pub(crate) struct Document {
    pub name: String,
    /// The text as it was given.
    pub original: String,
    parsed: Parsed,
    errors: OnceCell<Vec<Problem>>,
    line_starts: Vec<usize>,
    /// For each character outside ASCII, its end, and by how much bytes outnumber UTF-16 units up to
    /// there. A position can then be found without reading its line, which may be very long.
    surpluses: Vec<(usize, usize)>,
    /// The column at which the first line starts, since a byte order mark is not in the text.
    first_column: usize,
}

impl Document {
    /// A text that is too large to compile is taken to be empty.
    pub fn new(name: &str, original: String) -> Document {
        let text = if original.len() > MAX_SOURCE_BYTES { "".into() } else { normalize(&original) };
        let later_lines = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let mut surplus = 0;
        let surpluses =
            text.char_indices().filter(|(_, it)| !it.is_ascii()).map(|(offset, character)| {
                surplus += character.len_utf8() - character.len_utf16();
                (offset + character.len_utf8(), surplus)
            });
        Document {
            name: name.to_owned(),
            line_starts: std::iter::once(0).chain(later_lines).collect(),
            surpluses: surpluses.collect(),
            first_column: usize::from(original.starts_with('\u{feff}')),
            parsed: Parsed::new(text.into_owned(), |text| parse(text)),
            errors: OnceCell::new(),
            original,
        }
    }

    pub fn text(&self) -> &str {
        self.parsed.borrow_owner()
    }

    pub fn tree(&self) -> &SyntaxTree<'_> {
        self.parsed.borrow_dependent()
    }

    /// The errors that the compiler finds in this file alone.
    pub fn errors(&self) -> &[Problem] {
        self.errors.get_or_init(|| {
            if self.original.len() <= MAX_SOURCE_BYTES {
                return cheney_compiler::errors_in(self.tree());
            }
            let message =
                format!("Source file is too large: the limit is {} MiB.", MAX_SOURCE_BYTES >> 20);
            vec![self.tree().tokens().list[0].problem(message)]
        })
    }

    /// The last part of the file's name.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The path in each import of the top level.
    pub fn import_paths(&self) -> impl Iterator<Item = Node<'_>> {
        let imports = self.tree().root().parts().filter(|node| node.kind() == NodeKind::Import);
        imports.filter_map(|import| import.parts().next())
    }

    /// A line's bytes, without its ending. A line beyond the last is empty.
    fn line(&self, line: usize) -> Range<usize> {
        let length = self.text().len();
        let start = self.line_starts.get(line).copied().unwrap_or(length);
        start..self.line_starts.get(line + 1).map_or(length, |next| next - 1)
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// The offset of a position, or of the end of its line if that comes first.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line as usize);
        let mut column = if position.line == 0 { self.first_column } else { 0 };
        for (offset, character) in self.text()[line.clone()].char_indices() {
            column += character.len_utf16();
            if column > position.column as usize {
                return line.start + offset;
            }
        }
        line.end
    }

    pub fn position(&self, offset: usize) -> Position {
        let units_before = |offset| {
            let passed =
                &self.surpluses[..self.surpluses.partition_point(|&(end, _)| end <= offset)];
            offset - passed.last().map_or(0, |&(_, surplus)| surplus)
        };
        let line = self.line_of(offset);
        let margin = if line == 0 { self.first_column } else { 0 };
        let column = margin + units_before(offset) - units_before(self.line_starts[line]);
        Position { line: line as u32, column: column as u32 }
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    pub fn token_span(&self, token: TokenId) -> Span {
        self.span(self.tree().tokens()[token].bytes())
    }

    pub fn location(&self, span: Span) -> Location {
        Location { file: self.name.clone(), span }
    }
}
