//! Removes each phi that is only ever given one value.

use crate::ir::{Graph, Op, Replacements, Value};
use crate::{Flow, Options};

pub fn run(graph: &mut Graph, _: &Flow, _: Options) {
    let (inputs, mut replacements) = (graph.phi_inputs(), Replacements::default());
    let mut phis: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).copied().collect();
    loop {
        let before = phis.len();
        phis.retain(|&phi| {
            let given = inputs[phi.0 as usize].iter().map(|&input| replacements.of(input));
            // A check that a phi is a number gives that phi, if it is held as one.
            let is_itself = |input: Value| {
                let is_check = matches!(graph[input].op, Op::Number { .. });
                input == phi || (is_check && replacements.of(graph[input].args[0]) == phi)
            };
            let mut others = given.filter(|&input| !is_itself(input));
            let only = others.next().filter(|&first| others.all(|other| other == first));
            only.inspect(|&only| replacements.add(phi, only)).is_none()
        });
        if phis.len() == before {
            return graph.replace(&replacements);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::fixture::Fixture;

    #[test]
    fn a_slot_that_the_loop_leaves_alone_needs_no_phi() {
        let (mut unit, first, _) = Fixture::new();
        unit.repeat(first, |unit, phi| {
            unit.list(phi);
            phi
        });
        unit.after(run).expect(&[
            "BeforeLoop @s0",
            "jump b1()",
            "b1():",
            "v4: Object = Check[305] v0 @s0",
            "jump b1()",
        ]);
    }

    #[test]
    fn one_that_it_changes_keeps_its_phi() {
        let (mut unit, first, second) = Fixture::new();
        unit.repeat(first, |_, _| second);
        unit.after(run).expect(&["BeforeLoop @s0", "jump b1(v0)", "b1(v3: Word):", "jump b1(v1)"]);
    }
}
