//! How names, strings and numbers are written, and read back.

use std::str::Chars;

/// Whether a name can be written without quotes.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && (name.chars()).all(|character| character.is_alphanumeric() || character == '_')
}

/// The name that a function or class has unless it is given one: the last part of its identifier
/// that is plain. So `Point.init` and `init.2` are both named `init`.
pub(super) fn implied_name(identifier: &str) -> &str {
    (identifier.rsplit('.').find(|part| is_plain(part))).unwrap_or("")
}

/// The shortest digits that read back exactly.
pub(super) fn number(value: f64) -> String {
    if value.is_nan() {
        "nan".to_owned()
    } else if value == 0.0 || (1e-6..1e21).contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

/// In quotes, with escapes for all that can't be seen or would disturb a terminal.
pub(super) fn quote(text: &str) -> String {
    format!("{text:?}")
}

/// Undoes [`quote`], given the text after the opening quote.
pub(super) fn unquote(text: &str) -> Result<String, &'static str> {
    let mut result = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next().ok_or("Unterminated string.")? {
            '"' => return Ok(result),
            '\\' => {
                result.push(escape(&mut characters).ok_or(
                    r#"Invalid escape in a string: use \n, \r, \t, \0, \\, \" or \u{hex}."#,
                )?)
            }
            character => result.push(character),
        }
    }
}

fn escape(characters: &mut Chars) -> Option<char> {
    match characters.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '0' => Some('\0'),
        itself @ ('\\' | '"' | '\'') => Some(itself),
        'u' => {
            let (digits, rest) = characters.as_str().strip_prefix('{')?.split_once('}')?;
            *characters = rest.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)
        }
        _ => None,
    }
}
