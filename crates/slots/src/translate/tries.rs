//! Flattens `try` ranges, so that a throw finds its range by binary search.

use std::ops::Range;

use cheney_bytecode::TryRange;

/// Cuts verified ranges into stretches that are in order and don't overlap, each with its innermost
/// range.
pub(super) fn innermost_stretches(tries: &[TryRange]) -> Vec<(Range<u32>, &TryRange)> {
    // Of ranges that start together, the outer is listed later, and must be opened first.
    let mut waiting: Vec<_> = tries.iter().collect();
    waiting.sort_by_key(|range| std::cmp::Reverse(range.start));
    let (mut stretches, mut open, mut start) = (Vec::new(), Vec::<&TryRange>::new(), 0);
    loop {
        let boundaries = [waiting.last().map(|it| it.start), open.last().map(|it| it.end)];
        let Some(end) = boundaries.into_iter().flatten().min() else { return stretches };
        stretches.extend(open.last().filter(|_| start < end).map(|&range| (start..end, range)));
        if open.pop_if(|range| range.end == end).is_none() {
            open.extend(waiting.pop());
        }
        start = end;
    }
}
