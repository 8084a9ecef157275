//! Computes the fuel and the memory that each poll and each call must reserve.
//!
//! Between two such points, code takes fuel and allocates with no check. So each point checks for
//! the most that any path from it can use. If that much is not available, the code deoptimises, and
//! the interpreter stops or collects exactly where it would have without the JIT.

use cheney_layout::object::{WORD, WordIndex};
use cheney_layout::text;

use crate::ir::{BlockId, End, Graph, Op, Value};

use crate::{Flow, Options, Reservation};

pub fn run(graph: &mut Graph, flow: &Flow, options: Options) {
    let mut at_start = vec![Reservation::default(); graph.blocks.len()];
    // A poll ends every path around a loop, so two rounds reach the fixpoint.
    for &id in [flow.order(), flow.order()].into_iter().flat_map(|order| order.iter().rev()) {
        let block = &graph.blocks[id as usize];
        let later = block.end.successors().into_iter().map(|BlockId(to)| at_start[to as usize]);
        let mut reservation = later.fold(Reservation::default(), |a, b| Reservation {
            fuel: a.fuel.max(b.fuel),
            bytes: a.bytes.max(b.bytes),
            writes: a.writes || b.writes,
        });
        if let End::Jump { paid, .. } | End::Return { paid, .. } = block.end {
            reservation.fuel += paid;
        }
        for &value in block.body.iter().rev() {
            let op = graph[value].op;
            if op.flushes_frames() || op.is_safepoint() {
                graph.reservations.insert(value, reservation);
            }
            match op {
                Op::Poll { .. } | Op::Call { .. } | Op::RuntimeCall { .. } => {
                    reservation = Reservation::default()
                }
                Op::Routine { routine, .. } => {
                    let writes = options.has_replicas || (options.has_nursery && routine.edits);
                    reservation = Reservation { writes, ..Reservation::default() };
                }
                Op::Join | Op::Slice | Op::WideCharacter => {
                    reservation.bytes += text::MAX_SHORT_ALLOCATION as u32
                }
                Op::Append => {
                    reservation.bytes += text::MAX_SHORT_ALLOCATION as u32;
                    reservation.writes |= options.has_replicas;
                }
                // At most, a header, an extent and the slots.
                Op::New(_) | Op::NewTable(_) => {
                    reservation.bytes +=
                        ((WordIndex::FIRST_LONG_SLOT + graph[value].args.len()).0 * WORD) as u32
                }
                _ => reservation.writes |= meets_a_barrier(graph, value, options),
            }
            let owed = graph.snapshot_used_by(value).map_or(0, |snapshot| snapshot.owed);
            reservation.fuel = reservation.fuel.max(owed);
        }
        at_start[id as usize] = reservation;
    }
}

fn meets_a_barrier(graph: &Graph, value: Value, options: Options) -> bool {
    let instruction = &graph[value];
    let mut stored = instruction.args.iter().skip(1).chain(instruction.args.last());
    let stores_a_reference = stored.any(|&arg| graph.may_be_reference(arg));
    match instruction.op {
        Op::SetGlobal(_) => options.has_nursery && stores_a_reference,
        Op::Store(..) | Op::SetItem(..) | Op::SetEntry(_) => {
            options.has_replicas || (options.has_nursery && stores_a_reference)
        }
        Op::SetHeader | Op::SetByte(_) => options.has_replicas,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use cheney_layout::kind;

    use super::*;
    use crate::ir::fixture::Fixture;
    use crate::ir::{Area, Type};

    #[test]
    fn each_poll_reserves_for_a_whole_iteration() {
        let (mut unit, first, second) = Fixture::new();
        unit.add(Op::Poll { is_entry: true }, Type::None, &[]);
        let list = unit.list(first);
        unit.repeat(second, |unit, phi| {
            let made = unit.add(Op::New(kind::BOX), Type::Object, &[phi]);
            unit.add(Op::Store(WordIndex(1), Area::Boxes), Type::None, &[list, made]);
            unit.snapshot(&[first, made], 3);
            unit.add(Op::Poll { is_entry: false }, Type::None, &[]);
            made
        });
        unit.after(run).expect(&[
            "Poll [3 fuel, 24 bytes, writes] @s0",
            "v3: Object = Check[305] v0 @s0",
            "BeforeLoop @s0",
            "jump b1(v1)",
            "b1(v5: Word):",
            "v6: Object = New(703) v5",
            "Store(1, Boxes) v3, v6",
            "Poll [3 fuel, 24 bytes, writes] @s1",
            "jump b1(v6)",
        ]);
    }
}
