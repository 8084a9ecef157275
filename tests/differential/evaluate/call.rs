//! Calls, closures and method lookup.

use std::rc::Rc;

use super::operator::describe;
use super::value::{Class, Closure, Instance, Value};
use super::{Exit, Flow, Scope, require};
use crate::tree::{Function, Name, Word};

/// Deeper than this, a generated program is most likely recursing without end.
const DEPTH_LIMIT: u32 = 60;

impl Scope {
    pub fn close_over(&self, name: String, function: &Rc<Function>) -> Value {
        Value::Closure(Rc::new(Closure {
            name,
            function: Rc::clone(function),
            scope: self.clone(),
        }))
    }

    pub async fn call(&self, callee: Value, arguments: Vec<Value>) -> Flow {
        match callee {
            Value::Closure(closure) => self.enter(&closure, arguments).await,
            Value::Class(class) => {
                let instance = Value::Instance(Rc::new(Instance {
                    class: Rc::clone(&class),
                    fields: Default::default(),
                }));
                let initialiser =
                    bind(&class, "init", &instance).expect("every generated class has init");
                Box::pin(self.call(initialiser, arguments)).await?;
                Ok(instance)
            }
            other => self.fail_unlike_book(
                format!("Can't call {}.", describe(&other)),
                "Can only call functions and classes.",
            ),
        }
    }

    async fn enter(&self, closure: &Closure, arguments: Vec<Value>) -> Flow {
        let Function { line, parameters, defaults, body } = &*closure.function;
        let (most, given) = (parameters.len(), arguments.len());
        let least = most - defaults.len();
        if !(least..=most).contains(&given) {
            let expected = match defaults.len() {
                0 => most.to_string(),
                1 => format!("{least} or {most}"),
                _ => format!("{least} to {most}"),
            };
            let callee = match closure.name.as_str() {
                "" => "The function".to_owned(),
                name => format!("{name}()"),
            };
            let plural = if most == 1 { "" } else { "s" };
            return self.fail_unlike_book(
                format!("{callee} takes {expected} argument{plural} but got {given}."),
                &format!("Expected {expected} arguments but got {given}."),
            );
        }
        require(self.depth < DEPTH_LIMIT)?;
        let mut scope = Self { depth: self.depth + 1, line: line.get(), ..closure.scope.clone() };
        for (name, value) in parameters.iter().zip(arguments) {
            scope.declare(*name, value);
        }
        for (name, default) in parameters[given..].iter().zip(&defaults[given - least..]) {
            scope.declare(*name, scope.evaluate(default).await?);
        }
        match scope.block(body).await {
            Ok(()) => Ok(Value::Nil),
            Err(Exit::Return(value)) => Ok(value),
            Err(exit) => Err(exit),
        }
    }

    pub fn get_property(&self, object: &Value, name: Word) -> Flow {
        let Value::Instance(instance) = object else {
            let message = match object {
                Value::Number(_) => format!("A number has no method '{name}'."),
                Value::Text(_) => format!("A string has no method '{name}'."),
                other => format!("Can't read '{name}' of {}.", describe(other)),
            };
            return self.fail_unlike_book(message, "Only instances have properties.");
        };
        let field = instance.fields.borrow().get(name).cloned();
        match field.or_else(|| bind(&instance.class, name, object)) {
            Some(value) => Ok(value),
            None => {
                let class = &instance.class.declaration.name;
                self.fail_unlike_book(
                    format!("An instance of {class} has no field or method '{name}'."),
                    &format!("Undefined property '{name}'."),
                )
            }
        }
    }

    pub fn super_method(&self, name: Word) -> Flow {
        let Value::Class(superclass) = self.variable(Name::SUPER)?.borrow().clone() else {
            unreachable!("a superclass is a class");
        };
        bind(&superclass, name, &self.variable(Name::THIS)?.borrow()).ok_or(Exit::Unsuitable)
    }

    /// The text that `str` and templates make of a value.
    pub async fn stringify(&self, value: Value) -> Flow<String> {
        if let Value::Instance(instance) = &value
            && let Some(method) = bind(&instance.class, "toString", &value)
        {
            return self.call(method, Vec::new()).await?.show();
        }
        value.show()
    }
}

/// The method that `class` has or inherits, as a closure in which `this` is `receiver`.
fn bind(class: &Class, name: Word, receiver: &Value) -> Option<Value> {
    let methods = &class.declaration.methods;
    let Some((_, function)) = methods.iter().find(|(method, _)| *method == name) else {
        return bind(class.superclass.as_ref()?, name, receiver);
    };
    let mut scope = class.scope.clone();
    scope.declare(Name::THIS, receiver.clone());
    if let Some(superclass) = &class.superclass {
        scope.declare(Name::SUPER, Value::Class(Rc::clone(superclass)));
    }
    Some(scope.close_over(format!("{}.{name}", class.declaration.name), function))
}
