//! The compiler's view of the program. It records the assumptions behind each answer that it gives.

use std::hash::BuildHasher;

use cheney_gc::raw::{Descriptor, Header, RootHandle, Word};
use cheney_jit::{
    Builtin, Callee, Construction, Feedback, Field, Function, Global, Known, Member, Program,
    Routine, Site, Stored, Tag, Target, Work,
};
use cheney_slots::{FunctionIndex, Operation, OperationIndex, StringIndex};
use foldhash::fast::FixedState;

use super::profile::OperationProfile;
use super::units::Assumptions;
use super::{intrinsics, routines};
use crate::machine::Machine;
use crate::runtime::descriptors::{Descriptors, Entry};
use crate::runtime::fuel::VALUES_PER_UNIT;
use crate::runtime::object::class::Class;
use crate::runtime::object::{
    self, FieldKey, Method, Shape, class, closure, kind, map, table, text,
};
use crate::runtime::program::{Key, Located, Module};
use crate::runtime::{Name, Type, Val, View, code};

/// The view only reads the machine, so building a graph can't disturb the running program.
pub(super) struct ProgramView<'m> {
    pub machine: &'m Machine,
    pub assumptions: Assumptions,
}

impl<'m> ProgramView<'m> {
    fn locate(&self, site: Site) -> Located<'_> {
        let descriptors = &self.machine.realm.descriptors;
        let function = descriptors.function(site.function);
        let module = descriptors.module(function.module);
        Located { descriptor: site.function, function, module, index: site.index }
    }

    fn module(&self, function: Descriptor) -> &Module {
        let descriptors = &self.machine.realm.descriptors;
        descriptors.module(descriptors.function(function).module)
    }

    fn profiled(&self, site: Site) -> &OperationProfile {
        &self.machine.tiering.profiles[&site.function].operations[site.index.get()]
    }

    /// What a header's descriptor stands for now. The descriptor may have been reused since
    /// profiling saw it, so that no object has this header. That is harmless except for a shape, so
    /// those are checked.
    fn entry(&mut self, header: Header) -> Option<&'m Entry> {
        let descriptor = header.descriptor();
        let entry = self.machine.realm.descriptors.find(descriptor)?;
        self.assumptions.descriptors.insert(descriptor);
        Some(entry).filter(|entry| !matches!(entry, Entry::Shape(shape) if shape.header != header))
    }

    /// Describes the value in a root handle that does not change.
    fn known(&mut self, handle: RootHandle) -> Known {
        let value = self.machine.root_value(handle);
        // Machine code reads a one-character string from that character's root handle, so it must
        // be filled.
        let is_made = |text: &str| match *text.as_bytes() {
            [code] => !self.machine.root_value(RootHandle(code.into())).is_absent(),
            _ => true,
        };
        match (value.view(), value.header()) {
            (View::Text(text), _) if text.size().bytes < text::SHORT && is_made(text.as_str()) => {
                Known::ShortText(handle.0, text.as_str().into())
            }
            (View::Instance(_), _) => Known::Object(handle.0, None),
            (_, Some(header)) => {
                self.assumptions.descriptors.insert(header.descriptor());
                Known::Object(handle.0, Some(header))
            }
            (_, None) => immediate(value),
        }
    }

    fn global_in(&mut self, handle: RootHandle) -> Option<Global> {
        if self.machine.root_value(handle).is_absent() {
            return None;
        }
        if self.machine.tiering.assigned.contains(&handle) {
            return Some(Global::Variable(handle.0));
        }
        self.assumptions.handles.insert(handle);
        Some(Global::Constant(self.known(handle)))
    }

    /// A call's target, if the function has been translated and takes `count` arguments.
    fn target(
        &mut self,
        function: Descriptor,
        owner: Option<Descriptor>,
        count: u8,
    ) -> Option<Target> {
        self.assumptions.descriptors.insert(function);
        let function = self.machine.realm.descriptors.function_for_count(function, count)?;
        let record = self.machine.realm.descriptors.function(function);
        let wants_class = record.code.as_ref()?.slots.class_slot().is_some();
        self.assumptions.descriptors.extend([function].into_iter().chain(owner));
        let class = match wants_class {
            true => Some(self.known(self.machine.realm.descriptors.class(owner?).object)),
            false => None,
        };
        let last_callee = &mut self.assumptions.last_callee;
        *last_callee = Some(last_callee.filter(|last| last.0 > function.0).unwrap_or(function));
        Some(Target { function, class })
    }

    fn method(&mut self, method: Method, count: Option<u8>) -> Option<Member> {
        let Method { function, owner } = method;
        let Some(count) = count else { return Some(Member::Unbound { function, owner }) };
        self.target(function, Some(owner), count)
            .map(|target| Member::Method(Callee::Script(target)))
    }

    fn construction(&mut self, class: Descriptor, count: u8) -> Option<Construction> {
        let machine = self.machine;
        let info = machine.realm.descriptors.class(class);
        let new = machine.class_header(class, class::NEW_HEADER)?;
        let built = machine.class_header(class, class::BUILT_HEADER)?;
        let init = info.methods.get("init");
        let Some(plan) = info.initializer.plan(count) else {
            self.assumptions.descriptors.insert(new.descriptor());
            let init = self.target(init?.function, Some(init?.owner), count)?;
            return Some(Construction::Call(new, init));
        };
        let stored = |&word: &Word| match word.object() {
            Some(slot) => Stored::Argument(slot.address() as u32),
            None => Stored::Constant(immediate(machine.realm.immediate(word))),
        };
        let fields = plan[1..].iter().map(stored).collect();
        self.assumptions.descriptors.insert(built.descriptor());
        Some(Construction::Store(built, fields))
    }

    /// Whether a class has a function as a method of its own, and so has that method's captures.
    fn defines(&self, class: Descriptor, function: Descriptor) -> bool {
        let here = self.locate(Site { function, index: OperationIndex(0) });
        let descriptors = &self.machine.realm.descriptors;
        let method = descriptors.class(class).methods.get(here.module.string(here.source().name));
        method.is_some_and(|method| {
            let runs = descriptors.function_for_count(method.function, here.function.arity);
            method.owner == class && runs == Some(function)
        })
    }

    /// The method that `super.name` means in a method of a class, whatever `this` is.
    fn inherited(&self, class: Descriptor, capture: usize, name: &str) -> Option<Method> {
        let object = self.machine.root_value(self.machine.realm.descriptors.class(class).object);
        let class = object.as_class()?;
        let superclass = object.part_at(class::CAPTURES + capture).as_class()?;
        class.inherits(superclass).then(|| superclass.method(name))?
    }
}

/// The name that an operation looks up.
pub(super) fn member_name(at: Located) -> Name {
    match at.operation() {
        Operation::ToString { .. } => "toString".into(),
        _ => at.name().clone(),
    }
}

/// Where a store puts a field that an instance lacks, if that takes no more than a new header.
pub(super) fn added_field(descriptors: &Descriptors, header: Header, name: &str) -> Option<Field> {
    let parent = descriptors.shape(header.descriptor());
    let shape = descriptors.shape(parent.child(&FieldKey::Named(name.into()), descriptors)?);
    let field = field_of(shape, shape.find(name, descriptors)?)?;
    field.overflow.is_none().then_some(Field { next_header: Some(shape.header), ..field })
}

fn immediate(value: Val) -> Known {
    match value.view() {
        View::Number(number) => Known::Number(number),
        View::Bool(truth) => Known::Boolean(truth),
        _ => Known::Nil,
    }
}

pub(super) fn field_of(shape: &Shape, place: object::Place) -> Option<Field> {
    let (word, overflow) = match shape.field_at(place) {
        code::Field::Inline(word) => (word, None),
        code::Field::Overflow { array, item } => {
            (array, Some(u16::try_from(item.0).is_ok().then_some(item)?))
        }
        code::Field::Added { .. } | code::Field::InDictionary { .. } => return None,
    };
    Some(Field { word, overflow, next_header: None })
}

impl Program for ProgramView<'_> {
    fn function(&mut self, function: Descriptor) -> Option<Function> {
        let profile = self.machine.tiering.profiles.get(&function)?;
        self.assumptions.descriptors.insert(function);
        Some(profile.function.clone())
    }

    fn feedback(&self, site: Site) -> &Feedback {
        &self.profiled(site).feedback
    }

    fn global(&mut self, function: Descriptor, name: StringIndex) -> Option<Global> {
        self.global_in(self.module(function).global_root(name)?)
    }

    fn string(&mut self, function: Descriptor, index: StringIndex) -> Known {
        self.known(self.module(function).string_root(index).expect("it was linked before it ran"))
    }

    fn field_name(&self, site: Site) -> u32 {
        FixedState::default().hash_one(self.locate(site).name()) as u32
    }

    fn closure(&mut self, function: Descriptor, index: FunctionIndex) -> Option<Header> {
        let module = self.module(function);
        let captures = module.source().functions[index.get()].captures;
        let header = closure::header(module.functions[index.get()]?, captures);
        (!header.is_long()).then_some(header)
    }

    fn member(&mut self, site: Site, header: Header) -> Option<Member> {
        let operation = self.locate(site).operation();
        let name = member_name(self.locate(site));
        let descriptor = header.descriptor();
        let count = operation.call().map(|call| call.count);
        if descriptor.index() < kind::COUNT {
            if let Operation::GetProperty { .. } = operation {
                let receiver = intrinsics::receiver_type(header)?;
                return intrinsics::getter(self.machine, receiver, &name).map(Member::Accessor);
            }
            let profile = &self.machine.tiering.profiles[&site.function];
            let callee = match profile.prelude_method(site.index, header) {
                Some(method) => Callee::Script(self.target(method, None, count?)?),
                None => {
                    let receiver = intrinsics::receiver_type(header)?;
                    Callee::Builtin(intrinsics::method(self.machine, receiver, &name, count?)?)
                }
            };
            return Some(Member::Method(callee));
        }
        match (self.entry(header)?, operation) {
            (Entry::Class(_), Operation::InvokeSuper { capture, .. }) => {
                self.defines(descriptor, site.function).then_some(())?;
                self.method(self.inherited(descriptor, capture.get(), &name)?, count)
            }
            (_, Operation::InvokeSuper { .. }) => None,
            (Entry::Host(host), _) => self.host_member(host, &name, operation),
            (&Entry::Namespace(namespace), _) => {
                let definition = namespace.members.iter().find(|member| member.name == &*name)?;
                let handle = *self.machine.realm.roots.builtins.made.get(&Key::of(definition))?;
                Some(Member::Global(Global::Constant(self.known(handle))))
            }
            _ => match (self.machine.realm.descriptors.member(descriptor, &name), operation) {
                (Some(object::Member::Field(place)), _) => {
                    field_of(self.machine.realm.descriptors.shape(descriptor), place)
                        .map(Member::Field)
                }
                (_, Operation::SetProperty { .. }) => {
                    let descriptors = &self.machine.realm.descriptors;
                    let field = self
                        .is_shape(header)
                        .then(|| added_field(descriptors, header, &name))??;
                    self.assumptions.descriptors.extend(field.next_header.map(Header::descriptor));
                    Some(Member::Field(field))
                }
                (Some(object::Member::Method(method)), _) => self.method(method, count),
                (Some(object::Member::Global(handle)), _) => {
                    self.global_in(handle).map(Member::Global)
                }
                _ => None,
            },
        }
    }

    fn callee(&mut self, header: Header, count: u8) -> Option<Callee> {
        let descriptor = header.descriptor();
        if header == kind::BOUND {
            return Some(Callee::Bound);
        }
        match self.entry(header)? {
            Entry::Function(_) => self.target(descriptor, None, count).map(Callee::Script),
            Entry::Class(_) => self.construction(descriptor, count).map(Callee::Class),
            Entry::Native(native) if native.definition.is_none() => {
                self.host_routine(descriptor, count, false).map(Builtin::of).map(Callee::Builtin)
            }
            Entry::Native(_) => {
                intrinsics::function(self.machine, descriptor, count).map(Callee::Builtin)
            }
            _ => None,
        }
    }

    fn bound(&mut self, function: Descriptor, owner: Descriptor, count: u8) -> Option<Target> {
        self.target(function, Some(owner), count)
    }

    fn number_method(&mut self, site: Site) -> Option<Builtin> {
        let at = self.locate(site);
        intrinsics::method(self.machine, Type::Number, at.name(), at.operation().call()?.count)
    }

    fn overload(&mut self, site: Site, tags: &[Option<Tag>]) -> Option<Routine> {
        self.host_overload(self.locate(site).operation(), tags)
    }

    fn routine(&self, work: Work) -> Option<Routine> {
        self.machine.allows_routines().then(|| routines::of_work(work))
    }

    fn type_name(&mut self, tag: Tag) -> Option<Known> {
        let name = match tag {
            Tag::Number => "number",
            Tag::Nil => "nil",
            Tag::Boolean => "bool",
            Tag::Object(kind::BOUND) => "function",
            Tag::Object(header @ (kind::TEXT | kind::PREFIX | kind::LIST | kind::MAP)) => {
                kind::name(header.descriptor())
            }
            Tag::Object(header) => match self.entry(header)? {
                Entry::Shape(_) => "instance",
                Entry::Function(_) | Entry::Native(_) => "function",
                _ => return None,
            },
        };
        Some(self.known(*self.machine.realm.roots.builtins.made.get(&Key::TypeName(name))?))
    }

    fn is_instance(&mut self, tag: Tag, class: Header) -> Option<bool> {
        let realm = &self.machine.realm;
        let class_named = |class| Class::new(realm, realm.descriptors.class(class));
        matches!(self.entry(class)?, Entry::Class(_)).then_some(())?;
        let own = match tag {
            Tag::Object(header) if header.descriptor().index() >= kind::COUNT => {
                match self.entry(header)? {
                    Entry::Shape(shape) => class_named(shape.class),
                    _ => return Some(false),
                }
            }
            _ => return Some(false),
        };
        let class = class_named(class.descriptor());
        // The search of a longer line of ancestors costs fuel.
        (own.distance_to(class) < VALUES_PER_UNIT).then(|| own.inherits(class))
    }

    fn has_field(&mut self, header: Header, name: &str) -> Option<bool> {
        let Entry::Shape(shape) = self.entry(header)? else { return None };
        let has_it = shape.find(name, &self.machine.realm.descriptors).is_some();
        (has_it || shape.dictionary_keys.is_none()).then_some(has_it)
    }

    fn table_for(&self, keys: &[String]) -> Option<(usize, [u64; 2])> {
        let are_distinct = keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key));
        let hashes = keys.iter().map(|key| self.machine.hasher.bytes(key.as_bytes()));
        map::capacity_for(keys.len()).zip(table::tags(hashes)).filter(|_| are_distinct)
    }

    fn is_closure(&mut self, header: Header) -> bool {
        matches!(self.entry(header), Some(Entry::Function(_)))
    }

    fn is_shape(&self, header: Header) -> bool {
        matches!(self.machine.realm.descriptors.find(header.descriptor()), Some(Entry::Shape(_)))
    }

    fn lookup_key(&mut self, site: Site) -> Option<u32> {
        let first = self.machine.tiering.profiles[&site.function].first_lookup_key?;
        self.assumptions.has_lookups = true;
        Some(first + site.index.0)
    }

    fn fuel_for_values(&self, count: usize) -> u32 {
        (count / VALUES_PER_UNIT) as u32
    }

    fn allocations_are_visible(&self) -> bool {
        self.machine.tiering.allocations_are_visible
    }
}
