//! Reading what scripts had put in registered values. What the new host has registered wins.

use super::Reader;
use super::names::named_value;
use crate::runtime::{Fault, Result, Slot};
use crate::saving::format::NameKind;
use crate::saving::names::Named;
use crate::saving::registered::hosts_module_named;

impl Reader<'_, '_> {
    /// Reads a registered value, and registers it again unless the host has one of that name.
    pub(super) fn registered(&mut self, named: Named) -> Result<()> {
        let (number, stored) = (self.objects.filled, self.value()?);
        let Some(current) = named_value(self.machine, named)? else {
            return self.register_again(named, stored);
        };
        // Later references to the stored object must lead to the host's value instead.
        if self.objects.filled == number + 1 && self.machine.get(stored).is_container() {
            let replacement = self.hold(self.machine.get(current).push())?;
            self.replaced.insert(number, replacement);
        }
        self.scan()?;
        for index in 0..self.machine.get(stored).host_slots().count() {
            let value = self.machine.get(stored).host_slot(index).expect("it was counted").push();
            self.fill_slot(named, current, index, value)?;
        }
        Ok(())
    }

    fn register_again(&mut self, named: Named, stored: Slot) -> Result<()> {
        // Format 1 has the host's numbers and strings too. One that the host has withdrawn may be
        // a secret, so it comes back only for a program that mentions it.
        let value = self.machine.get(stored);
        if (value.address().is_none() || value.as_text().is_some()) && !self.mentions(named.name) {
            return Ok(());
        }
        if named.kind == NameKind::Registered {
            return self.machine.register(named.name, stored);
        }
        match hosts_module_named(self.machine, named.owner) {
            Some(module) => self.machine.declare(Some(module), named.name, stored),
            None => Ok(()),
        }
    }

    /// Whether any of the state's programs has a name among its strings.
    fn mentions(&mut self, name: &str) -> bool {
        let strings = self.program_strings.get_or_insert_with(|| {
            let modules = self.programs.iter().flat_map(|program| &program.program().modules);
            modules.flat_map(|module| &module.strings).cloned().collect()
        });
        strings.contains(name)
    }

    /// Reads the slots of a registered object into the object that now has its name.
    pub(super) fn registered_slots(&mut self) -> Result<()> {
        let (named, object) = self.name_and_value()?;
        for index in 0..self.input.count()? {
            let value = self.value()?;
            self.fill_slot(named, object, index, value)?;
        }
        Ok(())
    }

    /// Stores the topmost value in a slot of a registered object, and pops it. A slot that was empty
    /// keeps what the host has put there. If the name is no longer that of a host object, the host
    /// has retired the object, and its slots go with it.
    fn fill_slot(&mut self, named: Named, object: Slot, index: usize, value: Slot) -> Result<()> {
        let is_wanted =
            !self.machine.get(value).is_nil() && self.machine.get(object).as_host().is_some();
        if is_wanted && !self.machine.set_host_slot(object, index, value) {
            return Err(Fault::runtime(format!(
                "Can't restore {named}: it was saved with a value in slot {index}, which it now lacks."
            )));
        }
        self.machine.pop_to(value);
        Ok(())
    }
}
