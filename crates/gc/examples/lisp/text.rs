//! Reading and printing. Neither recurses, so nesting may be as deep as memory allows.

use std::fmt::Write;

use cheney_gc::{Value, View};

use crate::objects::{Lisp, Outcome, PAIR, SYMBOL, Term};

/// An expression that has begun but not ended.
enum Unfinished {
    List(Vec<Term>),
    Quotation,
}

/// What is left to print.
enum Piece<'heap> {
    Whole(Value<View<'heap>>),
    /// The tail of a list whose head has been printed.
    Tail(Value<View<'heap>>),
}

impl Lisp {
    pub fn read(&mut self, source: &str) -> Outcome<Vec<Term>> {
        let code: Vec<&str> = source.lines().filter_map(|line| line.split(';').next()).collect();
        let spaced = code.join(" ").replace('(', " ( ").replace(')', " ) ").replace('\'', " ' ");
        let (mut expressions, mut unfinished) = (Vec::new(), Vec::new());
        for token in spaced.split_whitespace() {
            let mut term = match token {
                "(" | "'" => {
                    let list = Unfinished::List(Vec::new());
                    unfinished.push(if token == "(" { list } else { Unfinished::Quotation });
                    continue;
                }
                ")" => match unfinished.pop() {
                    Some(Unfinished::List(items)) => self.list(&items)?,
                    _ => return Err("Unexpected ')'.".into()),
                },
                atom => atom.parse().map(Value::Int).or_else(|_| self.symbol(atom))?,
            };
            while unfinished.pop_if(|last| matches!(last, Unfinished::Quotation)).is_some() {
                let quote = self.symbol("quote")?;
                term = self.list(&[quote, term])?;
            }
            match unfinished.last_mut() {
                Some(Unfinished::List(items)) => items.push(term),
                _ => expressions.push(term),
            }
        }
        if !unfinished.is_empty() {
            return Err("The text ends inside an expression.".into());
        }
        Ok(expressions)
    }

    fn list(&mut self, items: &[Term]) -> Outcome<Term> {
        items.iter().rev().try_fold(Value::Nil, |tail, head| self.make(PAIR, [head, &tail]))
    }

    /// Printing allocates nothing in the heap, so it can hold plain views throughout.
    pub fn show(&self, term: &Term) -> Outcome<String> {
        let whole = term.as_ref().map(|root| self.heap.view(root).expect("there is one heap"));
        let (mut text, mut pieces) = (String::new(), vec![Piece::Whole(whole)]);
        while let Some(piece) = pieces.pop() {
            match piece {
                Piece::Whole(Value::Object(pair)) | Piece::Tail(Value::Object(pair))
                    if pair.tag() == PAIR =>
                {
                    text.push(if matches!(piece, Piece::Whole(_)) { '(' } else { ' ' });
                    pieces.extend([Piece::Tail(pair.get(1)?), Piece::Whole(pair.get(0)?)]);
                }
                Piece::Tail(Value::Nil) => text.push(')'),
                Piece::Tail(atom) => {
                    text.push_str(" . ");
                    pieces.extend([Piece::Tail(Value::Nil), Piece::Whole(atom)]);
                }
                Piece::Whole(Value::Nil) => text.push_str("()"),
                Piece::Whole(Value::Bool(truth)) => write!(text, "{truth}")?,
                Piece::Whole(Value::Int(number)) => write!(text, "{number}")?,
                Piece::Whole(Value::Float(number)) => write!(text, "{number}")?,
                Piece::Whole(Value::Object(symbol)) if symbol.tag() == SYMBOL => {
                    text.push_str(str::from_utf8(symbol.bytes())?);
                }
                Piece::Whole(Value::Object(_)) => text.push_str("<function>"),
            }
        }
        Ok(text)
    }
}
