//! Images: copies of a heap from which others are started.
//!
//! A collection leaves the live objects in one block. An image is that block with its references
//! made relative, and a list of where they are, so starting a heap is one copy and one pass of
//! additions. Large objects join the block, and are ordinary objects in the new heap.

use super::weak::{Role, TARGET, WeakList};
use super::{Client, Marks, Object, RawHeap, RootTable, WORD, Word};
use crate::{Collection, Config, OutOfMemory};

/// A snapshot of a heap. It shares nothing with the heap that it came from.
#[derive(Debug)]
pub struct Image {
    config: Config,
    words: Vec<Word>,
    /// The indexes in `words` of the references.
    references: Vec<usize>,
    root_table: RootTable,
    weak_list: WeakList,
    marks: Marks,
    charged: usize,
}

fn reserved<T>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| OutOfMemory::System)?;
    Ok(items)
}

fn relocate(
    root_table: &mut RootTable,
    weak_list: &mut WeakList,
    new_place: impl Fn(Object) -> Object,
) {
    for word in &mut root_table.words {
        *word = word.object().map_or(*word, |object| Word::reference(new_place(object)));
    }
    for (object, _) in &mut weak_list.entries {
        *object = new_place(*object);
    }
}

impl RawHeap {
    /// Collects, and copies the survivors. Of the roots, only the root handles are carried over.
    pub fn image(&mut self, client: &mut dyn Client) -> Result<Image, OutOfMemory> {
        self.collect(Collection::Major, client);
        let mut words = reserved(self.in_use() / WORD)?;
        // The address and the offset in the image of the active half and each large object.
        let mut blocks = vec![(self.active.start(), 0)];
        let mut references = Vec::new();
        for object in self.objects() {
            let first = words.len();
            // SAFETY: each object is current, and `set_large` changes a whole copy in `words`.
            unsafe {
                let layout = object.layout();
                words
                    .extend_from_slice(std::slice::from_raw_parts(object.place(0), layout.words()));
                if object.is_large() {
                    blocks.push((object.address(), first * WORD));
                    Object::at(words.as_mut_ptr().add(first).expose_provenance()).set_large(false);
                }
                references.try_reserve(layout.slots()).map_err(|_| OutOfMemory::System)?;
                let slots = (0..layout.slots()).map(|slot| first + layout.first_slot().0 + slot);
                references.extend(slots.filter(|&index| words[index].object().is_some()));
            }
        }
        blocks.sort_unstable();
        let offset_of = |object: Object| {
            let block = blocks.partition_point(|&(start, _)| start <= object.address()) - 1;
            let (start, offset) = blocks[block];
            Object::at(object.address() - start + offset)
        };

        let mut root_table = self.root_table.clone();
        let mut weak_list = self.weak_list.clone();
        relocate(&mut root_table, &mut weak_list, offset_of);
        for &(object, role) in &weak_list.entries {
            let target = object.address() / WORD + TARGET;
            if matches!(role, Role::Weak { .. }) && words[target].object().is_some() {
                references.push(target);
            }
        }
        for &index in &references {
            if let Some(target) = words[index].object() {
                words[index] = Word::reference(offset_of(target));
            }
        }
        Ok(Image {
            config: self.config,
            words,
            references,
            root_table,
            weak_list,
            marks: self.marks.clone(),
            charged: self.sizing.charged,
        })
    }
}

impl Image {
    /// The size of the objects.
    pub fn bytes(&self) -> usize {
        self.words.len() * WORD
    }

    /// Undoes a charge for memory that the new heaps will not have.
    pub fn refund(&mut self, bytes: usize) {
        self.charged -= bytes;
    }

    /// Makes a heap with the same objects, root handles, settings and charges.
    pub fn start(&self) -> Result<RawHeap, OutOfMemory> {
        self.start_within(self.config.max_memory)
    }

    /// Like [`Image::start`], with another memory limit.
    pub fn start_within(&self, max_memory: usize) -> Result<RawHeap, OutOfMemory> {
        let config = Config { max_memory, ..self.config };
        let mut heap = RawHeap::with_room_for(config, self.bytes(), self.charged)?;
        let base = heap.active.start();
        let first = Object::at(base);
        // SAFETY: the new half has room for the words, and each listed index is among them.
        unsafe {
            if !self.words.is_empty() {
                first.place(0).copy_from_nonoverlapping(self.words.as_ptr(), self.words.len());
            }
            for &index in &self.references {
                (*first.place(index)).0 += base as u64;
            }
        }
        heap.active.free = base + self.bytes();
        heap.marks = self.marks.clone();
        heap.root_table = self.root_table.clone();
        heap.weak_list = self.weak_list.clone();
        relocate(&mut heap.root_table, &mut heap.weak_list, |object| {
            Object::at(base + object.address())
        });
        heap.resume_allocation();
        Ok(heap)
    }
}
