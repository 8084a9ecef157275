//! A tree to stack code.
//!
//! A chain such as `a + b + ...` makes a tree of any depth, so nothing here recurses. Each
//! construct schedules the [`Action`]s that emit its code, and one loop pops them from a stack.

mod closures;
mod constants;
mod defaults;
mod exits;
mod expressions;
mod frame;
mod patterns;
mod starts;
mod statements;
mod variables;

use cheney_bytecode::{Instruction, MAX_STACK, Module, StatementStart};
use cheney_syntax::{Problem, TokenId, Tokens};

use crate::arena::List;
use crate::tree::{
    ClassId, Clause, ExpressionId, FunctionId, LocalId, StatementId, Tree, Variable,
};
use closures::Captures;
use constants::Constants;
use exits::Completions;
use expressions::Literal;
use frame::{Buffers, Frame, Label};
use patterns::Purpose;
use starts::Starts;
use variables::Home;

/// An `Import` in the result holds an index into the tree's imports, for the linker to replace.
pub fn generate(tokens: &Tokens<'_>, tree: &Tree) -> Result<Module, Problem> {
    let mut generator = run(tokens, tree, None);
    generator.constants.move_into(&mut generator.module);
    generator.problem.map_or(Ok(generator.module), Err)
}

/// Where the statements start in each function that [`generate`] makes, unless it fails.
pub fn find_starts(tokens: &Tokens<'_>, tree: &Tree) -> Option<Vec<Vec<StatementStart>>> {
    let generator = run(tokens, tree, Some(Starts::default()));
    let starts = generator.starts.filter(|_| generator.problem.is_none())?;
    Some(starts.finish(generator.module.functions.len()))
}

fn run<'a>(tokens: &'a Tokens<'a>, tree: &'a Tree, starts: Option<Starts>) -> Generator<'a> {
    let mut generator = Generator {
        tokens,
        tree,
        actions: Vec::new(),
        module: Module::default(),
        constants: Constants::new(&tokens.symbols),
        frame: Frame::new(None, 1),
        enclosing: Vec::new(),
        spare_buffers: Vec::new(),
        captures: Vec::new(),
        captures_in_file: 0,
        copied_instructions: 0,
        homes: vec![Home::default(); tree.locals.len()],
        token: TokenId::new(0),
        problem: None,
        starts,
    };
    generator.top_level();
    generator
}

#[derive(Clone, Copy)]
enum Action {
    /// Emits an instruction at the position of the one before it.
    Emit(Instruction),
    EmitAt(Instruction, TokenId),
    Bind(Label),
    /// Binds the first label, a loop's body, which is reached only from the second, its test.
    BindBody(Label, Label),
    Value(ExpressionId),
    Values(List<ExpressionId>),
    /// Evaluates an expression, and leaves nothing.
    Effect(ExpressionId),
    /// Gives the top of the stack to a pattern.
    Unpack(ExpressionId, Purpose),
    /// Gives the values at the top of the stack to the targets that a pattern pairs with a literal's items.
    Paired(ExpressionId, ExpressionId, Purpose),
    /// Gives the values at the top of the stack to these targets, one each.
    Targets(List<ExpressionId>, Purpose),
    /// Assigns the value in a slot to a target.
    Store(ExpressionId, u32),
    /// Jumps to the label if the expression's truthiness equals the flag.
    Branch(ExpressionId, bool, Label),
    /// Adds the remaining items to a literal.
    Append(Literal, List<ExpressionId>, TokenId),
    /// Notes that a debugger can stop here, before this part of a loop's heading.
    MarkClause(ExpressionId),
    Statement(StatementId),
    Statements(List<StatementId>),
    /// Gives a variable its first value, from the top of the stack.
    Define(Variable, TokenId),
    /// Pops down to this depth.
    EndScope(u32),
    EndLoop,
    Return(TokenId),
    EndTry(StatementId),
    /// Tries these `catch` clauses on the top of the stack, and ends at the label.
    Clauses(List<Clause>, Label),
    EndFinally(Completions),
    /// Makes the top of the stack the value of a parameter.
    EndDefault(LocalId),
    Method(FunctionId),
    EndFunction(FunctionId),
    Class(ClassId),
    EndClass(ClassId, TokenId),
}

struct Generator<'a> {
    tokens: &'a Tokens<'a>,
    tree: &'a Tree,
    /// The work stack, with the next action last.
    actions: Vec<Action>,
    module: Module,
    constants: Constants<'a>,
    frame: Frame,
    enclosing: Vec<Frame>,
    spare_buffers: Vec<Buffers>,
    /// One for each function or class that is open.
    captures: Vec<Captures>,
    /// The total captures of the functions and classes that have been closed.
    captures_in_file: usize,
    /// How many instructions have been copied for default parameters.
    copied_instructions: usize,
    /// Where each of the tree's locals is kept.
    homes: Vec<Home>,
    /// The token whose position new instructions take.
    token: TokenId,
    problem: Option<Problem>,
    /// Present only if a debugger has asked where the statements start.
    starts: Option<Starts>,
}

impl Generator<'_> {
    fn top_level(&mut self) {
        let tree = self.tree;
        self.module.functions.resize_with(tree.functions.len() + 1, Default::default);
        self.module.classes.resize_with(tree.classes.len(), Default::default);
        for &statement in &tree.top_level {
            self.statement(statement);
            while let Some(action) = self.actions.pop() {
                if self.problem.is_some() {
                    return;
                }
                self.perform(action);
            }
        }
        self.end_script();
    }

    /// Pushes `actions` so that they run next, in the order given. A function that calls this more
    /// than once must therefore schedule the end of its code first.
    fn schedule<const COUNT: usize>(&mut self, mut actions: [Action; COUNT]) {
        actions.reverse();
        self.actions.extend_from_slice(&actions);
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Emit(instruction) => self.emit(instruction),
            Action::EmitAt(instruction, token) => self.emit_at(instruction, token),
            Action::Bind(label) => self.frame.bind(label),
            Action::BindBody(body, test) => self.frame.bind_body(body, test),
            Action::Value(expression) => self.value(expression),
            Action::Values(list) => self.values(list),
            Action::Effect(expression) => self.effect(expression),
            Action::Unpack(pattern, purpose) => self.give(&[pattern], purpose),
            Action::Targets(targets, purpose) => self.give(&self.items_of(targets), purpose),
            Action::Paired(pattern, literal, purpose) => {
                self.give_paired(pattern, literal, purpose)
            }
            Action::Store(target, slot) => self.store_target(target, slot),
            Action::Branch(test, when, target) => self.branch(test, when, target),
            Action::Append(literal, items, token) => self.append(literal, items, token),
            Action::MarkClause(clause) => self.mark_clause(clause),
            Action::Statement(statement) => self.statement(statement),
            Action::Statements(list) => self.statements(list),
            Action::Define(variable, token) => self.define(variable, token),
            Action::EndScope(depth) => self.end_scope(depth),
            Action::EndLoop => self.end_loop(),
            Action::Return(token) => self.return_value(token),
            Action::EndTry(statement) => self.end_try(statement),
            Action::Clauses(clauses, end) => self.catch_clauses(clauses, end),
            Action::EndDefault(parameter) => self.end_default(parameter),
            Action::EndFinally(completions) => self.end_finally(completions),
            Action::Method(function) => self.begin_function(function),
            Action::EndFunction(function) => self.end_function(function),
            Action::Class(class) => self.begin_class(class),
            Action::EndClass(class, token) => self.end_class(class, token),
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
            self.report_limit(
                "Too many local variables in function.",
                "A function has 65,500 slots for its variables and unfinished expressions.",
            );
        }
    }

    /// Only the first limit that a file exceeds is reported.
    #[cold]
    fn report_limit(&mut self, message: &'static str, hint: &'static str) {
        self.problem.get_or_insert_with(|| Problem {
            hint: Some(hint.into()),
            ..self.tokens[self.token].problem(message)
        });
    }
}
