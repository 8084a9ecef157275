//! Runs the formatter, and checks its result.

use cheney_syntax::{MAX_SOURCE_BYTES, TokenKind, Tokens, normalize, parse};

use crate::error::Error;
use crate::{endings, layout, printer};

/// Some line breaks are kept as the writer put them, and so those that one pass adds can change
/// what the next pass does. Such breaks are only ever added, so the text soon stops changing.
const MAX_PASSES: usize = 8;

/// Formats a file's text. Formatting the result changes nothing more.
///
/// Only white space and trailing commas change. Every comment is kept, and so are any byte order
/// mark and the kind of line ending.
///
/// # Errors
///
/// Refuses a text that has a syntax error.
pub fn format(source: &str) -> Result<String, Error> {
    let original = normalize(source);
    let tree = parse(&original);
    if !tree.problems().is_empty() {
        return Err(Error::Syntax(tree.problems().to_vec()));
    }
    let mut text = printer::print(&layout::lay_out(&tree))?;
    let mut is_stable = text == original;
    for _ in 1..MAX_PASSES {
        if is_stable {
            break;
        }
        let again = reformat(&text, tree.tokens())?;
        is_stable = again == text;
        text = again;
    }
    let text = endings::restore(&text, source);
    match is_stable {
        true if text.len() > MAX_SOURCE_BYTES => Err(Error::TooLarge),
        true => Ok(text),
        false => Err(Error::Changed),
    }
}

/// Formats the result of an earlier pass, after checking it against the `original`.
fn reformat(text: &str, original: &Tokens) -> Result<String, Error> {
    let tree = parse(text);
    let is_same = tree.problems().is_empty()
        && code(tree.tokens()).eq(code(original))
        && comments(tree.tokens()).eq(comments(original));
    if is_same { printer::print(&layout::lay_out(&tree)) } else { Err(Error::Changed) }
}

/// The text of each token, but for trailing commas.
fn code<'a>(tokens: &'a Tokens) -> impl Iterator<Item = &'a str> {
    use TokenKind::*;
    let pairs = tokens.list.windows(2).filter(|pair| {
        !matches!((pair[0].kind, pair[1].kind), (Comma, RightParen | RightBracket | RightBrace))
    });
    pairs.map(|pair| tokens.text(&pair[0]))
}

fn comments<'a>(tokens: &'a Tokens) -> impl Iterator<Item = &'a str> {
    tokens.comments.iter().map(|comment| &tokens.source[comment.bytes()])
}
