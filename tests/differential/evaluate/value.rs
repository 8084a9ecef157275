//! The evaluator's values, and how they print.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::fiber::Fiber;
use super::{Exit, Flow, Scope, require};
use crate::tree::{self, Function, Word};

/// Strings that double in a loop would soon fill memory.
const TEXT_LIMIT: usize = 20_000;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<RefCell<Vec<Value>>>),
    Map(Rc<Map>),
    /// The start, end and step.
    Range([f64; 3]),
    Closure(Rc<Closure>),
    Class(Rc<Class>),
    Instance(Rc<Instance>),
    Fiber(Rc<Fiber>),
}

#[derive(Default)]
pub struct Map {
    /// In order of insertion. A removed entry leaves a gap, so that loops keep their places.
    pub entries: RefCell<Vec<Option<(Value, Value)>>>,
}

pub struct Closure {
    /// `f` or `Class.method`, and empty for an anonymous function.
    pub name: String,
    pub function: Rc<Function>,
    pub(super) scope: Scope,
}

pub struct Class {
    pub declaration: Rc<tree::Class>,
    pub superclass: Option<Rc<Class>>,
    pub(super) scope: Scope,
}

pub struct Instance {
    pub class: Rc<Class>,
    pub fields: RefCell<HashMap<Word, Value>>,
}

impl Map {
    pub fn position(&self, key: &Value) -> Option<usize> {
        let entries = self.entries.borrow();
        entries.iter().position(|entry| entry.as_ref().is_some_and(|(held, _)| held.equals(key)))
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        let position = self.position(key)?;
        self.entries.borrow()[position].clone().map(|(_, value)| value)
    }
}

impl Value {
    pub(super) fn text(text: &str) -> Flow {
        require(text.len() < TEXT_LIMIT)?;
        Ok(Self::Text(text.into()))
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(Rc::new(items.into()))
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count as f64)
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false))
    }

    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::List(left), Self::List(right)) => Rc::ptr_eq(left, right),
            (Self::Map(left), Self::Map(right)) => Rc::ptr_eq(left, right),
            (Self::Instance(left), Self::Instance(right)) => Rc::ptr_eq(left, right),
            _ => false,
        }
    }

    /// The text that `print` shows.
    pub(super) fn show(&self) -> Flow<String> {
        Ok(match self {
            Self::Nil => "nil".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(number) => show_number(*number),
            Self::Text(text) => text.to_string(),
            Self::Instance(instance) => format!("{} instance", instance.class.declaration.name),
            Self::List(items) => {
                let items: Flow<Vec<_>> = items.borrow().iter().map(Self::show_nested).collect();
                format!("[{}]", items?.join(", "))
            }
            Self::Map(map) => {
                let mut entries = Vec::new();
                for (key, value) in map.entries.borrow().iter().flatten() {
                    entries.push(format!("{}: {}", key.show_nested()?, value.show_nested()?));
                }
                format!("#{{{}}}", entries.join(", "))
            }
            _ => return Err(Exit::Unsuitable),
        })
    }

    fn show_nested(&self) -> Flow<String> {
        match self {
            Self::Text(text) => require(!text.contains('"')).map(|()| format!("\"{text}\"")),
            _ => self.show(),
        }
    }
}

pub fn show_number(number: f64) -> String {
    if number.is_nan() {
        "nan".into()
    } else if number.is_infinite() || number == 0.0 {
        number.to_string()
    } else {
        ryu_js::Buffer::new().format(number).into()
    }
}
