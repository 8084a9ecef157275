//! Checks the result of an expression in place of each of its operands.
//!
//! Whatever is not a number reads as a NaN, and arithmetic on a NaN gives a NaN. So `a * b + c * d`
//! needs one guard, not four. A guard moves only past instructions that can't tell, and that
//! deoptimise to the same snapshot. It counts as hoisted, since it also fails if real numbers give a
//! NaN, and if that keeps happening the next compilation leaves the guards where they were.

use cheney_slots::Arithmetic;

use crate::ir::{BlockId, Graph, Hoisting, Op, Type, Value, Values};
use crate::{Flow, Options};

/// A result that is NaN if any of some guards fails.
struct Expression {
    result: Value,
    guards: Values,
}

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    for &block in flow.order() {
        let (mut open, mut checks) = (Vec::<Expression>::new(), Vec::new());
        for value in graph[BlockId(block)].body.clone() {
            if open.first().is_some_and(|first| !may_pass(graph, first.guards[0], value)) {
                checks.extend(
                    open.drain(..).filter_map(|expression| merge_guards(graph, expression)),
                );
            }
            if graph[value].op == Op::NUMBER_NOT_NAN {
                open.push(Expression { result: value, guards: [value][..].into() });
            } else if propagates_nan(graph, value) {
                let operands =
                    open.extract_if(.., |operand| graph[value].args.contains(&operand.result));
                let guards: Values = operands.flat_map(|operand| operand.guards).collect();
                open.extend((!guards.is_empty()).then_some(Expression { result: value, guards }));
            }
        }
        checks.extend(open.into_iter().filter_map(|expression| merge_guards(graph, expression)));
        for check in checks {
            let result = graph[check].args[0];
            let body = &mut graph[BlockId(block)].body;
            let position =
                body.iter().position(|&value| value == result).expect("it is in this block");
            body.insert(position + 1, check);
        }
    }
}

fn propagates_nan(graph: &Graph, value: Value) -> bool {
    let instruction = &graph[value];
    matches!(instruction.op, Op::Arithmetic(operator) if operator != Arithmetic::Modulo)
        && instruction.of_type == Type::Float
        && instruction.hoisting != Hoisting::Refused
}

/// Whether `guard` may come after an instruction.
fn may_pass(graph: &Graph, guard: Value, value: Value) -> bool {
    let instruction = &graph[value];
    let reads_a_double = instruction.args.iter().any(|&arg| graph[arg].of_type == Type::Float);
    let exits_elsewhere =
        graph.snapshot_used_by(value).is_some() && instruction.snapshot != graph[guard].snapshot;
    propagates_nan(graph, value)
        || !(reads_a_double
            || exits_elsewhere
            || instruction.op.has_effect()
            || matches!(instruction.op, Op::New(_) | Op::NewTable(_)))
}

/// If an expression has several guards, removes them and returns one for its result.
fn merge_guards(graph: &mut Graph, Expression { result, guards }: Expression) -> Option<Value> {
    let snapshot = graph[*guards.get(1)?].snapshot;
    guards.into_iter().for_each(|guard| graph[guard].op = Op::AssumeNumber);
    let check = graph.add(Op::NUMBER_NOT_NAN, Type::Float, &[result], graph[result].site);
    graph[check].snapshot = snapshot;
    graph[check].hoisting = Hoisting::Done;
    Some(check)
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::Area;
    use crate::ir::fixture::Fixture;

    #[test]
    fn one_guard_of_the_result_replaces_those_of_the_operands() {
        let (mut unit, first, second) = Fixture::new();
        let [left, right] = [first, second].map(|word| unit.number(word));
        let sum = unit.sum(Type::Float, left, right);
        unit.finish(sum);
        unit.after(run).expect(&[
            "v2: Float = AssumeNumber v0",
            "v3: Float = AssumeNumber v1",
            "v4: Float = Arithmetic(Add) v2, v3",
            "v5: Float = Number v4 @s0",
            "return v4",
        ]);
    }

    #[test]
    fn no_guard_moves_past_a_store() {
        let (mut unit, first, second) = Fixture::new();
        let left = unit.number(first);
        unit.add(Op::Store(WordIndex(1), Area::Boxes), Type::None, &[second, first]);
        let right = unit.number(second);
        let sum = unit.sum(Type::Float, left, right);
        unit.finish(sum);
        unit.after(run).expect(&[
            "v2: Float = Number v0 @s0",
            "Store(1, Boxes) v1, v0",
            "v4: Float = Number v1 @s0",
            "v5: Float = Arithmetic(Add) v2, v4",
            "return v5",
        ]);
    }
}
