//! Regexes and matches from a saved state, which has their patterns and their offsets.

use std::iter;

use super::store::{compiled_for, compiled_of};
use crate::machine::Machine;
use crate::runtime::{Fault, OpaqueKind, Result, Slot};

pub(in crate::library) fn regex(machine: &mut Machine, pattern: Slot) -> Result<Slot> {
    let compiled = compiled_for(machine, pattern)?;
    machine.opaque(OpaqueKind::Regex, &[pattern, compiled], iter::empty())
}

pub(in crate::library) fn found(
    machine: &mut Machine,
    parts @ [regex, text]: [Slot; 2],
    offsets: &[Option<usize>],
) -> Result<Slot> {
    let (text, wanted) =
        (machine.text_at(text), compiled_of(machine.opaque_at(regex)).offsets.len());
    let is_group = |bounds: &[Option<usize>]| match *bounds {
        [Some(start), Some(end)] => text.as_str().get(start..end).is_some(),
        _ => bounds == [None, None],
    };
    if offsets.len() != wanted || offsets[0].is_none() || !offsets.chunks(2).all(is_group) {
        return Err(Fault::runtime("A match doesn't fit its pattern and its string."));
    }
    machine.opaque(OpaqueKind::Match, &parts, offsets.iter().map(|it| it.map(|it| it as f64)))
}
