//! The standard input of the `vm` command, of which each byte is read once, even across saves.

use std::any::Any;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind};

use cheney_files::{Fingerprint, Likeness};

use super::World;
use super::bookmark::{Bookmark, Feed, Fields, Source, place_in_file, wrong_file};
use super::decoding::{Decoding, Mark};

/// What a host may give as standard input.
pub(crate) trait Input: BufRead + Send + Any {}

impl<T: BufRead + Send + Any> Input for T {}

impl World {
    /// Takes the process's standard input, and goes on from a bookmark if there is one. `file` is a
    /// copy of its descriptor, which is read if it is a plain file or a pipe.
    pub fn attach_input(&mut self, file: Option<File>, bookmark: Option<&[u8]>) -> io::Result<()> {
        let mut source = match file.map(Source::new) {
            Some(source @ (Source::File(..) | Source::Pipe(_))) => source,
            // Only `Stdin` can read a console on Windows. It doesn't buffer reads as large as ours.
            _ => Source::Stream(Box::new(io::stdin())),
        };
        if let Some(bytes) = bookmark {
            let malformed = || io::Error::new(ErrorKind::InvalidData, "its bookmark is malformed");
            let mut bookmark = Bookmark::read(Fields(bytes)).ok_or_else(malformed)?;
            source = match bookmark.place()? {
                Some((old, offset)) => find_place(source, old, offset, &mut bookmark.decoding)?,
                None => source.after_stream(&bookmark)?,
            };
            // A later run may be given more.
            bookmark.decoding.has_ended = false;
            self.decoding = Some(Box::new(Decoding::resume(bookmark.decoding)));
        }
        self.grants.input = Some(Box::new(source.buffered()));
        Ok(())
    }

    /// How far the attached input has been read, if it has been read at all.
    pub fn input_bookmark(&self) -> io::Result<Option<Vec<u8>>> {
        let Some((feed, decoding)) = self.feed().zip(self.decoding.as_ref()) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        Bookmark::new(feed, decoding).write(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// If the attached input is a file, leaves its descriptor just after what has been read.
    pub fn release_input(&self) -> io::Result<()> {
        match self.feed().and_then(place_in_file) {
            Some((file, offset)) if self.decoding.is_some() => file.move_to(offset),
            _ => Ok(()),
        }
    }

    fn feed(&self) -> Option<&Feed> {
        let input: &dyn Any = self.grants.input.as_deref()?;
        input.downcast_ref()
    }
}

/// Chooses the source to go on reading, given that the last run had reached `offset` in a file.
fn find_place(
    given: Source,
    old: Fingerprint,
    offset: u64,
    decoding: &mut Mark,
) -> io::Result<Source> {
    match given {
        // A shared descriptor is at that offset already, or further if someone else has read on.
        Source::File(file, position) if file.compare(old)? != Likeness::Different => {
            Ok(Source::File(file, position.max(offset)))
        }
        // Nothing was left of the old file, so this is more input.
        _ if offset >= old.length => {
            decoding.start_afresh();
            Ok(given)
        }
        Source::File(file, _) if !file.is_empty()? => Err(wrong_file(offset)),
        // The program may have read all that it wants, so only a read is refused.
        _ => Ok(Source::Missing(old, offset)),
    }
}
