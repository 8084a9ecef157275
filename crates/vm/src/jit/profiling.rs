//! Profiling: collects type feedback from operations as the interpreter runs them.
//!
//! Handlers record nothing, so cold code pays nothing. Once a function is warm, each of its
//! operations is trapped for its next few runs. An operation that never runs stays trapped, so the
//! compiler knows that it has not run.

use std::any::Any;
use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::abi::Entry;
use cheney_jit::{Feedback, Flow, Function, Kinds, SeenSuspensions, Site};
use cheney_slots::{Arithmetic, Operand, Operation, OperationIndex, Slot};
use foldhash::HashMap;

use super::profile::{OperationProfile, Profile};
use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::Runtime;
use crate::runtime::code::word_of;
use crate::runtime::object::fiber::{Fiber, State};
use crate::runtime::object::{class, closure, kind, text};
use crate::runtime::program::Located;
use crate::runtime::stack::Stack;
use crate::runtime::value::{NIL, modulo};
use crate::runtime::{Result, Val, View};

/// A larger function stays in the interpreter. That bounds the time and memory that compiling takes.
const MAX_OPERATIONS: usize = 16_384;
const MAX_SLOTS: u32 = 512;
/// This bounds the memory that the feedback for one operation takes, outside loop heads.
const MAX_SLOTS_AT_JOIN: u32 = 32;
const MAX_LOOP_DEPTH: usize = 16;
/// Any further operands of an operation are not profiled.
const MAX_OPERANDS: usize = 8;
/// The entries of a map that are searched for a key, to see whether the map serves as a record.
const MAX_ENTRIES: usize = 32;

/// How much longer a polymorphic site is profiled. Each header that it misses costs a recompilation.
const POLYMORPHIC_FACTOR: u8 = 16;

pub(super) fn site_of(located: Located) -> Site {
    Site { function: located.descriptor, index: located.index }
}

impl Runtime {
    pub(super) fn set_trap(&mut self, site: Site, is_on: bool) {
        let function = self.realm.descriptors.function_mut(site.function);
        function.code_mut().set_trap(site.index, is_on);
    }

    /// Profiles the next few runs of one operation.
    pub(super) fn profile_operation(&mut self, site: Site) {
        let runs = self.tiering.schedule.profiled_runs;
        if let Some(profile) = self.tiering.profile_mut(site) {
            let left = &mut profile.operation_mut(site.index).runs_to_profile;
            *left = runs.max(*left);
            self.set_trap(site, true);
        }
    }

    /// Profiles every operation of a translated function, unless that has been done `rounds` times.
    pub(super) fn profile_function(&mut self, function: Descriptor, rounds: u8) {
        if !self.tiering.profiles.contains_key(&function) && self.start_profile(function).is_none()
        {
            return;
        }
        let profile = self.tiering.profiles.get_mut(&function).expect("it was just made");
        if profile.rounds < rounds {
            profile.rounds = rounds;
            for index in (0..profile.operations.len() as u32).map(OperationIndex) {
                self.profile_operation(Site { function, index });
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
        // Heap tools must see every object and slot, and machine code omits some.
        let suits = count <= MAX_OPERATIONS
            && code.slots() <= MAX_SLOTS
            && !self.listeners.see_every_object;
        // Only a call that knows a method's class can give it the class's captures.
        let signature = Entry::signature(record.arity, source.kind == FunctionKind::Method);
        let signature = code.class_slot().is_none().then_some(signature);
        (suits && !self.tiering.too_deep.contains(&descriptor)).then_some(())?;
        let flow = Arc::new(Flow::of(&code));
        if flow.nests_past(MAX_LOOP_DEPTH) {
            self.tiering.too_deep.insert(descriptor);
            return None;
        }
        // Dropping a profile is what unlists a signature, so one is listed only once the profile is
        // paid for.
        (self.list_function(descriptor, None) && self.charge_for_jit(Profile::cost(count)))
            .then(|| self.list_function(descriptor, signature))?;
        let first = self.realm.descriptors.function(descriptor).code().entry();
        self.tiering.units.tables.set_operations(descriptor, first);
        let keys_before = self.tiering.lookup_keys;
        self.tiering.lookup_keys = keys_before.saturating_add(count as u32);
        let profile = Profile {
            thresholds: self.tiering.schedule.thresholds(descriptor),
            first_lookup_key: (self.tiering.lookup_keys < u32::MAX).then(|| keys_before + 1),
            function: Function { code, flow, first_capture },
            operations: vec![OperationProfile::default(); count].into(),
            rounds: 0,
            hotness: 0,
            entry_points: HashMap::default(),
            prelude_methods: HashMap::default(),
        };
        self.tiering.profiles.insert(descriptor, profile);
        Some(())
    }
}

impl Machine {
    /// Runs the current operation, which is trapped. If a unit starts here, this enters it.
    /// Otherwise it interprets the operation, and profiles it if more feedback is wanted.
    #[inline(always)]
    pub(super) fn run_trapped(&mut self, state: &mut dyn Any) -> Result<Control> {
        // A unit may deoptimise at its very start, so entering it again at once could loop for ever.
        let has_just_exited = std::mem::take(&mut self.tiering.running.has_just_exited);
        match self.tiering.units.starting_at(self.realm.stack.ip) {
            Some(unit) if !has_just_exited => self.enter_unit(unit, state),
            _ => self.interpret_trapped(has_just_exited, state),
        }
    }

    #[inline(never)]
    fn interpret_trapped(&mut self, has_just_exited: bool, state: &mut dyn Any) -> Result<Control> {
        let site = site_of(self.here());
        let lacks_code = |profile: &mut Profile| {
            let is_start = site.index.0 == 0 || profile.function.flow.is_head(site.index.0);
            is_start && profile.entry_point(site.index).unit.is_none()
        };
        if self.tiering.profile_mut(site).is_some_and(lacks_code) {
            self.compile_if_hot(site);
        }
        let unit = self.tiering.units.starting_at(self.realm.stack.ip);
        let Some(profile) = self.tiering.profile_mut(site) else { return self.untrap(site) };
        match (unit, profile.operations[site.index.get()].runs_to_profile) {
            (Some(unit), _) if !has_just_exited => self.enter_unit(unit, state),
            (Some(_), 0) => self.run_one_operation(state),
            (None, 0) => self.untrap(site),
            _ => self.profile_step(site, state),
        }
    }

    fn untrap(&mut self, site: Site) -> Result<Control> {
        self.set_trap(site, false);
        Ok(Control::Continue)
    }

    /// Records the current operation's feedback, runs it, and starts profiling any function that it
    /// calls.
    fn profile_step(&mut self, site: Site, state: &mut dyn Any) -> Result<Control> {
        let profile = self.tiering.profile_mut(site).expect("it is being profiled");
        let rounds = profile.rounds.min(profile.thresholds.rounds);
        let Function { code, flow, .. } = &profile.function;
        let records_slots = flow.is_head(site.index.0)
            || (flow.is_join(site.index.0) && code.site(site.index).depth <= MAX_SLOTS_AT_JOIN);
        let mut feedback = std::mem::take(&mut profile.operation_mut(site.index).feedback);
        let (has_changed, header) = self.record_feedback(&mut feedback, records_slots);
        let resumed = self.resumed_fiber().map(|fiber| self.suspension_of(fiber));
        let has_changed = has_changed
            | resumed.as_ref().is_some_and(|at| feedback.suspensions.add(at.as_deref()));
        let jobs = self.tiering.jobs;
        let polymorphic_runs = POLYMORPHIC_FACTOR * self.tiering.schedule.profiled_runs;
        let profile = self.tiering.profile_mut(site).expect("recording drops no profile");
        let profiled = profile.operation_mut(site.index);
        profiled.feedback = feedback;
        profiled.runs_to_profile -= 1;
        if has_changed {
            profiled.changed_at_job = jobs;
            if profiled.feedback.headers.len() > 1 {
                profiled.runs_to_profile = polymorphic_runs;
            }
        }

        let depths = |stack: &Stack| (stack.calls.len(), stack.boundaries.len());
        let before = depths(&self.realm.stack);
        let is_invoke = matches!(self.here().operation(), Operation::Invoke { .. });
        let step = self.run_one_operation(state)?;
        let after = depths(&self.realm.stack);
        let has_called = after == (before.0 + 1, before.1);
        let callee = self.realm.descriptors.locate(self.realm.stack.ip).filter(|_| has_called);
        let callee = callee.map(|callee| (callee.descriptor, callee.module.is_library));
        let first = callee.filter(|_| is_invoke).map(|_| self.get(self.local(Slot(0))));
        let function = callee.map(|(function, _)| function);
        let closure = first.filter(|first| first.descriptor() == function).and_then(Val::header);
        if let Some(profile) = self.tiering.profile_mut(site) {
            let profiled = profile.operation_mut(site.index);
            if closure.is_some_and(|closure| profiled.feedback.closures.add(closure)) {
                profiled.changed_at_job = jobs;
            }
            let built_in =
                header.filter(|&header| is_invoke && header.descriptor().index() < kind::COUNT);
            if let (Some(header), Some((method, true))) = (built_in, callee) {
                profile.prelude_methods.insert((site.index, header), method);
            }
        }
        let waiting = resumed.into_iter().flatten().flatten().map(|site| site.function);
        waiting.chain(function).for_each(|function| self.profile_function(function, rounds));
        Ok(step)
    }

    /// The fiber that the current operation is about to resume.
    fn resumed_fiber(&self) -> Option<Fiber<'_>> {
        let here = self.here();
        let operand = match here.operation() {
            Operation::ResumeFiber { iteration } => Operand::Slot(iteration.state),
            Operation::Invoke { receiver, .. } if &**here.name() == "resume" => receiver,
            _ => return None,
        };
        self.value_of(here, operand).as_fiber()
    }

    /// The calls that a waiting fiber's frames are at, outermost first, or the first few of them.
    fn suspension_of(&self, fiber: Fiber) -> Option<Vec<Site>> {
        let addresses =
            (fiber.state() == State::Waiting).then(|| self.return_addresses_of(fiber))?;
        let addresses = addresses.into_iter().skip(1).take(SeenSuspensions::MAX_FRAMES + 1);
        addresses.map(|ip| self.realm.descriptors.locate(ip).map(site_of)).collect()
    }

    /// Returns whether the feedback changed, and the header that the operation dispatches on.
    fn record_feedback(
        &self,
        feedback: &mut Feedback,
        records_slots: bool,
    ) -> (bool, Option<Header>) {
        let (here, mut has_changed) = (self.here(), false);
        let (mut values, mut count) = ([self.realm.immediate(NIL); MAX_OPERANDS], 0);
        here.operation().operands().take(MAX_OPERANDS).for_each(|operand| {
            values[count] = self.value_of(here, operand);
            count += 1;
        });
        let values = &values[..count];
        for (index, &value) in values.iter().enumerate() {
            has_changed |= feedback.operands[index.min(2)].add(kinds_of(value));
        }
        let subject = usize::from(matches!(here.operation(), Operation::InvokeSuper { .. }));
        let header = values.get(subject).and_then(|subject| subject.header());
        has_changed |= header.is_some_and(|header| feedback.headers.add(header));
        let goes_by_argument = match *values {
            [first, second, ..] => {
                matches!(first.view(), View::Native(_) | View::Host(_))
                    || first.as_host_class().or(second.as_host()).is_some()
            }
            _ => false,
        };
        let argument = goes_by_argument.then(|| values[1].header()).flatten();
        has_changed |= argument.is_some_and(|header| feedback.argument_headers.add(header));
        if matches!(here.operation(), Operation::Next { .. })
            && values[0].as_map().is_some_and(|map| map.len() < map.positions().len())
        {
            has_changed |= !std::mem::replace(&mut feedback.has_removed, true);
        }
        for number in results_of(here.operation(), values) {
            has_changed |= feedback.result.add(Kinds::of_number(number));
        }
        if let Some(is_short) = makes_short_text(here.operation(), values) {
            has_changed |=
                feedback.result.add(if is_short { Kinds::SHORT_TEXT } else { Kinds::LONG_TEXT });
        }
        let entry = entry_of(values);
        feedback.entry = entry.filter(|_| feedback.runs == 0 || feedback.entry == entry);
        if records_slots {
            if feedback.slots.is_empty() {
                feedback.slots = vec![Kinds::default(); here.site().depth as usize].into();
            }
            for slot @ Slot(index) in here.site().live() {
                has_changed |=
                    feedback.slots[index as usize].add(kinds_of(self.get(self.local(slot))));
            }
        }
        feedback.runs = feedback.runs.saturating_add(1);
        (has_changed, header)
    }

    pub(super) fn value_of(&self, here: Located, operand: Operand) -> Val<'_> {
        const LINKED: &str = "a function is linked before it runs";
        match operand {
            Operand::Slot(slot) => self.get(self.local(slot)),
            Operand::Constant(constant) => self.realm.immediate(word_of(constant)),
            Operand::Global(name) => self.root_value(here.module.global_root(name).expect(LINKED)),
            Operand::String(index) => {
                self.root_value(here.module.string_root(index).expect(LINKED))
            }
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

/// If an operation may join or slice strings, whether the result is likely to be short.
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

/// If the first value is a map, the early entry whose key is identical to the second value.
fn entry_of(values: &[Val]) -> Option<u8> {
    let (map, key) = (values.first()?.as_map()?, values.get(1)?.address()?);
    let key_at = |position| map.entry(position)?.0.address();
    let mut early = 0..MAX_ENTRIES.min(map.positions().end);
    early.find(|&position| key_at(position) == Some(key)).map(|position| position as u8)
}
