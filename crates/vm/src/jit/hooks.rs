//! The hooks by which the lower layers tell the JIT of changes that machine code may depend on.
//!
//! A hook that returns a number returns the charged bytes that it has released. Without the `jit`
//! feature, `absent.rs` has an empty twin of each.

use cheney_gc::raw::{Descriptor, Marks, RootHandle, Tracer};
use cheney_slots::{Operation, Place};

use super::schedule::Schedule;
use super::units::Unit;
use super::{IS_SUPPORTED, JitMode, JitOptions, Tiering};
use crate::runtime::Runtime;
use crate::runtime::descriptors::{Descriptors, Entry};
use crate::runtime::fuel::Fuel;

impl Tiering {
    pub fn new(options: JitOptions, fuel: &mut Fuel) -> Tiering {
        let mode = if IS_SUPPORTED { options.mode } else { JitMode::Off };
        let options = JitOptions { mode, ..options };
        let schedule = Schedule::new(mode);
        let mut jit = Tiering { options, schedule, ..Tiering::default() };
        if jit.is_on() {
            jit.plan_sample(fuel);
        }
        jit
    }

    /// Keeps alive the shapes of a live class that code has been compiled for. Instances of a shape
    /// often all die, and are then made again.
    pub fn trace(&self, class: Descriptor, tracer: &mut dyn Tracer) {
        let shapes = self.units.shapes.get(&class).into_iter().flatten();
        shapes.for_each(|&shape| tracer.descriptor(shape));
    }

    /// Drops the units and profiles that depend on dead descriptors.
    pub fn sweep(&mut self, marks: &Marks) -> usize {
        let is_dead = |descriptor: Descriptor| !marks.is_marked(descriptor);
        let rests_on_the_dead =
            |unit: &Unit| unit.source.assumptions.descriptors.iter().copied().any(is_dead);
        self.drop_units("something that it used has been collected", rests_on_the_dead);
        self.drop_profiles(is_dead);
        self.units.shapes.retain(|&class, shapes| {
            shapes.retain(|&shape| !is_dead(shape));
            !is_dead(class)
        });
        self.take_released()
    }

    /// Drops the units that write to objects without the log that the heap now needs.
    pub fn note_logging(&mut self) -> usize {
        self.drop_units("the heap is now collected in steps", |unit| !unit.source.logs_writes);
        self.take_released()
    }

    /// Drops all machine code and all profiles.
    pub fn forget(&mut self, why: &str) -> usize {
        self.drop_units(why, |_| true);
        self.drop_profiles(|_| true);
        (self.units.constants, self.units.shapes) = Default::default();
        // A running unit now only deoptimises, so it never reads the tables again.
        self.units.released += std::mem::take(&mut self.units.tables).cost();
        self.take_released()
    }

    /// Notes that a global is being defined. That alone is no sign that it will change again, so it
    /// matters only if a unit assumes the old value.
    #[inline]
    pub fn note_definition(&mut self, handle: RootHandle) {
        if self.units.constants.contains(&handle) {
            self.note_assignment(handle);
        }
    }

    /// Notes that a global is not constant, and drops the units that assume it is.
    fn note_assignment(&mut self, handle: RootHandle) {
        if self.assigned.insert(handle) && self.units.constants.remove(&handle) {
            let why = "a global that it took to be constant has changed";
            self.drop_units(why, |unit| unit.source.assumptions.handles.contains(&handle));
        }
    }

    /// Drops the units that may make a class's instances in shapes that the interpreter has stopped
    /// using. The size of the heap shows in fuel, so it must be the same in every tier.
    pub fn note_outgrown(&mut self, class: Descriptor, shapes: [Descriptor; 2]) {
        if self.units.shapes.contains_key(&class) {
            self.drop_units("a class's instances have grown", |unit| {
                shapes.iter().any(|shape| unit.source.assumptions.descriptors.contains(shape))
            });
        }
    }

    /// Notes that the program can notice a missing allocation, and drops the units that may omit one.
    pub fn note_visible_allocations(&mut self) {
        if !std::mem::replace(&mut self.allocations_are_visible, true) {
            self.drop_units("the program looks at the collector", |_| true);
        }
    }

    /// Notes that a function has been translated, and so which globals it may assign.
    #[cold]
    pub fn note_translation(runtime: &mut Runtime, function: Descriptor) {
        if !runtime.tiering.is_on() {
            return;
        }
        for handle in assigned_globals(&runtime.realm.descriptors, function) {
            runtime.tiering.note_assignment(handle);
        }
        runtime.count_samples(function, 0);
    }
}

/// The globals that a descriptor's code assigns, if it is a function that has been translated.
pub(super) fn assigned_globals(
    descriptors: &Descriptors,
    function: Descriptor,
) -> impl Iterator<Item = RootHandle> {
    let translated = match descriptors.get(function) {
        Some(Entry::Function(record)) => record.code.as_ref().map(|code| (record.module, code)),
        _ => None,
    };
    translated.into_iter().flat_map(|(module, code)| {
        let module = descriptors.module(module);
        code.slots.operations().iter().filter_map(|operation| match *operation {
            Operation::SetGlobal { name, .. }
            | Operation::Arithmetic { target: Place::Global(name), .. } => {
                Some(module.global_root(name).expect("it has been linked"))
            }
            _ => None,
        })
    })
}
