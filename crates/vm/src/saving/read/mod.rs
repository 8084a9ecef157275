//! Reading a state into a machine. If that fails, the machine must be dropped.

#[allow(unsafe_code)]
mod frames;
mod names;
mod objects;
mod registered;
mod tables;
mod values;

use std::collections::VecDeque;
use std::sync::Arc;

use cheney_bytecode::Verified;
use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use self::frames::Fibers;
use self::names::Found;
use self::objects::Contents;
use self::tables::Layout;
use super::Remaker;
use super::bytes::Input;
use super::format::{NameKind, Root};
use super::kept::keep;
use super::names::Named;
use crate::machine::Machine;
use crate::runtime::{Fault, HostTypeId, Name, Result, Slot, Val};

/// Estimates of the heap bytes for each string and object, on top of twice its size in the file.
const STRING_BYTES: usize = 16;
const OBJECT_BYTES: usize = 48;

/// The fuel that a restore may use beyond the machine's own: a fixed amount, and more for each byte
/// of the file. Only regexes, and keys that share their text, can cost more than their size.
const FREE_FUEL: u64 = 1 << 24;
const FREE_FUEL_PER_BYTE: u64 = 16;

/// What is done about the names that a state needs and the machine lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lacking {
    Refuse,
    /// Each gets a placeholder, which is enough to report on the heap.
    Placeholder,
}

pub(crate) enum Refusal {
    /// The state needs these names, and the machine lacks them.
    Missing(Vec<String>),
    Fault(Fault),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Refusal {
        Refusal::Fault(fault)
    }
}

/// A list in the heap, of what the file refers to by number.
struct Table {
    list: Slot,
    /// How many of its items have been read.
    filled: usize,
}

impl Table {
    /// Stores `item` under the next number. Returns false if the table is full.
    #[inline(always)]
    fn try_push(&mut self, machine: &mut Machine, item: Slot) -> bool {
        if self.filled >= machine.list_at(self.list).len() {
            return false;
        }
        machine.list_set(self.list, self.filled, item);
        self.filled += 1;
        true
    }
}

struct Reader<'a, 'f> {
    machine: &'a mut Machine,
    input: Input<'f>,
    remaker: &'a Remaker,
    lacking: Lacking,
    /// What has been charged for the tables below.
    charged: usize,
    programs: Vec<Arc<Verified>>,
    names: Vec<(Named<'f>, Found)>,
    modules: Vec<Descriptor>,
    /// The first loaded copy of each module, by its program's number and its index in that program.
    loadings: HashMap<(usize, usize), Descriptor>,
    classes: Vec<Descriptor>,
    layouts: Vec<Layout>,
    /// A list that keeps the named values, the modules and the classes alive.
    held: Slot,
    strings: Table,
    objects: Table,
    /// The first object whose contents are yet to be read.
    scanned: usize,
    /// What to read for each object from `scanned` on, other than lists and maps.
    queue: VecDeque<Contents>,
    fibers: Fibers,
    /// The code that [`Reader::retire`] has asked the main globals to keep alive.
    retired: HashSet<Descriptor>,
    /// The placeholders for missing host types, by the number of the type's name and its count of
    /// slots.
    placeholders: HashMap<(usize, usize), HostTypeId>,
    /// The stored objects that the host has registered replacements for. It maps each object's
    /// number to the index of its replacement in `held`.
    replaced: HashMap<usize, usize>,
    /// All the strings of the programs, once they have been needed.
    program_strings: Option<HashSet<Name>>,
    /// The state of the random generator, if it was seeded, and the seed, if the host gave that.
    random: Option<u64>,
    seed: Option<u64>,
}

/// Reads a state's body, which is all that follows the header, into `machine`.
pub(crate) fn restore(
    machine: &mut Machine,
    body: &[u8],
    remaker: &Remaker,
    lacking: Lacking,
) -> std::result::Result<(), Refusal> {
    let fuel = machine.fuel.left();
    let free = FREE_FUEL + FREE_FUEL_PER_BYTE * body.len() as u64;
    machine.fuel.allow(fuel.map(|fuel| fuel.saturating_add(free)));
    machine.fuel.limits_host = true;
    // The reader's own tables must not push a state that fits over the memory limit.
    machine.heap.begin_overdraft();
    read_state(machine, body, remaker, lacking)?;
    machine.end_overdraft()?;
    machine.fuel.limits_host = false;
    machine.fuel.allow(fuel);
    Ok(())
}

fn read_state(
    machine: &mut Machine,
    body: &[u8],
    remaker: &Remaker,
    lacking: Lacking,
) -> std::result::Result<(), Refusal> {
    let held = machine.list(0)?;
    let table = |machine: &Machine| Table { list: machine.nil(), filled: 0 };
    let (strings, objects, fibers) =
        (table(machine), table(machine), Fibers::new(machine.list(0)?));
    let mut reader = Reader {
        machine,
        input: Input::new(body),
        remaker,
        lacking,
        charged: 0,
        programs: Vec::new(),
        names: Vec::new(),
        modules: Vec::new(),
        loadings: HashMap::default(),
        classes: Vec::new(),
        layouts: Vec::new(),
        held,
        strings,
        objects,
        scanned: 0,
        queue: VecDeque::new(),
        fibers,
        retired: HashSet::default(),
        placeholders: HashMap::default(),
        replaced: HashMap::default(),
        program_strings: None,
        random: None,
        seed: None,
    };
    reader.random = Some(reader.input.bits()?);
    reader.programs()?;
    reader.names()?;
    reader.modules()?;
    reader.classes()?;
    reader.layouts()?;
    reader.roots()?;
    reader.finish_fibers()?;
    reader.finish_random();
    let charged = reader.charged;
    machine.refund(charged);
    machine.pop_to(held);
    Ok(())
}

impl Reader<'_, '_> {
    /// Counts the reader's own memory against the limit, until it has finished.
    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.machine.charge(bytes).map(|()| self.charged += bytes)
    }

    /// Reads a count of items, and charges `each` bytes for every one.
    fn charged_count(&mut self, each: usize) -> Result<usize> {
        let count = self.input.count()?;
        self.charge(count.saturating_mul(each)).map(|()| count)
    }

    /// Moves `value`, which must be the topmost slot, to the `held` list, and gives its index
    /// there.
    fn hold(&mut self, value: Slot) -> Result<usize> {
        self.machine.list_push(self.held, value)?;
        self.machine.pop_to(value);
        Ok(self.machine.list_at(self.held).len() - 1)
    }

    #[inline(always)]
    fn item(&self, list: Slot, index: usize) -> Val<'_> {
        self.machine.list_at(list).get(index).expect("the index has been checked")
    }

    /// Keeps code alive for a frame or a bound method whose own values may not do so. The next
    /// reload releases the code if nothing needs it by then.
    fn retire(&mut self, code: Descriptor) {
        if self.retired.insert(code) {
            self.machine.realm.roots.globals.retired.push(code);
        }
    }

    fn roots(&mut self) -> Result<()> {
        let mut expected = self.input.left().saturating_mul(2);
        for (list, bytes) in [(self.strings.list, STRING_BYTES), (self.objects.list, OBJECT_BYTES)]
        {
            let count = self.input.total()?;
            let table = self.machine.list_of_nils(count)?;
            self.machine.get(table).store(list);
            self.machine.pop_to(table);
            expected = expected.saturating_add(count.saturating_mul(bytes));
        }
        self.machine.expect_survivors(expected);
        let (top, mut registered) = (self.machine.top(), HashSet::default());
        loop {
            match self.input.code()? {
                Root::End => {
                    return self.input.require(self.input.left() == 0, "more follows its end");
                }
                Root::Registered => {
                    let name = self.input.text()?;
                    self.input.require(registered.insert(name), "a name is registered twice")?;
                    self.registered(Named::new(NameKind::Registered, name))?;
                }
                Root::RegisteredMember => {
                    let (owner, name) = (self.input.text()?, self.input.text()?);
                    self.registered(Named { kind: NameKind::RegisteredMember, owner, name })?;
                }
                Root::Kept => {
                    let (name, value) = (self.input.text()?, self.value()?);
                    keep(self.machine, name, value)?;
                }
                Root::Global => self.global(None)?,
                Root::ModuleGlobal => {
                    let module = self.module()?;
                    self.global(Some(module))?;
                }
                Root::Captures => self.captures()?,
                Root::Slots => self.registered_slots()?,
                Root::Initializer => self.initializer()?,
                Root::Program => {
                    let checksum = self.input.integer()? as u32;
                    self.machine.realm.roots.programs.add_checksum(checksum);
                }
                Root::Unseeded => self.random = None,
                Root::Seed => self.seed = Some(self.input.bits()?),
            }
            self.machine.pop_to(top);
            self.scan()?;
        }
    }

    /// Reads the contents of each object whose shell has been read, which may bring more shells.
    /// This is Cheney's loop.
    fn scan(&mut self) -> Result<()> {
        while self.scanned < self.objects.filled {
            let object = self.item(self.objects.list, self.scanned).push();
            self.contents(object)?;
            self.machine.pop_to(object);
            self.scanned += 1;
        }
        Ok(())
    }

    fn global(&mut self, module: Option<Descriptor>) -> Result<()> {
        let (name, is_declared, value) = (self.input.text()?, self.input.code()?, self.value()?);
        self.machine.give_global(module, name, is_declared, value)
    }

    fn initializer(&mut self) -> Result<()> {
        let module = self.input.optional()?.map(|number| {
            self.modules.get(number).copied().ok_or_else(|| self.input.no_such("module", number))
        });
        let (module, name, checksum) =
            (module.transpose()?, self.input.text()?, self.input.integer()?);
        let variable = self.machine.globals_mut(module).variables.get_mut(name);
        let variable = variable.ok_or_else(|| self.input.error("an initialiser has no global"))?;
        variable.initializer = Some(checksum as u32);
        Ok(())
    }

    /// Goes on with the saved random numbers, unless there are none or the host has another seed.
    fn finish_random(&mut self) {
        let random = self.machine.world.random_mut();
        let has_other_seed = random.host_seed.is_some() && random.host_seed != self.seed;
        if let Some(state) = self.random.filter(|_| !has_other_seed) {
            random.state = state;
            random.is_seeded = true;
            random.host_seed = self.seed;
        }
    }

    fn captures(&mut self) -> Result<()> {
        let class = self.class()?;
        let class =
            self.machine.root_value(self.machine.realm.descriptors.class(class).object).push();
        for index in 0..self.machine.get(class).class_captures().unwrap_or(0) {
            let value = self.value()?;
            self.machine.set_capture(class, index, value);
            self.machine.pop_to(value);
        }
        Ok(())
    }
}
