//! Decides what code writes to the operand stack, and reads back from it.
//!
//! The IR lets a reference flow across a call as if nothing could move it. But the collector sees
//! only the operand stack's slots. So before anything that may collect, each live reference must be
//! stored in a slot, and afterwards it must be reloaded. A slot that already holds a value is that
//! value's *home*, which saves both a store and a register.

mod exits;
mod homes;
mod liveness;

use std::ops::Index;

use crate::ir::{Graph, Value};
use crate::{Exit, Flow, Site};

/// Where a value can be reloaded from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Slot(u32),
    Handle(u32),
}

/// The stores and reloads around one instruction that has a snapshot.
#[derive(Debug, Default)]
pub struct Plan {
    /// The slots to write first.
    pub writes: Vec<(u32, Value)>,
    /// The return addresses to write first, each with its place above the unit's own.
    pub addresses: Vec<(u32, Site)>,
    pub exit: Exit,
    /// The values to save just above the unit's extent, for the side exit or the safepoint.
    pub saved: Vec<Value>,
    /// For each slot, the origin of what it holds afterwards.
    homes: Vec<Option<Value>>,
    /// The values to reload afterwards.
    pub reloads: Vec<(Value, Home)>,
}

impl Plan {
    /// The slots that hold something afterwards.
    pub fn live_slots(&self) -> Vec<u32> {
        (0..).zip(&self.homes).filter_map(|(slot, held)| held.and(Some(slot))).collect()
    }
}

/// The number of a plan. Guards share one if they have the same side exit.
pub type PlanId = u32;

pub struct Plans {
    list: Vec<Plan>,
    /// The plan of each instruction that has one.
    ids: Vec<Option<PlanId>>,
    /// The slots whose values are used only from their homes, and so need not be loaded.
    pub unread: Vec<bool>,
}

impl Plans {
    pub fn id(&self, value: Value) -> Option<PlanId> {
        self.ids[value.0 as usize]
    }

    pub fn all(&self) -> &[Plan] {
        &self.list
    }
}

impl Index<Value> for Plans {
    type Output = Plan;

    fn index(&self, value: Value) -> &Plan {
        &self.list[self.id(value).expect("an instruction that has a snapshot has a plan") as usize]
    }
}

/// Fails if a reference is live across a call but has no home, which would be a bug in a pass.
pub fn plan(graph: &Graph, flow: &Flow) -> Result<Plans, String> {
    let count = graph.instructions.len();
    let mut plans = Plans { list: Vec::new(), ids: vec![None; count], unread: vec![false; count] };
    homes::plan(graph, flow, &mut plans);
    liveness::add_reloads(graph, flow, &mut plans)?;
    Ok(plans)
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::fixture::Fixture;
    use crate::ir::{Area, Op, Preserved, Type};

    const RUNTIME_CALL: Op = Op::RuntimeCall {
        preserved: Preserved { below: 2, target: None },
        service: crate::ir::Service::Operation,
    };

    #[test]
    fn a_slot_is_written_once_and_its_reference_is_read_again_after_each_call() {
        let (mut unit, first, _) = Fixture::new();
        let list = unit.list(first);
        let item = unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.snapshot(&[first, item], 0);
        let calls = [(); 2].map(|()| unit.add(RUNTIME_CALL, Type::None, &[]));
        unit.finish(list);
        let plans = plan(&unit.graph, &unit.graph.flow()).unwrap();
        assert_eq!(calls.map(|call| plans[call].writes.clone()), [vec![(1, item)], vec![]]);
        assert_eq!(
            calls.map(|call| plans[call].reloads.clone()),
            [vec![], vec![(list, Home::Slot(0))]]
        );
    }

    #[test]
    fn a_reference_with_no_home_is_refused() {
        let (mut unit, first, _) = Fixture::new();
        let list = unit.list(first);
        let item = unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.add(RUNTIME_CALL, Type::None, &[]);
        unit.finish(item);
        assert_eq!(
            plan(&unit.graph, &unit.graph.flow()).err().unwrap(),
            "v3 has no home during v4"
        );
    }
}
