//! Watching operations run, to learn what they work on.
//!
//! Handlers count nothing, so code that is not hot pays nothing. When a function is, each of its
//! operations is trapped for its next few runs. One that never runs stays trapped, so it is known
//! not to have run.

use std::any::Any;
use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::{Flow, Function, Kinds, Observed, Site};
use cheney_slots::{Arithmetic, Operand, Operation, OperationIndex, Slot};
use foldhash::HashMap;

use super::profile::{Profile, Watched};
use crate::machine::code::word_of;
use crate::machine::interpreter::Step;
use crate::machine::object::{class, closure, kind, text};
use crate::machine::program::Located;
use crate::machine::value::modulo;
use crate::machine::{Machine, Result, Val};

/// A larger function stays in the interpreter. That bounds the time and memory that compiling takes.
const MOST_OPERATIONS: usize = 16_384;
const MOST_SLOTS: u32 = 512;
const DEEPEST_LOOP: usize = 16;
/// The entries of a map that are searched for a key, to see whether the map serves as a record.
const MOST_ENTRIES: usize = 32;

pub(super) fn site_of(located: Located) -> Site {
    Site { function: located.descriptor, index: located.index }
}

impl Machine {
    /// Does the current operation, which is trapped: in machine code if any starts here, and
    /// otherwise in the interpreter, watching it if that is still wanted.
    pub(super) fn run_trapped(&mut self, state: &mut dyn Any) -> Result<Step> {
        let site = site_of(self.here());
        // Code that has just left, perhaps at its very start, is not entered again at once.
        let has_just_left = std::mem::take(&mut self.jit.running.has_just_left);
        let lacks_code = |profile: &mut Profile| {
            let is_start = site.index.0 == 0 || profile.function.flow.is_head(site.index.0);
            is_start && profile.start(site.index).unit.is_none()
        };
        if self.jit.profile_mut(site).is_some_and(lacks_code) {
            self.compile_if_hot(site);
        }
        let most_debt = self.jit.schedule.most_debt;
        let Some(profile) = self.jit.profile_mut(site) else { return self.untrap(site) };
        let start = profile.start(site.index);
        let unit = start.unit.filter(|_| start.debt <= most_debt);
        let samples = profile.operations[site.index.get()].samples;
        match (unit, samples) {
            (Some(unit), _) if !has_just_left => self.enter_unit(site, unit, state),
            (Some(_), 0) => self.step(state),
            (None, 0) => self.untrap(site),
            _ => self.watch_step(site, state),
        }
    }

    fn untrap(&mut self, site: Site) -> Result<Step> {
        self.set_trap(site, false);
        Ok(Step::Continue)
    }

    pub(super) fn set_trap(&mut self, site: Site, is_on: bool) {
        let function = self.realm.descriptors.function_mut(site.function);
        function.code_mut().set_trap(site.index, is_on);
    }

    /// Watches the next few runs of one operation.
    pub(super) fn watch_again(&mut self, site: Site) {
        let runs = self.jit.schedule.watched_runs;
        if let Some(profile) = self.jit.profile_mut(site) {
            profile.operations[site.index.get()].samples = runs;
            self.set_trap(site, true);
        }
    }

    /// Watches every operation of a translated function, unless that has been done so many times.
    pub(super) fn watch_function(&mut self, function: Descriptor, rounds: u8) {
        if !self.jit.profiles.contains_key(&function) && self.start_profile(function).is_none() {
            return;
        }
        let profile = self.jit.profiles.get_mut(&function).expect("it was just made");
        if profile.rounds < rounds {
            profile.rounds = rounds;
            for index in (0..profile.operations.len() as u32).map(OperationIndex) {
                self.watch_again(Site { function, index });
            }
        }
    }

    fn start_profile(&mut self, descriptor: Descriptor) -> Option<()> {
        let record = self.realm.descriptors.function(descriptor);
        let source = &self.realm.descriptors.module(record.module).source().functions[record.index];
        let first_capture = match source.kind {
            FunctionKind::Method => class::CAPTURES,
            _ => closure::first_capture(source.captures),
        };
        let (code, count) = (record.code().slots.clone(), record.code().len());
        // The tools that look at every object and slot would not find those that code leaves out.
        let suits = count <= MOST_OPERATIONS && code.slots() <= MOST_SLOTS && self.probe.is_none();
        let arity = (source.kind != FunctionKind::Method).then_some(record.arity);
        (suits && !self.jit.too_deep.contains(&descriptor)).then_some(())?;
        let flow = Arc::new(Flow::of(&code));
        if flow.nests_past(DEEPEST_LOOP) {
            self.jit.too_deep.insert(descriptor);
            return None;
        }
        // An arity is unlisted with its function's profile, so there must never be one without.
        (self.list_function(descriptor, None) && self.charge_for_jit(Profile::cost(count)))
            .then(|| self.list_function(descriptor, arity))?;
        let keys_before = self.jit.lookup_keys;
        self.jit.lookup_keys = keys_before.saturating_add(count as u32);
        let profile = Profile {
            thresholds: self.jit.schedule.thresholds(descriptor),
            first_lookup_key: (self.jit.lookup_keys < u32::MAX).then(|| keys_before + 1),
            function: Function { code, flow, first_capture },
            operations: vec![Watched::default(); count].into(),
            rounds: 0,
            heat: 0,
            starts: HashMap::default(),
            prelude_methods: HashMap::default(),
        };
        self.jit.profiles.insert(descriptor, profile);
        Some(())
    }

    /// Notes what the current operation is given, does it, and then watches whatever it has called.
    fn watch_step(&mut self, site: Site, state: &mut dyn Any) -> Result<Step> {
        let profile = self.jit.profile_mut(site).expect("it is being watched");
        let rounds = profile.rounds.min(profile.thresholds.rounds);
        let is_head = profile.function.flow.is_head(site.index.0);
        let mut observed = std::mem::take(&mut profile.operations[site.index.get()].observed);
        let (is_news, header) = self.observe(&mut observed, is_head);
        let jobs = self.jit.jobs;
        let watched = &mut self.jit.profile_mut(site).expect("it is still there").operations
            [site.index.get()];
        (watched.observed, watched.samples) = (observed, watched.samples - 1);
        if is_news {
            watched.news = jobs;
        }

        let depths = |it: &Machine| (it.realm.stack.calls.len(), it.realm.stack.boundaries.len());
        let (before, is_invoke) =
            (depths(self), matches!(self.here().operation(), Operation::Invoke { .. }));
        let step = self.step(state)?;
        let after = depths(self);
        let callee = self
            .realm
            .descriptors
            .locate(self.realm.stack.ip)
            .filter(|_| after == (before.0 + 1, before.1));
        let callee = callee.map(|callee| (callee.descriptor, callee.module.is_library));
        let first = callee.filter(|_| is_invoke).map(|_| self.get(self.local(Slot(0))));
        let closure =
            first.filter(|it| it.descriptor() == callee.map(|it| it.0)).and_then(Val::header);
        if let Some(profile) = self.jit.profile_mut(site) {
            let watched = &mut profile.operations[site.index.get()];
            watched.switches |= before.1 != after.1;
            if closure.is_some_and(|closure| watched.observed.closures.add(closure)) {
                watched.news = jobs;
            }
            let built_in =
                header.filter(|&header| is_invoke && header.descriptor().index() < kind::COUNT);
            if let (Some(header), Some((method, true))) = (built_in, callee) {
                profile.prelude_methods.insert((site.index, header), method);
            }
        }
        if let Some((callee, _)) = callee {
            self.watch_function(callee, rounds);
        }
        Ok(step)
    }

    /// Gives whether it saw anything new, and the header that decides what the operation does.
    fn observe(&self, observed: &mut Observed, is_head: bool) -> (bool, Option<Header>) {
        let (here, mut is_news) = (self.here(), false);
        let values: Vec<Val> =
            here.operation().operands().take(8).map(|it| self.value_of(here, it)).collect();
        for (index, &value) in values.iter().enumerate() {
            is_news |= observed.operands[index.min(2)].add(kinds_of(value));
        }
        let subject = usize::from(matches!(here.operation(), Operation::InvokeSuper { .. }));
        let header = values.get(subject).and_then(|subject| subject.header());
        is_news |= header.is_some_and(|header| observed.headers.add(header));
        for number in results_of(here.operation(), &values) {
            is_news |= observed.result.add(Kinds::of_number(number));
        }
        if let Some(is_short) = makes_short_text(here.operation(), &values) {
            is_news |=
                observed.result.add(if is_short { Kinds::SHORT_TEXT } else { Kinds::LONG_TEXT });
        }
        let entry = entry_of(&values);
        observed.entry = entry.filter(|_| observed.runs == 0 || observed.entry == entry);
        if is_head {
            if observed.slots.is_empty() {
                observed.slots = vec![Kinds::default(); here.site().depth as usize].into();
            }
            for slot @ Slot(index) in here.site().live() {
                is_news |= observed.slots[index as usize].add(kinds_of(self.get(self.local(slot))));
            }
        }
        observed.runs = observed.runs.saturating_add(1);
        (is_news, header)
    }

    pub(super) fn value_of(&self, here: Located, operand: Operand) -> Val<'_> {
        const LINKED: &str = "a function is linked before it runs";
        match operand {
            Operand::Slot(slot) => self.get(self.local(slot)),
            Operand::Constant(constant) => self.realm.immediate(word_of(constant)),
            Operand::Global(name) => self.cell(here.module.global_cell(name).expect(LINKED)),
            Operand::String(index) => self.cell(here.module.string_cell(index).expect(LINKED)),
        }
    }
}

fn kinds_of(value: Val) -> Kinds {
    match (value.as_number(), value.as_text().map(|text| text.size())) {
        (Some(number), _) => Kinds::of_number(number),
        (_, Some(size)) if size.bytes == 1 => Kinds::CHARACTER,
        (_, Some(size)) => {
            let length =
                if size.bytes < text::SHORT { Kinds::SHORT_TEXT } else { Kinds::LONG_TEXT };
            if size.is_ascii() { length } else { length.or(Kinds::NOT_ASCII) }
        }
        _ if value.header().is_some() => Kinds::OBJECT,
        _ if value.is_nil() => Kinds::NIL,
        _ => Kinds::BOOLEAN,
    }
}

/// The numbers that an operation will make, as far as they decide whether it can use integers.
fn results_of(operation: Operation, values: &[Val]) -> Vec<f64> {
    let number = |index: usize| values.get(index).and_then(|value| value.as_number());
    match (operation, number(0), number(1)) {
        (Operation::Arithmetic { operator, .. }, Some(left), Some(right)) => vec![match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Modulo => modulo(left, right),
        }],
        (Operation::Negate { .. }, Some(number), _) => vec![-number],
        (Operation::Next { .. }, ..) => values[0].as_range().map_or_else(Vec::new, |range| {
            vec![range.start, range.end, range.step, range.length()]
        }),
        _ => Vec::new(),
    }
}

/// If an operation may join or slice strings, whether it looks set to make a short one.
fn makes_short_text(operation: Operation, values: &[Val]) -> Option<bool> {
    let size = values.first()?.as_text()?.size();
    match (operation, values) {
        (Operation::Arithmetic { .. }, [_, right]) => {
            Some((size + right.as_text()?.size()).bytes < text::SHORT)
        }
        (Operation::Invoke { .. }, [_, start, end]) => {
            let from_start = |at: f64| if at < 0.0 { at + size.bytes as f64 } else { at };
            let length = from_start(end.as_number()?) - from_start(start.as_number()?);
            Some(size.is_ascii() && length.min(size.bytes as f64) < text::SHORT as f64)
        }
        _ => None,
    }
}

/// If the first value is a map, the early entry whose key is the very same object as the second.
fn entry_of(values: &[Val]) -> Option<u8> {
    let (map, key) = (values.first()?.as_map()?, values.get(1)?.address()?);
    let is_it =
        |&position: &usize| map.entry(position).is_some_and(|it| it.0.address() == Some(key));
    (0..MOST_ENTRIES.min(map.positions().end)).find(is_it).map(|position| position as u8)
}
