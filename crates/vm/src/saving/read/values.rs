//! Reading one value: all of a number or a string, a mention of an earlier object, or a shell.

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::Descriptor;

use super::{Contents, Reader};
use crate::runtime::object::BigInt;
use crate::runtime::trace::TracedModule;
use crate::runtime::{Fault, OpaqueKind, Range, Result, Slot, Trace};
use crate::saving::format::{COUNT_LIMIT, Tag};

/// Far more frames than a trace keeps.
const LONGEST_TRACE: usize = 1024;

impl Reader<'_, '_> {
    /// Pushes the next value, and nothing else.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Result<Slot> {
        let (input, machine) = (&mut self.input, &*self.machine);
        Ok(match input.code()? {
            Tag::Nil => machine.nil(),
            Tag::False => machine.boolean(false),
            Tag::True => machine.boolean(true),
            Tag::Integer => machine.number(input.wide()? as i64 as f64),
            Tag::Number => machine.number(f64::from_bits(input.bits()?)),
            Tag::EarlierString => {
                let number = input.index(self.strings.filled, "string")?;
                self.item(self.strings.list, number).push()
            }
            Tag::String => self.string()?,
            tag @ (Tag::List | Tag::Map | Tag::Instance) => self.collection(tag)?,
            tag => self.rarer_value(tag)?,
        })
    }

    #[inline]
    fn string(&mut self) -> Result<Slot> {
        let string = self.machine.text(self.input.text()?)?;
        self.number_string(string)
    }

    fn shared_string(&mut self) -> Result<Slot> {
        let number = self.input.index(self.strings.filled, "string")?;
        let (earlier, shared) =
            (self.item(self.strings.list, number).push(), self.input.integer()?);
        let is_boundary = self.machine.text_at(earlier).as_str().is_char_boundary(shared);
        self.input.require(is_boundary, "a string shares what another lacks")?;
        let start = self.machine.text_start(earlier, shared)?;
        self.machine.list_set(self.strings.list, number, earlier);
        let more = self.machine.text(self.input.text()?)?;
        let string = self.machine.join_texts(start, more)?;
        self.number_string(self.machine.collapse(earlier, string))
    }

    #[inline(always)]
    fn number_string(&mut self, string: Slot) -> Result<Slot> {
        let had_room = self.strings.try_push(self.machine, string);
        self.input.require(had_room, "it has more strings than it says")?;
        Ok(string)
    }

    /// Gives an object the next number.
    #[inline(always)]
    fn number(&mut self, object: Slot) -> Result<Slot> {
        let had_room = self.objects.try_push(self.machine, object);
        self.input.require(had_room, "it has more objects than it says")?;
        Ok(object)
    }

    #[inline(always)]
    fn enqueue(&mut self, (object, contents): (Slot, Contents)) -> Result<Slot> {
        self.queue.push_back(contents);
        self.number(object)
    }

    #[inline]
    fn collection(&mut self, tag: Tag) -> Result<Slot> {
        if tag == Tag::Instance {
            return self.instance().and_then(|shell| self.enqueue(shell));
        }
        let count = self.input.count()?;
        let object = match tag {
            Tag::List => self.machine.list_of_nils(count)?,
            // Until its contents are read, a map keeps its count of positions in place of its
            // additions.
            _ => self
                .machine
                .map(count)
                .inspect(|&it| self.machine.set_additions(it, count as u64))?,
        };
        self.number(object)
    }

    fn instance(&mut self) -> Result<(Slot, Contents)> {
        let number = self.input.index(self.layouts.len(), "layout")?;
        let layout = &mut self.layouts[number];
        self.input.expect(layout.fields.len())?;
        if let Some(header) = layout.header {
            let instance = self.machine.push_instance_with(header)?;
            return Ok((instance, Contents::Slots(layout.fields.len() as u32)));
        }
        self.machine.expect_fields(layout.class, layout.fields.len());
        let instance = self.machine.push_instance(layout.class)?;
        let nil = self.machine.nil();
        for key in layout.fields.iter() {
            self.machine.set_field_by_key(instance, key, nil).map_err(|it| self.input.blame(it))?;
        }
        self.machine.pop_to(nil);
        // This instance gets no more fields, so it keeps the shape alive for later instances.
        let shape = self.machine.instance_at(instance).shape;
        let is_plain = shape.dictionary_keys.is_none() && shape.fields == layout.fields.len();
        layout.header = (is_plain && shape.fields <= shape.capacity()).then_some(shape.header);
        Ok((instance, Contents::Fields(number as u32)))
    }

    /// Pushes `count` + 1 `nil`s, and gives the first.
    pub(super) fn nils(&mut self, count: usize) -> Result<Slot> {
        self.machine.reserve_slots(count)?;
        let first = self.machine.nil();
        (0..count).for_each(|_| _ = self.machine.nil());
        Ok(first)
    }

    #[inline(never)]
    fn rarer_value(&mut self, tag: Tag) -> Result<Slot> {
        let descriptors = &self.machine.realm.descriptors;
        match tag {
            Tag::NegativeInteger => Ok(self.machine.number(-(self.input.wide()? as f64))),
            Tag::Count => {
                let bits = self.input.wide()?;
                self.input.require(bits < COUNT_LIMIT, "a count is too large")?;
                Ok(self.machine.number(f64::from_bits(bits)))
            }
            Tag::EarlierObject => {
                let number = self.input.index(self.objects.filled, "object")?;
                Ok(match self.replaced.get(&number) {
                    Some(&replacement) => self.item(self.held, replacement).push(),
                    None => self.item(self.objects.list, number).push(),
                })
            }
            Tag::SharedString => self.shared_string(),
            Tag::Named => self.named(),
            Tag::Module => {
                let module = self.modules[self.input.index(self.modules.len(), "module")?];
                let module = descriptors.module(module);
                let is_value = module.globals.is_some() && !module.is_library;
                self.input.require(is_value, "a module that is a value has no globals")?;
                Ok(self.machine.root_value(module.object).push())
            }
            Tag::Class => {
                let class = self.classes[self.input.index(self.classes.len(), "class")?];
                Ok(self.machine.root_value(descriptors.class(class).object).push())
            }
            Tag::Constant => self.constant(),
            Tag::Weak => self.weak(),
            Tag::Gap => Err(self.input.error("a gap is outside a map")),
            _ => {
                let first = self.machine.top();
                let (object, contents) = self.shell(tag)?;
                self.enqueue((self.machine.collapse(first, object), contents))
            }
        }
    }

    fn shell(&mut self, tag: Tag) -> Result<(Slot, Contents)> {
        let nil = self.machine.nil();
        Ok(match tag {
            Tag::Closure => (self.closure()?, Contents::Captures),
            Tag::Box => (self.machine.push_box(nil)?, Contents::Value),
            Tag::Pending => (self.machine.push_pending(nil, nil)?, Contents::Throw),
            Tag::Bound => (self.machine.bind_prelude(nil, 0)?, Contents::Binding),
            Tag::Fiber => (self.machine.fiber(nil)?, Contents::Frames),
            Tag::Task => (self.machine.task(nil, 0)?, Contents::Frames),
            Tag::Host => {
                let (object, slots) = self.host_object()?;
                (object, Contents::HostSlots(slots as u32))
            }
            Tag::Range => {
                let [start, end, step] = [(); 3].map(|()| self.input.bits().map(f64::from_bits));
                let range = Range { start: start?, end: end?, step: step? };
                let is_valid =
                    range.start.is_finite() && !range.end.is_nan() && range.step.is_finite();
                self.input.require(is_valid && range.step != 0.0, "a range is not valid")?;
                (self.machine.range(range)?, Contents::Nothing)
            }
            Tag::Bytes => {
                let stored = self.input.bytes()?;
                let bytes = self.machine.bytes(stored.len())?;
                self.machine.bytes_append(bytes, stored)?;
                (bytes, Contents::Nothing)
            }
            Tag::BigInt => {
                let digits = self.input.text()?;
                self.input.require(BigInt::is_valid(digits), "a bigint is not valid")?;
                (self.machine.bigint(digits)?, Contents::Nothing)
            }
            Tag::Origin => (self.origin()?, Contents::Nothing),
            Tag::Regex => (self.regex()?, Contents::Nothing),
            Tag::Match => (self.found()?, Contents::Nothing),
            Tag::OpenFile => {
                let file =
                    (self.remaker.open_file)(self.machine, self.input.bytes()?, self.lacking)?;
                let file = file.ok_or_else(|| self.input.error("an open file is not valid"))?;
                (file, Contents::Nothing)
            }
            _ => unreachable!("the other tags have been dealt with"),
        })
    }

    fn closure(&mut self) -> Result<Slot> {
        let (function, kind) = self.function()?;
        self.input.require(kind != FunctionKind::Method, "a closure is of a method")?;
        let captures = self.machine.realm.descriptors.function(function).captures;
        self.input.expect(captures)?;
        let first = self.nils(captures)?;
        self.machine.push_closure(function, first)
    }

    fn constant(&mut self) -> Result<Slot> {
        let module = self.module()?;
        let count = self.machine.realm.descriptors.module(module).literals.len();
        let index = cheney_slots::StringIndex(self.input.index(count, "constant")? as u32);
        self.machine.link_literal(module, index.0)?;
        let root = self.machine.realm.descriptors.module(module).string_root(index);
        Ok(self.machine.root_value(root.expect("it has just been linked")).push())
    }

    /// Reads a chain of weak references, each the target of the one before. The innermost is made
    /// first.
    fn weak(&mut self) -> Result<Slot> {
        let mut count = 1;
        while self.input.skip(Tag::Weak) {
            count += 1;
        }
        let slot = self.value()?;
        for _ in 0..count {
            let weak = self.machine.weak_ref(slot)?;
            self.enqueue((self.machine.collapse(slot, weak), Contents::Nothing))?;
        }
        Ok(slot)
    }

    /// Pushes a value that must be a string. It reads no other kind, so shells can't nest.
    fn only_string(&mut self) -> Result<Slot> {
        let is_string =
            matches!(self.input.peek(), Some(Tag::String | Tag::SharedString | Tag::EarlierString));
        self.input.require(is_string, "a value is not a string")?;
        self.value()
    }

    fn regex(&mut self) -> Result<Slot> {
        let pattern = self.only_string()?;
        (self.remaker.regex)(self.machine, pattern).map_err(|it| self.input.blame(it))
    }

    fn found(&mut self) -> Result<Slot> {
        let tag = self.input.code()?;
        let regex = matches!(tag, Tag::Regex | Tag::EarlierObject).then(|| self.rarer_value(tag));
        let regex = regex.transpose()?.filter(|&regex| {
            self.machine.get(regex).as_opaque().is_some_and(|it| it.kind == OpaqueKind::Regex)
        });
        let regex = regex.ok_or_else(|| self.input.error("a match has no regex"))?;
        let (text, count) = (self.only_string()?, self.input.count()?);
        let offsets = (0..count).map(|_| self.input.optional()).collect::<Result<Vec<_>>>()?;
        (self.remaker.found)(self.machine, [regex, text], &offsets)
            .map_err(|it| self.input.blame(it))
    }

    fn origin(&mut self) -> Result<Slot> {
        let mut fault = Fault::runtime(self.input.text()?);
        fault.hint = self.input.optional_text()?.map(str::to_owned);
        let mut trace = Trace::default();
        trace.omitted = self.input.integer()?;
        trace.gap = self.input.integer()?;
        let count = self.input.count()?;
        self.input.require(trace.gap <= count && count <= LONGEST_TRACE, "a trace is not valid")?;
        for _ in 0..count {
            let number = self.input.index(self.programs.len(), "program")?;
            let (program, modules) =
                (&self.programs[number], &self.programs[number].program().modules);
            let index = self.input.index(modules.len(), "module")?;
            let function = self.input.index(modules[index].functions.len(), "function")?;
            let offset =
                self.input.index(modules[index].functions[function].code.len(), "instruction")?;
            // Descriptor 0 is never a module's, so it stands for a module that has been collected.
            let descriptor = self.loadings.get(&(number, index)).copied().unwrap_or(Descriptor(0));
            trace.add_call(
                TracedModule { program: program.clone(), index, descriptor },
                function,
                offset,
            );
        }
        fault.trace = Some(trace);
        self.machine.push_origin(fault)
    }
}
