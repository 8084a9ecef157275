//! Class declarations.

use super::{Expected, Failed, Parsed, Parser};
use crate::arena::List;
use crate::lexer::{Kind, TokenId};
use crate::resolver::Scope;
use crate::symbols::Symbol;
use crate::tree::{Class, Expression, ExpressionId, Role, Statement, StatementId, Variable};

impl Parser<'_> {
    pub(super) fn class_declaration(&mut self) -> Parsed<StatementId> {
        let start = self.methods.len();
        let class = self.class_heading()?;
        self.class_body();
        self.close_class(class, start)
    }

    /// Reads as far as the first method. After an error, it still tries to find the body.
    fn class_heading(&mut self) -> Parsed<Option<StatementId>> {
        let depth = self.resolver.depth();
        let class = self.checked_class_heading();
        if class.is_err() {
            self.find_class_body()?;
            self.resolver.abandon(depth);
            self.resolver.begin(Scope::Class { inherits: true });
        }
        Ok(class.ok())
    }

    fn checked_class_heading(&mut self) -> Parsed<StatementId> {
        let (name, variable) = self.declared_variable("Expect class name.")?;
        let inherits = self.take(Kind::Less);
        let superclass = inherits.then(|| self.superclass(name)).transpose()?;
        self.expect(Kind::LeftBrace, "Expect '{' before class body.")?;
        self.resolver.begin(Scope::Class { inherits });
        let superclass = superclass.map(|value| (value, self.bind_keyword(Symbol::SUPER)));
        let class = self.tree.classes.add(Class {
            name: self.tokens[name].symbol,
            variable,
            superclass,
            methods: List::default(),
        });
        Ok(self.add_statement(name, Statement::Class(class)))
    }

    /// A name, or a module's member such as `shapes.Shape`.
    fn superclass(&mut self, class: TokenId) -> Parsed<ExpressionId> {
        let token = self.expect(Kind::Identifier, "Expect superclass name.")?;
        let name = self.tokens[token].symbol;
        let variable = if name == self.tokens[class].symbol && !self.at(Kind::Dot) {
            self.report(token, "A class can't inherit from itself.");
            Variable::Global(name)
        } else {
            self.resolve(name, token)
        };
        let mut superclass = self.add_expression(token, Expression::Variable(variable));
        while self.at(Kind::Dot) {
            superclass = self.property(superclass)?;
        }
        Ok(superclass)
    }

    fn class_body(&mut self) {
        let mut recovering = false;
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            let start = self.checkpoint();
            recovering = self.method(recovering).is_err();
            if recovering {
                self.recover_in_class(start);
            }
        }
    }

    /// Parses one method. `recovering` means that the last member had an error, perhaps because the
    /// class has no `}`, so only a clear start of a method is tried.
    fn method(&mut self, recovering: bool) -> Parsed<()> {
        if recovering && !(self.at(Kind::Identifier) && self.peek(1).kind == Kind::LeftParen) {
            return Err(Failed);
        }
        let is_initializer = self.current().symbol == Symbol::INIT;
        if !self.take(Kind::Identifier) {
            return Err(self.fail_expecting(Expected::MethodName, "Expect method name."));
        }
        let method =
            self.function(if is_initializer { Role::Initializer } else { Role::Method })?;
        self.methods.push(method);
        Ok(())
    }

    fn close_class(&mut self, statement: Option<StatementId>, start: usize) -> Parsed<StatementId> {
        let end = self.expect(Kind::RightBrace, "Expect '}' after class body.")?;
        self.resolver.end(self.here());
        self.resolver.initialize();
        let methods = self.tree.function_lists.add_tail(&mut self.methods, start);
        let Some(statement) = statement else {
            return Ok(self.add_block(end, self.statements.len()));
        };
        if let Statement::Class(class) = self.tree.statements[statement].kind {
            self.tree.classes[class].methods = methods;
        }
        Ok(statement)
    }
}
