//! Finds what the comparisons on the way to an instruction have shown about its integer operand.
//!
//! In the body of `while (i < n)`, `i + 1` can't pass `n`, so it needs no overflow guard. If `n` is
//! a list's length, `list[i]` needs no bounds check. The `intervals` pass draws those conclusions.

use cheney_slots::{Arithmetic, Comparison};
use foldhash::HashMap;

use crate::Flow;
use crate::ir::{BlockId, End, Graph, Op, Type, Value};

/// `low < high`, or `low <= high` unless it is strict.
#[derive(Clone, Copy)]
pub struct Inequality {
    pub low: Value,
    pub high: Value,
    pub is_strict: bool,
}

/// For each sum, difference and bounds check, the inequalities that its first operand is in.
pub fn find(graph: &Graph, flow: &Flow) -> HashMap<Value, Vec<Inequality>> {
    let mut known = Known::default();
    let mut found = HashMap::default();
    for &block in flow.order() {
        for &value in &graph[BlockId(block)].body {
            let instruction = &graph[value];
            let is_step =
                matches!(instruction.op, Op::Arithmetic(Arithmetic::Add | Arithmetic::Subtract));
            if is_step || matches!(instruction.op, Op::Index { .. }) {
                let about = known.about.get(&instruction.args[0]).into_iter().flatten();
                let holding = about.filter(|&&(_, from)| flow.dominates(from, block));
                found.insert(value, holding.map(|&(inequality, _)| inequality).collect());
            }
            if let Op::Guard(expected, _) = instruction.op {
                known.add(graph, instruction.args[0], expected, BlockId(block));
            }
        }
        if let End::Branch { condition, yes, no } = graph[BlockId(block)].end {
            known.add(graph, condition, true, yes);
            known.add(graph, condition, false, no);
        }
    }
    found
}

/// The inequalities so far, under each of their sides, with the block from which each holds.
#[derive(Default)]
struct Known {
    about: HashMap<Value, Vec<(Inequality, u32)>>,
}

impl Known {
    fn add(&mut self, graph: &Graph, condition: Value, truth: bool, from: BlockId) {
        let (Op::Compare(comparison), &[left, right]) =
            (graph[condition].op, &graph[condition].args[..])
        else {
            return;
        };
        let holds = match comparison {
            _ if graph[left].of_type != Type::Int || graph[right].of_type != Type::Int => return,
            Comparison::Equal | Comparison::NotEqual => return,
            Comparison::Less => Inequality { low: left, high: right, is_strict: true },
            Comparison::LessEqual => Inequality { low: left, high: right, is_strict: false },
            Comparison::Greater => Inequality { low: right, high: left, is_strict: true },
            Comparison::GreaterEqual => Inequality { low: right, high: left, is_strict: false },
        };
        let fails = Inequality { low: holds.high, high: holds.low, is_strict: !holds.is_strict };
        for side in [left, right] {
            self.about.entry(side).or_default().push((if truth { holds } else { fails }, from.0));
        }
    }
}
