//! Following an entry's brackets, quotes and comments, to tell cheaply where it can't end.

/// Something that has begun and not yet ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    /// A bracket of any kind, or the `${` of a template.
    Bracket,
    String,
    Template,
    Comment,
}

/// What is open at the end of the lines so far, innermost last.
#[derive(Default)]
pub struct Outline(Vec<Open>);

impl Outline {
    /// Reads one more line, and tells whether it may be the one that finishes the entry.
    pub fn may_end_with(&mut self, line: &str) -> bool {
        let mut rest = line.as_bytes();
        while !rest.is_empty() && (self.is_in_text() || !rest.starts_with(b"//")) {
            rest = &rest[self.scan(rest)..];
        }
        let code = line.as_bytes()[..line.len() - rest.len()].trim_ascii_end();
        self.0.is_empty() && !code.is_empty() && !wants_more(code)
    }

    fn is_in_text(&self) -> bool {
        self.0.last().is_some_and(|&open| open != Open::Bracket)
    }

    /// Updates the stack for the token at the start of `text`, and returns the bytes to skip.
    fn scan(&mut self, text: &[u8]) -> usize {
        match (self.0.last().copied().unwrap_or(Open::Bracket), text) {
            (Open::Bracket, [b'(' | b'[' | b'{', ..]) => self.begin(Open::Bracket, 1),
            (Open::Bracket, [b'"', ..]) => self.begin(Open::String, 1),
            (Open::Bracket, [b'`', ..]) => self.begin(Open::Template, 1),
            (Open::Bracket, [b'/', b'*', ..]) => self.begin(Open::Comment, 2),
            (Open::Template, [b'$', b'{', ..]) => self.begin(Open::Bracket, 2),
            (Open::Template, [b'\\', _, ..]) => 2,
            (Open::Bracket, [b')' | b']' | b'}', ..])
            | (Open::String, [b'"', ..])
            | (Open::Template, [b'`', ..]) => self.end(1),
            (Open::Comment, [b'*', b'/', ..]) => self.end(2),
            _ => 1,
        }
    }

    fn begin(&mut self, open: Open, bytes: usize) -> usize {
        self.0.push(open);
        bytes
    }

    fn end(&mut self, bytes: usize) -> usize {
        self.0.pop();
        bytes
    }
}

/// Whether code ends in an operator, or in `else`.
fn wants_more(code: &[u8]) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
    let last_word = code.rsplit(|byte| !is_in_word(byte)).next().unwrap_or_default();
    let is_operator = |byte| b"+-*/%=<>!?:.".contains(byte) && !code.ends_with(b"*/");
    matches!(last_word, b"and" | b"or" | b"else") || code.last().is_some_and(is_operator)
}

#[cfg(test)]
mod tests {
    use super::Outline;

    #[test]
    fn only_the_last_line_of_each_entry_may_end_it() {
        for entry in [
            "f([\n1,\n]) // (",
            "1 + // one\n\n// more\n2 and\nfloor",
            "\"a ) // \\\n( `\";",
            "`\\` ${ #{\n} } \" ${`\n`}\n\\${`",
            "/* ) \"\n/*\n*/",
            "if (a) b; else\nc;",
        ] {
            let (mut outline, count) = (Outline::default(), entry.lines().count());
            for (index, line) in entry.lines().enumerate() {
                assert_eq!(outline.may_end_with(line), index == count - 1, "{line} of {entry}");
            }
        }
    }
}
