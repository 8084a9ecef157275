//! Taking an exit: from what machine code has saved, to the frames that the interpreter would have.

use cheney_gc::raw::{Cell, Header, Layout, Word};
use cheney_jit::{Exit, Reason, Site, Source};

use super::crossing::{Point, UnitFrame};
use super::report::event;
use crate::machine::code::Ip;
use crate::machine::object::array;
use crate::machine::{Machine, Result, Slot};

/// An exit costs as much as the interpreter takes for this much fuel.
const EXIT_HEAT: u64 = 32;

impl Machine {
    pub(super) fn ip_of(&self, site: Site) -> Ip {
        self.realm.descriptors.function(site.function).code().at(site.index)
    }

    pub(super) fn fail_guard(&mut self, point: Point, frame: UnitFrame) {
        let (number, index) = (point.unit(), point.index());
        let (anchors, maps) = (self.anchors(), self.jit.units[number].maps.clone());
        let (guard, exit) = (maps.guards[index], &maps.exits[maps.guards[index].exit as usize]);
        let count = self.jit.stats.exits.entry(guard.reason.words()).or_default();
        *count += 1;
        match guard.reason {
            Reason::Forced => self.jit.running.countdown = self.jit.options.exit_interval.into(),
            Reason::LoopEnded | Reason::Throw | Reason::TooLarge | Reason::TangledLoop => {}
            // The interpreter makes each character once, as a rule, and there are only so many.
            Reason::NewCharacter if *count <= u8::MAX.into() => {}
            _ => self.count_failure(number, index, guard.site, guard.reason),
        }
        self.take_exit(number, exit, frame);
        self.reconsider(number, index);
        self.can_go_back(anchors);
    }

    /// Counts a failure that compiling again could mend, and watches what the operation is given.
    fn count_failure(&mut self, number: u32, guard: usize, site: Site, reason: Reason) {
        let count = &mut self.jit.units[number].failures[guard];
        *count = count.saturating_add(1);
        let count = *count;
        if count.is_power_of_two() {
            self.watch_again(site);
        }
        // One thing that has changed is seldom the only one, and each compiling is to learn them all.
        if count == self.jit.schedule.exits_per_sample {
            for function in self.jit.units[number].assumptions.descriptors.clone() {
                let rounds = self.jit.profiles.get(&function).map(|profile| profile.rounds);
                rounds
                    .into_iter()
                    .for_each(|rounds| self.watch_function(function, rounds.saturating_add(1)));
            }
        }
        if count == 1 {
            let (place, unit) = (
                self.jit.place(&self.realm.descriptors, site),
                self.jit.units[number].place.clone(),
            );
            self.jit.tell(|| event(place, format!("left the code for {unit}: {reason}")));
        }
    }

    /// Gives a unit heat for its failures.
    fn reconsider(&mut self, number: u32, guard: usize) {
        let unit = &self.jit.units[number];
        let (site, failures) = (unit.start, unit.failures[guard]);
        let period = self.jit.schedule.exits_per_sample;
        if failures > 0 && failures.is_multiple_of(period) && !unit.is_dropped {
            self.install_finished();
            self.heat(site, EXIT_HEAT * u64::from(period));
        }
    }

    /// Empties the slots that hold what the code once had there, so that they keep nothing alive.
    pub(super) fn clear_all_but(&self, kept: &[u32], extent: u32, frame: UnitFrame) {
        let mut kept = kept.iter().peekable();
        let dead = (0..extent).filter(|slot| kept.next_if_eq(&slot).is_none());
        self.realm.stack.clear(frame.base, dead.map(cheney_slots::Slot));
    }

    /// Does some work with all that a unit assumes kept alive, if the work may collect. An inlined
    /// call's closure or instance may not exist, so nothing else may keep its function or its shape.
    pub(super) fn keeping_assumptions<T>(
        &mut self,
        number: u32,
        may_collect: bool,
        work: impl FnOnce(&mut Machine) -> T,
    ) -> T {
        let before = self.realm.roots.running.len();
        if may_collect {
            self.realm.roots.running.extend(&self.jit.units[number].assumptions.descriptors);
        }
        let result = work(self);
        self.realm.roots.running.truncate(before);
        result
    }

    /// Follows an exit's map, once the unit has crossed with its saved values.
    pub(super) fn take_exit(&mut self, number: u32, exit: &Exit, frame: UnitFrame) {
        let objects = self.top();
        let made = self.keeping_assumptions(number, !exit.objects.is_empty(), |machine| {
            exit.objects
                .iter()
                .try_for_each(|(header, slots)| machine.make(*header, slots, frame, objects))
        });
        if let Err(fault) = made {
            // No script can catch this, so the frames are wanted only for their trace.
            (self.top().0..objects.0 + exit.objects.len()).for_each(|_| _ = self.nil());
            self.stop(Err(fault));
        }
        // One slot's new value may be another's old one, so all are read before any is written.
        let values = self.top();
        for &(_, source) in &exit.slots {
            // SAFETY: a source names a current value.
            unsafe { self.realm.stack.push(self.word_from(source, frame, objects)) };
        }
        for (index, &(slot, _)) in exit.slots.iter().enumerate() {
            self.get(values + index).store(frame.base + slot as usize);
        }
        self.realm.stack.ip = self.ip_of(exit.frames[0].0);
        for &(site, base) in &exit.frames[1..] {
            self.realm.stack.enter(frame.base + base as usize, self.ip_of(site));
        }
        self.fuel.slice -= i64::from(exit.owed);
        self.jit.running.has_just_left = self.operation().is_trapped();
        self.find_top();
    }

    fn word_from(&self, source: Source, frame: UnitFrame, objects: Slot) -> Word {
        match source {
            Source::Word(bits) => Word(bits),
            Source::Cell(cell) => self.cell(Cell(cell)).word(),
            Source::Slot(slot) => self.word(frame.base + slot as usize),
            Source::Object(index) => self.word(objects + index as usize),
        }
    }

    /// Pushes an object that the code had not made.
    fn make(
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
