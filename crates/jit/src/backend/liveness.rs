//! Finds where each virtual register is read and written, and where it is live.
//!
//! A *position* numbers the instructions in the order of allocation. Each block also has one for
//! its start, where its parameters are written.

use std::ops::Range;

use smallvec::SmallVec;

use super::order::Order;
use super::{Code, Convention, Op, Register};

/// A position that is after all others.
pub const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Write,
    Read,
    /// A read by a side exit, for which the value may as well be in memory.
    Save,
}

/// One place where the code names a virtual register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occurrence {
    pub position: u32,
    /// The position of the first [`Access::Read`] from this occurrence on.
    pub next_read: u32,
    rank: u32,
    pub access: Access,
    /// Whether the register is dead afterwards.
    pub is_last: bool,
}

pub struct Liveness {
    /// Sorted by register, and then by position.
    occurrences: Vec<Occurrence>,
    /// For each register, the index of its first occurrence.
    firsts: Vec<u32>,
    /// For each rank, and for the end, the position of the block's start.
    pub starts: Vec<u32>,
    /// For each rank, the registers that are live before the block's parameters are written.
    pub live_in: Vec<SmallVec<[Register; 8]>>,
    /// For each register, the blocks among which it lives, by their places in the order of writing.
    pub spans: Vec<Range<u32>>,
    /// For each rank and class, the most registers that are live at once in the block.
    pub pressure: Vec<[usize; 2]>,
    /// The positions of the calls that overwrite registers.
    pub calls: Vec<u32>,
}

/// Visits each occurrence, in order of position. An instruction reads before it writes.
#[inline(always)]
fn for_each_occurrence(code: &Code, order: &Order, mut visit: impl FnMut(Register, Occurrence)) {
    let mut position = 0;
    for (rank, &label) in (0..).zip(&order.labels) {
        let mut note = |register: Register, position, access| {
            if register.is_virtual() {
                visit(register, Occurrence { position, rank, access, ..Occurrence::default() });
            }
        };
        code[label].params.iter().for_each(|&param| note(param, position, Access::Write));
        position += 1;
        for instruction in code.body(label) {
            let first_saved = instruction.op.first_saved();
            for (place, operand) in instruction.operands.iter().enumerate() {
                let access = if place < first_saved { Access::Read } else { Access::Save };
                operand.registers().for_each(|register| note(register, position, access));
            }
            instruction.result.into_iter().for_each(|result| note(result, position, Access::Write));
            position += 1;
        }
    }
}

impl Liveness {
    /// Fails if a register may be read before it is written, which would be a bug in lowering.
    pub fn of(code: &Code, order: &Order) -> Result<Liveness, String> {
        let mut liveness = Liveness::with_occurrences(code, order);
        let mut marks = Marks::new(order.labels.len());
        for register in (Register::PHYSICAL..code.registers).map(|index| Register(index as u32)) {
            if !liveness.occurrences(register).is_empty() {
                liveness.trace(register, order, &mut marks);
            }
        }
        let is_entry = |&rank: &usize| rank == 0 || order.predecessors[rank].is_empty();
        let mut entries = (0..order.labels.len()).filter(is_entry);
        if let Some(unwritten) = entries.find_map(|rank| liveness.live_in[rank].first()) {
            return Err(format!("{unwritten:?} is read before it is written"));
        }
        liveness.find_pressure();
        Ok(liveness)
    }

    fn with_occurrences(code: &Code, order: &Order) -> Liveness {
        // A counting sort. Filling in each register's part moves its start to the next place.
        let mut firsts = vec![0_u32; code.registers + 2];
        for_each_occurrence(code, order, |register, _| firsts[register.index() + 2] += 1);
        (1..firsts.len()).for_each(|index| firsts[index] += firsts[index - 1]);
        let mut occurrences = vec![Occurrence::default(); firsts[code.registers + 1] as usize];
        for_each_occurrence(code, order, |register, occurrence| {
            let next = &mut firsts[register.index() + 1];
            occurrences[*next as usize] = occurrence;
            *next += 1;
        });

        let (mut starts, mut calls) = (vec![0], Vec::new());
        for (rank, &label) in order.labels.iter().enumerate() {
            let first = starts[rank] + 1;
            for (position, instruction) in (first..).zip(code.body(label)) {
                if let Op::Call { convention: Convention::System | Convention::Unit, .. } =
                    instruction.op
                {
                    calls.push(position);
                }
            }
            starts.push(first + code.body(label).len() as u32);
        }
        Liveness {
            occurrences,
            firsts,
            starts,
            live_in: vec![SmallVec::new(); order.labels.len()],
            spans: vec![0..0; code.registers],
            pressure: Vec::new(),
            calls,
        }
    }

    fn indexes(&self, register: Register) -> Range<usize> {
        self.firsts[register.index()] as usize..self.firsts[register.index() + 1] as usize
    }

    pub fn occurrences(&self, register: Register) -> &[Occurrence] {
        &self.occurrences[self.indexes(register)]
    }

    /// The occurrences of a register among some positions.
    pub fn within(&self, register: Register, positions: &Range<u32>) -> &[Occurrence] {
        let all = self.occurrences(register);
        let [start, end] = [positions.start, positions.end]
            .map(|bound| all.partition_point(|occurrence| occurrence.position < bound));
        &all[start..end]
    }

    /// The position of the first call from `position` on.
    pub fn next_call(&self, position: u32) -> u32 {
        let index = self.calls.partition_point(|&call| call < position);
        self.calls.get(index).copied().unwrap_or(NEVER)
    }

    /// Finds where one register is live, by walking backwards from each read until a write.
    fn trace(&mut self, register: Register, order: &Order, marks: &mut Marks) {
        let indexes = self.indexes(register);
        let occurrences = &mut self.occurrences[indexes];
        let first = order.written_at[occurrences[0].rank as usize];
        let mut span = first..first;
        let mut include = |rank: usize| {
            span.start = span.start.min(order.written_at[rank]);
            span.end = span.end.max(order.written_at[rank] + 1);
        };
        for in_block in occurrences.chunk_by(|one, next| one.rank == next.rank) {
            let rank = in_block[0].rank as usize;
            include(rank);
            marks.names[rank] = register;
            if in_block[0].access != Access::Write {
                marks.waiting.push(rank);
            }
        }
        while let Some(rank) = marks.waiting.pop() {
            include(rank);
            self.live_in[rank].push(register);
            for from in order.predecessors[rank].iter().map(|&from| from as usize) {
                let is_new = std::mem::replace(&mut marks.live_out[from], register) != register;
                if is_new && marks.names[from] != register {
                    marks.waiting.push(from);
                }
            }
        }
        self.spans[register.index()] = span;

        let mut later = Occurrence { rank: NEVER, next_read: NEVER, ..Occurrence::default() };
        for occurrence in occurrences.iter_mut().rev() {
            occurrence.is_last = match later.rank == occurrence.rank {
                true => later.access == Access::Write,
                false => marks.live_out[occurrence.rank as usize] != register,
            };
            let is_read = occurrence.access == Access::Read;
            occurrence.next_read = if is_read { occurrence.position } else { later.next_read };
            later = *occurrence;
        }
    }

    fn find_pressure(&mut self) {
        let mut changes = vec![[0_i32; 2]; self.starts[self.starts.len() - 1] as usize];
        for register in (Register::PHYSICAL..self.spans.len()).map(|index| Register(index as u32)) {
            for occurrence in self.occurrences(register) {
                changes[occurrence.position as usize][register.class() as usize] +=
                    i32::from(occurrence.access == Access::Write) - i32::from(occurrence.is_last);
            }
        }
        let of_block = |(live_in, bounds): (&SmallVec<_>, &[u32])| {
            [0, 1].map(|class| {
                let is_of_class = |register: &&Register| register.class() as usize == class;
                let mut live = live_in.iter().filter(is_of_class).count() as i32;
                let counts = changes[bounds[0] as usize..bounds[1] as usize].iter().map(|change| {
                    live += change[class];
                    live
                });
                counts.max().unwrap_or(0) as usize
            })
        };
        self.pressure = self.live_in.iter().zip(self.starts.windows(2)).map(of_block).collect();
    }
}

/// For each rank, the latest register that was traced and of which something is true.
struct Marks {
    /// The block reads or writes it.
    names: Vec<Register>,
    /// It is live at the block's end.
    live_out: Vec<Register>,
    /// The blocks at whose start the register is live, and whose predecessors are still to be seen.
    waiting: Vec<usize>,
}

impl Marks {
    fn new(blocks: usize) -> Marks {
        let none = vec![Register(0); blocks];
        Marks { names: none.clone(), live_out: none, waiting: Vec::new() }
    }
}
