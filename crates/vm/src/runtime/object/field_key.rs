//! The keys by which shapes identify fields.

use std::hash::{Hash, Hasher};

use indexmap::Equivalent;

use crate::runtime::{Fault, Name, Result};

/// The name under which a saved state stores an error's origin.
const SAVED_ORIGIN: &str = "<origin>";

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum FieldKey {
    /// A field that a program or the host has set.
    Named(Name),
    /// A field that the VM adds. No name finds it, so programs can neither read nor replace it.
    Hidden(Hidden),
}

/// An instance can enter and leave dictionary mode several times. The position of the field keeps
/// the keys of each time distinct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Hidden {
    /// Where an `Error` was first thrown.
    Origin,
    /// The array that holds the later fields of an instance in dictionary mode.
    Dictionary { position: u32 },
    /// An empty field that marks where an instance left dictionary mode.
    Spilled { position: u32 },
}

impl FieldKey {
    pub const ORIGIN: FieldKey = FieldKey::Hidden(Hidden::Origin);

    /// The key for a program's field. One name is refused, because a saved state could not tell
    /// that field from an error's origin.
    pub(super) fn named(name: &Name) -> Result<FieldKey> {
        match FieldKey::from_saved(name) {
            FieldKey::Hidden(_) => Err(Fault::runtime(format!("A field can't be named '{name}'."))),
            named => Ok(named),
        }
    }

    /// The key for a field in a saved state, which has only names.
    pub fn from_saved(name: &Name) -> FieldKey {
        if &**name == SAVED_ORIGIN { FieldKey::ORIGIN } else { FieldKey::Named(name.clone()) }
    }

    /// What saved states and heap reports call the field.
    pub fn label(&self) -> &str {
        match self {
            FieldKey::Named(name) => name,
            FieldKey::Hidden(Hidden::Origin) => SAVED_ORIGIN,
            FieldKey::Hidden(Hidden::Dictionary { .. }) => "<dictionary>",
            FieldKey::Hidden(Hidden::Spilled { .. }) => "<spilled>",
        }
    }

    /// The field's name, unless it is hidden.
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            FieldKey::Named(name) => Some(name),
            FieldKey::Hidden(_) => None,
        }
    }

    /// Whether a saved state holds the field. The others are only part of an instance's layout.
    pub(super) fn is_saved(&self) -> bool {
        matches!(self, FieldKey::Named(_) | FieldKey::Hidden(Hidden::Origin))
    }
}

/// A named key hashes as its name does, so that a `str` can look it up.
impl Hash for FieldKey {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            FieldKey::Named(name) => name.hash(state),
            FieldKey::Hidden(hidden) => hidden.hash(state),
        }
    }
}

impl Equivalent<FieldKey> for str {
    #[inline]
    fn equivalent(&self, key: &FieldKey) -> bool {
        key.name() == Some(self)
    }
}

/// What can look up a field: a [`FieldKey`], or a name as a `str`.
pub(crate) trait Lookup: Hash + Equivalent<FieldKey> {}

impl Lookup for str {}
impl Lookup for FieldKey {}
