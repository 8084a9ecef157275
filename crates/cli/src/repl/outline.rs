//! Following an entry's brackets, quotes and comments, to tell cheaply where it can't end.

use cheney_syntax::{CommentKind, Precedence, TokenKind, lex};

/// What is open at the end of the lines so far.
///
/// It is kept as the shortest text that opens the same things, such as `({"`. So lexing that text
/// and then the next line gives the same tokens as lexing the whole entry would.
#[derive(Default)]
pub struct Outline(String);

impl Outline {
    /// Reads one more line, and tells whether it may be the one that finishes the entry.
    pub fn may_end_with(&mut self, line: &str) -> bool {
        let text = format!("{}\n{line}", self.0);
        let (tokens, problems) = lex(&text);
        let mut open = Vec::new();
        for token in &tokens.list {
            use TokenKind::*;
            match token.kind {
                LeftParen | LeftBracket | LeftBrace | HashBrace => open.push(tokens.text(token)),
                TemplateStart => open.push("`${"),
                RightParen | RightBracket | RightBrace | TemplateEnd => _ = open.pop(),
                _ => {}
            }
        }
        if let Some(unterminated) = problems.last().filter(|problem| problem.incomplete) {
            let mut opening = &text[unterminated.bytes.clone()];
            if opening == "}" {
                // A hole has ended, and its template goes on.
                open.pop();
                opening = "`";
            }
            open.push(opening);
        }
        self.0 = open.concat();

        let ends_well = match tokens.list.iter().nth_back(1) {
            Some(last) => !wants_more(last.kind),
            None => tokens.comments.iter().any(|comment| comment.kind == CommentKind::Block),
        };
        self.0.is_empty() && ends_well
    }
}

/// Whether something must follow this token.
fn wants_more(kind: TokenKind) -> bool {
    use TokenKind::*;
    Precedence::of_infix(kind).is_some() || matches!(kind, Bang | Colon | Dot | Arrow | Else)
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
