//! The translator's state, and its pass over a function.

use cheney_bytecode::{self as bytecode, FunctionKind, Instruction, TryKind};
use cheney_gc::raw::{Cell, Descriptor};
use foldhash::HashSet;

use super::operands::Operand;
use super::picture::Picture;
use super::tries::innermost_runs;
use crate::machine::interpreter::Operation;

/// What the loader found for an instruction.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) enum Link {
    None,
    Literal(Cell),
    Global { cell: Cell, is_defined: bool },
    Function(Descriptor),
}

/// What the slow paths and the collector need to know of an operation.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Site {
    /// The index of the instruction that it came from.
    pub origin: u32,
    /// For a call, the slots below its base that have not been written: bit 0 is the nearest.
    unwritten: u32,
}

impl Site {
    pub fn unwritten_slots(self, base: u32) -> impl Iterator<Item = usize> {
        let bits = (0..u32::BITS - self.unwritten.leading_zeros())
            .filter(move |bit| self.unwritten >> bit & 1 == 1);
        bits.map(move |bit| (base - 1 - bit) as usize)
    }
}

/// A run of instructions that have the same innermost `try` range.
#[derive(Clone, Debug)]
pub(in crate::machine) struct Catch {
    /// The instructions that it covers.
    pub origins: std::ops::Range<u32>,
    /// The index of the handler's first operation.
    pub handler: usize,
    /// The slot that receives what was thrown.
    pub slot: usize,
    pub kind: TryKind,
}

/// A function's slot code.
pub(in crate::machine) struct Translation {
    pub operations: Vec<Operation>,
    pub sites: Vec<Site>,
    /// In order, and apart.
    pub catches: Vec<Catch>,
    pub frame_size: usize,
    /// For a method with captures, the slot in which its caller puts the class that has them.
    pub class_slot: Option<u32>,
    /// The stack code's slots from this one on are one higher in slot code.
    pub first_shifted: u32,
}

pub(super) struct Translator<'a> {
    pub module: &'a bytecode::Module,
    pub function: &'a bytecode::Function,
    pub links: &'a [Link],
    pub depths: &'a [u16],
    /// Whether no write is put off, so that one who looks at the stack sees each variable's value.
    pub writes_every_slot: bool,
    /// Whether control can reach each instruction other than from the one before.
    pub is_label: Vec<bool>,
    /// The instruction being translated, and the one to be translated next.
    pub origin: usize,
    pub next: usize,
    /// How many slots were in use before this instruction.
    pub depth: u32,
    pub stack: Picture,
    /// The slot whose value is also in the accumulator.
    pub accumulator: Option<u32>,
    /// The slot of the closure or class that has the captures.
    pub captures_slot: u32,
    /// The globals that this function is sure to have defined by now.
    pub defined: HashSet<Cell>,
    /// The furthest instruction that could be reached without passing through this one.
    pub furthest_target: usize,
    /// Each jump, and the instruction that it goes to.
    pub jumps: Vec<(usize, u32)>,
    pub output: Translation,
}

/// Translates a verified function, unless the result would be too large to jump across.
pub(in crate::machine) fn translate(
    module: &bytecode::Module,
    index: usize,
    depths: &[u16],
    links: &[Link],
    writes_every_slot: bool,
) -> Option<Translation> {
    let function = &module.functions[index];
    let mut translator = Translator {
        module,
        function,
        links,
        depths,
        writes_every_slot,
        is_label: labels(function),
        origin: 0,
        next: 0,
        depth: 0,
        stack: Picture::default(),
        accumulator: None,
        captures_slot: 0,
        defined: HashSet::default(),
        furthest_target: 0,
        jumps: Vec::new(),
        output: Translation {
            operations: Vec::with_capacity(function.code.len() / 2 + 2),
            sites: Vec::with_capacity(function.code.len() / 2 + 2),
            catches: Vec::new(),
            frame_size: 0,
            class_slot: None,
            first_shifted: u32::MAX,
        },
    };
    translator.make_room_for_class();
    let starts = translator.run();
    translator.finish(&starts)
}

/// The ends of a `try` range count too: a handler finds the slots below it written.
fn labels(function: &bytecode::Function) -> Vec<bool> {
    let mut is_label = vec![false; function.code.len() + 1];
    let ranges = function.tries.iter().flat_map(|range| [range.start, range.end, range.handler]);
    for label in function.code.iter().filter_map(Instruction::target).chain(ranges).chain([0]) {
        is_label[label as usize] = true;
    }
    is_label
}

impl Translator<'_> {
    /// A method's slot 0 holds `this`, so if it has captures its caller puts the class that holds
    /// them in a slot after the arguments.
    fn make_room_for_class(&mut self) {
        use Instruction::{GetCapture, GetCaptureCell, SetCaptureCell};
        let is_capture =
            |it: &Instruction| matches!(it, GetCapture(_) | GetCaptureCell(_) | SetCaptureCell(_));
        let code = &self.function.code;
        if self.function.kind != FunctionKind::Method || !code.iter().any(is_capture) {
            return;
        }
        let slot = u32::from(self.function.arity) + 1;
        (self.output.class_slot, self.output.first_shifted) = (Some(slot), slot);
        self.captures_slot = slot;

        // Code that pops its own parameters would pop the class, so then it goes at the bottom.
        let mut reachable = code.iter().zip(self.depths).filter(|(_, depth)| **depth > 0);
        let pops_parameters = reachable.any(|(it, &depth)| u32::from(depth) - it.pops() < slot)
            || self.function.tries.iter().any(|range| range.depth < slot);
        if pops_parameters {
            self.depth = slot + 2;
            (0..=slot).rev().for_each(|from| self.emit_move(from + 1, Operand::Slot(from)));
            self.emit_move(0, Operand::Slot(slot + 1));
            (self.output.first_shifted, self.captures_slot) = (0, 0);
        }
    }

    /// The slot that the stack code calls `local`.
    pub fn slot_of(&self, local: u32) -> u32 {
        local + u32::from(local >= self.output.first_shifted)
    }

    /// Translates the reachable instructions, and gives the first operation of each label.
    fn run(&mut self) -> Vec<u32> {
        let mut starts = vec![0; self.function.code.len()];
        let mut handlers: Vec<_> =
            self.function.tries.iter().map(|it| (it.start, it.handler)).collect();
        handlers.sort_unstable_by(|a, b| b.cmp(a));
        let mut falls_in = false;
        while let Some(&instruction) = self.function.code.get(self.next) {
            let index = self.next;
            self.next += 1;
            while let Some((_, handler)) = handlers.pop_if(|(start, _)| *start as usize <= index) {
                self.furthest_target = self.furthest_target.max(handler as usize);
            }
            if self.depths[index] == 0 {
                continue;
            }
            if self.is_label[index] {
                self.begin_label(self.slot_of(self.depths[index].into()), falls_in);
                starts[index] = self.output.operations.len() as u32;
            }
            (self.origin, self.depth) = (index, self.stack.depth());
            debug_assert_eq!(self.depth, self.slot_of(self.depths[index].into()));
            self.instruction(instruction);
            falls_in = self.function.code[self.next - 1].falls_through();
        }
        starts
    }

    /// Where paths meet, every slot holds its own value.
    fn begin_label(&mut self, depth: u32, falls_in: bool) {
        if falls_in {
            self.depth = depth;
            self.settle_below(depth);
        }
        self.stack.reset(depth);
        self.accumulator = None;
    }

    fn finish(mut self, starts: &[u32]) -> Option<Translation> {
        for &(jump, target) in &self.jumps {
            self.output.operations[jump]
                .set_jump(starts[target as usize] as isize - jump as isize)?;
        }
        let catches =
            innermost_runs(&self.function.tries).into_iter().map(|(origins, range)| Catch {
                origins,
                handler: starts[range.handler as usize] as usize,
                slot: self.slot_of(range.depth) as usize,
                kind: range.kind,
            });
        self.output.catches = catches.collect();
        // Beyond the stack code's own slots: one for the class, and a few that slow paths use.
        let deepest = self.depths.iter().copied().max().unwrap_or(0);
        self.output.frame_size = usize::from(deepest) + 6;
        Some(self.output)
    }

    /// The next instruction, if nothing else leads to it, so that it can be merged with this one.
    pub fn peek(&self) -> Option<Instruction> {
        self.function.code.get(self.next).copied().filter(|_| !self.is_label[self.next])
    }

    pub fn emit(&mut self, mut operation: Operation) {
        // A write that makes room for a result comes after that result has been made.
        operation.depth = self.depth.max(self.stack.depth()) as u16;
        if !operation.family().keeps_accumulator() {
            self.accumulator = None;
        }
        self.output.operations.push(operation);
        self.output.sites.push(Site { origin: self.origin as u32, unwritten: 0 });
    }

    /// Emits an operation that runs other code above `base`, its right operand.
    pub fn emit_call(&mut self, operation: Operation) {
        self.emit(operation);
        let (base, stack) = (operation.right, &self.stack);
        let unwritten = (stack.settled()..base).filter(|&slot| !stack.holds_own_value(slot));
        let unwritten = unwritten.fold(0, |bits, slot| bits | 1 << (base - 1 - slot));
        self.output.sites.last_mut().expect("it was just emitted").unwritten = unwritten;
    }
}
