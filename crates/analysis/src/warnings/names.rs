//! Names and members that don't exist, wrong counts of arguments, and locals that are never read.

use cheney_syntax::{Node, NodeKind, TokenId, View};

use super::{Check, Words, capitalised};
use crate::declarations::{Arity, DeclarationKind};
use crate::program::VariableId;
use crate::value::Type;

impl<'a> Check<'_, 'a> {
    pub(super) fn global(&mut self, node: Node<'a>) {
        let Some(variable) = self.file.variable(node).map(|id| &self.program[id]) else { return };
        if variable.scope.is_some() || variable.outer.is_some() {
            return;
        }
        let (name, token) = (variable.name, node.token());
        match variable.definitions.first() {
            None => self.warn(token, |check| {
                (format!("Nothing defines '{name}'."), check.variable_advice(name, token))
            }),
            Some(first) if token < first.token() && self.file.function(node).is_none() => {
                let line = self.line(first.token());
                self.warn(token, |_| {
                    let hint =
                        format!("A file runs from the top, and defines it only on line {line}.");
                    (format!("'{name}' is used before it is defined."), Some(hint))
                });
            }
            Some(_) => {}
        }
    }

    fn variable_advice(&self, name: &str, token: TokenId) -> Option<String> {
        let (program, environment) = (self.program, self.program.environment);
        if let Some(word) = (environment.advice.word_for)(name) {
            return Some(format!("Did you mean '{word}'?"));
        }
        let function = self.file.function(self.file.source.tree.owner(token));
        if let Some(class) = function.and_then(|function| program[function].class)
            && program.instance_members(class).any(|member| program.name_of(member) == name)
        {
            return Some(format!("Did you mean 'this.{name}'?"));
        }
        let own = program.visible(self.id, token).map(|variable| program[variable].name);
        let outer = environment.names(self.file.source.is_entry).map(|id| &*environment[id].name);
        (environment.advice.nearest)(name, &mut outer.chain(own))
    }

    /// Checks a member of a module, or of a value of a declared type.
    pub(super) fn member(&mut self, object: Node<'a>, token: TokenId) {
        let (program, environment) = (self.program, self.program.environment);
        let (receiver, name) = (self.sure_type(object), self.text(token));
        let module = match receiver {
            _ if environment.member(receiver, name).is_some() => return,
            Type::Module(file) if program.export(file, name).is_none() => {
                Some(program[file].source.name)
            }
            Type::Declared(id) if environment[id].declaration.kind == DeclarationKind::Module => {
                Some(&*environment[id].name)
            }
            Type::Object(_) => None,
            _ => return,
        };
        self.warn(token, |check| match module {
            Some(module) => check.missing_from_module(receiver, module, name),
            None => check.missing_from_type(receiver, name),
        });
    }

    fn missing_from_module(&self, receiver: Type, module: &str, name: &str) -> Words {
        let hint = match name.starts_with('_') {
            true => Some("A name that starts with '_' is private to its module.".to_owned()),
            false => self.nearest_member(receiver, name),
        };
        (format!("Module '{module}' has no member '{name}'."), hint)
    }

    fn missing_from_type(&self, receiver: Type, name: &str) -> Words {
        let environment = self.program.environment;
        let Type::Object(id) = receiver else { unreachable!("only an object has a declared type") };
        let hint = match (environment.advice.method_for)(&environment[id].name, name) {
            _ if receiver == self.types.map => {
                Some(format!("An entry is written 'map[\"{name}\"]'."))
            }
            Some(method) => Some(format!("Did you mean '{method}'?")),
            None => self.nearest_member(receiver, name),
        };
        let is_property = |&member| environment[member].declaration.kind == DeclarationKind::Value;
        let member =
            if environment[id].members.values().any(is_property) { "member" } else { "method" };
        (format!("{} has no {member} '{name}'.", capitalised(&self.described(receiver))), hint)
    }

    pub(super) fn nearest_member(&self, receiver: Type, name: &str) -> Option<String> {
        let members = self.program.members(receiver)?.into_iter();
        let mut names: Vec<_> = members.map(|member| self.program.name_of(member)).collect();
        names.sort_unstable();
        names.dedup();
        (self.program.environment.advice.nearest)(name, &mut names.into_iter())
    }

    pub(super) fn argument_count(&mut self, callee: Node<'a>, count: usize) {
        let arity = self.program.arity(self.sure_type(callee));
        let Some(arity) = arity.or_else(|| self.arity_of_methods(callee, count)) else { return };
        if arity.allows(count) {
            return;
        }
        self.warn(callee.token(), |check| {
            let name = match callee.kind() {
                NodeKind::Variable | NodeKind::Property | NodeKind::Super => {
                    format!("'{}'", check.text(callee.token()))
                }
                _ => "This function".to_owned(),
            };
            (format!("{name} takes {arity}, but is given {count}."), None)
        });
    }

    /// For a method that subclasses may override, the arity of one that takes `count` arguments, or
    /// else of the nearest.
    fn arity_of_methods(&self, callee: Node<'a>, count: usize) -> Option<Arity> {
        let View::Property { object, name: Some(name) } = callee.view() else { return None };
        let (receiver, name) = (self.sure_type(object), self.text(name));
        let program = self.program;
        let class = receiver.instance_class()?;
        if program.method(class, name).is_none() || self.may_have_other(class, name) {
            return None;
        }
        let arities = || program.methods(receiver, name).map(|method| program[method].arity());
        arities().find(|arity| arity.allows(count)).or_else(|| arities().next())
    }

    /// Skips parameters and the variables of patterns, `for ... in` and `catch`, which are often
    /// declared only because the syntax needs them.
    pub(super) fn unused_locals(&mut self) {
        for variable in
            self.file.variables.clone().map(|index| &self.program[VariableId::new(index)])
        {
            let (name, &[definition]) = (variable.name, &variable.definitions[..]) else {
                continue;
            };
            let declaration = definition.parent().map(Node::kind);
            if variable.scope.is_some()
                && !variable.is_read
                && !name.starts_with('_')
                && matches!(declaration, Some(NodeKind::Var | NodeKind::Function | NodeKind::Class))
            {
                self.warn(definition.token(), |_| {
                    let verb = if variable.is_assigned { "read" } else { "used" };
                    let hint = format!("If that is meant, call it '_{name}'.");
                    (format!("The local '{name}' is never {verb}."), Some(hint))
                });
            }
        }
    }
}
