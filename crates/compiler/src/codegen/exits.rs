//! `break`, `continue` and `return`, and the `try` statements that they pass through.
//!
//! Code inside a `try` range may not pop the slots that the range keeps. So an exit jumps to a
//! landing just outside the range, and goes on from there.
//!
//! A `finally` block is written once. Two hidden slots hold what is to happen after it: a value to
//! return or throw again, and a completion, which is `nil` if the body simply ended.

use cheney_bytecode::{Instruction, TryKind, TryRange};

use super::frame::Label;
use super::{Generator, Step};
use crate::lexer::TokenId;
use crate::tree::{Role, Statement, StatementId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Break,
    Continue,
    Return,
}

const EXITS: [Exit; 3] = [Exit::Break, Exit::Continue, Exit::Return];

/// The completion for an error. That for an exit is its index in [`EXITS`].
const THROWN: u8 = 3;

/// For each of [`EXITS`], whether the body of a `try` takes it.
pub type Completions = [bool; 3];

const HIDDEN_SLOTS: u32 = 2;

/// An exit with more to pop shares its pops, or many exits past many variables would be quadratic.
const MOST_OWN_POPS: u32 = 32;

/// A statement that an exit may have to leave.
pub enum Control {
    Loop { depth: u32, next: Label, end: Label },
    Try(Guard),
}

pub struct Guard {
    kind: TryKind,
    start: u32,
    depth: u32,
    /// The landing for each of [`EXITS`] that is taken.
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
        if depth_here - depth > MOST_OWN_POPS {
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
            (Control::Try(Guard { depth, landings, .. }), _) => {
                let landing = &mut landings[exit as usize];
                Some((*depth, *landing.get_or_insert_with(|| self.frame.label_at_depth(*depth))))
            }
        });
        self.frame.controls = controls;
        stop.expect("the parser refuses an exit with nothing to leave")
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
            Control::Try(guard) if guard.kind == TryKind::Finally => Some(guard.depth),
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
        self.frame.controls.push(Control::Try(Guard {
            kind,
            start: self.frame.next(),
            depth: self.frame.depth,
            landings: [None; 3],
        }));
        self.schedule([Step::Statement(body), Step::EndTry(statement)]);
    }

    /// Writes what follows a `try` body: the landings, and then the handler.
    pub(super) fn end_try(&mut self, statement: StatementId) {
        let Some(Control::Try(guard)) = self.frame.controls.pop() else {
            unreachable!("controls are closed in order");
        };
        let (end, after) = (self.frame.next(), self.frame.label(0));
        self.emit(Instruction::Jump(after));
        self.land(&guard, after);
        self.begin_handler(&guard, end);
        match self.tree.statements[statement].kind {
            Statement::Catch { variable, handler, .. } => {
                if let Some(variable) = variable {
                    self.adopt(variable, guard.depth);
                }
                let leave = Step::EndScope(guard.depth);
                self.schedule([Step::Statement(handler), leave, Step::Bind(after)]);
            }
            Statement::Finally { cleanup, .. } => {
                self.store(guard.depth - HIDDEN_SLOTS);
                self.set_completion(THROWN);
                self.frame.bind(after);
                let completions = guard.landings.map(|landing| landing.is_some());
                self.schedule([Step::Statement(cleanup), Step::EndFinally(completions)]);
            }
            _ => unreachable!("only these statements begin a try"),
        }
    }

    fn land(&mut self, guard: &Guard, cleanup: Label) {
        for exit in EXITS {
            let Some(landing) = guard.landings[exit as usize] else {
                continue;
            };
            self.frame.bind(landing);
            if guard.kind == TryKind::Catch {
                self.exit(exit);
            } else {
                self.set_completion(exit as u8);
                self.emit(Instruction::Jump(cleanup));
            }
        }
    }

    /// A body with no instructions can't throw, so its handler is never reached.
    fn begin_handler(&mut self, guard: &Guard, end: u32) {
        let Guard { kind, start, depth, .. } = *guard;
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

    /// Carries on with whatever the `finally` block interrupted.
    pub(super) fn end_finally(&mut self, completions: Completions) {
        let (value, completion) = (self.frame.depth - HIDDEN_SLOTS, self.frame.depth - 1);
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
