//! Starting to compile a unit, and installing the result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cheney_jit::{CallPoint, Compiled, Job, Options, Reason, Site};
use cheney_slots::OperationIndex;

use super::executable::{Executable, synchronise};
use super::program_view::ProgramView;

use super::report::{JitEvent, event};
use super::schedule::Installation;
use super::units::{Assumptions, Call, Source, Unit};
use super::worker::{self, Failure, Progress, Rejection, Submission, Ticket};
use crate::machine::Machine;
use crate::runtime::Runtime;
use crate::runtime::code::Ip;
use crate::runtime::descriptors::Entry;
use crate::runtime::fuel::Count;

/// No entry point is compiled more often than this, apart from its extensions.
const MAX_COMPILES: u8 = 12;
/// How often a unit may be extended. Each extension adds a path that had not run, so it never
/// repeats the work of an earlier one.
const MAX_EXTENSIONS: u8 = 200;
/// The most jobs that one machine has waiting.
const MAX_WAITING: usize = 8;
/// Building a graph needs native stack, so it is not done under more nested host calls than this.
const MAX_HOST_CALLS: usize = 8;

/// A unit that is being compiled.
pub(super) struct Waiting {
    unit: u32,
    ticket: Ticket,
    installation: Installation,
}

/// A unit's code and side tables, with the memory that they are charged.
#[derive(Clone)]
pub(super) struct Installed {
    pub code: Arc<Executable>,
    pub maps: Arc<Compiled>,
    pub charged: usize,
}

impl Machine {
    /// Starts to compile the unit that begins at `site`, if that is allowed.
    pub(super) fn compile(&mut self, site: Site) {
        let Some(&mut start) = self.tiering.entry_point_mut(site) else { return };
        let is_busy =
            self.tiering.units.waiting.len() >= MAX_WAITING || self.host_calls() > MAX_HOST_CALLS;
        if start.is_compiling || start.is_refused || is_busy {
            return;
        }
        let is_extension = start.extensions < MAX_EXTENSIONS
            && start.unit.is_some_and(|unit| self.tiering.units[unit].mostly_lacks_a_path());
        if let Some(unit) = start.unit {
            self.relax_speculation(unit);
        }
        let started = Instant::now();
        let built = self.build_job(site, site.index.0 != 0 && !start.is_resumption);
        self.tiering.stats.compile_time += started.elapsed();
        let Some((job, assumptions)) = built else {
            return self.refuse(site, &Failure::Compiler("it could not be built".to_owned()));
        };

        self.tiering.profile_mut(site).expect("building drops nothing").hotness = 0;
        if !self.make_tables_for(&assumptions) {
            return self.refuse(site, &Failure::OverMemoryLimit);
        }
        self.submit(site, job, assumptions, is_extension);
        self.install_finished();
    }

    fn build_job(&self, site: Site, is_loop: bool) -> Option<(Job, Assumptions)> {
        let mut view = ProgramView { machine: self, assumptions: Assumptions::default() };
        let job = catch_unwind(AssertUnwindSafe(|| Job::new(&mut view, site, is_loop)));
        Some((job.ok()??, view.assumptions))
    }

    fn submit(&mut self, start: Site, job: Job, assumptions: Assumptions, is_extension: bool) {
        let ip = self.ip_of(start);
        // Code that lacks the log is dropped once the heap needs one, so it gets one ahead of time.
        let has_replicas = self.heap.may_soon_log_writes();
        let options = Options { has_replicas, ..self.compiler_options() };
        let jit = &mut self.runtime.tiering;
        jit.jobs += 1;
        jit.units.constants.extend(&assumptions.handles);
        for &descriptor in &assumptions.descriptors {
            let descriptors = &mut self.runtime.realm.descriptors;
            if let Some(Entry::Shape(shape)) = descriptors.get(descriptor) {
                jit.units.shapes.entry(shape.class).or_default().insert(descriptor);
                descriptors.note_change(shape.class);
            }
        }
        let place = jit.place(&self.runtime.realm.descriptors, start);
        let source = Source {
            place,
            assumptions,
            job: jit.jobs,
            size: job.size(),
            logs_writes: options.has_replicas,
        };
        let number = jit.units.add(Unit::new(start, ip, Arc::new(source)));
        let installation = jit.schedule.installation(jit.jobs, self.runtime.fuel.used());
        jit.operations_built = jit.operations_built.saturating_add(job.size().effort());
        let submission = Submission { job, number, options };
        let submitted = match jit.operations_built <= jit.schedule.own_operations {
            true => Ok(worker::compile_here(submission)),
            false => worker::submit(submission, installation.is_awaited()),
        };
        match submitted {
            Ok(ticket) => {
                jit.units.waiting.push_back(Waiting { unit: number, ticket, installation });
                let start = jit.entry_point_mut(start).expect("its job was just built");
                start.is_compiling = true;
                if is_extension {
                    start.extensions += 1;
                } else {
                    start.compiles += 1;
                }
                start.is_refused = start.compiles == MAX_COMPILES;
            }
            // The region is tried again once it has become hot again.
            Err(Rejection::QueueIsFull) => jit.units.remove(number),
            Err(Rejection::NoThread) => {
                jit.units.remove(number);
                self.refuse(start, &Failure::NoThread);
            }
        }
    }

    /// Finds the guards that kept failing although their feedback has not changed, and makes their
    /// operations speculate less in the next compilation.
    fn relax_speculation(&mut self, number: u32) {
        let unit = &self.tiering.units[number];
        let (job, most) = (unit.source.job, unit.failures.iter().copied().max().unwrap_or(0));
        let guards = unit.maps.guards.iter().zip(&unit.failures);
        let failed: Vec<_> =
            guards.filter(|&(_, &count)| count > most / 8).map(|(&guard, _)| guard).collect();
        for guard in failed {
            let Some(profile) = self.tiering.profile_mut(guard.site) else { continue };
            let profiled = profile.operation_mut(guard.site.index);
            if profiled.changed_at_job >= job {
                continue;
            }
            let feedback = &mut profiled.feedback;
            match guard.reason {
                _ if guard.is_hoisted && !feedback.avoids_hoisting => {
                    feedback.avoids_hoisting = true
                }
                Reason::NeverRan => {}
                Reason::NotInteger | Reason::Overflow if !feedback.avoids_integers => {
                    feedback.avoids_integers = true
                }
                _ => feedback.avoids_exits = true,
            }
            profiled.changed_at_job = job;
        }
    }

    /// Installs the code that is ready and due. It never collects.
    pub(super) fn install_finished(&mut self) {
        self.assert_position();
        self.runtime.install_due(self.runtime.fuel.used());
    }
}

impl Runtime {
    pub(super) fn compiler_options(&self) -> Options {
        Options {
            has_nursery: self.heap.config().collector.has_nursery(),
            has_replicas: self.heap.logs_writes(),
            forces_exits: self.tiering.options.exit_interval > 0,
            shows_passes: self.tiering.options.shows_passes,
        }
    }

    fn refuse(&mut self, site: Site, why: &Failure) {
        debug_assert!(
            cfg!(test) || !matches!(why, Failure::Compiler(_)),
            "compiling failed: {why}"
        );
        if let Some(start) = self.tiering.entry_point_mut(site) {
            start.is_refused = true;
            start.is_compiling = false;
        }
        self.tiering.stats.failed += 1;
        let place = self.tiering.place(&self.realm.descriptors, site);
        self.tiering.report(|| event(place, format!("left to the interpreter: {why}")));
    }

    /// Installs the code that is due once this much fuel has been used.
    pub(super) fn install_due(&mut self, used: Count) {
        while let Some(Waiting { unit, ticket, installation }) = self.tiering.units.waiting.front()
            && used >= installation.earliest
        {
            let number = *unit;
            let finished = match ticket.claim(used >= installation.latest) {
                Progress::Pending => return,
                Progress::Finished(finished) => Some(finished),
                Progress::Lost => None,
            };
            self.tiering.units.waiting.pop_front();
            if finished.is_none() && !self.tiering.units[number].is_dropped {
                self.tiering.drop_unit(number, "the process has forked");
            }
            self.tiering.stats.compile_time +=
                finished.as_ref().map_or(Duration::ZERO, |job| job.time);
            let Some(finished) = finished.filter(|_| !self.tiering.units[number].is_dropped) else {
                self.tiering.units.remove(number);
                continue;
            };
            let (site, time) = (self.tiering.units[number].start, finished.time);
            let result = finished.result;
            if let Err(why) = result.and_then(|(code, maps)| self.install(number, code, maps, time))
            {
                self.tiering.units.remove(number);
                self.refuse(site, &why);
            }
        }
    }

    fn install(
        &mut self,
        number: u32,
        code: Executable,
        mut maps: Compiled,
        time: Duration,
    ) -> Result<(), Failure> {
        let charged = code.cost() + maps.bytes() + maps.calls.len() * size_of::<Call>();
        let addresses = code.addresses();
        if !self.charge_for_jit(charged) {
            return Err(Failure::OverMemoryLimit);
        }
        synchronise();
        let site = self.tiering.units[number].start;
        if let Some(older) = self.tiering.entry_point_mut(site).and_then(|start| start.unit) {
            self.tiering.drop_unit(older, "it has been compiled again");
        }
        let passes = std::mem::take(&mut maps.passes);
        self.give_code(number, Installed { code: Arc::new(code), maps: Arc::new(maps), charged });
        let unit = &self.tiering.units[number];
        let (place, operations) = (unit.source.place.clone(), unit.source.size.operations);

        let profile = self.tiering.profile_mut(site).expect("a unit is dropped with its profile");
        // Hotness that built up while this code was compiling is no reason to compile more.
        profile.hotness = 0;
        let what = match site.index.0 {
            0 => "function",
            _ if profile.is_resumption(site.index) => "resumption",
            _ => "loop",
        };
        let start = profile.entry_points.entry(site.index).or_default();
        start.unit = Some(number);
        start.is_compiling = false;
        self.tiering.units.list_start(number, true);
        self.set_trap(site, true);
        if site.index.0 == 0 {
            self.tiering.units.tables.set_code(site.function, Some(addresses.start));
        }
        self.tiering.stats.compiled += 1;
        self.tiering.stats.code_bytes += addresses.len() as u64;
        self.tiering.report(|| {
            let bytes = addresses.len();
            let what =
                format!("compiled this {what}: {operations} operations, {bytes} bytes, {time:.2?}");
            JitEvent { place, what, code: Some(addresses), passes }
        });
        Ok(())
    }

    /// Makes a unit able to run in this machine.
    pub(super) fn give_code(&mut self, number: u32, Installed { code, maps, charged }: Installed) {
        self.tiering.units.tables.adopt(maps.gateways);
        let stack = &mut self.realm.stack;
        stack.margin = stack.margin.max(maps.slots as usize);
        let calls = maps.calls.iter().map(|&point| self.call_at(point)).collect();
        let unit = &mut self.tiering.units[number];
        unit.code = Some(code);
        unit.calls = calls;
        unit.charged = charged;
        unit.failures = vec![0; maps.guards.len()];
        unit.maps = maps;
    }

    fn call_at(&self, point: CallPoint) -> Call {
        let code = self.realm.descriptors.function(point.site.function).code();
        let index = point.site.index;
        let operation = code.slots.operation(index);
        let next = operation.falls_through().then_some(OperationIndex(index.0 + 1));
        // A throw may land at a `catch` that is also a successor, with other slots than the unit
        // expects there. So the unit never resumes at one.
        let catch = code.slots.catch_for(index).map(|catch| catch.to);
        let mut ways =
            next.into_iter().chain(operation.jumps_from(index)).filter(|&to| Some(to) != catch);
        let successors =
            std::array::from_fn(|_| ways.next().map_or((Ip::idle(), 0), |to| (code.at(to), to.0)));
        Call { point, ip: code.at(index), target: operation.target(), successors }
    }
}
