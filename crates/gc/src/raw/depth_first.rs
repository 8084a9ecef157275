//! The order of Fenichel and Yochelson's collector (1969), for comparison with Cheney's.
//!
//! It forwards references in just the same way, but finishes each new copy before it goes on
//! with the object that led there. So it must remember where it was in every unfinished object.
//! That stack can be as deep as the longest list, and it is what Cheney did away with.

use super::cheney::Copier;
use super::from_space::Condemned;
use super::{Object, Word};
use crate::{Event, Observer};

/// Forwards a slot, and then all that can be reached from it. It leaves nothing grey.
///
/// # Safety
/// `root` and `copier` meet the requirement of [`Copier`]'s methods.
pub(super) unsafe fn forward_deeply<O: Observer + ?Sized>(
    copier: &mut Copier<Condemned, O>,
    root: *mut Word,
) {
    let mut unfinished = Vec::new();
    let mut next = Some(root);
    // SAFETY: each slot is `root` or belongs to a whole copy. When `forward` advances `free`, it
    // has left a whole copy at the old `free`.
    unsafe {
        loop {
            if let Some(slot) = next {
                let copy = Object::at(copier.free);
                copier.forward(slot);
                if copier.free != copy.address() {
                    copier.observer.observe(Event::Push { object: copy.address() });
                    unfinished.push((copy, copy.slots()));
                }
            }
            let Some((object, slots)) = unfinished.last_mut() else { return };
            next = slots.next();
            if next.is_none() {
                let bytes = object.layout().bytes();
                copier.observer.observe(Event::Scanned { object: object.address(), bytes });
                unfinished.pop();
            }
        }
    }
}
