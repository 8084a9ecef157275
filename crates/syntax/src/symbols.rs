//! Names and strings, interned so that later passes compare and index by number.

use std::borrow::Cow;

use foldhash::HashMap;

/// A name or a string. Within one file, equal texts are the same symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

/// Declares the symbols that the parser and the compiler look for.
macro_rules! known_symbols {
    ($($name:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        impl Symbol {
            $(#[doc = concat!("`\"", $text, "\"`")] pub const $name: Self = Self(Known::$name as u32);)*
        }

        const KNOWN_TEXTS: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY = "", THIS = "this", SUPER = "super", INIT = "init",
    BREAK = "break", CONTINUE = "continue", THROW = "throw",
    TRY = "try", CATCH = "catch", FINALLY = "finally",
    IMPORT = "import", AS = "as", IN = "in",
    SLICE = "slice", LENGTH = "<length>", MISMATCH = "<mismatch>", CATCHES = "<catches>",
}

impl Symbol {
    /// A number below [`Symbols::count`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The symbols of one file.
pub struct Symbols<'source> {
    texts: Vec<Cow<'source, str>>,
    by_text: HashMap<Cow<'source, str>, Symbol>,
}

impl<'source> Symbols<'source> {
    pub(crate) fn new() -> Self {
        let mut symbols = Self { texts: Vec::new(), by_text: HashMap::default() };
        for &text in KNOWN_TEXTS {
            symbols.intern(text.into());
        }
        symbols
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.texts.len()
    }

    pub(crate) fn intern(&mut self, text: Cow<'source, str>) -> Symbol {
        if let Some(&symbol) = self.by_text.get(&*text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    /// The symbol with this text, if the file has it.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.by_text.get(text).copied()
    }

    /// The text of `symbol`.
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}
