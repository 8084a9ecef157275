//! The code of one function while it is being written.

use std::cmp::Reverse;
use std::mem;

use cheney_bytecode::{Function, Instruction, Position, Variable};
use smallvec::SmallVec;

use super::exits::Control;
use crate::tree::{LocalId, Role};

/// A place in the code. Until the function is finished, a jump's operand is a label.
pub type Label = u32;

pub type Buffers = (Vec<Instruction>, Vec<Position>);

struct Target {
    instruction: u32,
    depth: u32,
    reached: bool,
    /// Labels that lead here through shared pops, from deeper stacks. See [`Frame::feeder`].
    feeders: Vec<Label>,
}

pub struct Frame {
    /// `None` for the top level.
    pub role: Option<Role>,
    pub function: Function,
    /// The slots in use.
    pub depth: u32,
    /// Whether control can get here. If not, instructions update `depth` but are not emitted.
    pub reachable: bool,
    /// The loops and `try` bodies that are open, innermost last.
    pub controls: Vec<Control>,
    /// In a function with defaults, the parameters that have values so far.
    pub parameters: Vec<LocalId>,
    /// For each default so far, the instruction at which a call that passes that argument starts.
    pub entries: Vec<u32>,
    labels: SmallVec<[Target; 8]>,
    /// The indexes of the instructions that jump.
    jumps: SmallVec<[u32; 8]>,
    /// The variables in scope, by slot.
    named: Vec<Variable>,
}

impl Frame {
    pub fn new(role: Option<Role>, depth: u32) -> Self {
        Self {
            role,
            function: Function::default(),
            depth,
            reachable: true,
            controls: Vec::new(),
            parameters: Vec::new(),
            entries: Vec::new(),
            labels: SmallVec::new(),
            jumps: SmallVec::new(),
            named: Vec::new(),
        }
    }

    /// The index of the next instruction.
    pub fn next(&self) -> u32 {
        self.function.code.len() as u32
    }

    pub fn emit(&mut self, instruction: Instruction, position: Position) {
        self.depth = self.depth - instruction.pops() + instruction.pushes();
        if !self.reachable {
            return;
        }
        if let Some(label) = instruction.target() {
            self.labels[label as usize].reached = true;
            self.jumps.push(self.next());
        }
        self.reachable = instruction.falls_through();
        self.function.code.push(instruction);
        self.function.positions.push(position);
    }

    /// A label for a place where the stack has `extra` more values than it has now.
    pub fn label(&mut self, extra: u32) -> Label {
        self.label_at_depth(self.depth + extra)
    }

    pub fn label_at_depth(&mut self, depth: u32) -> Label {
        self.labels.push(Target { instruction: 0, depth, reached: false, feeders: Vec::new() });
        self.labels.len() as Label - 1
    }

    /// A label that leads to `target` from the present depth, by pops that other exits share.
    pub fn feeder(&mut self, target: Label) -> Label {
        let feeder = self.label(0);
        self.labels[target as usize].feeders.push(feeder);
        feeder
    }

    pub fn pop_to(&mut self, depth: u32) {
        while self.reachable && self.depth > depth {
            self.emit(Instruction::Pop, self.last_position());
        }
        self.depth = depth;
    }

    fn last_position(&self) -> Position {
        let start = Position { line: 1, column: 1 };
        self.function.positions.last().copied().unwrap_or(start)
    }

    /// Writes one run of pops that ends at `label`, for each feeder to join at its own depth.
    fn bind_feeders(&mut self, label: Label) {
        let mut feeders = mem::take(&mut self.labels[label as usize].feeders);
        feeders.sort_by_key(|&feeder| Reverse(self.labels[feeder as usize].depth));
        self.emit(Instruction::Jump(label), self.last_position());
        for feeder in feeders {
            self.pop_to(self.labels[feeder as usize].depth);
            self.bind(feeder);
        }
        self.pop_to(self.labels[label as usize].depth);
    }

    pub fn bind(&mut self, label: Label) {
        if !self.labels[label as usize].feeders.is_empty() {
            self.bind_feeders(label);
        }
        let instruction = self.next();
        let target = &mut self.labels[label as usize];
        target.instruction = instruction;
        self.depth = target.depth;
        self.reachable |= target.reached;
    }

    pub fn bind_body(&mut self, body: Label, test: Label) {
        self.bind(body);
        self.reachable |= self.labels[test as usize].reached;
    }

    pub fn name_slot(&mut self, slot: u32, name: u32) {
        let start = self.next();
        self.named.push(Variable { name, slot, start, end: start });
    }

    /// Ends the debug names of the slots from `depth` up.
    pub fn end_names(&mut self, depth: u32) {
        let end = self.next();
        let kept = self.named.partition_point(|variable| variable.slot < depth);
        let ended = self.named.drain(kept..).map(|variable| Variable { end, ..variable });
        self.function.variables.extend(ended.filter(|variable| variable.start < end));
    }

    /// Takes the buffers that an earlier function was written in.
    pub fn reuse(&mut self, spare: Buffers) {
        (self.function.code, self.function.positions) = spare;
    }

    /// Resolves the jumps, and returns the function and its emptied buffers for reuse.
    pub fn finish(mut self) -> (Function, Buffers) {
        self.end_names(0);
        for &jump in &self.jumps {
            let jump = &mut self.function.code[jump as usize];
            let label = jump.target().expect("only jumps are listed");
            *jump = jump.with_target(self.labels[label as usize].instruction);
        }
        let mut code = mem::take(&mut self.function.code);
        let mut positions = mem::take(&mut self.function.positions);
        self.function.code.append(&mut code);
        self.function.positions.append(&mut positions);
        (self.function, (code, positions))
    }
}
