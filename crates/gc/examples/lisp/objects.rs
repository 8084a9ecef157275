//! How Lisp's values are laid out in the heap.

use std::collections::HashMap;

use cheney_gc::{Config, Heap, Root, Value, View};

/// A Lisp value that is safe to hold across an allocation. Nil is the empty list.
pub type Term = Value<Root>;
pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Slots: the head and the tail.
pub const PAIR: u16 = 0;
/// Slots: the global value, and whether there is one. Bytes: the name.
pub const SYMBOL: u16 = 1;
/// Slots: the parameters, the body and the environment.
pub const CLOSURE: u16 = 2;
/// Bytes: the name.
pub const PRIMITIVE: u16 = 3;
/// Slots: a symbol, its value, and the rest of the environment.
pub const BINDING: u16 = 4;
/// The first of the tags that the evaluator uses for its stack.
pub const FRAME: u16 = 5;

const PRIMITIVES: [&str; 9] = ["+", "-", "*", "<", "=", "cons", "car", "cdr", "null?"];

pub struct Lisp {
    pub heap: Heap,
    symbols: HashMap<String, Root>,
}

impl Lisp {
    pub fn new(config: Config) -> Outcome<Lisp> {
        let mut lisp = Lisp { heap: Heap::new(config)?, symbols: HashMap::new() };
        for name in PRIMITIVES {
            let primitive = Value::Object(lisp.heap.allocate(PRIMITIVE, &[], name.as_bytes())?);
            let symbol = lisp.symbol(name)?;
            lisp.define(&symbol, &primitive)?;
        }
        Ok(lisp)
    }

    /// The one symbol with this name.
    pub fn symbol(&mut self, name: &str) -> Outcome<Term> {
        if !self.symbols.contains_key(name) {
            let unbound = [Value::Nil, Value::Bool(false)];
            let symbol = self.heap.allocate(SYMBOL, &unbound, name.as_bytes())?;
            self.symbols.insert(name.into(), symbol);
        }
        Ok(Value::Object(self.symbols[name].clone()))
    }

    pub fn define(&mut self, symbol: &Term, value: &Term) -> Outcome<()> {
        let symbol = self.view(symbol, SYMBOL).ok_or("Expected a name.")?.root();
        self.heap.set(&symbol, 0, value.as_ref())?;
        Ok(self.heap.set(&symbol, 1, Value::Bool(true))?)
    }

    pub fn make<const N: usize>(&mut self, tag: u16, slots: [&Term; N]) -> Outcome<Term> {
        Ok(Value::Object(self.heap.allocate(tag, &slots.map(Value::as_ref), &[])?))
    }

    /// The object, if the term is one with this tag.
    pub fn view(&self, term: &Term, tag: u16) -> Option<View<'_>> {
        self.heap.view(term.as_ref().object()?).ok().filter(|view| view.tag() == tag)
    }

    /// The slots of an object with this tag.
    pub fn open<const N: usize>(&self, term: &Term, tag: u16) -> Option<[Term; N]> {
        let mut slots = self.view(term, tag)?.slots();
        Some(std::array::from_fn(|_| slots.next().unwrap_or_default().map(View::root)))
    }

    pub fn split(&self, pair: &Term) -> Outcome<[Term; 2]> {
        Ok(self.open(pair, PAIR).ok_or("Expected a pair.")?)
    }

    /// The items of a list.
    pub fn items(&self, list: &Term) -> Vec<Term> {
        let first = self.open::<2>(list, PAIR);
        let pairs = std::iter::successors(first, |[_, tail]| self.open(tail, PAIR));
        pairs.map(|[head, _]| head).collect()
    }
}
