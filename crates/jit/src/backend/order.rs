//! Drops unused instructions, and chooses the order in which blocks are allocated and laid out.

use std::ops::Range;

use smallvec::SmallVec;

use super::code::Instruction;
use super::{Code, Label, Op};

/// Removes each instruction that only computes a virtual register that nothing reads.
pub fn remove_unused(code: &mut Code) {
    let mut reads = vec![0_u32; code.registers];
    let read_by = |instruction: &Instruction, visit: &mut dyn FnMut(usize)| {
        for operand in &instruction.operands {
            operand.registers().for_each(|register| visit(register.index()));
        }
    };
    for instruction in &code.instructions {
        read_by(instruction, &mut |register| reads[register] += 1);
    }
    // Going backwards, each block's instructions are packed against its end.
    for label in code.written.iter().rev() {
        let body = &mut code.blocks[label.0 as usize].body;
        let mut first_kept = body.end;
        for index in body.clone().rev() {
            let instruction = &code.instructions[index];
            let is_unread = instruction
                .result
                .is_some_and(|result| result.is_virtual() && reads[result.index()] == 0);
            if is_unread && !matches!(instruction.op, Op::Call { .. }) {
                read_by(instruction, &mut |register| reads[register] -= 1);
            } else {
                first_kept -= 1;
                if first_kept != index {
                    code.instructions.swap(first_kept, index);
                }
            }
        }
        body.start = first_kept;
    }
}

/// The hot blocks and then the cold ones, each in the order of writing. A block's *rank* is its
/// place in that order. Every block that is entered comes after one of its predecessors.
pub struct Order {
    pub labels: Vec<Label>,
    /// The rank of each label.
    ranks: Vec<usize>,
    /// For each rank, the ranks of the block's predecessors.
    pub predecessors: Vec<SmallVec<[u32; 4]>>,
    /// For each rank, the block's place in the order of writing.
    pub written_at: Vec<u32>,
    pub hot_blocks: usize,
    /// The ranks of each loop, by the rank of its head. An edge from a cold block to a hot one
    /// makes no loop.
    pub loops: Vec<Range<usize>>,
}

impl Order {
    pub fn of(code: &Code) -> Order {
        let is_cold = cold_blocks(code);
        let places = |cold| {
            let all = (0..).zip(&code.written);
            all.filter(|(_, label)| is_cold[label.0 as usize] == cold).collect::<Vec<_>>()
        };
        let hot = places(false);
        let hot_blocks = hot.len();
        let (written_at, labels): (Vec<u32>, Vec<Label>) =
            hot.into_iter().chain(places(true)).map(|(place, &label)| (place, label)).unzip();
        let mut ranks = vec![usize::MAX; code.blocks.len()];
        for (rank, label) in labels.iter().enumerate() {
            ranks[label.0 as usize] = rank;
        }

        let mut predecessors = vec![SmallVec::new(); labels.len()];
        let mut loop_ends = vec![0; labels.len()];
        for (from, &label) in labels.iter().enumerate() {
            for to in code.successors(label).map(|to| ranks[to.0 as usize]) {
                predecessors[to].push(from as u32);
                if to <= from && (to < hot_blocks) == (from < hot_blocks) {
                    loop_ends[to] = from + 1;
                }
            }
        }
        let loops = (0..).zip(loop_ends).filter(|&(_, end)| end > 0).map(|(head, end)| head..end);
        Order { loops: loops.collect(), labels, ranks, predecessors, written_at, hot_blocks }
    }

    pub fn rank(&self, label: Label) -> usize {
        self.ranks[label.0 as usize]
    }
}

/// Whether each label is cold. Code that runs once on the way to a hot loop counts as hot.
fn cold_blocks(code: &Code) -> Vec<bool> {
    let mut is_cold: Vec<bool> = code.blocks.iter().map(|block| block.is_cold).collect();
    let mut is_written = vec![false; code.blocks.len()];
    // The first block that goes forwards to each, or the first hot one if there is any.
    let mut ways_in: Vec<Option<usize>> = vec![None; code.blocks.len()];
    for &label in &code.written {
        let from = label.0 as usize;
        is_written[from] = true;
        for to in code.successors(label).map(|to| to.0 as usize).filter(|&to| !is_written[to]) {
            if ways_in[to].is_none_or(|earlier| is_cold[earlier] && !is_cold[from]) {
                ways_in[to] = Some(from);
            }
        }
    }
    for label in code.written.iter().rev().map(|label| label.0 as usize) {
        if let (false, Some(from)) = (is_cold[label], ways_in[label]) {
            is_cold[from] = false;
        }
    }
    is_cold[code.written[0].0 as usize] = false;
    is_cold
}
