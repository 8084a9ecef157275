//! The path to the part of a value whose conversion failed, such as `items[0].qty`.

use std::fmt::Display;

use super::Error;
use crate::library::leaf_text;
use crate::runtime::{Val, View};

/// The most bytes of a key that a path shows.
const LONGEST_KEY: usize = 64;

impl Error {
    #[cold]
    pub(super) fn at_index(self, index: impl Display) -> Error {
        self.beneath(format_args!("[{index}]"))
    }

    #[cold]
    pub(super) fn at_field(self, name: &str) -> Error {
        let name = &name[..name.floor_char_boundary(LONGEST_KEY)];
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || it == '_') {
            return self.at_index(format_args!("{name:?}"));
        }
        self.beneath(format_args!("{name}"))
    }

    #[cold]
    pub(super) fn at_key(self, key: Val) -> Error {
        match key.view() {
            View::Text(name) => self.at_field(name.as_str()),
            View::Number(_) | View::BigInt(_) | View::Bool(_) => self.at_index(leaf_text(key)),
            _ => self.at_index(key.type_name()),
        }
    }
}
