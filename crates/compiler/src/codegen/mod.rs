//! A tree to stack code.
//!
//! A chain such as `a + b + ...` makes a tree of any depth, so nothing here recurses. Each
//! construct lists the [`Step`]s that make its code, and one loop takes them from a stack.

mod closures;
mod constants;
mod exits;
mod expressions;
mod frame;
mod statements;
mod variables;

use cheney_bytecode::{Instruction, MAX_STACK, Module};

use crate::arena::List;
use crate::diagnostic::Problem;
use crate::lexer::{TokenId, Tokens};
use crate::tree::{ClassId, ExpressionId, FunctionId, StatementId, Tree, Variable};
use closures::Captures;
use constants::Constants;
use exits::Completions;
use expressions::Literal;
use frame::{Buffers, Frame, Label};
use variables::Home;

/// An `Import` in the result holds an index into the tree's imports, for the linker to replace.
pub fn generate(tokens: &Tokens<'_>, tree: &Tree) -> Result<Module, Problem> {
    let mut generator = Generator {
        tokens,
        tree,
        steps: Vec::new(),
        module: Module::default(),
        constants: Constants::new(&tokens.symbols),
        frame: Frame::new(None, 1),
        enclosing: Vec::new(),
        spare_buffers: Vec::new(),
        captures: Vec::new(),
        captures_in_file: 0,
        homes: vec![Home::default(); tree.locals.len()],
        token: TokenId::new(0),
        problem: None,
    };
    generator.top_level();
    generator.constants.move_into(&mut generator.module);
    generator.problem.map_or(Ok(generator.module), Err)
}

#[derive(Clone, Copy)]
enum Step {
    /// Emits an instruction at the position of the one before it.
    Emit(Instruction),
    EmitAt(Instruction, TokenId),
    Bind(Label),
    /// Binds the first label, a loop's body, which is reached only from the second, its test.
    BindBody(Label, Label),
    Value(ExpressionId),
    Values(List<ExpressionId>),
    /// Jumps to the label if the expression's truth is the one given.
    Branch(ExpressionId, bool, Label),
    /// Adds the remaining items to a literal.
    Append(Literal, List<ExpressionId>, TokenId),
    Statement(StatementId),
    Statements(List<StatementId>),
    /// Gives a variable its first value, from the top of the stack.
    Define(Variable, TokenId),
    /// Pops down to this depth.
    EndScope(u32),
    /// Names the items that a `for`-`in` loop has pushed.
    LoopVariables(StatementId),
    EndLoop,
    Return(TokenId),
    EndTry(StatementId),
    EndFinally(Completions),
    Method(FunctionId),
    EndFunction(FunctionId),
    Class(ClassId),
    EndClass(ClassId, TokenId),
}

struct Generator<'a> {
    tokens: &'a Tokens<'a>,
    tree: &'a Tree,
    /// What is left to do, the next step last.
    steps: Vec<Step>,
    module: Module,
    constants: Constants<'a>,
    frame: Frame,
    enclosing: Vec<Frame>,
    spare_buffers: Vec<Buffers>,
    /// One for each function or class that is open.
    captures: Vec<Captures>,
    /// The captures of those that have been closed.
    captures_in_file: usize,
    /// Where each of the tree's locals is kept.
    homes: Vec<Home>,
    /// The token whose position new instructions take.
    token: TokenId,
    problem: Option<Problem>,
}

impl Generator<'_> {
    fn top_level(&mut self) {
        let tree = self.tree;
        let (functions, classes) = (tree.functions.len() + 1, tree.classes.len());
        self.module.functions.resize_with(functions, Default::default);
        self.module.classes.resize_with(classes, Default::default);
        for &statement in &tree.top_level {
            self.statement(statement);
            while let Some(step) = self.steps.pop() {
                if self.problem.is_some() {
                    return;
                }
                self.take(step);
            }
        }
        self.end_script();
    }

    /// Makes these steps the next to be taken, in this order. So a function that schedules more
    /// than once starts with the end of its code.
    fn schedule<const COUNT: usize>(&mut self, mut steps: [Step; COUNT]) {
        steps.reverse();
        self.steps.extend_from_slice(&steps);
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Emit(instruction) => self.emit(instruction),
            Step::EmitAt(instruction, token) => self.emit_at(instruction, token),
            Step::Bind(label) => self.frame.bind(label),
            Step::BindBody(body, test) => self.frame.bind_body(body, test),
            Step::Value(expression) => self.value(expression),
            Step::Values(list) => self.values(list),
            Step::Branch(test, when, target) => self.branch(test, when, target),
            Step::Append(literal, items, token) => self.append(literal, items, token),
            Step::Statement(statement) => self.statement(statement),
            Step::Statements(list) => self.statements(list),
            Step::Define(variable, token) => self.define(variable, token),
            Step::EndScope(depth) => self.end_scope(depth),
            Step::LoopVariables(statement) => self.loop_variables(statement),
            Step::EndLoop => self.end_loop(),
            Step::Return(token) => self.return_value(token),
            Step::EndTry(statement) => self.end_try(statement),
            Step::EndFinally(completions) => self.end_finally(completions),
            Step::Method(function) => self.begin_function(function),
            Step::EndFunction(function) => self.end_function(function),
            Step::Class(class) => self.begin_class(class),
            Step::EndClass(class, token) => self.end_class(class, token),
        }
    }

    fn emit_at(&mut self, instruction: Instruction, token: TokenId) {
        self.token = token;
        self.emit(instruction);
    }

    fn emit(&mut self, instruction: Instruction) {
        self.frame.emit(instruction, self.tokens[self.token].position);
        self.check_depth();
    }

    fn check_depth(&mut self) {
        if self.frame.depth > MAX_STACK {
            self.exceed(
                "Too many local variables in function.",
                "A function has 65,500 slots for its variables and unfinished expressions.",
            );
        }
    }

    /// Only the first limit that a file exceeds is reported.
    #[cold]
    fn exceed(&mut self, message: &'static str, hint: &'static str) {
        self.problem.get_or_insert_with(|| Problem {
            hint: Some(hint.into()),
            ..self.tokens[self.token].problem(message)
        });
    }
}
