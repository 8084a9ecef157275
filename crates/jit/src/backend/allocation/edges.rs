//! Leaving a block: the moves that its successors need, and the stores of each side exit.

use cheney_layout::object::WORD;

use super::Allocator;
use super::moves::Moves;
use super::state::State;
use crate::backend::code::Operands;
use crate::backend::{Class, Label, Op, Operand, Width};

/// How a block ends.
pub struct Edge {
    pub state: State,
    /// Where the arguments of its jump are.
    pub args: Operands,
}

/// A guard's own block, which is written last.
pub struct Failure {
    label: Label,
    number: u32,
    /// Where the saved values are.
    saved: Operands,
}

impl Allocator<'_> {
    /// Allocates a guard, or an instruction that ends its block.
    pub fn transfer(&mut self, op: Op, operands: Operands) {
        let mut args = Operands::new();
        match op {
            Op::Guard(test, number) => {
                let failure = self.failure(number, &operands[2..]);
                let compared = Operands::from_slice(&operands[..2]);
                return self.out.push(Op::JumpIf(!test, failure), None, compared);
            }
            Op::Exit(number) => {
                let failure = self.failure(number, &operands);
                self.out.jump(failure, &[]);
            }
            Op::Jump(to) => {
                args = operands;
                self.out.jump(to, &[]);
            }
            Op::Return => {
                let registers = self.target.results[Class::General as usize].iter();
                self.move_in_parallel(registers.map(|&it| it.into()).zip(operands).collect());
                self.out.return_with(&[]);
            }
            _ => self.out.push(op, None, operands),
        }
        self.edges.push(Edge { state: self.state.clone(), args });
    }

    fn failure(&mut self, number: u32, saved: &[Operand]) -> Label {
        let label = self.out.cold_block();
        self.failures.push(Failure { label, number, saved: Operands::from_slice(saved) });
        label
    }

    /// Adds a block for each edge that needs moves, and for each guard. Returns the layout.
    pub fn connect_blocks(&mut self) -> Vec<Label> {
        let (code, labels) = (self.code, &self.order.labels);
        let (mut layout, mut out_of_line) = (Vec::new(), Vec::new());
        for (rank, &from) in labels.iter().enumerate() {
            layout.push(from);
            let is_jump = code.successors(from).nth(1).is_none();
            for to in code.successors(from) {
                if let Some(between) = self.connect(rank, to) {
                    let is_in_line = is_jump || labels.get(rank + 1) == Some(&to);
                    if is_in_line { &mut layout } else { &mut out_of_line }.push(between);
                }
            }
        }
        layout.append(&mut out_of_line);
        let first_failure = self.out.code.written.len();
        self.write_failures();
        layout.extend(&self.out.code.written[first_failure..]);
        layout
    }

    /// If an edge needs moves, puts them in a new block on that edge.
    fn connect(&mut self, rank: usize, to: Label) -> Option<Label> {
        let moves = self.moves_for(rank, to);
        if moves.is_empty() {
            return None;
        }
        let between = self.out.block_with(rank >= self.order.hot_blocks);
        self.out.enter(between);
        self.move_in_parallel(moves);
        self.out.jump(to, &[]);
        let end = self.out.code[self.order.labels[rank]].body.end;
        match &mut self.out.code.instructions[end - 1].op {
            Op::Jump(label) => *label = between,
            Op::Branch(_, yes, no) => *if *yes == to { yes } else { no } = between,
            _ => unreachable!("nothing else has a successor"),
        }
        Some(between)
    }

    fn moves_for(&mut self, rank: usize, to: Label) -> Moves {
        let (liveness, to_rank) = (self.liveness, self.order.rank(to));
        let (edge, entry) = (&self.edges[rank], &self.entries[to_rank]);
        let mut slot = |value| Operand::from(self.slots.of(value, &liveness.spans[value.index()]));
        let mut moves = Moves::new();
        for &value in &liveness.live_in[to_rank] {
            let held = edge.state.register_of(value);
            let wanted = entry.register_of(value);
            if let Some(register) = wanted.filter(|_| wanted != held) {
                moves.push((register.into(), held.map_or_else(|| slot(value), Operand::from)));
            }
            if let Some(register) = held.filter(|&register| edge.state.is_dirty(register))
                && wanted.is_none_or(|register| !entry.is_dirty(register))
            {
                moves.push((slot(value), register.into()));
            }
        }
        for (&param, &arg) in self.code[to].params.iter().zip(&edge.args) {
            if !liveness.occurrences(param)[0].is_last {
                let place = entry.register_of(param).map_or_else(|| slot(param), Operand::from);
                moves.extend((place != arg).then_some((place, arg)));
            }
        }
        moves
    }

    /// Neighbouring guards mostly save the same registers, so they share the code for that.
    fn write_failures(&mut self) {
        let failures = std::mem::take(&mut self.failures);
        for group in failures.chunk_by(|one, next| one.saved == next.saved) {
            let exit = self.code.side_exit.expect("code with a guard has a side exit");
            let saving = self.out.cold_block();
            for failure in group {
                self.out.enter(failure.label);
                self.out.store_of(Width::Half, exit.number, i64::from(failure.number).into());
                self.out.jump(saving, &[]);
            }
            self.out.enter(saving);
            for (index, &value) in group[0].saved.iter().enumerate() {
                self.out.store(exit.saved.plus((index * WORD) as i32), value);
            }
            self.out.jump(exit.block, &[]);
        }
    }
}
