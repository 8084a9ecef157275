//! Operators and indexing.

use std::cmp::Ordering;

use super::value::{Value, show_number};
use super::{Flow, Scope, require};
use crate::tree::Word;

impl Scope {
    pub fn unary(&self, operator: Word, operand: &Value) -> Flow {
        match (operator, operand) {
            ("!", _) => Ok(Value::Bool(!operand.is_true())),
            (_, Value::Number(number)) => Ok(Value::Number(-number)),
            _ => self.fail("Operand must be a number."),
        }
    }

    pub fn binary(&self, left: &Value, operator: Word, right: &Value) -> Flow {
        use Value::{Bool, Number, Text};
        Ok(match (left, operator, right) {
            (_, "==", _) => Bool(left.equals(right)),
            (_, "!=", _) => Bool(!left.equals(right)),
            (Number(left), "+", Number(right)) => Number(left + right),
            (Text(left), "+", Text(right)) => Value::text(&format!("{left}{right}"))?,
            (Number(left), "-", Number(right)) => Number(left - right),
            (Number(left), "*", Number(right)) => Number(left * right),
            (Number(left), "/", Number(right)) => Number(left / right),
            (Number(left), "%", Number(right)) => Number(modulo(*left, *right)),
            (Number(left), _, Number(right)) => Bool(satisfies(left.partial_cmp(right), operator)),
            (Text(left), "<" | "<=" | ">" | ">=", Text(right)) => {
                Bool(satisfies(left.partial_cmp(right), operator))
            }
            _ => return self.refuse_operands(describe(left), operator, describe(right)),
        })
    }

    fn refuse_operands(&self, left: &str, operator: Word, right: &str) -> Flow {
        let message = match operator {
            "<" | "<=" | ">" | ">=" => format!("Can't compare {left} with {right}."),
            _ => format!("Can't apply '{operator}' to {left} and {right}."),
        };
        let book_message = match operator {
            "+" => "Operands must be two numbers or two strings.",
            _ => "Operands must be numbers.",
        };
        self.fail_unlike_book(message, book_message)
    }

    pub fn get_item(&self, collection: &Value, index: &Value) -> Flow {
        match collection {
            Value::List(items) => {
                let items = items.borrow();
                Ok(items[self.position("List", index, items.len())?].clone())
            }
            Value::Text(text) => {
                let characters: Vec<char> = text.chars().collect();
                Value::text(
                    &characters[self.position("String", index, characters.len())?].to_string(),
                )
            }
            Value::Map(map) => {
                require(!matches!(index, Value::Number(key) if key.is_nan()))?;
                Ok(map.get(index).unwrap_or_default())
            }
            other => self.fail(format!("Can't index {}.", describe(other))),
        }
    }

    pub fn set_item(&self, collection: &Value, index: &Value, value: Value) -> Flow<()> {
        match (collection, index) {
            (Value::List(items), _) => {
                let position = self.position("List", index, items.borrow().len())?;
                items.borrow_mut()[position] = value;
            }
            (Value::Map(_), Value::Number(key)) if key.is_nan() => {
                return self.fail("A map key can't be NaN.");
            }
            (Value::Map(map), _) => {
                let position = map.position(index);
                let mut entries = map.entries.borrow_mut();
                match position.and_then(|position| entries[position].as_mut()) {
                    Some(entry) => entry.1 = value,
                    None => {
                        // Which zero such a key prints as is left open.
                        require(
                            !matches!(index, Value::Number(key) if key.to_bits() == (-0.0f64).to_bits()),
                        )?;
                        entries.push(Some((index.clone(), value)));
                    }
                }
            }
            (Value::Text(_), _) => return self.fail("Strings are immutable."),
            _ => return self.get_item(collection, index).map(drop),
        }
        Ok(())
    }

    fn position(&self, kind: &str, index: &Value, length: usize) -> Flow<usize> {
        let &Value::Number(index) = index else {
            return self
                .fail(format!("{kind} index must be a whole number, not {}.", describe(index)));
        };
        require(index.is_finite())?;
        if index.fract() != 0.0 {
            return self
                .fail(format!("{kind} index must be a whole number, not {}.", show_number(index)));
        }
        let position = if index < 0.0 { index + length as f64 } else { index };
        if position < 0.0 || position >= length as f64 {
            require(index != 0.0 || index.is_sign_positive())?;
            return self.fail(format!(
                "{kind} index {} is out of range for length {length}.",
                show_number(index)
            ));
        }
        Ok(position as usize)
    }
}

/// A value's kind, as error messages put it.
pub(super) fn describe(value: &Value) -> &'static str {
    match value {
        Value::Nil => "nil",
        Value::Bool(_) => "a bool",
        Value::Number(_) => "a number",
        Value::Text(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
        Value::Range(_) => "a range",
        Value::Closure(_) => "a function",
        Value::Class(_) => "a class",
        Value::Instance(_) => "an instance",
        Value::Fiber(_) => "a fiber",
    }
}

fn modulo(dividend: f64, divisor: f64) -> f64 {
    let remainder = dividend % divisor;
    if remainder == 0.0 {
        0.0f64.copysign(divisor)
    } else if (remainder < 0.0) == (divisor < 0.0) {
        remainder
    } else {
        remainder + divisor
    }
}

fn satisfies(ordering: Option<Ordering>, operator: Word) -> bool {
    match ordering {
        Some(Ordering::Less) => operator.starts_with('<'),
        Some(Ordering::Equal) => operator.ends_with('='),
        Some(Ordering::Greater) => operator.starts_with('>'),
        None => false,
    }
}
