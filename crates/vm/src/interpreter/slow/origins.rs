//! An *origin* is the object that records where a value was first thrown, however often it is
//! rethrown.

use std::sync::Arc;

use crate::loader::program_bytes;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::FieldKey;
use crate::runtime::{Fault, HostData, HostValue, Result, Slot, Trace};

/// What an origin object holds: the trace and hint, and the host's own error if there is one.
impl HostData for Fault {
    fn duplicate(&self) -> Result<HostValue> {
        Ok(HostValue::new(self.clone()))
    }
}

impl Machine {
    pub(crate) fn push_origin(&mut self, mut fault: Fault) -> Result<Slot> {
        // A handle is a root, so the handle of the thrown error would keep the error and its origin
        // alive for ever.
        fault.thrown = None;
        // The trace keeps its programs alive. A live module pays for its program, so the origin
        // refers to each such module, and pays itself for the other programs.
        let (first, mut bytes) = (self.top(), fault.bytes());
        for traced in fault.trace.iter().flat_map(|trace| &trace.modules) {
            match self.realm.descriptors.find(traced.descriptor) {
                Some(Entry::Module(module)) if Arc::ptr_eq(&module.program, &traced.program) => {
                    self.root_value(module.object).push();
                }
                _ => bytes += program_bytes(&traced.program),
            }
        }
        let modules = match self.top().0 - first.0 {
            0 => self.nil(),
            1 => first,
            count => {
                let list = self.list(count)?;
                (0..count).try_for_each(|index| self.list_push(list, first + index))?;
                list
            }
        };
        let origin = self.push_origin_object(HostValue::new(fault), bytes, modules)?;
        Ok(self.collapse(first, origin))
    }

    pub(super) fn origin_here(&mut self) -> Result<Slot> {
        let mut fault = Fault::runtime("");
        fault.trace = Some(self.trace());
        self.push_origin(fault)
    }

    pub(super) fn fault_in(&self, origin: Slot) -> Option<&Fault> {
        self.get(origin).host_data()
    }

    /// The origin of an `Error`. The first time that it is thrown, this also sets its `trace`
    /// field.
    pub(super) fn origin_of_error(&mut self, error: Slot, origin: Option<Slot>) -> Result<Slot> {
        if let Some(first) = self.instance_at(error).origin() {
            return Ok(first.push());
        }
        let origin = origin.map_or_else(|| self.origin_here(), Ok)?;
        let trace = self.fault_in(origin).and_then(|fault| fault.trace.as_ref());
        let trace = self.runtime.text(&trace.map(Trace::text).unwrap_or_default())?;
        self.set_field(error, &"trace".into(), trace)?;
        self.set_field_by_key(error, &FieldKey::ORIGIN, origin)?;
        Ok(origin)
    }

    /// The calls that were active when an `Error` was first thrown, if it has been.
    pub fn trace_of(&self, error: Slot) -> Option<Trace> {
        self.instance_at(error).origin()?.host_data::<Fault>()?.trace.clone()
    }
}
