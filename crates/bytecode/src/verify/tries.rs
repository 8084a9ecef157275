//! Checks that a function's `try` ranges nest, and finds the slots that they keep.

use super::fault::{Fault, Part, in_range, require};
use crate::{Function, MAX_STACK, TryRange};

/// For each instruction, its *floor*: the most slots that any range around it keeps, or 0 if there
/// is none. A function with no ranges gets an empty list.
pub(super) fn floors(function: &Function) -> Result<Vec<u32>, Fault> {
    let tries = &function.tries;
    let length = function.code.len();
    if tries.is_empty() {
        return Ok(Vec::new());
    }

    // Bucket the ranges by start, in linked lists. Each list begins with its outermost range.
    let mut first_at = vec![None; length];
    let mut next = Vec::with_capacity(tries.len());
    for (index, range) in tries.iter().enumerate() {
        check_bounds(range, length).map_err(|cause| Part::Try(index).blame(cause))?;
        next.push(first_at[range.start as usize].replace(index));
    }

    // The ranges around the current instruction, outermost first, each with its floor.
    let mut open: Vec<(usize, u32)> = Vec::new();
    let mut floors = Vec::with_capacity(length);
    for (at, first) in first_at.into_iter().enumerate() {
        while (open.pop_if(|(index, _)| tries[*index].end as usize == at)).is_some() {}
        for inner in std::iter::successors(first, |&index| next[index]) {
            let mut floor = tries[inner].depth;
            if let Some(&(outer, outer_floor)) = open.last() {
                if outer < inner || tries[outer].end < tries[inner].end {
                    return Err(Part::Try(inner).blame(format!(
                        "it overlaps try range {outer}; ranges must nest, the inner listed first"
                    )));
                }
                floor = floor.max(outer_floor);
            }
            open.push((inner, floor));
        }
        floors.push(open.last().map_or(0, |&(_, floor)| floor));
    }
    Ok(floors)
}

fn check_bounds(range: &TryRange, length: usize) -> Result<(), String> {
    let TryRange { start, end, depth, .. } = *range;
    require!(start < end, "{start}..{end} is empty");
    require!(end as usize <= length, "{start}..{end} runs past the last instruction");
    require!(
        (1..MAX_STACK).contains(&depth),
        "its depth is {depth}, and must be from 1 to {}",
        MAX_STACK - 1
    );
    in_range("instruction", range.handler, length)
}
