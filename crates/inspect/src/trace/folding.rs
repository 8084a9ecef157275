//! Which objects are the program's, and which are folded away as the VM's own.

use std::collections::HashMap;

use cheney_vm::inspect::{Census, Kind};

/// Decides which objects are visible. Constants, functions, classes and modules are hidden, unless
/// they lead to something visible. No visible object is then reached through a hidden one, so the
/// visible acts form a complete run of the algorithm.
pub(super) fn visible_objects(census: &Census) -> Vec<bool> {
    let is_data = |kind| !matches!(kind, Kind::Constant | Kind::Code);
    let mut visible: Vec<bool> = census.objects.iter().map(|it| is_data(it.kind)).collect();

    let mut folded_holders: HashMap<usize, Vec<usize>> = HashMap::new();
    for holder in (0..visible.len()).filter(|&object| !visible[object]) {
        for target in census.fields_of(holder).iter().filter_map(|field| field.value.object()) {
            folded_holders.entry(target).or_default().push(holder);
        }
    }
    let mut pending: Vec<usize> =
        folded_holders.keys().copied().filter(|&it| visible[it]).collect();
    while let Some(target) = pending.pop() {
        for holder in folded_holders.remove(&target).unwrap_or_default() {
            visible[holder] = true;
            pending.push(holder);
        }
    }
    visible
}
