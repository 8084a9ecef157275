//! A syntax tree to the tree that the code generator reads.
//!
//! This pass ties each name to its variable, picks instructions for operators, and rewrites `for`
//! and the other conveniences in simpler terms. It reports the errors that depend on where a piece
//! of code is, such as a `return` outside a function.
//!
//! It is one walk, with no recursion. Entering a node opens its scope and declares its names.
//! Leaving a node builds its result from those of its parts. Code with syntax errors is lowered
//! too, so that those errors hide no others.

mod declarations;
mod expressions;
mod patterns;
mod resolver;
mod statements;

use cheney_syntax::{
    Event, MAX_ERRORS, Node, NodeKind, Problem, Symbol, SyntaxTree, TokenId, Tokens, View,
};

use self::resolver::{Resolver, Scope};
use crate::arena::List;
use crate::linker::Mode;
use crate::tree::{
    self, ClassId, Expression, ExpressionId, FunctionId, LocalId, Statement, StatementId, Tree,
    Variable,
};

/// A file that has been parsed and lowered. The tree is complete only if there are no problems.
pub struct Lowered<'source> {
    pub tokens: Tokens<'source>,
    pub tree: Tree,
    pub problems: Vec<Problem>,
}

/// Parses and lowers `source`, which has been normalised.
pub fn lower(source: &str, mode: Mode) -> Lowered<'_> {
    let syntax = match mode {
        Mode::Script => cheney_syntax::parse(source),
        Mode::Eval => cheney_syntax::parse_snippet(source),
    };
    let (mut tree, problems) = lower_syntax(&syntax);
    if mode == Mode::Eval {
        return_last_value(&mut tree);
    }
    Lowered { tokens: syntax.into_tokens(), tree, problems }
}

/// Lowers a file that has been parsed. The problems include its syntax errors.
pub fn lower_syntax(syntax: &SyntaxTree) -> (Tree, Vec<Problem>) {
    let mut lowerer = Lowerer::new(syntax);
    for event in syntax.root().walk() {
        match event {
            Event::Enter(node) => lowerer.enter(node),
            Event::Leave(node) => lowerer.outcomes[node.id().index()] = lowerer.leave(node),
        }
    }
    let Lowerer { mut tree, resolver, problems, .. } = lowerer;
    tree.locals = resolver.locals;
    (tree, [syntax.problems(), &problems].concat())
}

fn return_last_value(tree: &mut Tree) {
    if let Some(&last) = tree.top_level.last()
        && let Statement::Expression(value) = tree.statements[last].kind
    {
        tree.statements[last].kind = Statement::Return(Some(value));
    }
}

/// What has been made of a node, for its parent to use.
#[derive(Clone, Copy)]
enum Outcome {
    Nothing,
    Expression(ExpressionId),
    Statement(StatementId),
    /// What a name declares.
    Variable(Variable),
    Function(FunctionId),
    Class(ClassId),
}

struct Lowerer<'a> {
    tokens: &'a Tokens<'a>,
    tree: Tree,
    resolver: Resolver,
    /// By the index of each node.
    outcomes: Vec<Outcome>,
    /// The items of the list that is being made.
    expressions: Vec<ExpressionId>,
    statements: Vec<StatementId>,
    /// The token of the latest call or assignment.
    last_effect: TokenId,
    problems: Vec<Problem>,
}

impl<'a> Lowerer<'a> {
    fn new(syntax: &'a SyntaxTree<'a>) -> Self {
        Self {
            tokens: syntax.tokens(),
            tree: Tree::default(),
            resolver: Resolver::new(syntax.tokens().symbols.count()),
            outcomes: vec![Outcome::Nothing; syntax.nodes().len()],
            expressions: Vec::new(),
            statements: Vec::new(),
            last_effect: TokenId::new(0),
            problems: Vec::new(),
        }
    }

    fn enter(&mut self, node: Node) {
        if node.next_sibling().is_none()
            && let Some(parent) = node.parent()
            && matches!(parent.kind(), NodeKind::ForIn | NodeKind::Catch)
        {
            self.bind_before_body(parent);
        }
        match node.kind() {
            NodeKind::Error => self.resolver.begin(Scope::Unknown),
            NodeKind::Block if !is_function_body(node) => self.resolver.begin(Scope::Block),
            NodeKind::While | NodeKind::For | NodeKind::ForIn => self.resolver.begin(Scope::Loop),
            NodeKind::Catch => self.resolver.begin(Scope::Block),
            NodeKind::Var => self.declare_first_part(node),
            NodeKind::Function | NodeKind::Method | NodeKind::Lambda => self.enter_function(node),
            NodeKind::Class => self.enter_class(node),
            NodeKind::Methods => self.enter_methods(node),
            _ => {}
        }
    }

    fn leave(&mut self, node: Node) -> Outcome {
        let view = node.view();
        match view {
            View::File(statements) => {
                self.gather_statements(statements);
                self.tree.top_level = std::mem::take(&mut self.statements);
            }
            View::Block(_) if is_function_body(node) => {}
            View::Error | View::Methods(_) | View::Catch { .. } => self.resolver.end(),
            View::Method(parts) => _ = self.leave_function(node, parts),
            View::Parameter { name, .. } => self.bind(name),
            // Their parents look inside these.
            View::Missing | View::Empty | View::Name | View::Finally(_) | View::Entry { .. } => {}
            View::Parameters(_) | View::Arguments(_) | View::Rest(_) => {}
            _ if node.kind().is_statement() => {
                return Outcome::Statement(self.lower_statement(node, view));
            }
            _ => return Outcome::Expression(self.lower_expression(node, view)),
        }
        self.outcome(node)
    }

    fn outcome(&self, node: Node) -> Outcome {
        self.outcomes[node.id().index()]
    }

    fn set_outcome(&mut self, node: Node, outcome: Outcome) {
        self.outcomes[node.id().index()] = outcome;
    }

    /// The expression that was made of `node`, or `nil` if it is missing.
    fn expression(&mut self, node: Node) -> ExpressionId {
        match self.outcome(node) {
            Outcome::Expression(expression) => expression,
            _ => self.add_expression(node.token(), Expression::Nil),
        }
    }

    /// The statement that was made of `node`, or an empty block if it is missing.
    fn statement(&mut self, node: Node) -> StatementId {
        match self.outcome(node) {
            Outcome::Statement(statement) => statement,
            _ => self.add_statement(node.token(), Statement::Block(List::default())),
        }
    }

    /// The variable that `name` declares. A missing name is a global that nothing can use.
    fn variable(&self, name: Node) -> Variable {
        match self.outcome(name) {
            Outcome::Variable(variable) => variable,
            _ => Variable::Global(Symbol::EMPTY),
        }
    }

    fn local(&self, name: Node) -> Option<LocalId> {
        match self.variable(name) {
            Variable::Local(local) => Some(local),
            Variable::Global(_) => None,
        }
    }

    fn symbol(&self, node: Node) -> Symbol {
        self.tokens[node.token()].symbol
    }

    fn report(&mut self, token: TokenId, message: &'static str) {
        if self.problems.len() <= MAX_ERRORS {
            self.problems.push(self.tokens[token].problem(message));
        }
    }

    fn add_expression(&mut self, token: TokenId, kind: Expression) -> ExpressionId {
        self.tree.expressions.add(tree::Node { kind, token })
    }

    fn add_statement(&mut self, token: TokenId, kind: Statement) -> StatementId {
        self.tree.statements.add(tree::Node { kind, token })
    }
}

/// A function's body has the same scope as its parameters.
fn is_function_body(block: Node) -> bool {
    let parent = block.parent().map(Node::kind);
    matches!(parent, Some(NodeKind::Function | NodeKind::Method | NodeKind::Lambda))
}
