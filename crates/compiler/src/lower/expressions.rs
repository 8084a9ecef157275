//! Lowers expressions.

use cheney_bytecode::Instruction;
use cheney_syntax::{Node, Parts, Symbol, TokenId, TokenKind, View};

use super::Lowerer;
use crate::arena::List;
use crate::tree::{Expression, ExpressionId, Variable};

/// The instruction that a binary operator or a compound assignment computes with.
fn instruction(operator: TokenKind) -> Option<Instruction> {
    use TokenKind::*;
    Some(match operator {
        Plus | PlusEqual => Instruction::Add,
        Minus | MinusEqual => Instruction::Subtract,
        Star | StarEqual => Instruction::Multiply,
        Slash | SlashEqual => Instruction::Divide,
        Percent | PercentEqual => Instruction::Modulo,
        EqualEqual => Instruction::Equal,
        BangEqual => Instruction::NotEqual,
        Less => Instruction::Less,
        LessEqual => Instruction::LessEqual,
        Greater => Instruction::Greater,
        GreaterEqual => Instruction::GreaterEqual,
        _ => return None,
    })
}

impl Lowerer<'_> {
    pub(super) fn lower_expression(&mut self, node: Node, view: View) -> ExpressionId {
        let token = node.token();
        let kind = match view {
            View::Literal(TokenKind::Nil) => Expression::Nil,
            View::Literal(TokenKind::True) => Expression::Bool(true),
            View::Literal(TokenKind::False) => Expression::Bool(false),
            View::Literal(TokenKind::String) | View::WordKey => {
                Expression::String(self.symbol(node))
            }
            View::Literal(_) => Expression::Number { negated: false },
            View::Variable => Expression::Variable(self.resolve(self.symbol(node), token)),
            View::This => self.this(token),
            View::Super { name } => self.super_method(node.start(), name),
            View::Group(inner) => Expression::Group(self.expression(inner)),
            View::ComputedKey(key) => return self.expression(key),
            View::Unary { operator: TokenKind::Minus, operand } => {
                return self.negate(token, operand);
            }
            View::Unary { operand, .. } => Expression::Not(self.expression(operand)),
            View::Binary { left, operator, right } => self.binary(left, operator, right),
            View::Conditional { test, then, otherwise } => Expression::Conditional {
                test: self.expression(test),
                then: self.expression(then),
                otherwise: self.expression(otherwise),
            },
            View::Assign { target, operator, value } => {
                self.last_effect = token;
                Expression::Assign {
                    target: self.target(target),
                    operator: instruction(operator),
                    value: self.expression(value),
                }
            }
            View::Call { callee, arguments } => {
                self.last_effect = token;
                Expression::Call(self.expression(callee), self.expression_list(arguments.parts()))
            }
            View::Index { collection, index } => {
                Expression::Index(self.expression(collection), self.expression(index))
            }
            View::Property { object, .. } => {
                Expression::Property(self.expression(object), self.symbol(node))
            }
            View::Lambda(parts) => Expression::Function(self.leave_function(node, parts)),
            View::List(items) => Expression::List(self.expression_list(items)),
            View::Pattern(_) => self.pattern(node),
            View::Map(entries) => {
                Expression::Map(self.expression_list(entries.flat_map(Node::parts)))
            }
            View::Template(holes) => self.template(token, holes),
            _ => unreachable!("{node:?} is no expression"),
        };
        self.add_expression(token, kind)
    }

    fn expression_list<'a>(&mut self, items: impl Iterator<Item = Node<'a>>) -> List<ExpressionId> {
        for item in items {
            let item = self.expression(item);
            self.expressions.push(item);
        }
        self.tree.expression_lists.add_all(&mut self.expressions)
    }

    fn resolve(&mut self, name: Symbol, token: TokenId) -> Variable {
        self.resolver.resolve(name).unwrap_or_else(|| {
            self.report(token, "Can't read local variable in its own initializer.");
            Variable::Global(name)
        })
    }

    fn this(&mut self, keyword: TokenId) -> Expression {
        if !self.resolver.context.in_class {
            self.report(keyword, "Can't use 'this' outside of a class.");
        }
        Expression::Variable(self.resolve(Symbol::THIS, keyword))
    }

    fn super_method(&mut self, keyword: TokenId, name: Option<TokenId>) -> Expression {
        let Some(name) = name else {
            return Expression::Nil;
        };
        if !self.resolver.context.in_class {
            self.report(keyword, "Can't use 'super' outside of a class.");
        } else if !self.resolver.context.in_subclass {
            self.report(keyword, "Can't use 'super' in a class with no superclass.");
        }
        Expression::Super {
            this: self.resolve(Symbol::THIS, keyword),
            superclass: self.resolve(Symbol::SUPER, keyword),
            method: self.tokens[name].symbol,
        }
    }

    /// A minus before a number becomes part of the constant.
    fn negate(&mut self, minus: TokenId, operand: Node) -> ExpressionId {
        let operand = self.expression(operand);
        if let Expression::Number { negated } = &mut self.tree.expressions[operand].kind {
            *negated = !*negated;
            return operand;
        }
        self.add_expression(minus, Expression::Negate(operand))
    }

    fn binary(&mut self, left: Node, operator: TokenKind, right: Node) -> Expression {
        let (left, right) = (self.expression(left), self.expression(right));
        match instruction(operator) {
            Some(instruction) => Expression::Binary(instruction, left, right),
            None => Expression::Logical { decider: operator == TokenKind::Or, left, right },
        }
    }

    fn template(&mut self, opening: TokenId, holes: Parts) -> Expression {
        self.template_text(opening);
        for hole in holes {
            // A hole that comes before a call or an assignment is converted to text at once. In
            // `${stack} gives ${stack.pop()}`, the first hole must show the list as it was.
            let at_once = hole.end() < self.last_effect;
            let kind = Expression::Hole { value: self.expression(hole), at_once };
            let part = self.add_expression(hole.end(), kind);
            self.expressions.push(part);
            self.template_text(hole.end());
        }
        Expression::Template(self.tree.expression_lists.add_all(&mut self.expressions))
    }

    fn template_text(&mut self, piece: TokenId) {
        let text = self.tokens[piece].symbol;
        if text != Symbol::EMPTY {
            let part = self.add_expression(piece, Expression::String(text));
            self.expressions.push(part);
        }
    }
}
