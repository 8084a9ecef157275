//! Attaching a debugger to a VM that may already have run, and detaching it.

use cheney_gc::raw::Descriptor;
use foldhash::HashSet;

use super::{Control, Debugging, Frontend, Session};
use crate::jit::{JitOptions, Tiering};
use crate::runtime::Runtime;

impl Runtime {
    /// Replaces any debugger with `frontend`. No script may be running.
    pub(crate) fn attach_debugger(&mut self, frontend: Box<dyn Frontend>) -> Control {
        assert!(!self.is_running());
        self.detach_debugger();
        self.forget_caches();
        self.turn_off_jit();
        self.drop_idle_code();
        self.remove_all_traps();
        let control = Control::new();
        self.debugging = Debugging(Some(Box::new(Session {
            frontend: Some(frontend),
            control: control.clone(),
            settings: Default::default(),
            hits: Default::default(),
            modules: Default::default(),
            stepping: Default::default(),
            traps_every_marker: None,
            is_program_aside: false,
            expressions: Default::default(),
            fiber_ids: Default::default(),
        })));
        control
    }

    /// The markers stay in the code, where they do nothing. No script may be running.
    pub(crate) fn detach_debugger(&mut self) {
        Debugging::lift_traps(self);
        self.debugging = Debugging::default();
    }

    fn turn_off_jit(&mut self) {
        let (inheritance, _) = Tiering::bequeath(self);
        self.options.jit = JitOptions::default();
        self.tiering = Tiering::new(self.options.jit, &mut self.fuel);
        Tiering::inherit(self, &inheritance);
        self.fuel.plan_sample(u64::MAX);
    }

    /// Drops each function's code, so that its next call translates it again, with markers. A
    /// function in which a fiber or a task is waiting must keep the code that its frame points into.
    /// The caches must be empty, since they point into code too.
    fn drop_idle_code(&mut self) {
        let mut waiting = HashSet::<Descriptor>::default();
        let top = self.top();
        for fiber in self.push_waiting_fibers(usize::MAX) {
            let addresses = self.return_addresses_of(self.fiber_at(fiber)).into_iter();
            let frames = addresses.filter_map(|ip| self.realm.descriptors.locate(ip));
            waiting.extend(frames.map(|at| at.descriptor));
        }
        self.pop_to(top);
        for function in self.realm.descriptors.translated() {
            if !waiting.contains(&function) {
                let released = self.realm.descriptors.remove_code(function);
                self.refund(released);
            }
        }
    }
}
