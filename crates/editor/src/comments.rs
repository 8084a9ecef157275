//! The comments that document a declaration.

use cheney_syntax::{Comment, CommentKind, Node};

use crate::document::Document;

/// The text of the comments on the lines just above a statement or a method, or else of one at the
/// end of its line.
pub(crate) fn help_for(document: &Document, declaration: Node) -> String {
    let tokens = document.tree().tokens();
    let line_of = |offset: u32| document.line_of(offset as usize);
    let start = declaration.start();
    let earlier_code = (start.index() > 0).then(|| line_of(tokens[start.previous()].end));
    let first_line = line_of(tokens[start].start);

    let before = tokens.comments_before(start);
    let mut next_line = first_line;
    let above = before.iter().rev().take_while(|comment| {
        let is_adjacent = line_of(comment.end) + 1 >= next_line;
        next_line = line_of(comment.start);
        is_adjacent
            && Some(next_line) != earlier_code
            && !tokens.source[comment.bytes()].starts_with("#!")
    });
    let mut comments = &before[before.len() - above.count()..];
    if comments.is_empty() {
        let after = tokens.comments_before(declaration.end());
        comments = &after[..after.partition_point(|comment| line_of(comment.start) == first_line)];
    }
    let lines: Vec<_> =
        comments.iter().flat_map(|comment| lines_of(comment, tokens.source)).collect();
    lines.join("\n").trim().to_owned()
}

/// A comment's lines, without its delimiters or a margin of stars.
fn lines_of<'a>(comment: &Comment, source: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let text = &source[comment.bytes()];
    let (text, margin) = match comment.kind {
        CommentKind::Line => (text, '/'),
        CommentKind::Block => (text[1..].trim_end_matches("*/"), '*'),
    };
    text.lines().map(move |line| line.trim().trim_start_matches(margin).trim())
}
