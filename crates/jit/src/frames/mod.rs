//! Decides what code writes to the operand stack, and reads back from it.
//!
//! The IR lets a reference flow across a call as if nothing could move it. The operand stack's slots
//! are the only roots, though. So before anything that may collect, each reference that is still
//! wanted must be in a slot, and afterwards it must be read again. A slot that has a value already is
//! that value's *home*, and saves both a write and a register.

mod exits;
mod homes;
mod liveness;

use foldhash::HashMap;

use crate::ir::{Graph, Value};
use crate::{Exit, Flow};

/// Where a value can be read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Slot(u32),
    Cell(u32),
}

/// What goes with one instruction that has a snapshot.
#[derive(Debug, Default)]
pub struct Plan {
    /// The slots to write first.
    pub writes: Vec<(u32, Value)>,
    /// The return addresses to write first, each with its place above the unit's own.
    pub addresses: Vec<(u32, u64)>,
    pub exit: Exit,
    /// What goes just above the unit's extent, for the exit or for a service.
    pub saved: Vec<Value>,
    /// For each slot, the origin of what it holds afterwards.
    homes: Vec<Option<Value>>,
    /// What to read again afterwards.
    pub reloads: Vec<(Value, Home)>,
}

impl Plan {
    /// The slots that hold something afterwards.
    pub fn kept(&self) -> Vec<u32> {
        (0..).zip(&self.homes).filter_map(|(slot, held)| held.and(Some(slot))).collect()
    }
}

pub struct Plans {
    pub of: HashMap<Value, Plan>,
    /// The values that are only ever wanted in their homes, and so need not be read at first.
    pub unread: Vec<bool>,
}

/// It fails if a reference is wanted after a call that gives it no home, which no pass should cause.
pub fn plan(graph: &Graph, flow: &Flow) -> Result<Plans, String> {
    let mut of = homes::plan(graph, flow);
    let unread = liveness::add_reloads(graph, flow, &mut of)?;
    Ok(Plans { of, unread })
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::fixture::Fixture;
    use crate::ir::{Area, Kept, Op, Type};

    const SLOW: Op = Op::Slow { kept: Kept { below: 2, target: None }, lookup: 0 };

    #[test]
    fn a_slot_is_written_once_and_its_reference_is_read_again_after_each_call() {
        let (mut unit, first, _) = Fixture::new();
        let list = unit.list(first);
        let item = unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.snapshot(&[first, item], 0);
        let calls = [(); 2].map(|()| unit.add(SLOW, Type::None, &[]));
        unit.finish(list);
        let plans = plan(&unit.graph, &unit.graph.flow()).unwrap();
        assert_eq!(calls.map(|call| plans.of[&call].writes.clone()), [vec![(1, item)], vec![]]);
        assert_eq!(
            calls.map(|call| plans.of[&call].reloads.clone()),
            [vec![], vec![(list, Home::Slot(0))]]
        );
    }

    #[test]
    fn a_reference_with_no_home_is_refused() {
        let (mut unit, first, _) = Fixture::new();
        let list = unit.list(first);
        let item = unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.add(SLOW, Type::None, &[]);
        unit.finish(item);
        assert_eq!(
            plan(&unit.graph, &unit.graph.flow()).err().unwrap(),
            "v3 has no home during v4"
        );
    }
}
