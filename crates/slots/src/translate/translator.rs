//! The translator's state, and its pass over a function.

use std::collections::HashSet;

use cheney_bytecode::{
    Function, FunctionKind, Instruction, Module, StatementStart, TryKind, TryRange, Verified,
};

use super::tries::innermost_stretches;
use super::virtual_stack::VirtualStack;
use crate::check::check;
use crate::code::StoredSite;
use crate::{
    Catch, Code, Deferred, Operand, Operation, OperationIndex, Phase, Resumption, Slot, Stop,
    StringIndex, WINDOW,
};

pub(super) struct Translator<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    depths: &'a [u16],
    /// Whether a global was defined before the translation began.
    pub was_defined: &'a dyn Fn(StringIndex) -> bool,
    pub operators: Operators,
    /// The globals that this function is sure to have defined by now.
    pub defined: HashSet<&'a str>,
    /// The statements that get a marker, in order. Only a debugger asks for any.
    pub statements: &'a [StatementStart],
    /// Whether control can reach each instruction other than from the one before.
    is_label: Vec<bool>,
    /// The instruction being translated, and the one to be translated next.
    pub offset: usize,
    pub next: usize,
    /// The furthest instruction that a jump or a catch seen so far can reach. If it lies ahead,
    /// some path may skip the current instruction.
    pub furthest_target: usize,
    /// The stack, from which this instruction's operands are popped as they are dealt with.
    pub stack: VirtualStack,
    /// The frame as the next operation will find it, with those operands still in place.
    frame: VirtualStack,
    /// The slot of the closure or class that has the captures.
    pub owner: Slot,
    class_slot: Option<Slot>,
    /// The stack code's slots from this one on are one higher in slot code.
    first_shifted: u32,
    /// The operations so far. Until `finish`, their jumps hold the offsets of instructions.
    pub operations: Vec<Operation>,
    pub sites: Vec<StoredSite>,
    deferred: Vec<Deferred>,
}

/// Whether arithmetic, and access to properties and items, can run the host's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operators {
    /// They never assign a global, so the read of a global can be deferred past them.
    Plain,
    /// They may run a host's code, which may assign any global.
    Overloaded,
}

/// Translates a function of a module, in linear time.
///
/// A global never stops being defined. So reading one that `is_defined` now can't fail, and
/// becomes an operand rather than an operation.
///
/// # Panics
///
/// If the program has no such function.
pub fn translate(
    program: &Verified,
    module: usize,
    function: usize,
    is_defined: impl Fn(StringIndex) -> bool,
) -> Code {
    translate_to_resume(program, module, function, is_defined, Operators::Plain, &[], &[]).0
}

/// Like [`translate`], but with a choice of `operators`, and for a function in which saved frames
/// have stopped. It also returns where each of `stops` resumes, or `None` for one at which no frame
/// can be.
///
/// Each of `statements`, which must be in order, begins with an [`Operation::MARKER`].
pub fn translate_to_resume(
    program: &Verified,
    module: usize,
    function: usize,
    is_defined: impl Fn(StringIndex) -> bool,
    operators: Operators,
    stops: &[Stop],
    statements: &[StatementStart],
) -> (Code, Vec<Option<Resumption>>) {
    let depths = program.depths(module, function);
    let module = &program.program().modules[module];
    let function = &module.functions[function];
    let expected = function.code.len() / 2 + 2;
    let mut translator = Translator {
        module,
        function,
        depths,
        was_defined: &is_defined,
        operators,
        defined: HashSet::new(),
        statements,
        is_label: labels(function, statements),
        offset: 0,
        next: 0,
        furthest_target: 0,
        stack: VirtualStack::default(),
        frame: VirtualStack::default(),
        owner: Slot(0),
        class_slot: None,
        first_shifted: u32::MAX,
        operations: Vec::with_capacity(expected),
        sites: Vec::with_capacity(expected),
        deferred: Vec::new(),
    };
    let depth_at = |stop: Stop| depths.get(stop.offset as usize).filter(|&&depth| depth > 0);
    // A frame enters at its stop as a jump would, so nothing before the stop is sure to have run.
    for &stop in stops.iter().filter(|&&stop| depth_at(stop).is_some()) {
        translator.furthest_target = translator.furthest_target.max(stop.offset as usize);
        translator.is_label[stop.offset as usize] |= stop.phase == Phase::Before;
    }
    translator.make_room_for_class();
    let starts = translator.translate_all();
    let code = translator.finish(&starts);
    debug_assert_eq!(check(&code), Ok(()));
    let resumptions = stops.iter().map(|&stop| match (stop.phase, depth_at(stop)?) {
        (Phase::Before, &depth) => {
            let (index, slots) = (starts[stop.offset as usize], code.slot_of(depth.into()).0);
            Some(Resumption { index, slots })
        }
        _ => code.resumption_of_call(stop),
    });
    let resumptions = resumptions.collect();
    (code, resumptions)
}

/// Which instructions are labels. The ends of a `try` range count too, so that a catch finds the
/// slots below its own materialised. So do `statements`, so that a debugger finds every variable in
/// its slot, and can assign it there.
fn labels(function: &Function, statements: &[StatementStart]) -> Vec<bool> {
    let mut is_label = vec![false; function.code.len() + 1];
    let ranges = function.tries.iter().flat_map(|range| [range.start, range.end, range.handler]);
    for label in function.code.iter().filter_map(Instruction::target).chain(ranges).chain([0]) {
        is_label[label as usize] = true;
    }
    for statement in statements {
        if let Some(label) = is_label.get_mut(statement.instruction as usize) {
            *label = true;
        }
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
        let slot = Slot(u32::from(self.function.arity) + 1);
        self.class_slot = Some(slot);
        self.first_shifted = slot.0;
        self.owner = slot;

        // Code that pops its own parameters would pop the class, so then it goes at the bottom.
        let mut reachable = code.iter().zip(self.depths).filter(|(_, depth)| **depth > 0);
        let pops_parameters = reachable.any(|(it, &depth)| u32::from(depth) - it.pops() < slot.0)
            || self.function.tries.iter().any(|range| range.depth < slot.0);
        if pops_parameters {
            self.frame.reset(slot + 1);
            for from in (0..=slot.0).rev().map(Slot) {
                self.emit_move(from + 1, Operand::Slot(from));
            }
            self.emit_move(Slot(0), Operand::Slot(slot + 1));
            self.first_shifted = 0;
            self.owner = Slot(0);
        }
    }

    /// The slot that the stack code calls `local`.
    pub fn slot_of(&self, local: u32) -> Slot {
        Slot(local + u32::from(local >= self.first_shifted))
    }

    fn next_operation(&self) -> OperationIndex {
        OperationIndex(self.operations.len() as u32)
    }

    /// Translates the reachable instructions, and returns the first operation of each.
    fn translate_all(&mut self) -> Vec<OperationIndex> {
        let mut starts = vec![OperationIndex(0); self.function.code.len()];
        let mut catches: Vec<_> =
            self.function.tries.iter().map(|it| (it.start, it.handler)).collect();
        catches.sort_unstable_by(|a, b| b.cmp(a));
        let mut falls_in = false;
        while let Some(&instruction) = self.function.code.get(self.next) {
            self.offset = self.next;
            self.next += 1;
            let offset = self.offset;
            while let Some((_, catch)) = catches.pop_if(|(start, _)| *start as usize <= offset) {
                self.furthest_target = self.furthest_target.max(catch as usize);
            }
            let depth = self.depths[offset];
            if depth > 0 {
                self.begin_instruction(self.slot_of(depth.into()), falls_in);
            }
            starts[offset] = self.next_operation();
            if depth > 0 {
                self.mark_statements();
                self.instruction(instruction);
                falls_in = self.function.code[self.next - 1].falls_through();
            }
        }
        starts.push(self.next_operation());
        starts
    }

    /// Materialises every slot if paths meet here, and otherwise all but the topmost [`WINDOW`],
    /// which keeps translation linear.
    fn begin_instruction(&mut self, end: Slot, falls_in: bool) {
        if !falls_in {
            self.stack.reset(end);
        }
        debug_assert_eq!(self.stack.end(), end);
        self.frame.copy_from(&self.stack);
        let window = if self.is_label[self.offset] { 0 } else { WINDOW };
        self.materialise_below(Slot(end.0.saturating_sub(window)));
    }

    fn finish(mut self, starts: &[OperationIndex]) -> Code {
        for jump in self.operations.iter_mut().filter_map(Operation::jump_mut) {
            jump.to = starts[jump.to.get()];
        }
        self.skip_repeated_markers();
        let flatten = |tries: &[TryRange]| {
            let catches = innermost_stretches(tries).into_iter().map(|(offsets, range)| Catch {
                covers: starts[offsets.start as usize]..starts[offsets.end as usize],
                to: starts[range.handler as usize],
                slot: self.slot_of(range.depth),
                kind: range.kind,
            });
            catches.filter(|catch| !catch.covers.is_empty()).collect()
        };
        let tries = &self.function.tries;
        let finallies: Vec<_> =
            tries.iter().filter(|it| it.kind == TryKind::Finally).cloned().collect();
        let (catches, finallies) = (flatten(tries), flatten(&finallies));
        // Beyond the stack code's own slots: one for the class, and one for a fiber's item.
        let deepest = self.depths.iter().copied().max().unwrap_or(0);
        Code {
            catches,
            finallies,
            operations: self.operations.into(),
            sites: self.sites.into(),
            deferred: self.deferred.into(),
            slots: u32::from(deepest) + 2,
            class_slot: self.class_slot,
            first_shifted: self.first_shifted,
        }
    }

    /// The next instruction, if nothing else leads to it, so that it can be merged with this one.
    pub fn peek(&self) -> Option<Instruction> {
        self.function.code.get(self.next).copied().filter(|_| !self.is_label[self.next])
    }

    pub fn emit(&mut self, operation: Operation) {
        // A site often has the same deferred writes as were listed last, and then shares them.
        let listed = self.deferred.len();
        self.deferred.extend(self.frame.deferred());
        let count = self.deferred.len() - listed;
        if self.deferred[..listed].ends_with(&self.deferred[listed..]) {
            self.deferred.truncate(listed);
        }
        self.sites.push(StoredSite {
            offset: self.offset as u32,
            first_deferred: (self.deferred.len() - count) as u32,
            depth: self.frame.end().0 as u16,
            deferred: count as u8,
        });
        self.operations.push(operation);
        let is_kept = !matches!(operation, Operation::RunModule { .. });
        if let Some(target) = operation.target().filter(|_| is_kept) {
            self.frame.written(target);
        }
    }
}
