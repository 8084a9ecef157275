//! `json`.

mod parse;
mod stringify;

#[cfg(feature = "serde")]
pub(crate) use self::parse::parse_json;

use super::table::builtins;

builtins! {
    pub(super) static GLOBALS {
        /// Reading and writing JSON.
        json -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// Gives the value in a JSON text. Objects become maps.
        parse(text) -> Any, Validates = Native(parse::parse);
        /// Gives a value as JSON, which is compact unless an indent is given.
        stringify(value [, indent]) -> String, Validates = Native(stringify::stringify);
    }
}
