//! Range analysis of integers, which lets most arithmetic go without an overflow guard.
//!
//! A result has the interval that its operands give it, as long as that is within 2⁵³. If it is
//! not, or if the result may grow around a loop, the interval is clamped and the code guards the
//! bound.

use cheney_slots::Arithmetic;

use super::bounds::{self, Inequality};
use crate::ir::{BlockId, Constant, Graph, Interval, Op, Type, Value, Values};
use crate::{BitOperator, Flow, Options};

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let inputs = graph.phi_inputs();
    let blocks = flow.order().iter().map(|&id| &graph[BlockId(id)]);
    let placed = blocks.flat_map(|block| block.phis.iter().chain(&block.body)).copied();
    let integers: Vec<Value> = placed.filter(|&value| graph[value].of_type == Type::Int).collect();
    let mut feeds_a_phi = vec![false; graph.instructions.len()];
    inputs.iter().flatten().for_each(|input| feeds_a_phi[input.0 as usize] = true);
    let bounds = bounds::find(graph, flow);
    let bounds_of = |value: Value| bounds.get(&value).map_or(&[][..], Vec::as_slice);
    let expected: Vec<Interval> = integers.iter().map(|&value| graph.interval(value)).collect();

    // A phi's input that has no interval yet is skipped, and is included in the next round.
    integers.iter().for_each(|&value| graph[value].interval = None);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (&value, &expected) in integers.iter().zip(&expected) {
            let found = match graph[value].op {
                Op::Phi => of_phi(graph, value, &inputs[value.0 as usize]),
                _ => match of_step(graph, value, bounds_of(value)) {
                    Some((_, interval)) => interval,
                    None => of_result(graph, value, expected, feeds_a_phi[value.0 as usize]),
                },
            };
            has_changed |= graph[value].interval.replace(found) != Some(found);
        }
    }
    for &value in &integers {
        if let Some((step, _)) = of_step(graph, value, bounds_of(value)) {
            graph[value].op = Op::Step;
            graph[value].args[1] = graph.constant(Constant::Int(step));
        } else if is_in_bounds(graph, value, bounds_of(value)) {
            graph[value].op = Op::AssumeIndex;
            graph[value].args.truncate(1);
        }
    }
}

/// If an instruction moves an integer by a constant towards a bound of 32 bits, returns the
/// constant and the result's interval.
fn of_step(graph: &Graph, value: Value, bounds: &[Inequality]) -> Option<(i64, Interval)> {
    let (Op::Arithmetic(operator), &[start, step]) = (graph[value].op, &graph[value].args[..])
    else {
        return None;
    };
    let step = match (operator, graph.as_constant(step)?) {
        (Arithmetic::Add, Constant::Int(step)) => step,
        (Arithmetic::Subtract, Constant::Int(step)) => -step,
        _ => return None,
    };
    let interval = bounds.iter().find_map(|bound| {
        let (mut before, gap) = (graph.interval(start), i64::from(bound.is_strict));
        let end = if step > 0 && bound.low == start {
            before.high = before.high.min(graph.interval(bound.high).high - gap);
            before.high
        } else if step < 0 && bound.high == start {
            before.low = before.low.max(graph.interval(bound.low).low + gap);
            before.low
        } else {
            return None;
        };
        let is_narrow =
            Interval::SIGNED.union(Interval::UNSIGNED).contains(Interval::of(end + step));
        (is_narrow && before.low <= before.high)
            .then(|| before.apply(Arithmetic::Add, Interval::of(step)))
    })?;
    Some((step, interval))
}

/// Whether an instruction is a bounds check that can't fail.
fn is_in_bounds(graph: &Graph, value: Value, bounds: &[Inequality]) -> bool {
    let (Op::Index { .. }, &[index, length]) = (graph[value].op, &graph[value].args[..]) else {
        return false;
    };
    let is_length =
        |bound: &Inequality| bound.is_strict && (bound.low, bound.high) == (index, length);
    let is_below =
        graph.interval(index).high < graph.interval(length).low || bounds.iter().any(is_length);
    graph.interval(index).low >= 0 && is_below
}

/// A phi's interval only widens, and by a few large steps, so the iteration soon ends.
fn of_phi(graph: &Graph, phi: Value, inputs: &Values) -> Interval {
    let known = inputs.iter().chain([&phi]).filter_map(|&input| graph[input].interval);
    let all = known.reduce(Interval::union).expect("some input comes before the phi");
    let steps = [Interval::NATURAL, Interval::UNSIGNED, Interval::SIGNED, Interval::EXACT_NATURAL];
    steps.into_iter().find(|step| step.contains(all)).unwrap_or(Interval::EXACT)
}

fn of_result(graph: &Graph, value: Value, expected: Interval, feeds_a_phi: bool) -> Interval {
    let args = &graph[value].args;
    let (Some(&first), Some(&last)) = (args.first(), args.last()) else { return expected };
    let (left, right) = (graph.interval(first), graph.interval(last));
    match graph[value].op {
        Op::Arithmetic(operator) => {
            let natural = left.apply(operator, right);
            if operator == Arithmetic::Modulo || (Interval::EXACT.contains(natural) && !feeds_a_phi)
            {
                return natural;
            }
            // A running total grows without bound, however small it was during profiling.
            let is_total = operator != Arithmetic::Multiply
                && args.iter().all(|&arg| graph.as_constant(arg).is_none());
            let is_narrow = Interval::SIGNED.contains(expected) && !is_total;
            natural.within(if is_narrow { Interval::SIGNED } else { Interval::EXACT })
        }
        Op::Quotient => {
            let least = right.low.max(1);
            Interval { low: left.low.min(0).div_euclid(least), high: left.high.max(0) / least }
        }
        Op::Negate => Interval { low: -left.high, high: -left.low },
        Op::Abs => Interval { low: 0, high: left.high.max(-left.low) },
        Op::Min => Interval { low: left.low.min(right.low), high: left.high.min(right.high) },
        Op::Max => Interval { low: left.low.max(right.low), high: left.high.max(right.high) },
        Op::Index { wraps } => {
            let any = Interval { low: 0, high: (right.high - 1).max(0) };
            if wraps { any } else { left.within(any) }
        }
        Op::Bits(BitOperator::And) => {
            let masks = [left, right].into_iter().filter(|&mask| Interval::UNSIGNED.contains(mask));
            Interval { low: 0, high: masks.map(|mask| mask.high).min().unwrap_or(expected.high) }
        }
        Op::Bits(BitOperator::ShiftRight) => {
            Interval { low: 0, high: Interval::UNSIGNED.high >> right.low.clamp(0, 31) }
        }
        _ => expected,
    }
}

#[cfg(test)]
mod tests {
    use cheney_slots::Comparison;

    use super::*;
    use crate::Reason;
    use crate::ir::fixture::Fixture;

    #[test]
    fn only_what_goes_round_a_loop_or_may_pass_two_to_the_53_is_guarded() {
        let (mut unit, ..) = Fixture::new();
        let [zero, one] = [0, 1].map(|number| unit.int(number));
        unit.repeat(zero, |unit, count| {
            let double = unit.sum(Type::Int, count, count);
            unit.add(Op::Arithmetic(Arithmetic::Multiply), Type::Int, &[double, double]);
            unit.sum(Type::Int, count, one)
        });
        unit.after(run).expect(&[
            "BeforeLoop @s0",
            "jump b1(0)",
            "b1(v5: Int 0..=2147483647):",
            "v6: Int 0..=4294967294 = Arithmetic(Add) v5, v5",
            "v7: Int 0..=9007199254740992 = Arithmetic(Multiply) v6, v6 @s0",
            "v8: Int 1..=2147483647 = Arithmetic(Add) v5, 1 @s0",
            "jump b1(v8)",
        ]);
    }

    #[test]
    fn a_counter_below_a_length_needs_no_other_guard() {
        let (mut unit, first, _) = Fixture::new();
        let [zero, one] = [0, 1].map(|number| unit.int(number));
        let length = unit.whole(Op::Count, Type::Int, &[first]);
        unit.repeat(zero, |unit, count| {
            let is_below = unit.add(Op::Compare(Comparison::Less), Type::Bool, &[count, length]);
            unit.add(Op::Guard(true, Reason::NeverRan), Type::None, &[is_below]);
            unit.add(Op::Index { wraps: false }, Type::Int, &[count, length]);
            let next = unit.sum(Type::Int, count, one);
            unit.add(Op::Index { wraps: false }, Type::Int, &[next, length]);
            next
        });
        unit.after(run).expect(&[
            "v4: Int 0..=2147483647 = Count v0",
            "BeforeLoop @s0",
            "jump b1(0)",
            "b1(v6: Int 0..=2147483647):",
            "v7: Bool = Compare(Less) v6, v4",
            "Guard(true, NeverRan) v7 @s0",
            "v9: Int 0..=2147483646 = AssumeIndex v6",
            "v10: Int 1..=2147483647 = Step v6, 1",
            "v11: Int 1..=2147483646 = Index { wraps: false } v10, v4 @s0",
            "jump b1(v10)",
        ]);
    }
}
