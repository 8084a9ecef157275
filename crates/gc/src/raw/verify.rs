//! The heap verifier, which finds a missed root or barrier at the first collection it affects.

use std::collections::HashSet;

use super::space::objects_between;
use super::weak::{Role, TARGET};
use super::{Client, Descriptor, Object, RawHeap, RootHandle, Tracer, WORD, Word, WordIndex};
use crate::Collection;

impl RawHeap {
    pub(super) fn verify_if_asked(&mut self, client: &mut dyn Client) {
        if self.config.verify
            && let Some(fault) = self.cycle.fault.take().or_else(|| self.verify(client).err())
        {
            panic!("the heap is damaged: {fault}");
        }
    }

    /// At a flip, checks that each replica equals its original, to find unlogged writes.
    pub(super) fn compare_replicas(&self) -> Result<(), String> {
        // SAFETY: the originals are still whole, and each replica has its original's size.
        unsafe {
            let replica_of = |object| self.cycle.replicas.of(object);
            let old = objects_between(self.active.start(), self.active.free);
            for object in old.chain(self.large.objects()) {
                let Some(replica) = replica_of(object) else { continue };
                let layout = object.layout();
                let differs = |&index: &usize| {
                    let word = *object.place(index);
                    let target = word.object().filter(|_| layout.has_slot_at(WordIndex(index)));
                    *replica.place(index)
                        != target.and_then(replica_of).map_or(word, Word::reference)
                };
                let header = (object.header() != replica.header()).then_some(0);
                if let Some(word) = header.or((layout.first_slot().0..layout.words()).find(differs))
                {
                    let descriptor = layout.header().descriptor().0;
                    return Err(format!(
                        "a write to word {word} of an object with descriptor {descriptor} was not logged"
                    ));
                }
            }
        }
        Ok(())
    }

    /// At a flip, checks that all that a marked descriptor keeps alive has been traced, to find
    /// changes that the client did not report.
    pub(super) fn check_marks(&self, client: &mut dyn Client) -> Result<(), String> {
        for descriptor in self.marks.marked() {
            let mut check = MarkCheck { heap: self, is_traced: true };
            client.trace_descriptor(descriptor, &mut check);
            if !check.is_traced {
                return Err(format!("a change to descriptor {} was not reported", descriptor.0));
            }
        }
        Ok(())
    }

    /// Checks that the spaces hold whole objects, that every reference names one, and that the
    /// remembered set has every old slot that refers to a young object.
    pub fn verify(&self, client: &mut dyn Client) -> Result<(), String> {
        let mut verifier = Verifier::new(self)?;
        let fresh: HashSet<Object> = self.large.fresh().collect();
        for object in self.objects() {
            // SAFETY: `Verifier::new` found each object whole.
            for slot in unsafe { object.slots() } {
                // SAFETY: `slot` lies within a whole object.
                verifier.check_slot(slot, unsafe { *slot }, !fresh.contains(&object))?;
            }
        }
        for word in &self.root_table.words {
            verifier.check_slot(std::ptr::from_ref(word).cast_mut(), *word, true)?;
        }
        for &(object, role) in self.weak_list.current_entries() {
            verifier.check(Word::reference(object), "the weak list")?;
            if let Role::Weak { .. } = role {
                // SAFETY: the object is whole, and `make_weak` checked its layout.
                verifier.check(unsafe { *object.place(TARGET) }, "a weak reference")?;
            }
        }
        client.trace_roots(Collection::Major, &mut verifier);
        verifier.root_fault.map_or(Ok(()), Err)
    }
}

struct MarkCheck<'a> {
    heap: &'a RawHeap,
    is_traced: bool,
}

impl Tracer for MarkCheck<'_> {
    fn slots(&mut self, _: &mut [Word]) {}

    fn root_handle(&mut self, root: RootHandle) {
        self.is_traced &= self.heap.root_table.is_traced(root);
    }

    fn descriptor(&mut self, descriptor: Descriptor) {
        self.is_traced &= self.heap.marks.is_marked(descriptor);
    }
}

struct Verifier<'a> {
    heap: &'a RawHeap,
    /// For the nursery and the active half, whether an object starts at each word.
    starts: [Vec<bool>; 2],
    large: HashSet<Object>,
    remembered: HashSet<usize>,
    root_fault: Option<String>,
}

impl<'a> Verifier<'a> {
    fn new(heap: &'a RawHeap) -> Result<Verifier<'a>, String> {
        let [young, old] = heap.ranges();
        Ok(Verifier {
            heap,
            starts: [object_starts(young)?, object_starts(old)?],
            large: heap.large.objects().collect(),
            remembered: heap.remembered.all().map(|slot| slot.addr()).collect(),
            root_fault: None,
        })
    }

    fn check(&self, word: Word, holder: &str) -> Result<(), String> {
        let Some(object) = word.object() else { return Ok(()) };
        let address = object.address();
        let in_a_space = self.heap.ranges().into_iter().zip(&self.starts).any(|(range, starts)| {
            range.contains(&address)
                && address % WORD == 0
                && starts[(address - range.start) / WORD]
        });
        if in_a_space || self.large.contains(&object) {
            Ok(())
        } else {
            Err(format!("{holder} refers to {address:#x}, where there is no object"))
        }
    }

    fn check_slot(&self, slot: *mut Word, word: Word, needs_barrier: bool) -> Result<(), String> {
        self.check(word, "a field or root handle")?;
        let set = &self.heap.remembered;
        let crosses = needs_barrier && set.young.is_target_of(word) && !set.young.holds(slot);
        if crosses && !set.overflowed && !self.remembered.contains(&slot.addr()) {
            return Err(format!("the store to {slot:p} went round the write barrier"));
        }
        Ok(())
    }
}

/// Walks a range of a space, trusting no header.
fn object_starts(range: std::ops::Range<usize>) -> Result<Vec<bool>, String> {
    let mut starts = vec![false; range.len() / WORD];
    let mut index = 0;
    while index < starts.len() {
        let object = Object::at(range.start + index * WORD);
        let room = starts.len() - index;
        // SAFETY: the header lies in the range, and so does the extent if it is read.
        let words = unsafe {
            let described =
                object.broken_heart().is_none() && (room > 1 || !object.header().is_long());
            described.then(|| object.layout().words())
        };
        starts[index] = true;
        index += words
            .filter(|&words| words <= room)
            .ok_or_else(|| format!("the object at {:#x} has a bad header", object.address()))?;
    }
    Ok(starts)
}

impl Tracer for Verifier<'_> {
    fn slots(&mut self, slots: &mut [Word]) {
        if let Err(fault) = slots.iter().try_for_each(|&word| self.check(word, "a root")) {
            self.root_fault = Some(fault);
        }
    }

    // Every root handle has been checked already, traced or not.
    fn root_handle(&mut self, _: RootHandle) {}

    fn descriptor(&mut self, _: Descriptor) {}
}
