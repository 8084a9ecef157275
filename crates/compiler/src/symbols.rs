//! Names and strings, interned so that later passes compare and index by number.

use std::borrow::Cow;

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol(u32);

/// Declares the symbols that the compiler itself looks for.
macro_rules! known_symbols {
    ($($name:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        impl Symbol {
            $(pub const $name: Self = Self(Known::$name as u32);)*
        }

        const KNOWN_TEXTS: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY = "", THIS = "this", SUPER = "super", INIT = "init",
    BREAK = "break", CONTINUE = "continue", THROW = "throw",
    TRY = "try", CATCH = "catch", FINALLY = "finally",
    IMPORT = "import", AS = "as", IN = "in",
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Symbols<'source> {
    texts: Vec<Cow<'source, str>>,
    by_text: HashMap<Cow<'source, str>, Symbol>,
}

impl<'source> Symbols<'source> {
    pub fn new() -> Self {
        let mut symbols = Self { texts: Vec::new(), by_text: HashMap::default() };
        for &text in KNOWN_TEXTS {
            symbols.intern(text.into());
        }
        symbols
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn intern(&mut self, text: Cow<'source, str>) -> Symbol {
        if let Some(&symbol) = self.by_text.get(&*text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.by_text.get(text).copied()
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}
