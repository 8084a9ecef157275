//! Writing out nested lists, maps and instances without recursion, for `print` and for JSON.

use foldhash::HashSet;

use super::scratch::{Scratch, refused};
use crate::machine::Machine;
use crate::runtime::{Result, Slot, Val};

/// The most that a level of nesting takes: its `Level`, and its share of a hash table.
const LEVEL_BYTES: usize = size_of::<Level>() + 3 * size_of::<usize>();

/// This many levels are searched for a cycle one by one. The addresses of deeper ones are hashed.
const FEW_LEVELS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    List,
    Map,
    /// Only a walk that [enters instances](Instances::Entered) meets one.
    Instance,
}

/// How a walk treats an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Instances {
    Leaves,
    Entered,
}

impl Container {
    pub fn of(value: Val) -> Option<Container> {
        value.as_list().map(|_| Container::List).or(value.as_map().map(|_| Container::Map))
    }
}

/// What a walk meets. A depth counts the containers around it.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// A value that is no container.
    Leaf(Slot),
    /// A container that the walk is already inside.
    Cycle(Container),
    Open {
        container: Container,
        depth: usize,
    },
    /// Comes before each item of a list, and each key of a map, which it gives.
    Item {
        of: Slot,
        key: Option<Slot>,
        is_first: bool,
        depth: usize,
    },
    /// Comes before the value of each field of an instance, and tells where the field is.
    Field {
        of: Slot,
        position: usize,
        is_first: bool,
        depth: usize,
    },
    /// Comes between a key and its value.
    Colon,
    Close {
        container: Container,
        is_empty: bool,
        depth: usize,
    },
}

/// A container that the walk is inside.
struct Level {
    container: Container,
    /// The position of the next item or entry.
    position: usize,
    is_empty: bool,
    /// Whether the key at `position` has been written, so that its value is next.
    is_at_value: bool,
}

/// One walk. The containers that it is inside are in stack slots, outermost first, so that the
/// collector can move them.
struct Walk<'a, F> {
    machine: &'a mut Machine,
    scratch: &'a mut Scratch,
    write: F,
    instances: Instances,
    base: Slot,
    levels: Vec<Level>,
    addresses: HashSet<usize>,
    /// What the scratch had taken when `addresses` was last known to be right.
    addresses_as_of: usize,
    /// The count of collections when it was last asked for.
    collections: Option<u64>,
}

/// Calls `write` with an event for each part of a value, for a unit of fuel each. `write` may cause
/// a collection only through the scratch, since that is how the walk notices one.
pub(super) fn walk(
    machine: &mut Machine,
    scratch: &mut Scratch,
    value: Slot,
    instances: Instances,
    write: impl FnMut(&mut Machine, &mut Scratch, Event) -> Result<()>,
) -> Result<()> {
    let base = machine.get(value).push();
    let (levels, addresses, addresses_as_of, collections) = Default::default();
    let mut walk = Walk {
        machine,
        scratch,
        write,
        instances,
        base,
        levels,
        addresses,
        addresses_as_of,
        collections,
    };
    let result = walk.run();
    machine.pop_to(base);
    result
}

impl<F: FnMut(&mut Machine, &mut Scratch, Event) -> Result<()>> Walk<'_, F> {
    fn run(&mut self) -> Result<()> {
        self.visit(self.base)?;
        while !self.levels.is_empty() {
            self.machine.spend(1)?;
            self.visit_next()?;
        }
        Ok(())
    }

    fn emit(&mut self, event: Event) -> Result<()> {
        (self.write)(self.machine, self.scratch, event)
    }

    fn container_in(&self, slot: Slot) -> Option<Container> {
        let value = self.machine.get(slot);
        let is_entered = || self.instances == Instances::Entered && value.as_instance().is_some();
        Container::of(value).or_else(|| is_entered().then_some(Container::Instance))
    }

    /// Writes or enters the value in the topmost slot.
    fn visit(&mut self, value: Slot) -> Result<()> {
        let Some(container) = self.container_in(value) else {
            self.emit(Event::Leaf(value))?;
            self.machine.pop_to(value);
            return Ok(());
        };
        self.pay_for_gaps(value)?;
        self.make_room()?;
        let (depth, address) = (self.levels.len(), self.address(value));
        let mut outermost = (0..depth.min(FEW_LEVELS)).map(|level| self.address(self.base + level));
        if outermost.any(|outer| outer == address)
            || (depth >= FEW_LEVELS && !self.deep_addresses().insert(address))
        {
            self.machine.pop_to(value);
            return self.emit(Event::Cycle(container));
        }
        self.levels.push(Level { container, position: 0, is_empty: true, is_at_value: false });
        self.emit(Event::Open { container, depth })
    }

    /// Spends fuel on a map's removed entries, which the walk must skip.
    fn pay_for_gaps(&mut self, container: Slot) -> Result<()> {
        let map = self.machine.get(container).as_map();
        self.machine.runtime.spend_on_values(map.map_or(0, |map| map.positions().len() - map.len()))
    }

    fn address(&self, container: Slot) -> usize {
        self.machine.get(container).address().expect("a container is an object")
    }

    fn make_room(&mut self) -> Result<()> {
        if self.levels.len() < self.levels.capacity() {
            return Ok(());
        }
        let more = self.levels.len().max(8);
        self.scratch.take(self.machine, more * LEVEL_BYTES)?;
        self.machine.reserve_slots(more)?;
        let has_room = self.levels.try_reserve_exact(more).is_ok()
            && (more < FEW_LEVELS || self.addresses.try_reserve(more).is_ok());
        if has_room { Ok(()) } else { Err(refused(self.machine)) }
    }

    /// The addresses of the containers past [`FEW_LEVELS`]. They are found again if the scratch has
    /// grown and moved them. The scratch grows geometrically, so that is rare.
    fn deep_addresses(&mut self) -> &mut HashSet<usize> {
        if std::mem::replace(&mut self.addresses_as_of, self.scratch.taken())
            != self.addresses_as_of
        {
            let stats = self.machine.gc_stats();
            let collections = Some(stats.minor_collections + stats.major_collections);
            if std::mem::replace(&mut self.collections, collections) != collections {
                self.addresses.clear();
                let address = |depth| self.machine.get(self.base + depth).address();
                self.addresses.extend((FEW_LEVELS..self.levels.len()).filter_map(address));
            }
        }
        &mut self.addresses
    }

    /// Goes on to what is next in the innermost container.
    fn visit_next(&mut self) -> Result<()> {
        let depth = self.levels.len();
        let (slot, level) = (self.base + (depth - 1), &mut self.levels[depth - 1]);
        let (is_first, was_at_value) = (level.is_empty, level.is_at_value);
        let Some(next) = level.advance(self.machine.get(slot)).map(Val::push) else {
            return self.leave(slot);
        };
        let key = level.is_at_value.then_some(next);
        let event = match level.container {
            Container::Instance => {
                Event::Field { of: slot, position: level.position - 1, is_first, depth }
            }
            _ if was_at_value => Event::Colon,
            _ => Event::Item { of: slot, key, is_first, depth },
        };
        self.emit(event)?;
        self.visit(next)
    }

    fn leave(&mut self, slot: Slot) -> Result<()> {
        if self.levels.len() > FEW_LEVELS {
            let address = self.address(slot);
            self.deep_addresses().remove(&address);
        }
        self.machine.pop_to(slot);
        let Level { container, is_empty, .. } = self.levels.pop().expect("the walk is inside it");
        self.emit(Event::Close { container, is_empty, depth: self.levels.len() })
    }
}

impl Level {
    /// The next item, key or value.
    fn advance<'m>(&mut self, container: Val<'m>) -> Option<Val<'m>> {
        let next = match container.as_map() {
            None if self.container == Container::Instance => {
                container.as_instance()?.field_from(&mut self.position)?.1
            }
            None => container.as_list()?.get(self.position)?,
            Some(map) => {
                let mut rest = self.position.max(map.positions().start)..map.positions().end;
                let (key, value) = rest.find_map(|position| map.entry(position))?;
                self.position = rest.start - 1;
                self.is_at_value = !self.is_at_value;
                if self.is_at_value { key } else { value }
            }
        };
        self.position = if self.is_at_value { self.position } else { self.position + 1 };
        self.is_empty = false;
        Some(next)
    }
}
