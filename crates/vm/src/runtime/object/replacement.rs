//! Finding the objects that refer to code, and giving them other code. Only a reload does that.

use cheney_gc::Collection;
use cheney_gc::raw::{Descriptor, Word};
use foldhash::HashSet;

use super::bound::{self, Bound};
use super::{Method, closure, kind};
use crate::runtime::descriptors::Entry;
use crate::runtime::value::bits::Bits;
use crate::runtime::{Runtime, Val};

impl Runtime {
    /// Gives each closure the function that `replacement` returns for its own, which must be
    /// reachable. The caller must keep the old functions alive for as long as any frame runs them.
    pub(crate) fn replace_functions(
        &mut self,
        replacement: impl Fn(Descriptor) -> Option<Descriptor>,
    ) {
        let replaced = self.objects().filter_map(|(object, value)| {
            let (old, Entry::Function(before)) = value.descriptor().zip(value.entry())? else {
                return None;
            };
            let new = replacement(old)?;
            assert_eq!(before.captures, self.realm.descriptors.function(new).captures);
            Some((object, closure::header(new, before.captures as u32)))
        });
        for (object, header) in Vec::from_iter(replaced) {
            // SAFETY: the object is current, and keeps its number of slots. Code checks what it
            // finds in a capture.
            unsafe { self.heap.set_header(object, header) };
        }
    }

    /// Collects, and rebinds each bound method to what `replacement` returns, which the caller must
    /// keep alive. Returns the functions that have frames, on the stack or in fibers, and the
    /// methods that were not rebound.
    pub(crate) fn code_in_use(
        &mut self,
        mut replacement: impl FnMut(&Runtime, Val, Method) -> Option<Method>,
    ) -> (HashSet<Descriptor>, Vec<Method>) {
        self.collect(Collection::Major);
        let function_at = |ip| Some(self.realm.descriptors.locate(ip)?.descriptor);
        let mut running: HashSet<_> =
            self.realm.stack.frames().filter_map(|it| function_at(it.ip)).collect();
        let (mut unchanged, mut changed) = (Vec::new(), Vec::new());
        for (object, value) in self.objects() {
            if matches!(value.header(), Some(kind::FIBER | kind::TASK)) {
                // SAFETY: the object is a fiber or task that survived the collection, so its code
                // is alive.
                running.extend(unsafe { self.saved_addresses(object) }.filter_map(function_at));
            } else if let Some(Bound::Method(method)) = value.as_bound() {
                match replacement(self, value.receiver(), method) {
                    Some(method) => changed.push((object, method)),
                    None => unchanged.push(method),
                }
            }
        }
        for (object, Method { function, owner }) in changed {
            for (word, descriptor) in [(bound::FUNCTION, function), (bound::OWNER, owner)] {
                // SAFETY: the object is current, and its receiver keeps these descriptors alive.
                unsafe {
                    self.heap.store_plain(object, word, Word::from_count(descriptor.index()))
                };
            }
        }
        (running, unchanged)
    }
}
