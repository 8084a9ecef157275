//! Profiling: collects type feedback from operations as the interpreter runs them.
//!
//! Handlers record nothing, so cold code pays nothing. Once a function is warm, each of its
//! operations is trapped for its next few runs. An operation that never runs stays trapped, so the
//! compiler knows that it has not run.

use std::any::Any;
use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::Descriptor;
use cheney_jit::abi::Entry;
use cheney_jit::{Flow, Function, Site};
use cheney_slots::{OperationIndex, Slot};
use foldhash::HashMap;

use super::Tiering;
use super::observation::Observation;
use super::profile::{OperationProfile, Profile};
use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::object::{class, closure, kind};
use crate::runtime::program::Located;
use crate::runtime::stack::Stack;
use crate::runtime::{Result, Runtime};

/// A larger function stays in the interpreter. That bounds the time and memory that compiling takes.
const MAX_OPERATIONS: usize = 16_384;
const MAX_SLOTS: u32 = 512;
const MAX_LOOP_DEPTH: usize = 16;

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
            let runs = self.tiering.schedule.profiled_runs;
            let code = self.realm.descriptors.function_mut(function).code_mut();
            for (index, operation) in (0..).zip(Arc::make_mut(&mut profile.operations)) {
                operation.runs_to_profile = runs.max(operation.runs_to_profile);
                code.set_trap(OperationIndex(index), true);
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
        let may_be_due = |profile: &Profile| {
            let is_start = site.index.0 == 0 || profile.function.flow.is_head(site.index.0);
            is_start && profile.may_be_hot() && profile.entry_point(site.index).unit.is_none()
        };
        if self.tiering.profiles.get(&site.function).is_some_and(may_be_due) {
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
        let seen = self.observe(&self.tiering.profiles[&site.function].function.flow);
        let Tiering { profiles, schedule, jobs, .. } = &mut self.tiering;
        let profile = profiles.get_mut(&site.function).expect("it is being profiled");
        let rounds = profile.rounds.min(profile.thresholds.rounds);
        let profiled = profile.operation_mut(site.index);
        profiled.runs_to_profile -= 1;
        if seen.add_to(&mut profiled.feedback) {
            profiled.changed_at_job = *jobs;
            if profiled.feedback.headers.len() > 1 {
                profiled.runs_to_profile = POLYMORPHIC_FACTOR * schedule.profiled_runs;
            }
        }

        let depths = |stack: &Stack| (stack.calls.len(), stack.boundaries.len());
        let before = depths(&self.realm.stack);
        let step = self.run_one_operation(state)?;
        let has_called = depths(&self.realm.stack) == (before.0 + 1, before.1);
        let callee = has_called.then(|| self.record_callee(site, &seen)).flatten();
        let waiting = seen.suspension.iter().flatten().flatten().map(|site| site.function);
        waiting.chain(callee).for_each(|function| self.profile_function(function, rounds));
        Ok(step)
    }

    /// Returns the function that the operation at `site` has just called. If a member held it, or if
    /// it is a method of the prelude, records that.
    fn record_callee(&mut self, site: Site, seen: &Observation) -> Option<Descriptor> {
        let callee = self.realm.descriptors.locate(self.realm.stack.ip)?;
        let (function, is_library) = (callee.descriptor, callee.module.is_library);
        if !seen.is_invoke {
            return Some(function);
        }
        let first = self.get(self.local(Slot(0)));
        let closure = first.header().filter(|header| header.descriptor() == function);
        let built_in = seen.header.filter(|header| header.descriptor().index() < kind::COUNT);
        let jobs = self.tiering.jobs;
        if let Some(profile) = self.tiering.profile_mut(site) {
            if let Some(closure) = closure
                && let profiled = profile.operation_mut(site.index)
                && profiled.feedback.closures.add(closure)
            {
                profiled.changed_at_job = jobs;
            }
            if let Some(header) = built_in.filter(|_| is_library) {
                profile.prelude_methods.insert((site.index, header), function);
            }
        }
        Some(function)
    }
}
