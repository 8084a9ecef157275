//! Functions and classes, and the variables that they capture.

use std::mem;

use cheney_bytecode::{Function, FunctionKind, Instruction, MAX_CAPTURES, MAX_STACK};
use cheney_syntax::{Symbol, TokenId};
use foldhash::HashMap;
use smallvec::SmallVec;

use super::expressions::CHUNK;
use super::frame::Frame;
use super::{Action, Generator};
use crate::limits::MAX_CAPTURES_IN_FILE;
use crate::tree::{ClassId, FunctionId, LocalId, Parameter, Role};

/// The most captures. They must all fit in one frame, beside the few slots of an unpacker.
const CAPTURE_LIMIT: usize = MAX_STACK as usize - 4;
const _: () = assert!(CAPTURE_LIMIT <= MAX_CAPTURES as usize);

/// The most capture names that are copied into the debug tables of one class's methods.
const MAX_COPIED_NAMES: usize = 4096;

/// The outer variables that a function, or any method of a class, names.
#[derive(Default)]
pub struct Captures {
    locals: SmallVec<[LocalId; 4]>,
    index_by_local: HashMap<usize, u32>,
}

/// The module's functions are the top level and then the tree's, in order.
fn module_index(function: FunctionId) -> usize {
    function.index() + 1
}

impl Generator<'_> {
    /// The index of a variable among the captures of the function being written.
    pub(super) fn capture(&mut self, local: LocalId) -> u32 {
        let captures = self.captures.last_mut().expect("the top level has no outer variables");
        let index = *captures.index_by_local.entry(local.index()).or_insert_with(|| {
            captures.locals.push(local);
            captures.locals.len() as u32 - 1
        });
        if index as usize >= CAPTURE_LIMIT {
            self.report_limit(
                "Too many closure variables in function.",
                "A function or class can use at most 65,496 of the local variables around it.",
            );
        }
        index
    }

    pub(super) fn end_script(&mut self) {
        self.return_nothing(self.token);
        self.module.functions[0] = self.leave_frame(Frame::new(None, 1), Symbol::EMPTY);
    }

    fn enter_frame(&mut self, role: Role, depth: u32) {
        let mut frame = Frame::new(Some(role), depth);
        frame.reuse(self.spare_buffers.pop().unwrap_or_default());
        frame.function.arity = (depth - 1) as u8;
        frame.function.kind = match role {
            Role::Function => FunctionKind::Function,
            Role::Method | Role::Initializer => FunctionKind::Method,
        };
        self.enclosing.push(mem::replace(&mut self.frame, frame));
    }

    fn leave_frame(&mut self, next: Frame, name: Symbol) -> Function {
        let (mut function, buffers) = mem::replace(&mut self.frame, next).finish();
        self.spare_buffers.push(buffers);
        function.name = self.constants.string(name);
        function
    }

    fn leave_inner_frame(&mut self, name: Symbol) -> Function {
        let outer = self.enclosing.pop().expect("a function is open");
        self.leave_frame(outer, name)
    }

    pub(super) fn begin_function(&mut self, id: FunctionId) {
        let function = self.tree.functions[id];
        // A method's captures are its class's.
        if function.role == Role::Function {
            self.captures.push(Captures::default());
        }
        let tree = self.tree;
        let parameters = || function.parameters.ids().map(|id| tree.parameters[id]);
        let required = || parameters().filter(|parameter| parameter.default.is_none());
        self.enter_frame(function.role, 1 + required().count() as u32);
        if let Some(this) = function.this {
            self.bind_slot(this, 0);
        }
        for (slot, parameter) in (1..).zip(required()) {
            self.bind_slot(parameter.local, slot);
        }
        self.schedule([Action::Statements(function.body), Action::EndFunction(id)]);
        for Parameter { local, default } in parameters().rev() {
            let Some(default) = default else { break };
            self.schedule([Action::Value(default), Action::EndDefault(local)]);
            self.frame.parameters = required().map(|parameter| parameter.local).collect();
        }
    }

    pub(super) fn end_function(&mut self, id: FunctionId) {
        let function = self.tree.functions[id];
        let index = module_index(id);
        self.mark_end(index, function.end);
        self.return_nothing(function.end);
        let entries = mem::take(&mut self.frame.entries);
        let shortest = self.leave_inner_frame(function.name);
        self.module.functions[index] = self.add_shorter(index, shortest, &entries);
        if function.role == Role::Function {
            let locals = self.end_captures([index].into_iter());
            self.enclose(&locals, Instruction::Closure(index as u32, locals.len() as u32));
        }
    }

    /// Starts a class. Any superclass is on the stack, and serves as the variable `super`.
    pub(super) fn begin_class(&mut self, id: ClassId) {
        let tree = self.tree;
        let class = tree.classes[id];
        if let Some((_, superclass)) = class.superclass {
            self.bind_slot(superclass, self.frame.depth - 1);
        }
        self.captures.push(Captures::default());
        let methods = class.methods.ids().rev();
        self.actions.extend(methods.map(|method| Action::Method(tree.function_lists[method])));
    }

    pub(super) fn end_class(&mut self, id: ClassId, token: TokenId) {
        let tree = self.tree;
        let class = tree.classes[id];
        let methods = || class.methods.ids().map(|at| module_index(tree.function_lists[at]));
        let locals = self.end_captures(methods());
        let index = id.index() as u32;
        let count = locals.len() as u32;
        let declared = &mut self.module.classes[id.index()];
        declared.name = self.constants.string(class.name);
        declared.captures = count;
        declared.methods = methods().map(|method| method as u32).collect();
        if let Some((superclass, _)) = class.superclass {
            self.token = tree.expressions[superclass].token;
            self.enclose(&locals, Instruction::Subclass(index, count));
            self.frame.end_names(self.frame.depth - 1);
        } else {
            self.token = token;
            self.enclose(&locals, Instruction::Class(index, count));
        }
    }

    /// Closes the innermost list of captures, and gives it to the functions that share it.
    fn end_captures(&mut self, functions: impl Iterator<Item = usize>) -> SmallVec<[LocalId; 4]> {
        let locals = self.captures.pop().expect("a function or class is open").locals;
        self.captures_in_file += locals.len();
        if self.captures_in_file > MAX_CAPTURES_IN_FILE {
            self.report_limit(
                "Too many closure variables in file.",
                "A file's functions and classes can capture 4,000,000 variables between them.",
            );
        }
        let names = locals.iter().map(|&local| self.tree.locals[local].name);
        let names: SmallVec<[u32; 4]> = names.map(|name| self.constants.string(name)).collect();
        let functions: SmallVec<[usize; 4]> =
            functions.flat_map(|index| self.module.with_shorter(index)).collect();
        for (count, index) in functions.into_iter().enumerate() {
            let function = &mut self.module.functions[index];
            function.captures = names.len() as u32;
            // A copy for every method would grow as the square of a huge class's size.
            if count * names.len() <= MAX_COPIED_NAMES {
                function.capture_names = names.to_vec();
            }
        }
        locals
    }

    /// Emits `make`, which builds a closure or a class from these captures.
    fn enclose(&mut self, locals: &[LocalId], make: Instruction) {
        if self.frame.depth as usize + locals.len() > MAX_STACK as usize {
            return self.enclose_through_list(locals, make);
        }
        self.push_captures(locals);
        self.emit(make);
    }

    fn push_captures(&mut self, locals: &[LocalId]) {
        for &local in locals {
            let read = self.read_raw(local);
            self.emit(read);
        }
    }

    /// Like [`Self::enclose`], for a frame with no room to push every capture. The captures go into
    /// a list a chunk at a time, and a generated *unpacker* function pushes them and runs `make`.
    fn enclose_through_list(&mut self, locals: &[LocalId], make: Instruction) {
        let superclass = matches!(make, Instruction::Subclass(..)).then(|| self.frame.depth - 1);
        let unpacker = self.unpacker(make);
        self.emit(Instruction::Closure(unpacker, 0));
        if let Some(slot) = superclass {
            self.emit(Instruction::GetLocal(slot));
        }
        self.emit(Instruction::NewList(superclass.is_some().into()));
        for chunk in locals.chunks(CHUNK) {
            self.push_captures(chunk);
            self.emit(Instruction::AppendList(chunk.len() as u8));
        }
        self.emit(Instruction::Call(1));
        if let Some(slot) = superclass {
            self.store(slot);
        }
    }

    fn unpacker(&mut self, make: Instruction) -> u32 {
        self.enter_frame(Role::Function, 2);
        for index in 0..make.pops() {
            self.emit(Instruction::GetLocal(1));
            self.emit_number(index.into());
            self.emit(Instruction::GetIndex);
        }
        self.emit(make);
        self.emit(Instruction::Return);
        let function = self.leave_inner_frame(Symbol::EMPTY);
        self.module.functions.push(function);
        self.module.functions.len() as u32 - 1
    }
}
