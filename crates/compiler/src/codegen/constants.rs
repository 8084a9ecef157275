//! A module's strings and numbers, each kept once.

use std::sync::Arc;

use cheney_bytecode::Module;
use cheney_syntax::{Symbol, Symbols};
use foldhash::HashMap;

pub struct Constants<'a> {
    symbols: &'a Symbols<'a>,
    strings: Vec<Arc<str>>,
    string_by_symbol: Vec<Option<u32>>,
    numbers: Vec<f64>,
    number_by_bits: HashMap<u64, u32>,
}

impl<'a> Constants<'a> {
    pub fn new(symbols: &'a Symbols<'a>) -> Self {
        Self {
            symbols,
            strings: Vec::new(),
            string_by_symbol: vec![None; symbols.count()],
            numbers: Vec::new(),
            number_by_bits: HashMap::default(),
        }
    }

    pub fn string(&mut self, symbol: Symbol) -> u32 {
        *self.string_by_symbol[symbol.index()].get_or_insert_with(|| {
            self.strings.push(self.symbols.text(symbol).into());
            self.strings.len() as u32 - 1
        })
    }

    pub fn number(&mut self, number: f64) -> u32 {
        *self.number_by_bits.entry(number.to_bits()).or_insert_with(|| {
            self.numbers.push(number);
            self.numbers.len() as u32 - 1
        })
    }

    pub fn move_into(self, module: &mut Module) {
        module.strings = self.strings;
        module.numbers = self.numbers;
    }
}
