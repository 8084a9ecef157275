//! `break`, `continue` and `return`, and the `try` statements that they pass through.
//!
//! Code inside a `try` range may not pop the slots that the range keeps. So an exit jumps to a
//! *landing pad* just outside the range, and continues from there.
//!
//! A `finally` block is emitted once. Two hidden slots say what happens after it: a value to return
//! or rethrow, and a *completion* code, which is `nil` if the body ended normally.

use cheney_bytecode::{Instruction, TryKind, TryRange};
use cheney_syntax::{Symbol, TokenId};

use super::frame::Label;
use super::{Action, Generator};
use crate::arena::List;
use crate::tree::{Clause, Role, Statement, StatementId, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Break,
    Continue,
    Return,
}

const EXITS: [Exit; 3] = [Exit::Break, Exit::Continue, Exit::Return];

/// The completion code of an error. An exit's code is its index in [`EXITS`].
const THROWN: u8 = 3;

/// For each of [`EXITS`], whether the body of a `try` takes it.
pub type Completions = [bool; 3];

const HIDDEN_SLOTS: u32 = 2;

/// Exits that pop more than this share their pops, or code size could grow quadratically.
const MAX_INLINE_POPS: u32 = 32;

/// A statement that an exit may have to leave.
pub enum Control {
    Loop { depth: u32, next: Label, end: Label },
    Try(OpenTry),
}

pub struct OpenTry {
    kind: TryKind,
    start: u32,
    depth: u32,
    /// The landing pad for each of [`EXITS`] that the body takes.
    landings: [Option<Label>; 3],
}

impl Generator<'_> {
    pub(super) fn begin_loop(&mut self, depth: u32, next: Label, end: Label) {
        self.frame.controls.push(Control::Loop { depth, next, end });
    }

    pub(super) fn end_loop(&mut self) {
        self.frame.controls.pop();
    }

    /// Jumps towards the exit's goal, as far as the edge of the innermost `try`.
    pub(super) fn exit(&mut self, exit: Exit) {
        if !self.frame.reachable {
            return;
        }
        let depth_here = self.frame.depth;
        let (depth, label) = self.next_stop(exit);
        if depth_here - depth > MAX_INLINE_POPS {
            let feeder = self.frame.feeder(label);
            self.emit(Instruction::Jump(feeder));
        } else {
            self.frame.pop_to(depth);
            self.emit(Instruction::Jump(label));
        }
        self.frame.depth = depth_here;
    }

    fn next_stop(&mut self, exit: Exit) -> (u32, Label) {
        let mut controls = std::mem::take(&mut self.frame.controls);
        let stop = controls.iter_mut().rev().find_map(|control| match (control, exit) {
            (Control::Loop { depth, end, .. }, Exit::Break) => Some((*depth, *end)),
            (Control::Loop { depth, next, .. }, Exit::Continue) => Some((*depth, *next)),
            (Control::Loop { .. }, Exit::Return) => None,
            (Control::Try(OpenTry { depth, landings, .. }), _) => {
                let landing = &mut landings[exit as usize];
                Some((*depth, *landing.get_or_insert_with(|| self.frame.label_at_depth(*depth))))
            }
        });
        self.frame.controls = controls;
        stop.expect("lowering refuses an exit with nothing to leave")
    }

    pub(super) fn return_nothing(&mut self, token: TokenId) {
        let result = match self.frame.role {
            Some(Role::Initializer) => Instruction::GetLocal(0),
            _ => Instruction::Nil,
        };
        self.emit_at(result, token);
        self.return_value(token);
    }

    /// Returns the top of the stack, after running any `finally` blocks.
    pub(super) fn return_value(&mut self, token: TokenId) {
        self.token = token;
        let finally = self.frame.controls.iter().rev().find_map(|control| match control {
            Control::Try(open_try) if open_try.kind == TryKind::Finally => Some(open_try.depth),
            _ => None,
        });
        let Some(depth) = finally else {
            return self.emit(Instruction::Return);
        };
        self.store(depth - HIDDEN_SLOTS);
        self.exit(Exit::Return);
    }

    pub(super) fn begin_try(&mut self, kind: TryKind, statement: StatementId, body: StatementId) {
        if kind == TryKind::Finally {
            for _ in 0..HIDDEN_SLOTS {
                self.emit(Instruction::Nil);
            }
        }
        self.frame.controls.push(Control::Try(OpenTry {
            kind,
            start: self.frame.next(),
            depth: self.frame.depth,
            landings: [None; 3],
        }));
        self.schedule([Action::Statement(body), Action::EndTry(statement)]);
    }

    /// Writes what follows a `try` body: the landings, and then the handler.
    pub(super) fn end_try(&mut self, statement: StatementId) {
        let Some(Control::Try(open_try)) = self.frame.controls.pop() else {
            unreachable!("controls are closed in order");
        };
        let end = self.frame.next();
        let after = self.frame.label(0);
        self.emit(Instruction::Jump(after));
        self.emit_landing_pads(&open_try, after);
        self.begin_handler(&open_try, end);
        match self.tree.statements[statement].kind {
            Statement::Catch { clauses, .. } => self.catch_clauses(clauses, after),
            Statement::Finally { cleanup, .. } => {
                self.store(open_try.depth - HIDDEN_SLOTS);
                self.set_completion(THROWN);
                self.frame.bind(after);
                let completions = open_try.landings.map(|landing| landing.is_some());
                self.schedule([Action::Statement(cleanup), Action::EndFinally(completions)]);
            }
            _ => unreachable!("only these statements begin a try"),
        }
    }

    /// Tries `clauses` in turn on what has been caught. If none takes it, it is thrown again.
    pub(super) fn catch_clauses(&mut self, clauses: List<Clause>, end: Label) {
        use Action::{Bind, Emit, EmitAt};
        let Some((first, rest)) = clauses.split_first() else {
            return self.schedule([Emit(Instruction::Rethrow), Bind(end)]);
        };
        let Clause { class, variable, handler } = self.tree.clauses[first];
        let caught = self.frame.depth - 1;
        let run_handler = [Action::Statement(handler), Action::EndScope(caught)];
        let Some((class, variable)) = class.zip(variable) else {
            if let Some(variable) = variable {
                self.bind_slot(variable, caught);
            }
            self.schedule([Bind(end)]);
            return self.schedule(run_handler);
        };
        let other = self.frame.label(1);
        let next = Action::Clauses(rest, end);
        self.schedule([Emit(Instruction::Jump(end)), Bind(other), Emit(Instruction::Pop), next]);
        self.schedule(run_handler);
        // This method gives the thrown value if it is an instance of the class, and otherwise `nil`.
        let catches = Instruction::Invoke(self.constants.string(Symbol::CATCHES), 1);
        self.schedule([
            Action::Value(class),
            Emit(Instruction::GetLocal(caught)),
            EmitAt(catches, self.tree.expressions[class].token),
            Emit(Instruction::Dup),
            Emit(Instruction::JumpIfFalse(other)),
            Action::Define(Variable::Local(variable), self.tree.locals[variable].token),
        ]);
    }

    fn emit_landing_pads(&mut self, open_try: &OpenTry, cleanup: Label) {
        for exit in EXITS {
            let Some(landing) = open_try.landings[exit as usize] else {
                continue;
            };
            self.frame.bind(landing);
            if open_try.kind != TryKind::Finally {
                self.exit(exit);
            } else {
                self.set_completion(exit as u8);
                self.emit(Instruction::Jump(cleanup));
            }
        }
    }

    /// A body with no instructions can't throw, so its handler is never reached.
    fn begin_handler(&mut self, open_try: &OpenTry, end: u32) {
        let OpenTry { kind, start, depth, .. } = *open_try;
        self.frame.depth = depth + 1;
        self.check_depth();
        self.frame.reachable = start < end;
        if start < end {
            let handler = self.frame.next();
            self.frame.function.tries.push(TryRange { start, end, handler, depth, kind });
        }
    }

    fn set_completion(&mut self, completion: u8) {
        let slot = self.frame.depth - 1;
        self.emit_number(completion.into());
        self.store(slot);
    }

    /// Emits the code that resumes whatever the `finally` block interrupted.
    pub(super) fn end_finally(&mut self, completions: Completions) {
        let value = self.frame.depth - HIDDEN_SLOTS;
        let completion = self.frame.depth - 1;
        let end = self.frame.label(0);
        self.emit(Instruction::GetLocal(completion));
        self.emit(Instruction::JumpIfFalse(end));
        for exit in EXITS.into_iter().filter(|&exit| completions[exit as usize]) {
            let other = self.frame.label(0);
            self.emit(Instruction::GetLocal(completion));
            self.emit_number((exit as u8).into());
            self.emit(Instruction::Equal);
            self.emit(Instruction::JumpIfFalse(other));
            if exit == Exit::Return {
                self.emit(Instruction::GetLocal(value));
                self.return_value(self.token);
            } else {
                self.exit(exit);
            }
            self.frame.bind(other);
        }
        self.emit(Instruction::GetLocal(value));
        self.emit(Instruction::Rethrow);
        self.frame.bind(end);
        self.frame.pop_to(value);
    }
}
