//! A check of slot code's invariants, which debug builds run on every translation.

use crate::{Code, Operand, Operation, OperationIndex, Row, Site, Slot, WINDOW};

/// Returns the first operation that breaks an invariant, and which one.
pub(crate) fn check(code: &Code) -> Result<(), (OperationIndex, &'static str)> {
    code.iter().try_for_each(|(index, operation)| {
        check_site(code, index, operation)
            .and_then(|()| check_successors(code, index, operation))
            .map_err(|broken| (index, broken))
    })
}

fn require(holds: bool, broken: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(broken) }
}

fn check_site(
    code: &Code,
    index: OperationIndex,
    operation: Operation,
) -> Result<(), &'static str> {
    let site = code.site(index);
    let is_readable = |operand| !matches!(operand, Operand::Slot(slot) if !site.is_live(slot));
    require(operation.operands().all(is_readable), "it reads a dead slot")?;
    require(site.deferred.iter().all(|it| is_readable(it.value)), "a deferred value is lost")?;
    let is_in_frame = operation.target().is_none_or(|target| target.0 < code.slots());
    require(is_in_frame && site.depth <= code.slots(), "it leaves the frame")?;
    let Some(call) = operation.call() else { return Ok(()) };
    let mut below = site.deferred.iter().filter(|it| it.slot < call.base);
    require(
        below.all(|it| it.slot + WINDOW >= call.base && !matches!(it.value, Operand::Global(_))),
        "a slot can't be deferred across this call",
    )
}

/// A slot that is live afterwards must have been live before, or have been written.
fn check_successors(
    code: &Code,
    index: OperationIndex,
    operation: Operation,
) -> Result<(), &'static str> {
    let mut before = code.site(index);
    before.depth = operation.call().map_or(before.depth, |call| call.base.0);
    let none = Row { first: Slot(0), count: 0 };
    let check = |to: OperationIndex, written: Row| {
        require(to.get() < code.operations().len(), "it runs off the end")?;
        let mut new = newly_live(before, code.site(to));
        require(new.all(|slot| written.slots().any(|it| it == slot)), "a dead slot comes to life")
    };
    let written = match operation {
        Operation::StartIteration { state } => Row { first: state, count: 3 },
        _ => operation.target().map_or(none, |first| Row { first, count: 1 }),
    };
    if operation.falls_through() {
        check(OperationIndex(index.0 + 1), written)?;
    }
    if let Some(catch) = code.catch_for(index) {
        check(catch.to, Row { first: catch.slot, count: 1 })?;
    }
    match operation {
        Operation::Next { iteration, body } => {
            check(body.to, iteration.items()).and(check(OperationIndex(index.0 + 3), none))
        }
        Operation::TakeYielded { iteration, body } => check(body.to, iteration.items()),
        _ => operation.jump().map_or(Ok(()), |jump| check(jump.to, none)),
    }
}

fn newly_live(before: Site, after: Site) -> impl Iterator<Item = Slot> {
    let deferred = before.deferred.iter().map(|it| it.slot);
    deferred.chain((before.depth..after.depth).map(Slot)).filter(move |&slot| after.is_live(slot))
}
