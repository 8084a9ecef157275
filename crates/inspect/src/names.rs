//! Makes a program's names fit to show.
//!
//! A report repeats a name for each object or step, so a long one would multiply its size. And in
//! bytecode a name may hold anything, even what would forge a line or disturb a terminal.

use cheney_vm::inspect::{Census, Kind};

const MAX_CHARACTERS: usize = 100;

/// Shortens and escapes every name in `census`.
pub fn tidy(mut census: Census) -> Census {
    let of_roots = (census.roots.iter_mut())
        .flat_map(|root| std::iter::once(&mut root.name).chain(&mut root.frame));
    for name in census.names.iter_mut().chain(of_roots).filter(|name| !is_fit(name)) {
        *name = shown(name).into();
    }
    // Strings have been cut already, and are escaped where they are quoted.
    for object in &mut census.objects {
        if !matches!(object.kind, Kind::Text | Kind::Constant) && !is_fit(&object.text) {
            object.text = shown(&object.text).into();
        }
    }
    // The end of a path is what tells files apart, so none is cut.
    for line in census.lines.iter_mut().filter(|line| line.file.contains(needs_escape)) {
        line.file = one_line(&line.file, usize::MAX).into();
    }
    census
}

fn is_fit(name: &str) -> bool {
    name.len() <= MAX_CHARACTERS && !name.contains(needs_escape)
}

/// Whether a character would affect the text around it: a control character, a separator of lines
/// or paragraphs, or one that starts or ends a run of text with its own direction.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A name as [`tidy`] leaves it.
pub fn shown(name: &str) -> String {
    one_line(name, MAX_CHARACTERS)
}

/// Shortens a file's name from the front, since its end is what tells files apart.
pub fn file(name: &str) -> String {
    match name.char_indices().rev().nth(MAX_CHARACTERS) {
        Some((start, cut)) => format!("…{}", shown(&name[start + cut.len_utf8()..])),
        None => shown(name),
    }
}

/// Cuts `text` to `max_characters`, and escapes the characters that would affect the text around
/// it.
pub fn one_line(text: &str, max_characters: usize) -> String {
    let mut line = String::new();
    let mut characters = text.chars();
    for character in characters.by_ref().take(max_characters) {
        if needs_escape(character) {
            line.extend(character.escape_debug());
        } else {
            line.push(character);
        }
    }
    line.extend(characters.next().map(|_| '…'));
    line
}
