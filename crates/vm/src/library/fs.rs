//! `fs`: looking at files and folders, and moving them about.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cheney_files::{Access, Kind, is_not_granted};

use super::path::{PATH_FUEL, Place};
use super::sort::{Keys, sort_by_keys};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Looking at files and folders, and moving them.
        fs -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// Tells whether the path leads to anything.
        exists(path) -> Bool, Io = Native(|machine, arguments| is(machine, arguments, |_| true));
        /// Tells whether the path leads to a file.
        isFile(path) -> Bool, Io = Native(is_file);
        /// Tells whether the path leads to a folder.
        isFolder(path) -> Bool, Io =
            Native(|machine, arguments| is(machine, arguments, |kind| kind == Kind::Folder));
        /// Tells whether the path names a symbolic link.
        isLink(path) -> Bool, Io = Native(is_link);
        /// Gives a file's size in bytes.
        size(path) -> Number, Io = Native(size);
        /// Gives the names in a folder, sorted.
        list(path) -> List, Io = Native(list);
        /// Makes a folder and its parents, unless they are there.
        makeFolder(path) -> Nil, Io = Native(make_folder);
        /// Moves a file or a folder within one file system.
        rename(path, new) -> Nil, Io = Native(rename);
        /// Removes a file, a link or an empty folder.
        remove(path) -> Nil, Io = Native(remove);
    }
}

/// The fuel for each name that `fs.list` finds.
const NAME_FUEL: usize = 2;

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The place that a test is about. The empty path leads nowhere, so it is in no granted folder.
fn place_to_test(
    machine: &mut Machine,
    arguments: Arguments,
    access: Access,
) -> Result<Option<Place>> {
    if machine.get(arguments.at(0)).as_text().is_some_and(|path| path.as_str().is_empty()) {
        return Ok(None);
    }
    Place::from_argument(machine, arguments, 0, "look at", access).map(Some)
}

/// Tests what a path leads to. Being refused access is an error, since `false` might be wrong.
fn is(machine: &mut Machine, arguments: Arguments, test: fn(Kind) -> bool) -> Result<Slot> {
    let Some(place) = place_to_test(machine, arguments, Access::Read)? else {
        return Ok(machine.boolean(false));
    };
    match place.root.look(&place.path) {
        Err(error) if !is_absent(&error) => Err(place.failure(error)),
        kind => Ok(machine.boolean(kind.is_ok_and(test))),
    }
}

fn is_file(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    is(machine, arguments, |kind| matches!(kind, Kind::File { .. }))
}

fn is_link(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let Some(place) = place_to_test(machine, arguments, Access::ReadEntry)? else {
        return Ok(machine.boolean(false));
    };
    match place.root.link(&place.path) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(place.failure(error)),
        link => Ok(machine.boolean(link.is_ok())),
    }
}

fn size(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "measure", Access::Read)?;
    match place.root.look(&place.path).map_err(|error| place.failure(error))? {
        Kind::File { size } => Ok(machine.number(size as f64)),
        Kind::Other => Ok(machine.number(0.0)),
        Kind::Folder => {
            Err(place.failure(io::Error::new(ErrorKind::IsADirectory, "it is a folder")))
        }
    }
}

fn list(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "list", Access::Read)?;
    let entries = place.open(machine, |_, root, path| root.names(path))?;
    let names = machine.list(0)?;
    for name in entries {
        machine.spend(NAME_FUEL)?;
        let name = name.map_err(|error| place.failure(error))?.into_string();
        let name = name.map_err(|name| {
            let why = format!("the name {name:?} is not valid Unicode");
            place.failure(io::Error::new(ErrorKind::InvalidData, why))
        })?;
        let name = machine.text(&name)?;
        machine.move_to_list(names, name)?;
    }
    sort_by_keys(machine, arguments, names, names, Keys::Strings)?;
    Ok(names)
}

fn make_folder(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "make the folder", Access::WriteEntry)?;
    let (mut path, mut steps) = (PathBuf::new(), Path::new(&place.name).components().peekable());
    while let Some(step) = steps.next() {
        machine.spend(PATH_FUEL)?;
        path.push(step);
        let reach = |access| machine.world.grants.files.reach(&path, access);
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
    let from = Place::from_argument(machine, arguments, 0, "rename", Access::WriteEntry)?;
    let to = Place::from_argument(machine, arguments, 1, "write", Access::WriteEntry)?;
    from.root.rename(&from.path, &to.root, &to.path).map_err(|error| {
        Fault::io(&format!("Can't rename '{}' to '{}'", from.name, to.name), &error)
    })?;
    Ok(machine.nil())
}

fn remove(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "remove", Access::WriteEntry)?;
    let Place { root, path, .. } = &place;
    // Trying it as a file first removes a link to a folder, and not the folder.
    let removed = root.remove_file(path).or_else(|error| match root.look(path) {
        Ok(Kind::Folder) => root.remove_folder(path),
        _ => Err(error),
    });
    removed.map_err(|error| place.failure(error))?;
    Ok(machine.nil())
}
