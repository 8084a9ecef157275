//! Finding which granted folder a path leads to.
//!
//! The path is followed one component at a time, as the system would follow it, so it may pass from one
//! granted folder to another by `..` or by a link. Whether it succeeds must not tell a script what
//! exists elsewhere. So a name outside the folders is not looked up, and `..` can't return from one.
//!
//! This only chooses a folder and a path within it. cap-std then keeps the operation inside that
//! folder, even if a link has changed meanwhile.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::folder::{Folder, absolute, outside, refusal};
use crate::grants::Access;
use crate::root::Ending;

/// The most links that one path may pass through, as on Linux.
const MOST_LINKS: usize = 40;

/// Each lookup starts from a granted folder, so its work grows with its depth. This bounds the sum.
const MOST_WORK: usize = 1 << 16;

/// Where a component of a path came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    Script,
    /// A link in a granted folder that holds an absolute path. That may spell a granted folder's path
    /// through links outside, as `/tmp` is one on macOS, so those are followed.
    AbsoluteLink,
    /// A link outside the granted folders, which an absolute link led to.
    OutsideLink,
}

struct Walk<'f> {
    folders: &'f [Folder],
    /// The working folder, which has no links in its path.
    current: PathBuf,
    /// The absolute path so far. Within a granted folder it has no links.
    at: PathBuf,
    /// The components that are still to come, the next one last.
    components: Vec<(PathBuf, Author)>,
    ending: Ending,
    links: usize,
    work: usize,
}

/// The granted folder that a path leads to, and the path from there.
pub(crate) fn resolve<'f>(
    folders: &'f [Folder],
    path: &Path,
    access: Access,
) -> io::Result<(&'f Folder, PathBuf)> {
    if path.as_os_str().is_empty() {
        return Err(ErrorKind::NotFound.into());
    }
    let mut walk = Walk::new(folders, path)?;
    while let Some((component, author)) = walk.components.pop() {
        if !walk.take(&component, author, access)? {
            break;
        }
    }
    let usable = folders.iter().filter(|folder| folder.is_writable() || !access.is_change());
    let Some((folder, rest)) = outermost(usable, &walk.at) else {
        let read_only = "the host has granted its folder only for reading";
        return Err(if walk.is_inside() { refusal(read_only) } else { outside() });
    };
    let mut rest = Path::new(".").join(rest);
    rest.extend(walk.components.iter().rev().map(|(component, _)| component));
    match walk.ending {
        Ending::Name => {}
        Ending::Slash => rest.push(""),
        Ending::Dot => rest.push("."),
    }
    Ok((folder, rest))
}

/// Of the folders that hold an absolute path, gives the outermost, and the path from there.
fn outermost<'f, 'p>(
    folders: impl Iterator<Item = &'f Folder>,
    path: &'p Path,
) -> Option<(&'f Folder, &'p Path)> {
    let around =
        folders.filter_map(|folder| Some((folder, path.strip_prefix(folder.real()).ok()?)));
    around.max_by_key(|(_, rest)| rest.as_os_str().len())
}

impl<'f> Walk<'f> {
    fn new(folders: &'f [Folder], path: &Path) -> io::Result<Walk<'f>> {
        // The working folder may have been removed, which matters only to a relative path.
        let current = std::env::current_dir().unwrap_or_default();
        let (at, components, ending) = (PathBuf::new(), Vec::new(), Ending::of(path));
        let mut walk = Walk { folders, current, at, components, ending, links: 0, work: 0 };
        let path = absolute(path)?;
        // A folder's alias may have a `..` in it that no other path could take.
        let by_alias = folders.iter().filter_map(|folder| {
            let alias = folder.alias()?;
            let has_dots = alias.components().any(|component| component == Component::ParentDir);
            Some((folder, path.strip_prefix(alias).ok()?)).filter(|_| has_dots)
        });
        match by_alias.min_by_key(|(_, rest)| rest.as_os_str().len()) {
            Some((folder, rest)) => {
                walk.at = folder.real().to_owned();
                walk.prepend(rest, Author::Script);
            }
            None => walk.prepend(&path, Author::Script),
        }
        Ok(walk)
    }

    fn prepend(&mut self, path: &Path, author: Author) {
        self.components.extend(
            path.components().rev().map(|component| (component.as_os_str().into(), author)),
        );
    }

    fn is_inside(&self) -> bool {
        self.folders.iter().any(|folder| self.at.starts_with(folder.real()))
    }

    /// Follows one component, and tells whether the next can be looked up. If not, the operation itself
    /// meets the reason, and reports it in the system's words.
    fn take(&mut self, component: &Path, author: Author, access: Access) -> io::Result<bool> {
        match component.components().next() {
            Some(Component::Normal(name)) => {
                let was_inside = self.is_inside();
                self.at.push(name);
                return if was_inside {
                    self.enter(access)
                } else {
                    self.pass(author).map(|()| true)
                };
            }
            Some(Component::ParentDir) if author == Author::OutsideLink || self.is_known() => {
                self.at.pop();
            }
            Some(Component::ParentDir) => return Err(outside()),
            Some(Component::RootDir | Component::Prefix(_)) => self.at.push(component),
            Some(Component::CurDir) | None => {}
        }
        self.follow_alias();
        Ok(true)
    }

    /// Whether the path so far is known to be a folder with no links in its path.
    fn is_known(&self) -> bool {
        let mut known = self.folders.iter().map(Folder::real).chain([&*self.current]);
        self.is_inside() || known.any(|known| known.starts_with(&self.at))
    }

    /// If the path so far is one under which a folder was granted, goes on from where that really is.
    fn follow_alias(&mut self) {
        if let Some(folder) = self.folders.iter().find(|folder| folder.alias() == Some(&self.at)) {
            self.at = folder.real().to_owned();
        }
    }

    /// Goes through the name that was just added, outside the granted folders.
    fn pass(&mut self, author: Author) -> io::Result<()> {
        self.follow_alias();
        if author != Author::Script
            && !self.is_known()
            && let Ok(target) = fs::read_link(&self.at)
        {
            self.follow(&target, Author::OutsideLink).map_err(|_| outside())?;
        }
        Ok(())
    }

    /// Looks up the name that was just added, inside a granted folder.
    fn enter(&mut self, access: Access) -> io::Result<bool> {
        let (folder, rest) = outermost(self.folders.iter(), &self.at).ok_or_else(outside)?;
        self.work += rest.components().count();
        if self.work > MOST_WORK {
            return Err(io::Error::new(ErrorKind::InvalidFilename, "the path has too many steps"));
        }
        let Ok(about) = folder.handle().symlink_metadata(rest) else { return Ok(false) };
        if self.components.is_empty() {
            match (access, self.ending) {
                (Access::ReadEntry, Ending::Name) => return Ok(false),
                (Access::WriteEntry, Ending::Name | Ending::Slash) => return Ok(false),
                _ => {}
            }
        }
        if !about.is_symlink() {
            return Ok(about.is_dir());
        }
        let target = folder.handle().read_link_contents(rest)?;
        let author = if target.is_absolute() { Author::AbsoluteLink } else { Author::Script };
        self.follow(&target, author).map(|()| true)
    }

    /// Puts a link's target in place of its name.
    fn follow(&mut self, target: &Path, author: Author) -> io::Result<()> {
        self.links += 1;
        if self.links > MOST_LINKS {
            return Err(too_many_links());
        }
        if self.components.is_empty() {
            self.ending = self.ending.max(Ending::of(target));
        }
        self.at.pop();
        self.prepend(target, author);
        Ok(())
    }
}

fn too_many_links() -> io::Error {
    #[cfg(unix)]
    return rustix::io::Errno::LOOP.into();
    #[cfg(not(unix))]
    io::Error::other("Too many levels of symbolic links")
}
