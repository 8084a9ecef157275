//! Dead code elimination. A value that a side exit needs is live.

use crate::ir::{End, Graph, Op, Snapshot, Value};
use crate::{Flow, Options};

pub fn run(graph: &mut Graph, _: &Flow, _: Options) {
    let (inputs, mut is_needed) = (graph.phi_inputs(), vec![false; graph.instructions.len()]);
    let mut waiting: Vec<Value> = Vec::new();
    let is_required =
        |op: Op| op.is_required() || (graph.allocations_are_visible && matches!(op, Op::New(_)));
    for block in &graph.blocks {
        waiting.extend(block.body.iter().filter(|&&value| is_required(graph[value].op)));
        if !matches!(block.end, End::Jump { .. }) {
            waiting.extend(block.end.args());
        }
    }
    while let Some(value) = waiting.pop() {
        if !std::mem::replace(&mut is_needed[value.0 as usize], true) {
            waiting.extend(graph[value].args.iter().chain(&inputs[value.0 as usize]));
            waiting.extend(graph.snapshot_used_by(value).into_iter().flat_map(Snapshot::values));
        }
    }
    graph.retain(|value| is_needed[value.0 as usize]);
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::fixture::Fixture;
    use crate::ir::{Area, Type};

    #[test]
    fn a_check_stays_and_so_does_what_only_its_exit_needs() {
        let (mut unit, first, second) = Fixture::new();
        let list = unit.list(first);
        let [saved, _] = [1, 2]
            .map(|word| unit.add(Op::Load(WordIndex(word), Area::Fixed), Type::Word, &[list]));
        unit.snapshot(&[saved], 0);
        unit.list(second);
        unit.finish(first);
        unit.after(run).expect(&[
            "v2: Object = Check[305] v0 @s0",
            "v3: Word = Load(1, Fixed) v2",
            "v5: Object = Check[305] v1 @s1",
            "return v0",
        ]);
    }
}
