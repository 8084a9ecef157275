//! Chooses the state in which a block starts.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use super::Allocator;
use super::state::State;
use crate::backend::liveness::Access;
use crate::backend::{Class, Operand, Register};

/// A loop's head holds at least this many values of a class, however crowded its body is.
const MIN_HELD: usize = 4;

impl Allocator<'_> {
    pub fn start_block(&mut self, rank: usize) {
        self.position = self.liveness.starts[rank];
        self.loops.retain(|around| around.contains(&self.position));
        let params = &self.code[self.order.labels[rank]].params;
        let given = self.inherit(rank);
        let mut live_params: SmallVec<[Register; 8]> = SmallVec::new();
        for (&param, given) in params.iter().zip(given) {
            if self.pass(param).is_last {
                continue;
            }
            live_params.push(param);
            if let Operand::Register(register) = given
                && self.allocatable[param.class() as usize].contains(register)
                && !self.state.occupied().contains(register)
            {
                self.state.hold(register, param, true);
            }
        }
        match self.order.loops.binary_search_by_key(&rank, |ranks| ranks.start) {
            Ok(index) => self.start_loop(self.order.loops[index].clone(), &live_params),
            Err(_) => live_params.iter().for_each(|&param| self.hold_if_room(param, true)),
        }
        for &param in &live_params {
            if let Some(register) = self.state.register_of(param) {
                self.note_choice(param, register);
            }
        }
        self.entries.push(self.state.clone());
    }

    /// Takes the registers of the earlier predecessor that has most live values in them, so that a
    /// path with a call reloads what it spilled. Returns where that one has the block's arguments.
    fn inherit(&mut self, rank: usize) -> SmallVec<[Operand; 2]> {
        let live = &self.liveness.live_in[rank];
        let earlier = self.order.predecessors[rank].iter().map(|&from| from as usize);
        let earlier = earlier.filter(|&from| from < rank).map(|from| &self.edges[from]);
        self.state = State::default();
        let Some(best) = earlier.clone().min_by_key(|edge| Reverse(edge.state.occupied().len()))
        else {
            let params = self.code[self.order.labels[rank]].params.iter();
            let registers = self.target.registers_for(params.map(|param| param.class()));
            return registers.map(Operand::from).collect();
        };
        let has_others = earlier.clone().nth(1).is_some();
        for register in best.state.occupied() {
            let value = best.state.holder(register);
            if live.contains(&value) {
                let is_dirty = best.state.is_dirty(register)
                    || has_others && earlier.clone().any(|edge| !edge.state.is_in_slot(value));
                self.state.hold(register, value, is_dirty);
            }
        }
        SmallVec::from_slice(&best.args)
    }

    fn hold_if_room(&mut self, value: Register, is_dirty: bool) {
        if self.state.register_of(value).is_none()
            && let Some(register) = self.free_register(value, None)
        {
            self.state.hold(register, value, is_dirty);
        }
    }

    /// Gives registers to the values that a loop uses most. If the loop may need to evict any, those
    /// that it never changes are stored before it starts, and not on each pass.
    fn start_loop(&mut self, ranks: Range<usize>, params: &[Register]) {
        let liveness = self.liveness;
        let positions = liveness.starts[ranks.start]..liveness.starts[ranks.end];
        let has_call = liveness.next_call(positions.start) < positions.end;
        self.loops.push(positions.clone());
        for class in [Class::General, Class::Float] {
            let live = params.iter().chain(&liveness.live_in[ranks.start]).copied();
            let live = live.filter(|value| value.class() == class);
            let mut values: Vec<Usage> = live.map(|value| self.usage(value, &positions)).collect();
            values.sort_by_key(|usage| Reverse(usage.weight));

            let pressure = liveness.pressure[ranks.clone()].iter().map(|it| it[class as usize]);
            let registers = self.allocatable[class as usize].len();
            let excess = pressure.max().unwrap_or(0).saturating_sub(registers);
            let room = values.len().saturating_sub(excess).max(MIN_HELD);
            let is_kept = |place: usize| place < room && (values[place].weight > 0 || !has_call);
            for (place, usage) in values.iter().enumerate() {
                let Some(register) = self.state.register_of(usage.value) else { continue };
                let stays_dirty = self.state.is_dirty(register) && excess == 0 && !has_call;
                self.state.hold(register, usage.value, usage.is_written || stays_dirty);
                if !is_kept(place) {
                    self.state.release(register);
                }
            }
            for usage in values.iter().take(room).filter(|usage| usage.weight > 0) {
                self.hold_if_room(usage.value, usage.is_written);
            }
        }
    }

    fn usage(&self, value: Register, positions: &Range<u32>) -> Usage {
        let mut usage = Usage { value, weight: 0, is_written: false };
        for occurrence in self.liveness.within(value, positions) {
            usage.is_written |= occurrence.access == Access::Write;
            usage.weight += match occurrence.access {
                Access::Save => 0,
                Access::Read => 1,
                // A value that goes round the loop through memory delays the next pass.
                Access::Write => 3,
            };
        }
        usage
    }
}

/// How a loop uses a value.
struct Usage {
    value: Register,
    weight: u32,
    is_written: bool,
}
