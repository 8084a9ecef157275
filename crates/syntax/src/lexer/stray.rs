//! Characters that start no token.

use std::borrow::Cow;

use super::{Cursor, Lexer, Token, TokenKind, starts_name};
use crate::problem::Problem;
use crate::symbols::Symbol;

const NUL: &str = "Unexpected NUL character (U+0000): the file may be binary, or UTF-16 \
                   without a byte order mark.";
const STRAIGHT_QUOTES: &str = "Strings are written between straight double quotes: \"text\".";
const NO_ESCAPES: &str = "A \"...\" string has no escapes, so '\\\"' ends it. Write a template \
                          instead, as in `say \"hi\"`.";

impl Lexer<'_> {
    pub(super) fn stray(&mut self, start: usize) {
        let rest = &self.source[start..];
        let character = rest.chars().next().unwrap_or_default();
        if starts_name(character) {
            return self.word(TokenKind::Identifier, start..start);
        }
        if character == '\0' {
            return self.refuse_file(start);
        }
        let end = match character {
            '\'' => self.quotation_end(start, &['\'']),
            '‘' | '’' | '‚' => self.quotation_end(start, &['‘', '’', '\'']),
            '“' | '”' | '„' => self.quotation_end(start, &['“', '”', '"']),
            '#' => self.line_end(start),
            _ => self.source.len() - rest.trim_start_matches(character).len(),
        };
        let hint = match character {
            '\\' if self.source[end..].starts_with('"') => Some(NO_ESCAPES),
            _ => hint(character, &self.source[start..end]),
        };
        let problem = self.reject(start..end, message(character));
        problem.hint = problem.hint.take().or(hint.map(Cow::Borrowed));
    }

    /// Reports a NUL as the file's only error, since other errors in a binary file would be noise.
    fn refuse_file(&mut self, nul: usize) {
        self.tokens.clear();
        self.comments.clear();
        self.cursor = Cursor::default();
        self.push(TokenKind::Invalid, 0..self.source.len(), Symbol::EMPTY);
        let problem = Problem::in_text(self.cursor.advance(self.source, nul), nul..nul + 1, NUL);
        self.problems = vec![Problem { hint: Some("Save the file as UTF-8.".into()), ..problem }];
        self.seek(self.source.len());
    }

    /// Finds the end of text in the wrong quotes, so that it is one error if it ends on its line.
    fn quotation_end(&self, start: usize, closers: &[char]) -> usize {
        let opened = self.source.ceil_char_boundary(start + 1);
        let line = &self.source[opened..self.line_end(opened)];
        let closer = line.find(closers);
        closer.map_or(opened, |length| self.source.ceil_char_boundary(opened + length + 1))
    }
}

/// Advice for an error at `offset`, if the string before it was meant to go on past a `\"`.
pub fn escaped_quote_hint(
    source: &str,
    previous: Option<&Token>,
    offset: usize,
) -> Option<&'static str> {
    let string = previous.filter(|token| token.kind == TokenKind::String)?;
    let is_cut_short = source[string.bytes()].ends_with("\\\"")
        && !source[string.end as usize..offset].contains('\n')
        && source[offset..].lines().next()?.contains('"');
    is_cut_short.then_some(NO_ESCAPES)
}

fn message(character: char) -> Cow<'static, str> {
    let code = u32::from(character);
    match confusing_name(character) {
        Some(name) => format!("Unexpected character: {name} (U+{code:04X}).").into(),
        None => "Unexpected character.".into(),
    }
}

/// What to call a character that can't be seen, or that looks like another.
pub fn confusing_name(character: char) -> Option<&'static str> {
    Some(match character {
        '‘' | '’' | '‚' | '“' | '”' | '„' => "a curly quote",
        '\u{a0}' | '\u{2007}' | '\u{202f}' => "a non-breaking space",
        '\u{200b}' => "a zero-width space",
        '\u{feff}' => "a byte order mark",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "a typographic dash",
        '\u{37e}' => "a Greek question mark",
        '！' | '（' | '）' | '，' | '：' | '；' | '＝' | '？' => "full-width punctuation",
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            "an invisible direction mark"
        }
        '\u{ad}'
        | '\u{34f}'
        | '\u{115f}'
        | '\u{1160}'
        | '\u{180e}'
        | '\u{200c}'
        | '\u{200d}'
        | '\u{2060}'..='\u{2064}'
        | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{ffa0}'
        | '\u{e0000}'..='\u{e01ef}' => "an invisible character",
        _ if character.is_control() => "a control character",
        _ if character.is_whitespace() => "an unusual space",
        _ => return None,
    })
}

fn hint(character: char, text: &str) -> Option<&'static str> {
    Some(match character {
        '&' if text == "&&" => "Write 'and' instead of '&&'.",
        '|' if text == "||" => "Write 'or' instead of '||'.",
        '&' => "Use 'and' for logic, or bits.band(a, b) for bits.",
        '|' => "Use 'or' for logic, or bits.bor(a, b) for bits.",
        '^' => "Use math.pow(a, b) for a power, or bits.bxor(a, b) for bits.",
        '~' => "Use '!=' for inequality, or bits.bnot(a) for bits.",
        '#' => "Comments start with '//', and maps with '#{'.",
        '\'' | '‘' | '’' | '‚' | '“' | '”' | '„' => STRAIGHT_QUOTES,
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "Replace it with '-'.",
        _ if character.is_whitespace() => "Replace it with an ordinary space.",
        _ => return None,
    })
}
