//! What a debugger can learn of a program without running it.

use super::Breakpoint;
use crate::debugger::{Places, Target};
use crate::embed::{Location, Program};

impl Program {
    /// The name of each of its files, the entry first, with its text if the program has kept that.
    pub fn files(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.program().modules.iter().map(|module| (&*module.name, module.source.as_deref()))
    }

    /// Where each statement of `file` starts, in order. A debugger can stop only at those.
    pub fn statements(&self, file: &str) -> Vec<Location> {
        let mut found = Vec::new();
        for (index, module) in self.0.program().modules.iter().enumerate() {
            if *module.name == *file {
                let places = Places::of(&self.0, index);
                let mut positions = Vec::from_iter(places.all().map(|place| place.start.position));
                positions.sort_unstable();
                positions.dedup();
                found.extend(
                    positions.into_iter().map(|position| Location::within(module, position)),
                );
            }
        }
        found
    }

    /// The first place at which `breakpoint` would stop this program, if there is one.
    pub fn locate(&self, breakpoint: &Breakpoint) -> Option<Location> {
        self.0.program().modules.iter().enumerate().find_map(|(index, module)| {
            if matches!(&breakpoint.target, Target::Line { file, .. } if **file != *module.name) {
                return None;
            }
            let places = Places::of(&self.0, index).resolve(module, &breakpoint.target);
            let position = places.iter().map(|place| place.start.position).min()?;
            Some(Location::within(module, position))
        })
    }
}

impl Location {
    pub(super) fn within(
        module: &cheney_bytecode::Module,
        position: cheney_bytecode::Position,
    ) -> Location {
        Location::new(&module.name, position, module.source.clone())
    }
}
