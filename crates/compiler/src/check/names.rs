//! Names and members that don't exist, wrong counts of arguments, and locals that are never read.

use std::sync::Arc;

use cheney_syntax::{Symbol, TokenId};

use super::{File, Owner, StaticType};
use crate::tree::{Expression, ExpressionId, Statement, Variable};

impl File<'_> {
    pub(super) fn check_names(&mut self) {
        let in_function = self.tokens_in_functions();
        for node in self.tree.expressions.iter() {
            match node.kind {
                Expression::Variable(Variable::Global(name)) => {
                    self.check_global(name, node.token, in_function[node.token.index()]);
                }
                Expression::Property(object, _) => self.check_member(object, node.token),
                Expression::Call(callee, arguments) => self.check_call(callee, arguments.len()),
                _ => {}
            }
        }
    }

    /// For each token, whether it is inside a function. Outer functions are stored first, so inner
    /// ones can be skipped.
    fn tokens_in_functions(&self) -> Vec<bool> {
        let mut in_function = vec![false; self.tokens.list.len()];
        for function in self.tree.functions.iter() {
            if !in_function[function.start.index()] {
                in_function[function.start.index()..=function.end.index()].fill(true);
            }
        }
        in_function
    }

    fn check_global(&mut self, name: Symbol, token: TokenId, is_in_function: bool) {
        if self.bindings.outer(name).is_some() {
            return;
        }
        match self.bindings.first_definition(name) {
            None => self.warn(token, |file| {
                let name = file.text(token);
                let advice = file.bindings.environment.variable_advice;
                let hint = advice(name, &mut file.bindings.visible_names(token));
                (format!("Nothing defines '{name}'."), hint)
            }),
            Some(place) if token.index() < place && !is_in_function => self.warn(token, |file| {
                let name = file.text(token);
                let line = file.tokens.list[place].position.line;
                let hint = format!("A file runs from the top, and defines it only on line {line}.");
                (format!("'{name}' is used before it is defined."), Some(hint))
            }),
            Some(_) => {}
        }
    }

    fn check_member(&mut self, object: ExpressionId, token: TokenId) {
        let StaticType::Object(members) = self.bindings.type_of(object) else { return };
        if members.names.contains_key(self.text(token)) {
            return;
        }
        self.warn(token, |file| {
            let name = file.text(token);
            let environment = file.bindings.environment;
            let is_map =
                matches!(&environment.map, StaticType::Object(map) if Arc::ptr_eq(map, &members));
            let hint = match members.owner {
                Owner::Module(_) if name.starts_with('_') => {
                    Some("A name that starts with '_' is private to its module.".to_owned())
                }
                _ if is_map => Some(format!("An entry is written 'map[\"{name}\"]'.")),
                _ => (environment.member_advice)(name, &members),
            };
            let message = match &members.owner {
                Owner::Module(module) => format!("Module '{module}' has no member '{name}'."),
                Owner::Type(type_name) => format!("A {type_name} has no method '{name}'."),
            };
            (message, hint)
        });
    }

    fn check_call(&mut self, callee: ExpressionId, count: usize) {
        let Some((least, most)) = self.bindings.type_of(callee).arity() else { return };
        if (usize::from(least)..=usize::from(most)).contains(&count) {
            return;
        }
        let node = self.tree.expressions[callee];
        self.warn(node.token, |file| {
            let name = match node.kind {
                Expression::Group(_) | Expression::Function(_) => "This function".to_owned(),
                _ => format!("'{}'", file.text(node.token)),
            };
            let wanted = match (least, most) {
                (0, 0) => "no arguments".to_owned(),
                (1, 1) => "1 argument".to_owned(),
                (1, u8::MAX) => "at least 1 argument".to_owned(),
                (_, u8::MAX) if least < most => format!("at least {least} arguments"),
                _ if least == most => format!("{least} arguments"),
                _ if least + 1 == most => format!("{least} or {most} arguments"),
                _ => format!("{least} to {most} arguments"),
            };
            (format!("{name} takes {wanted}, but is given {count}."), None)
        });
    }

    /// Skips parameters and the variables of `for ... in` and `catch`, which are often declared
    /// only because the syntax needs them.
    pub(super) fn check_unused_locals(&mut self) {
        let tree = self.tree;
        let mut reads = vec![0_i32; tree.locals.len()];
        let local_of = |kind| match kind {
            Expression::Variable(Variable::Local(local)) => Some(local.index()),
            _ => None,
        };
        for node in tree.expressions.iter() {
            // An assignment's target is also a `Variable` node, so cancel its read. Assigning `nil`
            // does count as a use: the variable kept an object alive until then.
            if let Expression::Assign { target, operator: None, value } = node.kind
                && let Some(local) = local_of(tree.expressions[target].kind)
                && !matches!(tree.expressions[value].kind, Expression::Nil)
            {
                reads[local] -= 1;
            } else if let Some(local) = local_of(node.kind) {
                reads[local] += 1;
            }
        }
        for node in tree.statements.iter() {
            let variable = match node.kind {
                Statement::Define(variable, _) => variable,
                Statement::Class(class) => tree.classes[class].variable,
                _ => continue,
            };
            if let Variable::Local(local) = variable
                && reads[local.index()] == 0
                && !self.text(node.token).starts_with('_')
            {
                self.warn(node.token, |file| {
                    let name = file.text(node.token);
                    let verb = if tree.locals[local].assigned { "read" } else { "used" };
                    let hint = format!("If that is meant, call it '_{name}'.");
                    (format!("The local '{name}' is never {verb}."), Some(hint))
                });
            }
        }
    }
}
