//! Describes the library, and all that a host has registered, for the checker and for editors.

#[cfg(feature = "declarations")]
mod help;
mod host;
mod library;

pub(super) use host::host_declarations;
pub(super) use library::library_declarations;

#[cfg(feature = "declarations")]
impl super::Vm {
    /// The text of a file that declares all that has been registered with this VM, its globals, and
    /// the members of the types that those hold or give, with the help from
    /// [`describe`](Self::describe).
    ///
    /// Save it as `lox-declarations.json` beside the scripts or in a folder above them, where
    /// `vm check` and `vm lsp` find it. It fails if a description doesn't fit what it describes.
    ///
    /// ```
    /// use cheney_vm::{Checker, Vm};
    ///
    /// let mut vm = Vm::new()?;
    /// vm.register("heal", |points: f64| points * 2.0)?;
    /// vm.describe("heal(points)", "Heals the player, and gives the new health.");
    ///
    /// let checker = Checker::new().declare_from_json(&vm.declarations()?)?;
    /// let warnings = checker.check("mod.lox", "heal();")?;
    /// assert_eq!(warnings[0].message(), "'heal' takes 1 argument, but is given 0.");
    /// # Ok::<(), cheney_vm::Error>(())
    /// ```
    pub fn declarations(&self) -> super::Result<String> {
        let (mut declarations, descriptions) = host_declarations(&self.machine);
        for (owner, description) in &descriptions {
            help::add(&mut declarations, owner.as_deref(), description).map_err(|cause| {
                super::Error::runtime(format!(
                    "Can't describe '{}': {cause}.",
                    description.signature
                ))
            })?;
        }
        Ok(declarations.into_json())
    }
}
