//! Chooses which doubles to hold as integers.
//!
//! Memory holds doubles, and converting one to an integer costs more than an addition does. So a
//! number that feedback shows to be whole becomes an integer only if a use needs one (an index,
//! `%`, `bits`), or if it is *free*: computed only from integers, as a loop's counter is. Even a
//! free sum stays a double if it only leads to a fraction, since doubles need no overflow guard.

use cheney_slots::Arithmetic;

use crate::ir::{BlockId, Constant, End, Graph, Interval, Op, Replacements, Type, Value, Values};
use crate::{Flow, Options};

struct Choice<'a> {
    graph: &'a Graph,
    inputs: Vec<Values>,
    /// The loop depth of each value's definition.
    depth: Vec<usize>,
    /// The doubles that could be integers, and the comparisons that could be of them.
    can: Vec<bool>,
    chosen: Vec<bool>,
}

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let (count, mut placed) = (graph.instructions.len(), Vec::new());
    let (mut depth, mut inputs) = (vec![0; count], graph.phi_inputs());
    for &id in flow.order() {
        let (block, loops) = (&graph[BlockId(id)], flow.loops_around(id).count());
        block.body.iter().for_each(|&value| inputs[value.0 as usize] = graph[value].args.clone());
        for &value in block.phis.iter().chain(&block.body) {
            depth[value.0 as usize] = loops;
            placed.push(value);
        }
    }
    let mut choice =
        Choice { graph, inputs, depth, can: vec![false; count], chosen: vec![false; count] };
    choice.can = greatest_set(&placed, count, |value, can| choice.could_be(value, can));
    for &value in &placed {
        match graph[value].op {
            Op::Integer | Op::Low32 => choice.choose(graph[value].args[0]),
            Op::Arithmetic(Arithmetic::Modulo) => choice.choose(value),
            _ => {}
        }
    }
    let free = greatest_set(&placed, count, |value, free| choice.is_free(value, free));
    let mut is_operand = vec![false; count];
    for user in placed.iter().map(|&value| &graph[value]).filter(|user| user.of_type == Type::Float)
    {
        user.args.iter().for_each(|arg| is_operand[arg.0 as usize] = true);
    }
    for &value in placed.iter().filter(|value| free[value.0 as usize]) {
        if !is_operand[value.0 as usize] || matches!(graph[value].op, Op::Phi | Op::Quotient) {
            choice.choose(value);
        }
    }
    let chosen = choice.chosen;
    rewrite(graph, flow, &chosen);
}

/// The greatest fixpoint: the largest set of values that all satisfy `passes`, given the set.
/// Starting from every value lets a cycle through a phi stay in the set.
fn greatest_set(
    values: &[Value],
    count: usize,
    passes: impl Fn(Value, &[bool]) -> bool,
) -> Vec<bool> {
    let (mut set, mut left) = (vec![false; count], values.to_vec());
    values.iter().for_each(|value| set[value.0 as usize] = true);
    loop {
        let before = left.len();
        left.retain(|&value| {
            set[value.0 as usize] = passes(value, &set);
            set[value.0 as usize]
        });
        if left.len() == before {
            return set;
        }
    }
}

impl Choice<'_> {
    /// Whether a value is an integer already, or a whole constant.
    fn is_integer(&self, value: Value) -> bool {
        let instruction = &self.graph[value];
        instruction.of_type == Type::Int
            || (matches!(instruction.op, Op::Constant(_)) && instruction.interval.is_some())
    }

    fn could_be(&self, value: Value, can: &[bool]) -> bool {
        let instruction = &self.graph[value];
        let mut inputs = self.inputs[value.0 as usize].iter();
        let inputs_can = inputs.all(|&input| can[input.0 as usize] || self.is_integer(input));
        let was_whole = instruction.interval.is_some();
        match instruction.op {
            Op::Compare(_) => {
                inputs_can
                    && instruction.args.iter().all(|&arg| self.graph[arg].of_type.is_number())
            }
            _ if instruction.of_type != Type::Float => false,
            Op::Number { .. } => {
                was_whole || (inputs_can && self.graph[instruction.args[0]].of_type.is_number())
            }
            Op::Phi => inputs_can,
            _ => was_whole && inputs_can,
        }
    }

    fn is_free(&self, value: Value, free: &[bool]) -> bool {
        let at = value.0 as usize;
        let is_free = |&input: &Value| {
            self.graph[input].of_type.is_number()
                && (free[input.0 as usize] || self.is_integer(input))
        };
        // A conversion outside the loop is paid for once.
        let is_cheap = |input: &Value| {
            let is_converted = matches!(self.graph[*input].op, Op::Number { .. });
            is_free(input) || (is_converted && self.depth[input.0 as usize] < self.depth[at])
        };
        let inputs = &self.inputs[at];
        self.chosen[at]
            || (self.can[at] && inputs.iter().all(is_cheap) && inputs.iter().any(is_free))
    }

    /// Makes a value an integer if it can be one, along with everything that it is computed from.
    fn choose(&mut self, value: Value) {
        let mut waiting = vec![value];
        while let Some(Value(at)) = waiting.pop() {
            if self.can[at as usize] && !std::mem::replace(&mut self.chosen[at as usize], true) {
                let inputs = self.inputs[at as usize].iter();
                waiting.extend(inputs.filter(|&&input| self.graph[input].of_type == Type::Float));
            }
        }
    }
}

fn rewrite(graph: &mut Graph, flow: &Flow, chosen: &[bool]) {
    for (instruction, &is_chosen) in graph.instructions.iter_mut().zip(chosen) {
        if is_chosen && instruction.of_type == Type::Float {
            instruction.of_type = Type::Int;
        }
    }
    let mut replacements = Replacements::default();
    for block in flow.order().iter().map(|&id| BlockId(id)) {
        for value in std::mem::take(&mut graph[block].body) {
            let wants_integers =
                chosen[value.0 as usize] || matches!(graph[value].op, Op::Integer | Op::Low32);
            for index in 0..graph[value].args.len() {
                let arg = replacements.of(graph[value].args[index]);
                graph[value].args[index] = match graph[arg].of_type {
                    _ if wants_integers => as_integer(graph, arg),
                    Type::Int if wants_doubles(graph, value) => as_double(graph, arg, value, block),
                    _ => arg,
                };
            }
            let given = graph[value].args.first().map(|&arg| (arg, graph[arg].of_type));
            match (graph[value].op, graph[value].of_type, given) {
                (
                    Op::Number { .. } | Op::Integer | Op::Low32 | Op::Round(_),
                    _,
                    Some((arg, Type::Int)),
                )
                | (Op::Number { .. }, Type::Float, Some((arg, Type::Float))) => {
                    replacements.add(value, arg);
                    keep_guards(graph, value, arg, block);
                }
                (Op::Number { .. }, Type::Int, _) => graph[value].op = Op::Integer,
                _ => {}
            }
            graph[block].body.push(value);
        }
        let mut end = std::mem::take(&mut graph[block].end);
        if let End::Jump { to, args, .. } = &mut end {
            for (arg, phi) in args.iter_mut().zip(graph[*to].phis.clone()) {
                if graph[phi].of_type == Type::Int {
                    *arg = as_integer(graph, replacements.of(*arg));
                }
            }
        }
        graph[block].end = end;
    }
    graph.replace(&replacements);
}

/// Keeps the guards behind `integer` when they take the place of `check`. Otherwise a call such as
/// `bits.band(x % 0, 1)`, whose result is unused, would be removed along with its error.
fn keep_guards(graph: &mut Graph, check: Value, integer: Value, block: BlockId) {
    let may_be_removed = !graph[integer].op.is_required() && graph.as_constant(integer).is_none();
    if matches!(graph[check].op, Op::Integer | Op::Low32) && may_be_removed {
        let keep = graph.add(Op::Keep, Type::None, &[integer], graph[check].site);
        graph[block].body.push(keep);
    }
}

/// Whether an instruction that was not chosen computes with doubles.
fn wants_doubles(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        Op::Compare(_) => graph[value].args.iter().any(|&arg| graph[arg].of_type != Type::Int),
        Op::Number { .. } => false,
        _ => graph[value].of_type == Type::Float,
    }
}

fn as_integer(graph: &mut Graph, value: Value) -> Value {
    match graph.as_number(value).and_then(Interval::of_number) {
        Some(whole) if graph[value].of_type == Type::Float => {
            graph.constant(Constant::Int(whole.low))
        }
        _ => value,
    }
}

fn as_double(graph: &mut Graph, value: Value, user: Value, block: BlockId) -> Value {
    if let Some(number) = graph.as_number(value) {
        return graph.constant(Constant::Float(number.to_bits()));
    }
    let double = graph.add(Op::ToFloat, Type::Float, &[value], graph[user].site);
    graph[block].body.push(double);
    double
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::fixture::Fixture;

    #[test]
    fn a_counter_is_free() {
        let (mut unit, ..) = Fixture::new();
        let [zero, one] = [0.0, 1.0].map(|number| unit.float(number));
        unit.repeat(zero, |unit, phi| {
            let count = unit.number(phi);
            unit.sum(Type::Float, count, one)
        });
        unit.after(run).expect(&[
            "BeforeLoop @s0",
            "jump b1(0)",
            "b1(v5: Int):",
            "v7: Int 0..=2147483647 = Arithmetic(Add) v5, 1 @s0",
            "jump b1(v7)",
        ]);
    }

    #[test]
    fn a_free_sum_that_leads_to_a_fraction_stays_a_double() {
        let (mut unit, first, _) = Fixture::new();
        let (whole, half) = (unit.whole(Op::Count, Type::Int, &[first]), unit.float(0.5));
        let sum = unit.sum(Type::Float, whole, whole);
        let product = unit.add(Op::Arithmetic(Arithmetic::Multiply), Type::Float, &[sum, half]);
        unit.finish(product);
        unit.after(run).expect(&[
            "v2: Int 0..=2147483647 = Count v0",
            "v6: Float = ToFloat v2",
            "v7: Float = ToFloat v2",
            "v4: Float = Arithmetic(Add) v6, v7",
            "v5: Float = Arithmetic(Multiply) v4, 0.5",
            "return v5",
        ]);
    }

    #[test]
    fn a_sum_of_what_is_in_memory_stays_a_double() {
        let (mut unit, first, second) = Fixture::new();
        let (left, right) = (unit.number(first), unit.number(second));
        let sum = unit.sum(Type::Float, left, right);
        unit.finish(sum);
        unit.after(run).expect(&[
            "v2: Float = Number v0 @s0",
            "v3: Float = Number v1 @s0",
            "v4: Float = Arithmetic(Add) v2, v3",
            "return v4",
        ]);
    }

    #[test]
    fn an_index_wants_integers_all_the_way_back() {
        let (mut unit, first, _) = Fixture::new();
        let (number, one, half) = (unit.number(first), unit.float(1.0), unit.float(0.5));
        let sum = unit.sum(Type::Float, number, one);
        unit.whole(Op::Integer, Type::Int, &[sum]);
        let product = unit.add(Op::Arithmetic(Arithmetic::Multiply), Type::Float, &[sum, half]);
        unit.finish(product);
        unit.after(run).expect(&[
            "v2: Int 0..=2147483647 = Integer v0 @s0",
            "v5: Int 0..=2147483647 = Arithmetic(Add) v2, 1 @s0",
            "Keep v5",
            "v10: Float = ToFloat v5",
            "v7: Float = Arithmetic(Multiply) v10, 0.5",
            "return v7",
        ]);
    }
}
