//! Advice for syntax errors that habits from other languages cause.

use crate::lexer::{Token, TokenKind, Tokens, escaped_quote_hint};

/// How far back to look for the word before a pair of parentheses.
const LOOK_BACK: usize = 100;

/// What the parser wanted at a syntax error, as far as hints depend on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Expression,
    ListEnd,
    MethodName,
    Semicolon,
    Other,
}

/// A hint for a syntax error at the token with this index.
pub fn hint(tokens: &Tokens<'_>, index: usize, expected: Expected) -> Option<&'static str> {
    let (before, after) = tokens.list.split_at(index);
    let current = &after[0];
    let word_before = leading_word(before).map(|word| tokens.text(word));
    escaped_quote_hint(tokens.source, before.last(), current.start as usize)
        .or_else(|| membership(tokens, before, after))
        .or_else(|| word_before.filter(|_| current.kind != TokenKind::End).and_then(after_word))
        .or_else(|| at_word(tokens.text(current), expected))
        .or_else(|| punctuation(before, after, expected))
}

/// Advice on `x in xs` and `x not in xs`, and on a loop that is written in that way.
fn membership(tokens: &Tokens<'_>, before: &[Token], after: &[Token]) -> Option<&'static str> {
    let word = |index: usize| after.get(index).map_or("", |token| tokens.text(token));
    let is_for = |token: &Token| matches!(tokens.text(token), "for" | "foreach");
    match (word(0), word(1)) {
        ("in", _) => {
            // Only the variables, a declaring word and a parenthesis stand between the two.
            let heading = before.iter().rev().take(6);
            let mut heading = heading.take_while(|token| {
                !matches!(token.kind, TokenKind::RightParen | TokenKind::Semicolon)
            });
            Some(if heading.any(is_for) { FOR_IN } else { CONTAINS })
        }
        ("not", "in") => Some("Write '!items.contains(x)', or '!map.has(key)' for a map."),
        (_, "in") if before.last().is_some_and(is_for) => Some(FOR_IN),
        _ => None,
    }
}

/// The name just before the error, or before the parentheses that end there.
fn leading_word(before: &[Token]) -> Option<&Token> {
    let mut open = 0;
    for token in before.iter().rev().take(LOOK_BACK) {
        match token.kind {
            TokenKind::RightParen => open += 1,
            TokenKind::LeftParen if open > 0 => open -= 1,
            _ if open > 0 => {}
            kind => return (kind == TokenKind::Identifier).then_some(token),
        }
    }
    None
}

fn after_word(word: &str) -> Option<&'static str> {
    Some(match word {
        "let" | "const" | "local" | "val" | "int" | "auto" => "Declare a variable with 'var'.",
        "function" | "def" | "fn" | "func" | "lambda" => {
            "Write a function with 'fun', as in 'fun add(a, b) { ... }'. A method has no keyword."
        }
        "elif" | "elsif" | "elseif" => "Write 'else if'.",
        "new" => "There is no 'new': call the class, as in 'Point(1, 2)'.",
        "not" => "Write '!' instead of 'not'.",
        "switch" | "match" => "There is no such statement: use 'if' and 'else if'.",
        "foreach" => FOR_IN,
        "do" => "There is no 'do' loop: use 'while'.",
        "raise" => "Write 'throw value;'.",
        "throw" => "This file declares a variable named 'throw', so the word starts no statement.",
        "import" | "from" => "An import is written 'import \"util.lox\" as util;'.",
        "catch" | "finally" | "except" => "Write 'try { ... } catch (e) { ... } finally { ... }'.",
        "static" => "Classes have no static members: use a function outside the class.",
        _ => return None,
    })
}

const FOR_IN: &str = "Loop over a collection with 'for (var item in items)'.";
const CONTAINS: &str = "There is no 'in' operator: write 'items.contains(x)' for a list or a \
                        string, or 'map.has(key)' for a map.";
const MAP: &str = "A map starts with '#{', as in '#{\"a\": 1}'.";

fn at_word(word: &str, expected: Expected) -> Option<&'static str> {
    Some(match (word, expected) {
        ("of", _) => FOR_IN,
        ("for", Expected::ListEnd) => {
            "There are no comprehensions: use 'items.map(f)' and 'items.filter(f)'."
        }
        ("is" | "instanceof", _) => {
            "Compare with '==', or test a class with 'isInstance(x, Class)'."
        }
        ("extends", _) => "Inherit with '<', as in 'class Dog < Animal'.",
        ("fun", Expected::MethodName) => "A method is written without 'fun'.",
        ("var", Expected::MethodName) => "Fields aren't declared: assign 'this.name' in 'init'.",
        ("fun", Expected::Expression) => {
            "A function that is a value has no name, as in 'fun (a) { ... }'. \
             To declare one in a branch or a loop, use a block."
        }
        _ => return None,
    })
}

/// `after` starts with the token that has the error.
fn punctuation(before: &[Token], after: &[Token], expected: Expected) -> Option<&'static str> {
    use TokenKind::*;
    let current = &after[0];
    let back = |distance: usize| before.len().checked_sub(distance).map(|at| &before[at]);
    let kind = |token: Option<&Token>| token.map_or(End, |token| token.kind);
    let on_new_line = back(1).is_some_and(|last| last.position.line < current.position.line);
    let window = (kind(back(2)), kind(back(1)), current.kind, kind(after.get(1)));
    Some(match window {
        (_, Plus, Plus, _) | (_, _, Plus, Plus) => "There is no '++': write 'x += 1'.",
        (Minus, Minus, ..) => "There is no '--': write 'x -= 1'.",
        (_, EqualEqual, Equal, _) => "Write '==' instead of '==='.",
        (_, BangEqual, Equal, _) => "Write '!=' instead of '!=='.",
        (_, Star, Star, _) => "There is no '**': use math.pow(a, b).",
        (_, Less, Less, _) | (_, Greater, Greater, _) => "Shift with bits.shl and bits.shr.",
        (_, Arrow, LeftBrace, _) => "Write 'fun (a) { ... }' or 'fun (a) => a + 1', but not both.",
        (_, _, LeftBrace, _) if expected == Expected::Expression => MAP,
        (LeftBrace, String | Identifier | Decimal, Colon, _) => MAP,
        (_, _, Arrow, _) => "A short function is written 'fun (a) => a + 1'.",
        (_, _, Dot, Decimal) => "A number starts with a digit, as in '0.5'.",
        (Decimal, Dot, ..) => "A number's point is followed by a digit, as in '5.0'.",
        _ if on_new_line && expected == Expected::Semicolon => {
            "The statement on the line before may lack its ';'."
        }
        _ => return None,
    })
}
