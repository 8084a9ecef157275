//! Describes what a name stands for. Completion, hover and signatures all show these descriptions.

use std::ops::Range;

use cheney_analysis::{
    Certainty, ClassId, DeclarationKind, DeclaredId, FunctionId, Site, Target, Type, Value,
    VariableId,
};
use cheney_syntax::{Node, View};

use crate::comments::help_for;
use crate::cursor::Cursor;

/// The most bytes of a parameter's default that a label shows.
const LONGEST_DEFAULT: usize = 40;

/// What sort of thing a name stands for, which editors show as an icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Kind {
    Variable,
    Function,
    Class,
    Method,
    Field,
    Module,
    Keyword,
}

/// A description of something that has a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// The name alone.
    pub name: String,
    /// What sort of thing it is.
    pub kind: Kind,
    /// One line that shows it, such as `fun area(shape) -> number`.
    pub label: String,
    /// If it can be called, the bytes of each parameter in the label.
    pub parameters: Option<Vec<Range<usize>>>,
    /// Its help or its comment, as plain text. It may be empty.
    pub help: String,
}

impl Item {
    pub(crate) fn new(name: &str, kind: Kind, label: String, help: String) -> Item {
        Item { name: name.to_owned(), kind, label, parameters: None, help }
    }

    fn add_parameters(&mut self, parameters: impl Iterator<Item = impl AsRef<str>>) {
        let mut ranges = Vec::new();
        self.label.push('(');
        for parameter in parameters {
            let parameter = parameter.as_ref();
            if !ranges.is_empty() {
                self.label.push_str(", ");
            }
            ranges.push(self.label.len()..self.label.len() + parameter.len());
            self.label.push_str(parameter);
        }
        self.label.push(')');
        self.parameters = Some(ranges);
    }

    /// Adds the type of a value, or of a call's result.
    fn add_type(&mut self, name: Option<String>) {
        if let Some(name) = name {
            self.label.push_str(if self.parameters.is_some() { " -> " } else { ": " });
            self.label.push_str(&name);
        }
    }
}

impl<'a> Cursor<'a> {
    pub(crate) fn item(&self, target: Target<'a>) -> Item {
        let program = self.program;
        let name = program.name_of(target);
        let member = |class: Option<ClassId>| match class {
            Some(class) => format!("{}.{name}", program[class].name),
            None => name.to_owned(),
        };
        match target {
            Target::Variable(variable) => self.variable(variable),
            Target::Declared(declared) => self.declared(declared),
            Target::Method(method) => {
                let (label, help) =
                    (member(program[method].class), self.help(program[method].site));
                let mut item = Item::new(name, Kind::Method, label, help);
                self.add_value(
                    &mut item,
                    Value { of: Type::Function(method), certainty: Certainty::Certain },
                );
                item
            }
            Target::Field(store) => {
                let label = member(program.receiver(store).of.instance_class());
                let statement = store.node.holder().and_then(Node::parent);
                let help = statement.map(|node| self.help(Site { node, ..store }));
                let mut item = Item::new(name, Kind::Field, label, help.unwrap_or_default());
                self.add_value(&mut item, program[store.file].value(store.node));
                item
            }
        }
    }

    fn help(&self, Site { file, node }: Site) -> String {
        help_for(self.project.document(file), node)
    }

    fn variable(&self, id: VariableId) -> Item {
        let variable = &self.program[id];
        let (name, value) = (variable.name, self.program.value_of(id));
        let declaration = variable.definitions.last().and_then(|name| name.holder());
        let help = || {
            declaration
                .map_or_else(String::new, |node| self.help(Site { file: variable.file, node }))
        };
        let (kind, label, help) = match declaration.map(Node::view) {
            Some(View::Import { path, .. }) => {
                return Item::new(
                    name,
                    Kind::Module,
                    format!("import {} as {name}", path.text()),
                    help(),
                );
            }
            Some(View::Function(_)) => (Kind::Function, format!("fun {name}"), help()),
            Some(View::Class { .. }) => (Kind::Class, format!("class {name}"), help()),
            Some(View::Var { .. }) => (Kind::Variable, format!("var {name}"), help()),
            _ => (Kind::Variable, name.to_owned(), String::new()),
        };
        let mut item = Item::new(name, kind, label, help);
        self.add_value(&mut item, value);
        if let Some(View::Class { superclass: Some(superclass), .. }) = declaration.map(Node::view)
        {
            item.label += &format!(" < {}", superclass.text());
        }
        item
    }

    fn declared(&self, id: DeclaredId) -> Item {
        let environment = self.program.environment;
        let declared = &environment[id];
        let owner = declared.owner.map(|owner| &environment[owner]);
        let is_of_type = owner.is_some_and(|owner| owner.is_type);
        let (kind, keyword) = match declared.declaration.kind {
            DeclarationKind::Function if is_of_type => (Kind::Method, ""),
            DeclarationKind::Value if is_of_type => (Kind::Field, ""),
            DeclarationKind::Function => (Kind::Function, "fun "),
            DeclarationKind::Value => (Kind::Variable, "var "),
            DeclarationKind::Module => (Kind::Module, "module "),
            DeclarationKind::Class => (Kind::Class, "class "),
        };
        let label = match owner {
            Some(owner) => format!("{}.{}", owner.name, declared.name),
            None => format!("{keyword}{}", declared.name),
        };
        let mut item = Item::new(&declared.name, kind, label, declared.declaration.help.clone());
        self.add_declared(&mut item, id);
        item
    }

    fn add_declared(&self, item: &mut Item, id: DeclaredId) {
        let declaration = &self.program.environment[id].declaration;
        if let Some(parameters) = &declaration.parameters {
            item.add_parameters(parameters.iter());
        }
        if item.kind != Kind::Class && !declaration.gives.is_empty() && declaration.gives != ["nil"]
        {
            item.add_type(Some(declaration.gives.join(" | ")));
        }
    }

    /// Adds the parameters and the result of what can be called, or else the type.
    pub(crate) fn add_value(&self, item: &mut Item, value: Value) {
        match value.of {
            Type::Function(function) => {
                self.add_parameters_of(item, function);
                if !self.program[function].is_initializer() {
                    item.add_type(self.type_name(self.program.result_of(function)));
                }
            }
            Type::Class(class) => match self.program.initializer(class) {
                Some(Type::Function(init)) => self.add_parameters_of(item, init),
                Some(Type::Declared(base)) => self.add_declared(item, base),
                Some(_) => {}
                None => item.add_parameters(std::iter::empty::<&str>()),
            },
            Type::Declared(declared) => self.add_declared(item, declared),
            _ => item.add_type(self.type_name(value)),
        }
    }

    fn add_parameters_of(&self, item: &mut Item, function: FunctionId) {
        let parameters = self.program[function].parts.parameters.parts();
        item.add_parameters(parameters.filter_map(parameter_label));
    }

    fn type_name(&self, value: Value) -> Option<String> {
        let name = match value.of {
            Type::Unknown | Type::Mixed | Type::Nil => return None,
            Type::Position => "position",
            Type::Object(declared) => &self.program.environment[declared].name,
            Type::Instance(class) | Type::Descendant(class) => self.program[class].name,
            Type::Function(_) | Type::Declared(_) => "function",
            Type::Class(_) => "class",
            Type::Module(_) => "module",
        };
        Some(match value.certainty {
            Certainty::Certain => name.to_owned(),
            Certainty::OrNil => format!("{name} | nil"),
            Certainty::Likely => format!("probably {name}"),
        })
    }
}

/// A parameter as a label shows it, on one line.
fn parameter_label(parameter: Node) -> Option<String> {
    let View::Parameter { name, default } = parameter.view() else { return None };
    Some(match default.map(Node::text) {
        None => name.text().to_owned(),
        Some(text) if text.len() > LONGEST_DEFAULT || text.contains('\n') => {
            format!("{} = …", name.text())
        }
        Some(text) => format!("{} = {text}", name.text()),
    })
}
