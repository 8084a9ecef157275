//! Lowers the declarations of variables, functions, classes and imports.

use cheney_syntax::{FunctionView, Node, NodeKind, Symbol, TokenId, View};

use super::{Lowerer, Outcome, Scope};
use crate::arena::List;
use crate::tree::{
    Class, Expression, ExpressionId, Function, FunctionId, LocalId, Parameter, Role, Statement,
    StatementId, Variable,
};

impl Lowerer<'_> {
    /// Declares the name of a variable, a function or a class, which has no value yet.
    pub(super) fn declare_first_part(&mut self, declaration: Node) {
        if let Some(name) = declaration.parts().next() {
            self.declare_target(name);
        }
    }

    pub(super) fn declare(&mut self, name: Node) {
        if name.kind() != NodeKind::Name {
            return;
        }
        let symbol = self.symbol(name);
        if self.resolver.is_taken(symbol) {
            self.report(name.token(), "Already a variable with this name in this scope.");
        }
        let variable = match self.resolver.depth() {
            0 => Variable::Global(symbol),
            _ => Variable::Local(self.resolver.declare(symbol, name.token())),
        };
        self.set_outcome(name, Outcome::Variable(variable));
    }

    /// Declares a local that has its value from the start.
    pub(super) fn bind(&mut self, name: Node) {
        self.declare(name);
        self.resolver.initialize();
    }

    /// Declares `this` or `super`.
    fn bind_keyword(&mut self, name: Symbol, token: TokenId) -> LocalId {
        let local = self.resolver.declare(name, token);
        self.resolver.initialize();
        local
    }

    pub(super) fn leave_variable(&mut self, name: Node, value: Option<Node>) -> StatementId {
        let value = match value {
            Some(value) => self.expression(value),
            None => self.add_expression(name.token(), Expression::Nil),
        };
        if name.kind() != NodeKind::Pattern {
            return self.define(name, value);
        }
        self.resolver.initialize();
        let pattern = self.declared_target(name);
        self.add_statement(name.start().previous(), Statement::DefinePattern(pattern, value))
    }

    fn define(&mut self, name: Node, value: ExpressionId) -> StatementId {
        if let Expression::Function(function) = self.tree.expressions[value].kind {
            self.tree.functions[function].name = self.symbol(name);
        }
        self.resolver.initialize();
        self.add_statement(name.token(), Statement::Define(self.variable(name), value))
    }

    pub(super) fn enter_function(&mut self, node: Node) {
        let parts = node.as_function().expect("only functions are entered here");
        let start = parts.parameters.start().previous();
        let (name, role) = match node.kind() {
            NodeKind::Method if self.symbol(node) == Symbol::INIT => {
                (Symbol::INIT, Role::Initializer)
            }
            NodeKind::Method => (self.symbol(node), Role::Method),
            _ => (Symbol::EMPTY, Role::Function),
        };
        if node.kind() == NodeKind::Function {
            self.declare_first_part(node);
        }
        self.resolver.begin(Scope::Function(role));
        let this = (role != Role::Function).then(|| self.bind_keyword(Symbol::THIS, start));
        let function = self.tree.functions.add(Function {
            name,
            role,
            this,
            parameters: List::default(),
            body: List::default(),
            end: node.end().previous(),
        });
        self.set_outcome(node, Outcome::Function(function));
    }

    fn function(&self, node: Node) -> FunctionId {
        match self.outcome(node) {
            Outcome::Function(function) => function,
            _ => unreachable!("a function is added when it is entered"),
        }
    }

    pub(super) fn leave_function(&mut self, node: Node, parts: FunctionView) -> FunctionId {
        self.resolver.end();
        let body = if parts.body.kind() == NodeKind::Block {
            self.statement_list(parts.body.parts())
        } else {
            let arrow = parts.parameters.end();
            let value = self.expression(parts.body);
            let statement = self.add_statement(arrow, Statement::Return(Some(value)));
            self.statements.push(statement);
            self.tree.statement_lists.add_all(&mut self.statements)
        };
        let function = self.function(node);
        self.tree.functions[function].parameters = self.parameters(parts.parameters);
        self.tree.functions[function].body = body;
        function
    }

    fn parameters(&mut self, list: Node) -> List<Parameter> {
        let first = self.tree.parameters.len();
        let mut follows_default = false;
        for parameter in list.parts() {
            let View::Parameter { name, default } = parameter.view() else { continue };
            if follows_default && default.is_none() {
                self.report(name.token(), "A parameter needs a default if an earlier one has one.");
            }
            follows_default = default.is_some();
            let local = self.local(name).expect("a parameter is a local");
            let default = default.map(|default| self.expression(default));
            self.tree.parameters.add(Parameter { local, default });
        }
        self.tree.parameters.since(first)
    }

    pub(super) fn leave_function_declaration(
        &mut self,
        node: Node,
        parts: FunctionView,
    ) -> StatementId {
        let name = parts.name.expect("a declaration has a name");
        let function = self.leave_function(node, parts);
        let value = self.add_expression(name.token(), Expression::Function(function));
        self.define(name, value)
    }

    pub(super) fn enter_class(&mut self, node: Node) {
        self.declare_first_part(node);
        if let View::Class { name, superclass: Some(superclass), .. } = node.view()
            && superclass.kind() == NodeKind::Variable
            && self.symbol(superclass) == self.symbol(name)
        {
            self.report(superclass.token(), "A class can't inherit from itself.");
            // So that reading the name isn't a second error.
            self.resolver.initialize();
        }
    }

    /// Adds a class, whose superclass has been lowered, and opens the scope of its methods.
    pub(super) fn enter_methods(&mut self, methods: Node) {
        let node = methods.parent().expect("methods are in a class");
        let View::Class { name, superclass, .. } = node.view() else {
            unreachable!("methods are in a class");
        };
        // A heading with an error may have meant to name a superclass.
        let has_error = node.children().any(|child| child.kind() == NodeKind::Error);
        self.resolver.begin(Scope::Class { inherits: superclass.is_some() || has_error });
        let superclass = superclass.map(|superclass| {
            (self.expression(superclass), self.bind_keyword(Symbol::SUPER, methods.start()))
        });
        let class = self.tree.classes.add(Class {
            name: self.symbol(name),
            variable: self.variable(name),
            superclass,
            methods: List::default(),
        });
        self.set_outcome(methods, Outcome::Class(class));
    }

    pub(super) fn leave_class(&mut self, name: Node, methods: Node) -> StatementId {
        self.resolver.initialize();
        let Outcome::Class(class) = self.outcome(methods) else {
            return self.statement(methods);
        };
        let mut functions = methods.parts().map(|method| self.function(method)).collect();
        self.tree.classes[class].methods = self.tree.function_lists.add_all(&mut functions);
        self.add_statement(name.token(), Statement::Class(class))
    }

    pub(super) fn import(&mut self, node: Node, path: Node, name: Node) -> StatementId {
        let index = self.tree.imports.len() as u32;
        let is_top_level = node.parent().is_some_and(|parent| parent.kind() == NodeKind::File);
        if is_top_level && name.kind() == NodeKind::Name {
            self.tree.imports.push(path.token());
        }
        self.add_statement(path.token(), Statement::Import(index, self.symbol(name)))
    }
}
