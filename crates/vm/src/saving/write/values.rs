//! Writing one value: all of a number or a string, a mention of an earlier object, or a shell.

use cheney_gc::raw::Header;

use super::{Hop, Writer};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{kind, text};
use crate::runtime::value::{Bits, FALSE, TRUE, whole};
use crate::runtime::{HostType, Opaque, OpaqueKind, Result, Val};
use crate::saving::format::{COUNT_LIMIT, NameKind, Tag};
use crate::saving::names::Named;
use crate::saving::registered::all_registered;

/// Every whole number below this is a double.
const INTEGER_LIMIT: u64 = 1 << 53;

/// Marks registered data that is saved by name, in the table of numbers. The mark spares every
/// other list and map a lookup in the directory.
const NAMED: u32 = u32::MAX;

/// A cache of recent map keys. Parsed data repeats a few keys many times, each in a string of its
/// own. Storing such a key once makes the file smaller, and no script can tell.
pub(super) struct RecentKeys<'m>(Box<[(&'m str, u32); RecentKeys::COUNT]>);

impl Default for RecentKeys<'_> {
    fn default() -> Self {
        RecentKeys(Box::new([("", 0); RecentKeys::COUNT]))
    }
}

impl<'m> RecentKeys<'m> {
    const COUNT: usize = 512;
    const LONGEST: usize = 32;

    /// The cache's place for `key`, unless the key is too long. A place holds a key and its entry
    /// in the table of numbers.
    #[inline(always)]
    fn place(&mut self, key: &str) -> Option<&mut (&'m str, u32)> {
        let mix = |hash: usize, byte| hash.wrapping_mul(31).wrapping_add(usize::from(byte));
        (key.len() <= Self::LONGEST).then(|| &mut self.0[key.bytes().fold(0, mix) % Self::COUNT])
    }
}

impl<'m> Writer<'m> {
    #[inline(always)]
    pub(super) fn value(&mut self, value: Val<'m>, hop: impl FnOnce() -> Hop<'m>) -> Result<()> {
        self.value_or_key::<false>(value, hop)
    }

    #[inline(always)]
    pub(super) fn value_or_key<const IS_KEY: bool>(
        &mut self,
        value: Val<'m>,
        hop: impl FnOnce() -> Hop<'m>,
    ) -> Result<()> {
        let Some(header) = value.header() else {
            self.immediate(value);
            return Ok(());
        };
        if kind::is_text(header) {
            return self.string::<IS_KEY>(value);
        }
        if let Some(trail) = &mut self.trail {
            trail.take(hop());
        }
        self.object(value, header)
    }

    #[inline(always)]
    fn immediate(&mut self, value: Val) {
        let (word, out) = (value.word(), &mut self.out);
        let size = whole(word.float()).map(i64::unsigned_abs).filter(|&size| size < INTEGER_LIMIT);
        match (size, value.as_number()) {
            (Some(size), _) if word.float().is_sign_negative() => {
                out.code(Tag::NegativeInteger).wide(size)
            }
            (Some(size), _) => out.code(Tag::Integer).wide(size),
            (_, Some(_)) if word.0 < COUNT_LIMIT => out.code(Tag::Count).wide(word.0),
            (_, Some(number)) => out.code(Tag::Number).bits(number.to_bits()),
            _ if word == TRUE => out.code(Tag::True),
            _ if word == FALSE => out.code(Tag::False),
            _ => out.code(Tag::Nil),
        };
    }

    #[inline]
    fn string<const IS_KEY: bool>(&mut self, value: Val<'m>) -> Result<()> {
        let (text, address) = value.as_text().zip(value.address()).expect("it is a string");
        let (text, entry) = (text.as_str(), self.numbers.entry(address, false));
        let recent = if IS_KEY && *entry == 0 { self.keys.place(text) } else { None };
        match recent {
            Some(&mut (same, earlier)) if earlier > 0 && same == text => *entry = earlier,
            Some(place) => *place = (text, self.strings.wrapping_add(1)),
            None => {}
        }
        if *entry > 0 {
            self.out.code(Tag::EarlierString).wide((*entry - 1).into());
            return Ok(());
        }
        self.strings = self.strings.checked_add(1).ok_or_else(too_many)?;
        *entry = self.strings;
        match value.header() {
            Some(kind::PREFIX) => self.prefix(value, text),
            _ => _ = self.out.code(Tag::String).text(text),
        }
        Ok(())
    }

    /// Writes a string that is a prefix of a growing buffer. The prefixes of one buffer share their
    /// bytes in the file too, since writing each in full could take quadratic space.
    #[inline(never)]
    fn prefix(&mut self, prefix: Val, text: &str) {
        let buffer = prefix.part_at(text::BUFFER).address().expect("a prefix has a buffer");
        let own = (self.strings - 1, text.len());
        let longest = self.buffers.entry(buffer).or_insert(own);
        let shared = longest.1.min(text.len());
        match *longest == own {
            true => self.out.code(Tag::String).text(text),
            false => self
                .out
                .code(Tag::SharedString)
                .wide(longest.0.into())
                .integer(shared)
                .text(&text[shared..]),
        };
        if text.len() > longest.1 {
            *longest = own;
        }
    }

    /// An object's entry in the table of numbers.
    #[inline(always)]
    pub(super) fn entry(&mut self, object: Val) -> &mut u32 {
        let is_only_header =
            object.header().is_some_and(|it| !it.is_long() && it.short_slots() == 0);
        self.numbers.entry(object.address().unwrap_or(0), is_only_header)
    }

    pub(super) fn mark_named_data(&mut self) {
        for value in all_registered(self.runtime).map(|it| it.value) {
            let is_named = value.address().is_some_and(|it| self.directory.contains_key(&it));
            if is_named && value.is_container() {
                *self.entry(value) = NAMED;
            }
        }
    }

    /// Gives the next number to an object whose shell has been written.
    #[inline(always)]
    pub(super) fn number(&mut self, object: Val) -> Result<()> {
        self.objects = Some(self.objects + 1).filter(|&it| it < NAMED).ok_or_else(too_many)?;
        *self.entry(object) = self.objects;
        Ok(())
    }

    #[inline(always)]
    fn enqueue(&mut self, object: Val<'m>) -> Result<()> {
        self.queue.push_back(object);
        self.trail.iter_mut().for_each(|trail| trail.enqueue());
        self.number(object)
    }

    fn object(&mut self, object: Val<'m>, header: Header) -> Result<()> {
        if let Some(number) = self.entry(object).checked_sub(1) {
            match number + 1 == NAMED {
                true => self.named(self.directory[&object.address().unwrap_or(0)]),
                false => _ = self.out.code(Tag::EarlierObject).wide(number.into()),
            }
            return Ok(());
        }
        if let Some(list) = object.as_list() {
            self.out.code(Tag::List).integer(list.len());
        } else if let Some(map) = object.as_map() {
            self.out.code(Tag::Map).integer(map.positions().end);
        } else if let Some(instance) = object.as_instance() {
            let layout = self.tables.layout(instance);
            self.out.code(Tag::Instance).integer(layout);
        } else {
            return self.rarer_object(object, header);
        }
        self.enqueue(object)
    }

    #[inline(never)]
    fn rarer_object(&mut self, object: Val<'m>, header: Header) -> Result<()> {
        let Some(entry) = object.entry() else { return self.fixed_kind(object, header) };
        let (descriptor, address) = (header.descriptor(), object.address().unwrap_or(0));
        match (entry, self.directory.get(&address)) {
            (_, Some(&named)) => self.named(named),
            (Entry::Function(function), _) => {
                self.runnable.add_function(function, 0);
                let module = self.tables.module(function.module);
                self.out.code(Tag::Closure).integer(module).integer(function.index);
                return self.enqueue(object);
            }
            (Entry::Class(_), _) => {
                self.runnable.add_class(descriptor);
                let class = self.tables.class(descriptor);
                self.out.code(Tag::Class).integer(class);
            }
            (Entry::Module(module), _) if module.host_type.is_none() => {
                let module = self.tables.module(descriptor);
                self.out.code(Tag::Module).integer(module);
            }
            (Entry::Host(host), _) => return self.host_object(object, host),
            _ => {
                let name = object.hosts_function_name();
                let name = name.ok_or_else(|| self.refuse(&object.described(), UNREGISTERED))?;
                if *self.tables.functions.entry(name).or_insert(address) != address {
                    let why = "another native function has the same name";
                    return Err(self.refuse(&format!("the native function {name}"), why));
                }
                self.named(Named::new(NameKind::Function, name));
            }
        }
        Ok(())
    }

    fn named(&mut self, named: Named<'m>) {
        let number = self.tables.name(named);
        self.out.code(Tag::Named).integer(number);
    }

    fn host_object(&mut self, object: Val<'m>, host: &'m HostType) -> Result<()> {
        let refuse = |writer: &Writer, why: &str| {
            writer.refuse(&format!("an object of type {}", host.name), why.trim_end_matches('.'))
        };
        let saving = host.saving.as_ref();
        let saving = saving.ok_or_else(|| refuse(self, "its type has no way to be saved"))?;
        if *self.tables.types.entry(&host.name).or_insert(host.key) != host.key {
            return Err(refuse(self, "another type has the same name"));
        }
        let data = (saving.save)(object).map_err(|mut fault| {
            fault.message = std::mem::take(&mut refuse(self, &fault.message).message);
            fault
        })?;
        let name = self.tables.name(Named::new(NameKind::Type, &host.name));
        self.out.code(Tag::Host).integer(name).bytes(&data).integer(host.slots);
        self.enqueue(object)
    }

    fn fixed_kind(&mut self, object: Val<'m>, header: Header) -> Result<()> {
        let tag = match header {
            kind::BOX => Tag::Box,
            kind::BOUND => Tag::Bound,
            kind::FIBER => Tag::Fiber,
            kind::TASK => Tag::Task,
            kind::PENDING => Tag::Pending,
            kind::WEAK => return self.weak(object),
            _ => return self.whole_object(object).and_then(|()| self.number(object)),
        };
        self.out.code(tag);
        self.enqueue(object)
    }

    /// Writes an object whose shell says everything about it.
    fn whole_object(&mut self, object: Val<'m>) -> Result<()> {
        if let Some(range) = object.as_range() {
            let [start, end, step] = [range.start, range.end, range.step].map(f64::to_bits);
            self.out.code(Tag::Range).bits(start).bits(end).bits(step);
        } else if let Some(bytes) = object.as_bytes() {
            self.out.code(Tag::Bytes).bytes(bytes);
        } else if let Some(bigint) = object.as_bigint() {
            self.out.code(Tag::BigInt).text(bigint.digits());
        } else if let Some(opaque) = object.as_opaque() {
            return self.opaque(opaque);
        } else if let Some(fault) = object.host_data() {
            self.origin(fault);
        } else {
            return Err(self.refuse(&object.described(), "it is a part of the VM"));
        }
        Ok(())
    }

    fn opaque(&mut self, opaque: Opaque<'m>) -> Result<()> {
        let Some(maker) = opaque.kind.maker() else {
            let stored = (self.runtime.library().stored_file)(opaque.get(0));
            let stored = stored.map_err(|why| self.refuse("an open file", &why.to_string()))?;
            self.out.code(Tag::OpenFile).bytes(&stored);
            return Ok(());
        };
        self.tables.name(Named::new(NameKind::Library, maker));
        if opaque.kind == OpaqueKind::Regex {
            self.out.code(Tag::Regex);
            return self.value(opaque.get(0), || Hop::Unseen);
        }
        self.out.code(Tag::Match);
        (0..2).try_for_each(|index| self.value(opaque.get(index), || Hop::Unseen))?;
        self.out.integer(opaque.len() - 2);
        for index in 2..opaque.len() {
            self.out.optional(opaque.get(index).as_number().map(|offset| offset as usize));
        }
        Ok(())
    }

    fn origin(&mut self, fault: &'m crate::runtime::Fault) {
        let mut finished = fault.clone();
        finished.finish_hint();
        self.out.code(Tag::Origin).text(&fault.message).optional_text(finished.hint.as_deref());
        let (omitted, gap) = fault.trace.as_ref().map_or((0, 0), |it| (it.omitted, it.gap));
        let calls = || fault.trace.iter().flat_map(|trace| trace.calls());
        self.out.integer(omitted).integer(gap).integer(calls().count());
        for (module, function, offset) in calls() {
            let program = self.tables.traced(module);
            self.out.integer(program).integer(module.index).integer(function).integer(offset);
        }
    }
}

const UNREGISTERED: &str = "it is no longer registered";

#[cold]
fn too_many() -> crate::runtime::Fault {
    crate::runtime::Fault::runtime("Can't save so many objects.")
}
