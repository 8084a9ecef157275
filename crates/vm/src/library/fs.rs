//! `fs`: looking at files and folders, and moving them about.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::definitions::native;
use super::files::{Access, Kind, is_not_granted};
use super::path::{PATH_FUEL, Place};
use super::sort::{Keys, sort_by_keys};
use crate::machine::Machine;
use crate::runtime::{Arguments, Definition, Fault, Result, Slot};

pub(super) static MEMBERS: [Definition; 9] = [
    native("exists", 1, 1, |machine, arguments| is(machine, arguments, |_| true)),
    native("isFile", 1, 1, |machine, arguments| {
        is(machine, arguments, |kind| matches!(kind, Kind::File { .. }))
    }),
    native("isFolder", 1, 1, |machine, arguments| {
        is(machine, arguments, |kind| kind == Kind::Folder)
    }),
    native("isLink", 1, 1, is_link),
    native("size", 1, 1, size),
    native("list", 1, 1, list),
    native("makeFolder", 1, 1, make_folder),
    native("rename", 2, 2, rename),
    native("remove", 1, 1, remove),
];

/// What each name in a folder costs.
const NAME_FUEL: usize = 2;

/// The first argument, if the host has granted `fs`.
fn place(
    machine: &mut Machine,
    arguments: Arguments,
    verb: &'static str,
    access: Access,
) -> Result<Place> {
    if !machine.world.files.fs {
        return Err(machine.not_granted(arguments, "access to folders"));
    }
    Place::from_argument(machine, arguments, 0, verb, access)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A refusal to look is an error, since "no" might not be true.
fn is(machine: &mut Machine, arguments: Arguments, test: fn(Kind) -> bool) -> Result<Slot> {
    let place = place(machine, arguments, "look at", Access::Read)?;
    match place.root.look(&place.path) {
        Err(error) if !is_absent(&error) => Err(place.failure(error)),
        kind => Ok(machine.boolean(kind.is_ok_and(test))),
    }
}

fn is_link(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = place(machine, arguments, "look at", Access::ReadEntry)?;
    match place.root.link(&place.path) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(place.failure(error)),
        link => Ok(machine.boolean(link.is_ok())),
    }
}

fn size(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = place(machine, arguments, "measure", Access::Read)?;
    match place.root.look(&place.path).map_err(|error| place.failure(error))? {
        Kind::File { size } => Ok(machine.number(size as f64)),
        Kind::Other => Ok(machine.number(0.0)),
        Kind::Folder => Err(place.failure("it is a folder")),
    }
}

fn list(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = place(machine, arguments, "list", Access::Read)?;
    let entries = place.open(machine, |_, root, path| root.names(path))?;
    let names = machine.list(0)?;
    for name in entries {
        machine.spend(NAME_FUEL)?;
        let name = name.map_err(|error| place.failure(error))?.into_string();
        let name =
            name.map_err(|name| place.failure(format!("the name {name:?} is not valid Unicode")))?;
        let name = machine.text(&name)?;
        machine.move_to_list(names, name)?;
    }
    sort_by_keys(machine, names, names, Keys::Strings)?;
    Ok(names)
}

fn make_folder(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = place(machine, arguments, "make the folder", Access::WriteEntry)?;
    let (mut path, mut steps) = (PathBuf::new(), Path::new(&place.name).components().peekable());
    while let Some(step) = steps.next() {
        machine.spend(PATH_FUEL)?;
        path.push(step);
        let reach = |access| machine.world.files.reach(&path, access);
        let made = reach(Access::WriteEntry).and_then(|(root, path)| root.make_folder(&path));
        let look = || reach(Access::Read).and_then(|(root, path)| root.look(&path));
        // The path may pass through folders that are not granted on its way to one that is.
        if let Err(error) = made
            && !(is_not_granted(&error) && steps.peek().is_some())
            && !matches!(look(), Ok(Kind::Folder))
        {
            return Err(place.failure(error));
        }
    }
    if place.name.is_empty() {
        return Err(place.failure(io::Error::from(ErrorKind::NotFound)));
    }
    Ok(machine.nil())
}

fn rename(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let from = place(machine, arguments, "rename", Access::WriteEntry)?;
    let to = Place::from_argument(machine, arguments, 1, "write", Access::WriteEntry)?;
    from.root.rename(&from.path, &to.root, &to.path).map_err(|error| {
        Fault::runtime(format!("Can't rename '{}' to '{}': {error}.", from.name, to.name))
    })?;
    Ok(machine.nil())
}

fn remove(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = place(machine, arguments, "remove", Access::WriteEntry)?;
    let Place { root, path, .. } = &place;
    // This way round, a link to a folder goes as a file does.
    let removed = root.remove_file(path).or_else(|error| match root.look(path) {
        Ok(Kind::Folder) => root.remove_folder(path),
        _ => Err(error),
    });
    removed.map_err(|error| place.failure(error))?;
    Ok(machine.nil())
}
