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
