//! Checks that a graph is well formed. Builds with debug assertions do so after each pass.

use super::{BlockId, End, Graph, Op, Service, Snapshot, Type, Value};

/// Reports the first fault in the graph.
pub fn verify(graph: &Graph) -> Result<(), String> {
    let flow = graph.flow();
    let mut defined_in: Vec<Option<u32>> = vec![None; graph.instructions.len()];
    for &id in flow.order() {
        let block = &graph[BlockId(id)];
        let check = |value: Value, defined_in: &[Option<u32>]| {
            let is_everywhere = matches!(graph[value].op, Op::Constant(_) | Op::Virtual);
            let is_here = defined_in[value.0 as usize].is_some_and(|at| flow.dominates(at, id));
            let fault = || format!("b{id} uses v{} where it may be undefined", value.0);
            if is_everywhere || is_here { Ok(()) } else { Err(fault()) }
        };
        for &value in block.phis.iter().chain(&block.body) {
            let saved = graph.snapshot_used_by(value).into_iter().flat_map(Snapshot::values);
            let mut used = graph[value].args.iter().copied().chain(saved);
            used.try_for_each(|used| check(used, &defined_in))?;
            if graph[value].args.iter().any(|&arg| graph[arg].op == Op::Virtual) {
                return Err(format!("v{} uses a virtual object", value.0));
            }
            defined_in[value.0 as usize] = Some(id);
        }
        block.end.args().iter().try_for_each(|&used| check(used, &defined_in))?;
        if !ends_well(graph, BlockId(id)) {
            return Err(format!("b{id} ends wrongly"));
        }
    }
    Ok(())
}

fn ends_well(graph: &Graph, block: BlockId) -> bool {
    let fits = |(&phi, &arg): (&Value, &Value)| match (graph[phi].of_type, graph[arg].of_type) {
        (Type::Word, _) | (Type::Float, Type::Int) => true,
        (wanted, given) => wanted == given,
    };
    match &graph[block].end {
        End::Jump { to, args, .. } => {
            graph[*to].phis.len() == args.len() && graph[*to].phis.iter().zip(args).all(fits)
        }
        End::Branch { condition, .. } => graph[*condition].of_type == Type::Bool,
        End::Return { .. } => true,
        End::Exit => {
            let last = graph[block].body.last().map(|&last| graph[last].op);
            matches!(
                last,
                Some(
                    Op::Exit(_) | Op::RuntimeCall { service: Service::Yield | Service::Throw, .. }
                )
            )
        }
    }
}
