//! Which objects are the program's, and which are folded away as the VM's own.

use std::collections::HashMap;

use cheney_vm::inspect::{Census, Kind};

/// Whether each object is visible. Constants, functions, classes and modules are not, unless they
/// lead to something visible. So no visible object is reached through one that isn't, and the
/// visible steps are a whole run of the algorithm by themselves.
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
