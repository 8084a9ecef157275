//! The text of templates, and its escapes.

use super::{Lexer, TokenKind};
use crate::problem::Problem;

const ESCAPES: &str = r"A template's escapes are \n \r \t \0 \\ \$ \` and \u{...}.";
const UNICODE_ESCAPE: &str =
    r"Write 1 to 6 hex digits, as in \u{e9}. Surrogates and values above 10FFFF aren't characters.";

impl Lexer<'_> {
    pub(super) fn template_start(&mut self, backtick: usize) {
        self.template_text(backtick, TokenKind::TemplateStart, TokenKind::String);
    }

    pub(super) fn template_rest(&mut self, brace: usize) {
        self.holes.pop();
        self.template_text(brace, TokenKind::TemplateMiddle, TokenKind::TemplateEnd);
    }

    /// Reads the text after the delimiter at `start`, as far as a hole or the template's end.
    fn template_text(&mut self, start: usize, before_hole: TokenKind, at_end: TokenKind) {
        let mut text = String::new();
        let mut bad_escape = None;
        let mut rest = &self.source[start + 1..];
        let kind = loop {
            let Some(length) = rest.find(['`', '$', '\\']) else {
                return self.unterminated(start..start + 1, "Unterminated template.");
            };
            text.push_str(&rest[..length]);
            let (special, after) = rest[length..].split_at(1);
            rest = after;
            match special {
                "`" => break at_end,
                "$" if rest.starts_with('{') => {
                    rest = &rest[1..];
                    self.holes.push(0);
                    break before_hole;
                }
                "$" => text.push('$'),
                _ => match escape(rest) {
                    Some((character, after)) => {
                        text.push(character);
                        rest = after;
                    }
                    None => bad_escape = bad_escape.or(Some(rest)),
                },
            }
        };
        let end = self.source.len() - rest.len();
        let symbol = self.symbols.intern(text.into());
        self.push(kind, start..end, symbol);
        if let Some(after_backslash) = bad_escape {
            self.bad_escape(after_backslash);
        }
        self.seek(end);
    }

    fn bad_escape(&mut self, after_backslash: &str) {
        let start = self.source.len() - after_backslash.len() - 1;
        let end = self.source.ceil_char_boundary(start + 2);
        let (message, hint) = if after_backslash.starts_with('u') {
            ("Invalid Unicode escape.", UNICODE_ESCAPE)
        } else {
            ("Invalid escape sequence.", ESCAPES)
        };
        let problem =
            Problem::in_text(self.cursor.advance(self.source, start), start..end, message);
        self.problems.push(Problem { hint: Some(hint.into()), ..problem });
    }
}

/// The character that a backslash before `text` stands for, and the text after the escape.
fn escape(text: &str) -> Option<(char, &str)> {
    let (letter, rest) = text.split_at_checked(1)?;
    let character = match letter {
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "0" => '\0',
        "\\" => '\\',
        "$" => '$',
        "`" => '`',
        "u" => return unicode_escape(rest),
        _ => return None,
    };
    Some((character, rest))
}

fn unicode_escape(text: &str) -> Option<(char, &str)> {
    let text = text.strip_prefix('{')?;
    let length = text.bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
    let (digits, rest) = text.split_at(length);
    let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    Some((character, rest.strip_prefix('}')?))
}
