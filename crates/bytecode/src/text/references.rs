//! How a listing names constants, modules, functions and classes so that they assemble unchanged.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use super::spelling::{self, implied_name, is_plain, quote};
use crate::error::excerpt;
use crate::{FunctionKind, Module};

/// Longer text is written once and then referred to by index. Otherwise a small file that used a
/// long string many times could have an enormous listing.
const LONGEST_INLINE: usize = 120;

/// An operand's text, and a comment if that doesn't show its value.
pub(super) struct Reference {
    pub(super) text: String,
    pub(super) comment: Option<String>,
}

impl Reference {
    pub(super) fn new(text: impl ToString) -> Reference {
        Reference { text: text.to_string(), comment: None }
    }

    fn indexed(index: u32, comment: String) -> Reference {
        Reference { text: format!("#{index}"), comment: Some(comment) }
    }
}

/// For each value, whether it is the first occurrence.
fn firsts<T: Eq + Hash>(values: impl Iterator<Item = T>) -> Vec<bool> {
    let mut seen = HashSet::new();
    values.map(|value| seen.insert(value)).collect()
}

/// A module's strings, or the names of a program's modules.
pub(super) struct Strings<'a> {
    values: Vec<&'a str>,
    is_first: Vec<bool>,
}

impl<'a> Strings<'a> {
    pub(super) fn new(values: impl Iterator<Item = &'a Arc<str>>) -> Strings<'a> {
        let values: Vec<&str> = values.map(|value| &**value).collect();
        let is_first = firsts(values.iter());
        Strings { values, is_first }
    }

    /// The string, if it is short and the assembler would map its text back to `index`.
    fn inline(&self, index: u32) -> Option<&'a str> {
        let value = self.values[index as usize];
        (self.is_first[index as usize] && value.len() <= LONGEST_INLINE).then_some(value)
    }

    /// The string, if it is short and needs no quotes.
    fn plain(&self, index: u32) -> Option<&'a str> {
        let value = self.values[index as usize];
        (value.len() <= LONGEST_INLINE && is_plain(value)).then_some(value)
    }

    pub(super) fn string(&self, index: u32) -> Reference {
        match self.inline(index) {
            Some(value) => Reference::new(quote(value)),
            None => Reference::indexed(index, excerpt(self.values[index as usize])),
        }
    }

    pub(super) fn name(&self, index: u32) -> Reference {
        match self.inline(index).filter(|name| is_plain(name)) {
            Some(name) => Reference::new(name),
            None => self.string(index),
        }
    }

    /// A name for a comment, which need not be exact.
    pub(super) fn hint(&self, index: u32) -> String {
        (self.plain(index)).map_or_else(|| excerpt(self.values[index as usize]), str::to_owned)
    }

    /// Whether `identifier` implies the name at `index`, so that no `name` attribute is needed.
    pub(super) fn is_implied(&self, index: u32, identifier: &str) -> bool {
        self.inline(index) == Some(implied_name(identifier))
    }
}

/// The ways to refer to what one module holds.
pub(super) struct References<'a> {
    pub(super) strings: Strings<'a>,
    numbers: &'a [f64],
    is_first_number: Vec<bool>,
    /// The identifiers of the functions. The script's is empty.
    pub(super) functions: Vec<String>,
    /// The identifiers of the classes.
    pub(super) classes: Vec<String>,
}

impl<'a> References<'a> {
    pub(super) fn new(module: &'a Module) -> References<'a> {
        let strings = Strings::new(module.strings.iter());
        let stem = |name| strings.plain(name).unwrap_or("anonymous").to_owned();
        let classes = distinct(module.classes.iter().map(|class| stem(class.name)).collect());
        let mut functions: Vec<String> = (module.functions.iter())
            .map(|function| match function.kind {
                FunctionKind::Script => String::new(),
                _ => stem(function.name),
            })
            .collect();
        for (class, identifier) in module.classes.iter().zip(&classes) {
            for &method in &class.methods {
                functions[method as usize].insert_str(0, &format!("{identifier}."));
            }
        }
        References {
            strings,
            numbers: &module.numbers,
            is_first_number: firsts(module.numbers.iter().map(|number| number.to_bits())),
            functions: distinct(functions),
            classes,
        }
    }

    pub(super) fn number(&self, index: u32) -> Reference {
        let text = spelling::number(self.numbers[index as usize]);
        if self.is_first_number[index as usize] {
            Reference::new(text)
        } else {
            Reference::indexed(index, text)
        }
    }
}

/// Appends `.index` to each repeated identifier. No identifier ended in an index before, so this
/// makes no new clash.
fn distinct(mut identifiers: Vec<String>) -> Vec<String> {
    for (index, is_first) in firsts(identifiers.iter()).into_iter().enumerate() {
        if !is_first {
            identifiers[index] += &format!(".{index}");
        }
    }
    identifiers
}
