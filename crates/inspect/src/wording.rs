//! How values, fields and amounts are written.

use cheney_vm::inspect::{Census, Kind, Label, Value, number_text};

use crate::names;

/// A value in a word or two: `3`, `"abc"`, `<class Node>`, `Node`.
pub fn value(census: &Census, value: Value) -> String {
    let index = match value {
        Value::Nil => return "nil".into(),
        Value::Bool(value) => return value.to_string(),
        Value::Number(number) => return number_text(number),
        Value::Object(index) => index,
    };
    let (object, class) = (&census.objects[index], census.class_of(index));
    match object.kind {
        Kind::Text | Kind::Constant => contents(census, index),
        Kind::Code if object.text.is_empty() => format!("<{class}>"),
        Kind::Code => format!("<{class} {}>", object.text),
        Kind::Data | Kind::Part => class.into(),
    }
}

/// What an object holds besides its fields. A string is quoted, with control characters escaped.
pub fn contents(census: &Census, index: usize) -> String {
    contents_as(census.objects[index].kind, &census.objects[index].text)
}

/// Like [`contents`], given an object's `kind` and `text`.
pub fn contents_as(kind: Kind, text: &str) -> String {
    match kind {
        Kind::Text | Kind::Constant => format!("\"{}\"", names::one_line(text, usize::MAX)),
        _ => text.into(),
    }
}

/// The name of one of the census's fields: `next`, `[3]`, `["key"]`.
pub fn field(census: &Census, field: usize) -> String {
    match census.fields[field].label {
        Label::Name(name) => census.names[name as usize].to_string(),
        Label::Index(index) => format!("[{index}]"),
        Label::Key => "(key)".into(),
        Label::Entry => format!("[{}]", value(census, census.fields[field - 1].value)),
    }
}

/// A field's name as it follows its holder in an expression.
pub fn access(name: &str) -> String {
    if name.starts_with('[') { name.into() } else { format!(".{name}") }
}

/// A number with its noun: `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}
