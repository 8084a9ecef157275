//! Deoptimisation: rebuilds the interpreter's frames from the values that a side exit has saved.

use cheney_gc::raw::{Header, Layout, RootHandle, WORD, Word};
use cheney_jit::{Exit, Reason, Site, Source};
use cheney_slots::OperationIndex;

use super::Tiering;
use super::crossing::{Point, UnitFrame};
use super::report::event;
use crate::interpreter::launch;
use crate::machine::Machine;
use crate::runtime::code::Ip;
use crate::runtime::object::array;
use crate::runtime::stack::Starter;
use crate::runtime::{Result, Runtime, Slot};

/// A side exit takes as long as interpreting this much fuel.
const EXIT_HOTNESS: u64 = 32;

impl Runtime {
    pub(super) fn ip_of(&self, site: Site) -> Ip {
        self.realm.descriptors.function(site.function).code().at(site.index)
    }
}

impl Machine {
    /// Counts a guard's failure, and takes its exit. The crossing has already boxed the saved values.
    pub(super) fn fail_guard(&mut self, point: Point, frame: UnitFrame) {
        let (number, index) = (point.unit(), point.index());
        let pinned = self.pinned_state();
        let maps = self.tiering.units[number].maps.clone();
        let guard = maps.guards[index];
        let exit = &maps.exits[guard.exit as usize];
        let count = self.tiering.stats.exits.entry(guard.reason.description()).or_default();
        *count += 1;
        match guard.reason {
            Reason::Forced => {
                self.tiering.running.countdown = self.tiering.options.exit_interval.into()
            }
            Reason::LoopEnded => self.count_loop_end(number),
            Reason::Throw | Reason::TooLarge | Reason::IrreducibleLoop => {}
            // The interpreter makes each character's string once, so these exits soon stop by
            // themselves.
            Reason::NewCharacter if *count <= u8::MAX.into() => {}
            _ => self.count_failure(number, index, guard.site, guard.reason),
        }
        self.take_exit(number, exit, frame);
        self.add_hotness_for_failures(number, index);
        self.prepare_to_resume(pinned);
    }

    /// A fiber may wait at the head of a loop, and then the loop's unit ends each time that the loop
    /// does. If that keeps happening, the unit makes way for one that has the rest of the function.
    fn count_loop_end(&mut self, number: u32) {
        if self.realm.stack.innermost_boundary().starter != Starter::Fiber {
            return;
        }
        let Tiering { units, schedule, .. } = &mut self.tiering;
        let unit = &mut units[number];
        unit.ends_in_fibers = unit.ends_in_fibers.saturating_add(1);
        let site = unit.start;
        if unit.ends_in_fibers != schedule.entries_per_sample || unit.is_dropped {
            return;
        }
        let code = &self.realm.descriptors.function(site.function).code().slots;
        if code.operation(OperationIndex(site.index.0 - 1)).call().is_some() {
            self.tiering.drop_unit(number, "fibers go on at its start");
            self.tiering.entry_point_mut(site).into_iter().for_each(|it| it.is_resumption = true);
        }
    }

    /// Counts a failure that recompiling could avoid, and profiles the guard's operation again
    /// whenever the count is a power of two.
    fn count_failure(&mut self, number: u32, guard: usize, site: Site, reason: Reason) {
        let unit = &mut self.tiering.units[number];
        let is_first_to_repeat = unit.failures[guard] == 1 && !unit.has_failing_guards();
        let count = &mut unit.failures[guard];
        *count = count.saturating_add(1);
        let count = *count;
        if count.is_power_of_two() {
            self.profile_operation(site);
        }
        // One change in behaviour seldom comes alone. So every function in the unit is profiled
        // again, to let one recompilation cover all the changes.
        if is_first_to_repeat || count == self.tiering.schedule.exits_per_sample {
            for function in self.tiering.units[number].source.assumptions.descriptors.clone() {
                if let Some(profile) = self.tiering.profiles.get(&function) {
                    self.runtime.profile_function(function, profile.rounds.saturating_add(1));
                }
            }
        }
        if count == 1 {
            let place = self.tiering.place(&self.realm.descriptors, site);
            let unit = self.tiering.units[number].source.place.clone();
            self.tiering.report(|| event(place, format!("deoptimised {unit}: {reason}")));
        }
    }

    /// Raises a unit's hotness when a guard keeps failing, so that the unit is recompiled.
    fn add_hotness_for_failures(&mut self, number: u32, guard: usize) {
        let unit = &self.tiering.units[number];
        let (site, failures) = (unit.start, unit.failures[guard]);
        let period = self.tiering.schedule.exits_per_sample;
        if failures > 0 && failures.is_multiple_of(period) && !unit.is_dropped {
            self.install_finished();
            self.add_hotness(site, EXIT_HOTNESS * u64::from(period));
        }
    }

    /// Clears the unit's slots that are not live, so that their stale values keep nothing alive.
    pub(super) fn clear_all_but(&self, live: &[u32], extent: u32, frame: UnitFrame) {
        let mut live = live.iter().peekable();
        let dead = (0..extent).filter(|slot| live.next_if_eq(&slot).is_none());
        self.realm.stack.clear(frame.base, dead.map(cheney_slots::Slot));
    }

    /// Runs `work`, and if it may collect, roots the descriptors that the unit assumes. An inlined
    /// call's closure or instance may be virtual, so nothing else may be keeping its function or
    /// shape alive.
    pub(super) fn keeping_assumptions<T>(
        &mut self,
        number: u32,
        may_collect: bool,
        work: impl FnOnce(&mut Machine) -> T,
    ) -> T {
        let before = self.realm.roots.running.len();
        if may_collect {
            self.runtime
                .realm
                .roots
                .running
                .extend(&self.runtime.tiering.units[number].source.assumptions.descriptors);
        }
        let result = work(self);
        self.realm.roots.running.truncate(before);
        result
    }

    /// Materialises an exit's objects, fills its slots and pushes its inlined frames. The crossing
    /// has already boxed the saved values.
    pub(super) fn take_exit(&mut self, number: u32, exit: &Exit, frame: UnitFrame) {
        let objects = self.top();
        let words =
            exit.objects.iter().map(|(_, slots)| array::FIRST.0 + slots.len()).sum::<usize>();
        let may_collect = words > 0 && !self.heap.has_room_to_bump(words * WORD);
        let made = self.keeping_assumptions(number, may_collect, |machine| {
            for (header, slots) in &exit.objects {
                machine.materialise(*header, slots, frame, objects)?;
            }
            Ok(())
        });
        if let Err(fault) = made {
            // No script can catch this fault, so the frames are needed only for its stack trace.
            (self.top().0..objects.0 + exit.objects.len()).for_each(|_| _ = self.nil());
            self.stop(Err(fault));
        }
        // One slot's new value may be another's old one, so all are read before any is written.
        let values = self.top();
        for &(_, source) in &exit.slots {
            // SAFETY: `word_from` gives an immediate or reads a root, and nothing collects here.
            unsafe { self.realm.stack.push(self.word_from(source, frame, objects)) };
        }
        for (index, &(slot, _)) in exit.slots.iter().enumerate() {
            self.get(values + index).store(frame.base + slot as usize);
        }
        self.realm.stack.ip = self.ip_of(exit.frames[0].0);
        for &(site, base) in &exit.frames[1..] {
            let base = frame.base + base as usize;
            if site == Site::LAUNCH {
                self.runtime.realm.stack.enter_segment(Starter::Fiber, base, launch());
                self.empty_frames(Slot(base.0 - 1));
            } else {
                self.runtime.realm.stack.enter(base, self.ip_of(site));
            }
        }
        self.fuel.slice -= i64::from(exit.owed);
        self.tiering.running.has_just_exited = self.operation().is_trapped();
        self.find_top();
    }

    fn word_from(&self, source: Source, frame: UnitFrame, objects: Slot) -> Word {
        match source {
            Source::Word(bits) => Word(bits),
            Source::Handle(handle) => self.root_value(RootHandle(handle)).word(),
            Source::Slot(slot) => self.word(frame.base + slot as usize),
            Source::Object(index) => self.word(objects + index as usize),
        }
    }

    /// Allocates a virtual object, and pushes it.
    fn materialise(
        &mut self,
        header: Header,
        slots: &[Source],
        frame: UnitFrame,
        objects: Slot,
    ) -> Result<()> {
        let layout =
            if header.is_long() { array::layout(slots.len()) } else { Some(Layout::short(header)) };
        let layout =
            layout.filter(|layout| layout.slots() == slots.len()).expect("it has every slot");
        let fresh = self.allocate(layout)?;
        // SAFETY: the object was just made with these slots, and they are given what the code would
        // have given them, read from roots.
        unsafe {
            for (index, &source) in slots.iter().enumerate() {
                fresh.set(layout.first_slot() + index, self.word_from(source, frame, objects));
            }
            self.realm.stack.push(fresh.reference());
        }
        Ok(())
    }
}
