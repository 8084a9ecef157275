//! Evaluates expressions, strictly from left to right.

use std::pin::Pin;
use std::rc::Rc;

use super::operator::describe;
use super::value::Value;
use super::{Flow, Scope};
use crate::tree::{Expression, Name, Place, Word};

/// A place whose subexpressions have been evaluated.
enum Address {
    Variable(Name),
    Property(Value, Word),
    Item(Value, Value),
}

impl Scope {
    pub fn evaluate<'a>(
        &'a self,
        expression: &'a Expression,
    ) -> Pin<Box<dyn Future<Output = Flow> + 'a>> {
        Box::pin(self.evaluate_unboxed(expression))
    }

    async fn evaluate_unboxed(&self, expression: &Expression) -> Flow {
        self.step()?;
        match expression {
            Expression::Nil => Ok(Value::Nil),
            Expression::Bool(value) => Ok(Value::Bool(*value)),
            Expression::Number(value) => Ok(Value::Number(*value)),
            Expression::Text(text) => Value::text(text),
            Expression::Template(parts) => {
                let mut text = String::new();
                for part in parts {
                    text += &self.stringify(self.evaluate(part).await?).await?;
                }
                Value::text(&text)
            }
            Expression::List(items) => self.evaluate_all(items).await.map(Value::list),
            Expression::Map(entries) => {
                let map = Value::Map(Rc::default());
                for (key, value) in entries {
                    self.set_item(&map, &self.evaluate(key).await?, self.evaluate(value).await?)?;
                }
                Ok(map)
            }
            Expression::Arrow(function) => Ok(self.close_over(String::new(), function)),
            Expression::Read(place) => self.load(&self.address(place).await?),
            Expression::Assign(place, operator, value) => {
                self.assign(place, *operator, value).await
            }
            Expression::Unpack(pattern, value) => {
                let value = self.evaluate(value).await?;
                for (place, part) in self.unpack(pattern, &value)? {
                    self.store(self.address(place).await?, part)?;
                }
                Ok(value)
            }
            Expression::Unary(operator, operand) => {
                self.unary(operator, &self.evaluate(operand).await?)
            }
            Expression::Binary(left, operator, right) => {
                let left = self.evaluate(left).await?;
                match (*operator, left.is_true()) {
                    ("or", true) | ("and", false) => Ok(left),
                    ("or" | "and", _) => self.evaluate(right).await,
                    _ => self.binary(&left, operator, &self.evaluate(right).await?),
                }
            }
            Expression::Conditional(parts) => {
                let branch = if self.evaluate(&parts[0]).await?.is_true() { 1 } else { 2 };
                self.evaluate(&parts[branch]).await
            }
            Expression::Call(callee, arguments) => {
                self.call(self.evaluate(callee).await?, self.evaluate_all(arguments).await?).await
            }
            Expression::Invoke(receiver, method, arguments) => {
                let receiver = self.evaluate(receiver).await?;
                let arguments = self.evaluate_all(arguments).await?;
                match receiver {
                    Value::Instance(_) => {
                        self.call(self.get_property(&receiver, method)?, arguments).await
                    }
                    _ => self.library_method(&receiver, method, &arguments).await,
                }
            }
            Expression::Super(method) => self.super_method(method),
            Expression::Builtin(name, arguments) => {
                self.builtin(name, &self.evaluate_all(arguments).await?).await
            }
        }
    }

    async fn evaluate_all(&self, expressions: &[Expression]) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for expression in expressions {
            values.push(self.evaluate(expression).await?);
        }
        Ok(values)
    }

    async fn address(&self, place: &Place) -> Flow<Address> {
        Ok(match place {
            Place::Variable(name) => Address::Variable(*name),
            Place::Property(object, name) => Address::Property(self.evaluate(object).await?, name),
            Place::Item(collection, index) => {
                Address::Item(self.evaluate(collection).await?, self.evaluate(index).await?)
            }
        })
    }

    fn load(&self, address: &Address) -> Flow {
        match address {
            Address::Variable(name) => Ok(self.variable(*name)?.borrow().clone()),
            Address::Property(object, name) => self.get_property(object, name),
            Address::Item(collection, index) => self.get_item(collection, index),
        }
    }

    async fn assign(&self, place: &Place, operator: Option<Word>, value: &Expression) -> Flow {
        let address = self.address(place).await?;
        let value = match operator {
            Some(operator) => {
                self.binary(&self.load(&address)?, operator, &self.evaluate(value).await?)?
            }
            None => self.evaluate(value).await?,
        };
        self.store(address, value)
    }

    fn store(&self, address: Address, value: Value) -> Flow {
        match address {
            Address::Variable(name) => *self.variable(name)?.borrow_mut() = value.clone(),
            Address::Property(Value::Instance(instance), name) => {
                instance.fields.borrow_mut().insert(name, value.clone());
            }
            Address::Property(object, name) => {
                let message = format!("Can't set '{name}' on {}.", describe(&object));
                return self.fail_unlike_book(message, "Only instances have fields.");
            }
            Address::Item(collection, index) => {
                self.set_item(&collection, &index, value.clone())?
            }
        }
        Ok(value)
    }
}
