//! What reading a property gives.

use cheney_syntax::{Node, NodeKind, TokenId};

use super::{Round, usable};
use crate::environment::{Declared, DeclaredId};
use crate::value::{Certainty, Type, Value};

impl Round<'_, '_> {
    pub(super) fn property(&self, node: Node, object: Node, name: TokenId) -> Value {
        let (receiver, name) = (self.value(object), self.program[self.file].word(name));
        let is_called =
            || node.next_sibling().is_some_and(|next| next.kind() == NodeKind::Arguments);
        if receiver.certainty == Certainty::Likely
            && is_called()
            && let Some(method) = self.only_method(name)
        {
            return Value::certain(Type::Declared(method));
        }
        let program = &*self.program;
        let member = match receiver.of {
            Type::Module(file) => program.export(file, name).map(|global| program.value_of(global)),
            Type::Object(_) | Type::Declared(_) => {
                let member = program.environment.member(receiver.of, name);
                member.map(|member| program.environment.value_of(member))
            }
            _ if !self.knows_classes => None,
            Type::Instance(_) | Type::Descendant(_) => self.instance_member(receiver.of, name),
            _ => program.summary.field(None, name),
        };
        match receiver.of {
            Type::Nil => Value::UNKNOWN,
            _ => member.unwrap_or(Value::UNKNOWN).at_most(usable(receiver)),
        }
    }

    fn instance_member(&self, instance: Type, name: &str) -> Option<Value> {
        let program = &*self.program;
        let class = &program[instance.instance_class()?];
        let mut methods = program.methods(instance, name);
        let method = methods.next().map(|method| Value::certain(Type::Function(method)));
        let field = program.summary.field(Some(class.family), name);
        let stray_field = program.summary.field(None, name);
        let may_be_overridden = matches!(instance, Type::Descendant(_))
            && (program.stray_methods.contains(name) || !program[class.site.file].is_closed);
        match (field, method) {
            (Some(field), None)
                if !class.has_unknown_base() && !program.stray_methods.contains(name) =>
            {
                let joined = stray_field.map_or(field, |stray| field.or(stray));
                Some(if joined.of == Type::Mixed { field.as_guess() } else { joined })
            }
            (None, Some(method))
                if stray_field.is_none() && methods.next().is_none() && !may_be_overridden =>
            {
                Some(method)
            }
            _ => field.or(method).or(stray_field).map(Value::as_guess),
        }
    }

    pub(super) fn super_method(&self, node: Node, name: TokenId) -> Value {
        let program = &*self.program;
        let name = program[self.file].word(name);
        let class = self.class_around(node).filter(|_| self.knows_classes);
        let method = match class.and_then(|class| program.written_superclass(class)) {
            Some(Type::Class(superclass)) if name == "init" => program.initializer(superclass),
            Some(Type::Class(superclass)) => program.method(superclass, name).map(Type::Function),
            base @ Some(Type::Declared(_)) if name == "init" => base,
            _ => None,
        };
        method.filter(|&method| method != Type::Unknown).map_or(Value::UNKNOWN, Value::certain)
    }

    /// The library's method that a call must reach, whatever its receiver is. That takes a name
    /// which the program gives to no member, and whose every method in the library is alike.
    ///
    /// Where unseen code may pass its own objects, it also takes a name with one usual meaning, such
    /// as `len` or `indexOf`.
    fn only_method(&self, name: &str) -> Option<DeclaredId> {
        let (program, environment) = (&*self.program, self.program.environment);
        let types = &environment.types;
        let search = environment.member(types.string, name);
        let search = search.filter(|&method| environment[method].gives.of == Type::Position);
        let method = search.or_else(|| environment.member(types.list, name))?;
        let shape = |it: &Declared| (it.arity, it.gives, it.declaration.is_pure);
        let is_alike =
            |&other: &DeclaredId| shape(&environment[other]) == shape(&environment[method]);
        let is_usual = search.is_some() || environment.is_on_all_collections(name);
        let is_only = (program[self.file].is_closed || is_usual)
            && !program.may_be_field(name)
            && !program.member_names.methods.contains_key(name)
            && environment.members_named(name).iter().all(is_alike);
        is_only.then_some(method)
    }
}
