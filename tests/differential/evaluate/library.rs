//! The part of the library that generated programs use.

use std::rc::Rc;

use super::value::Value::{self, Bool, Closure, Fiber, List, Map, Nil, Number, Text};
use super::{Exit, Flow, Scope};
use crate::tree::Word;

impl Scope {
    pub async fn builtin(&self, name: Word, arguments: &[Value]) -> Flow {
        match (name, arguments) {
            ("str", [value]) => Value::text(&self.stringify(value.clone()).await?),
            ("range", &[Number(end)]) => Ok(Value::Range([0.0, end, 1.0])),
            ("range", &[Number(start), Number(end), Number(step)]) => {
                Ok(Value::Range([start, end, step]))
            }
            ("math.abs", [Number(number)]) => Ok(Number(number.abs())),
            ("math.floor", [Number(number)]) => Ok(Number(number.floor())),
            ("math.sqrt", [Number(number)]) => Ok(Number(number.sqrt())),
            ("gc.collect", []) => Ok(Nil),
            ("Fiber", [Closure(closure)]) => Ok(self.new_fiber(Rc::clone(closure))),
            ("yield", [value]) => self.suspend(value.clone()).await,
            _ => Err(Exit::Unsuitable),
        }
    }

    pub async fn library_method(&self, receiver: &Value, name: Word, arguments: &[Value]) -> Flow {
        Ok(match (receiver, name, arguments) {
            (Text(text), "len", []) => Value::count(text.chars().count()),
            (Text(text), "slice", &[Number(0.0), Number(end)]) => {
                Value::text(&String::from_iter(text.chars().take(end as usize)))?
            }
            (List(items), "len", []) => Value::count(items.borrow().len()),
            (List(items), "pop", []) => items.borrow_mut().pop().ok_or(Exit::Unsuitable)?,
            (List(items), "push", [item]) => {
                items.borrow_mut().push(item.clone());
                Nil
            }
            (List(items), "map", [function]) => {
                let length = items.borrow().len();
                let mut results = Vec::new();
                for index in 0..length {
                    let item = items.borrow()[index].clone();
                    results.push(self.call(function.clone(), vec![item]).await?);
                    // What `map` makes of a list that changes length is left open.
                    super::require(items.borrow().len() == length)?;
                }
                Value::list(results)
            }
            (Map(map), "len", []) => Value::count(map.entries.borrow().iter().flatten().count()),
            (Map(map), "has", [key]) => Bool(map.position(key).is_some()),
            (Map(map), "get", [key, default]) => map.get(key).unwrap_or_else(|| default.clone()),
            (Map(map), "remove", [key]) => {
                if let Some(position) = map.position(key) {
                    map.entries.borrow_mut()[position] = None;
                }
                Nil
            }
            (Fiber(fiber), "done", []) => Bool(fiber.is_done()),
            (Fiber(fiber), "resume", [value]) => self.resume(fiber, value.clone())?,
            _ => return Err(Exit::Unsuitable),
        })
    }
}
