//! Executes statements.

use std::pin::Pin;
use std::rc::Rc;

use super::operator::describe;
use super::value::{Class, Value};
use super::{Exit, Flow, Scope, require};
use crate::tree::{self, Action, Expression, Name, Place, Statement};

impl Scope {
    pub fn block<'a>(
        &'a self,
        body: &'a [Statement],
    ) -> Pin<Box<dyn Future<Output = Flow<()>> + 'a>> {
        Box::pin(async move {
            let mut scope = self.clone();
            for statement in body {
                scope.line = statement.line.get();
                scope.execute(&statement.action).await?;
            }
            Ok(())
        })
    }

    async fn execute(&mut self, action: &Action) -> Flow<()> {
        match action {
            Action::Evaluate(expression) => drop(self.evaluate(expression).await?),
            Action::Print(expression) => self.print(self.evaluate(expression).await?.show()?),
            // An anonymous function takes the name of the variable that it initialises.
            Action::Var(name, Expression::Arrow(function)) => {
                let closure = self.close_over(name.to_string(), function);
                self.declare(*name, closure);
            }
            Action::Var(name, expression) => {
                let value = self.evaluate(expression).await?;
                self.declare(*name, value);
            }
            Action::VarPattern(pattern, value) => {
                let value = self.evaluate(value).await?;
                for (place, part) in self.unpack(pattern, &value)? {
                    let Place::Variable(name) = place else { unreachable!("it declares names") };
                    self.declare(*name, part);
                }
            }
            Action::Fun(name, function) => {
                self.declare(*name, Value::Nil);
                self.variable(*name)?.replace(self.close_over(name.to_string(), function));
            }
            Action::Class(class) => self.declare_class(class)?,
            Action::Block(body) => self.block(body).await?,
            Action::If(condition, then, otherwise) => {
                let holds = self.evaluate(condition).await?.is_true();
                self.block(if holds { then } else { otherwise }).await?;
            }
            Action::While(condition, body) => {
                while self.evaluate(condition).await?.is_true() && self.pass(body).await? {}
            }
            Action::For(counter, clauses, body) => {
                let [start, condition, step] = &**clauses;
                self.declare(*counter, self.evaluate(start).await?);
                while self.evaluate(condition).await?.is_true() && self.pass(body).await? {
                    self.evaluate(step).await?;
                }
            }
            Action::ForIn(key, item, sequence, body) => {
                self.for_in(*key, *item, sequence, body).await?
            }
            Action::Try(body, catch, finally) => {
                self.attempt(body, catch.as_deref(), finally.as_deref()).await?
            }
            Action::CatchError(body, catch) => match self.block(body).await {
                Err(Exit::Error { message, line, .. }) => {
                    self.print(format!("[line {line}] {message}"));
                    self.block(catch).await?;
                }
                outcome => outcome?,
            },
            Action::Break => return Err(Exit::Break),
            Action::Continue => return Err(Exit::Continue),
            Action::Return(None) => return Err(Exit::Return(Value::Nil)),
            Action::Return(Some(value)) => return Err(Exit::Return(self.evaluate(value).await?)),
            Action::Throw(value) => {
                return Err(Exit::Throw(self.evaluate(value).await?.show()?, self.line));
            }
        }
        Ok(())
    }

    fn declare_class(&mut self, declaration: &Rc<tree::Class>) -> Flow<()> {
        let mut superclass = None;
        if let Some(name) = declaration.superclass
            && let Value::Class(class) = &*self.variable(name)?.borrow()
        {
            superclass = Some(Rc::clone(class));
        }
        let class = Class { declaration: Rc::clone(declaration), superclass, scope: self.clone() };
        self.declare(declaration.name, Value::Class(Rc::new(class)));
        Ok(())
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    async fn pass(&self, body: &[Statement]) -> Flow<bool> {
        self.step()?;
        match self.block(body).await {
            Ok(()) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    async fn attempt(
        &self,
        body: &[Statement],
        catch: Option<&[Statement]>,
        finally: Option<&[Statement]>,
    ) -> Flow<()> {
        let mut result = self.block(body).await;
        let caught = match &result {
            Err(Exit::Throw(shown, _)) => Some(shown.clone()),
            Err(Exit::Error { message, line, .. }) => Some(format!("[line {line}] {message}")),
            _ => None,
        };
        if let (Some(caught), Some(catch)) = (caught, catch) {
            self.print(caught);
            result = self.block(catch).await;
        }
        require(!matches!(result, Err(Exit::Unsuitable)))?;
        self.block(finally.unwrap_or_default()).await?;
        result
    }

    async fn for_in(
        &self,
        key_name: Option<Name>,
        item_name: Name,
        sequence: &Expression,
        body: &[Statement],
    ) -> Flow<()> {
        let sequence = self.evaluate(sequence).await?;
        let size = |map: &super::value::Map| map.entries.borrow().len();
        let first_size = if let Value::Map(map) = &sequence { size(map) } else { 0 };
        for position in 0.. {
            let (key, item) = match &sequence {
                Value::Map(map) if size(map) != first_size => {
                    return self.fail("Can't add a key to a map while iterating over it.");
                }
                Value::Map(map) => match map.entries.borrow().get(position).cloned() {
                    Some(Some((key, _))) if key_name.is_none() => (Value::Nil, key),
                    Some(Some(entry)) => entry,
                    Some(None) => continue,
                    None => break,
                },
                _ => match self.item_at(&sequence, position)? {
                    Some(item) => (Value::count(position), item),
                    None => break,
                },
            };
            let mut scope = self.clone();
            if let Some(name) = key_name {
                scope.declare(name, key);
            }
            scope.declare(item_name, item);
            if !scope.pass(body).await? {
                break;
            }
        }
        Ok(())
    }

    fn item_at(&self, sequence: &Value, position: usize) -> Flow<Option<Value>> {
        Ok(match sequence {
            Value::List(items) => items.borrow().get(position).cloned(),
            Value::Text(text) => text
                .chars()
                .nth(position)
                .map(|character| Value::Text(character.to_string().into())),
            &Value::Range([start, end, step]) => {
                let number = start + step * position as f64;
                ((end - number) * step > 0.0).then_some(Value::Number(number))
            }
            Value::Fiber(fiber) => {
                require(!fiber.is_done())?;
                Some(self.resume(fiber, Value::Nil)?).filter(|_| !fiber.is_done())
            }
            other => return self.fail(format!("Can't iterate over {}.", describe(other))),
        })
    }
}
