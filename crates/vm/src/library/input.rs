//! The standard input of the `vm` command, of which each byte is read once, even across saves.

use std::any::Any;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, IsTerminal};

use cheney_files::{Likeness, Pipe, PipeMark, Remainder};

use super::World;
use super::bookmark::{Bookmark, Feed, Fields, Source, place_in_file, wrong_file};
use super::decoding::Decoding;
use super::scratch::PAYMENT_BYTES;
use crate::runtime::{Result, Runtime, Slot};

/// What a host may give as standard input.
pub(crate) trait Input: BufRead + Send + Any {}

impl<T: BufRead + Send + Any> Input for T {}

impl World {
    /// Takes the process's standard input, and goes on from a bookmark if there is one. `file` is a
    /// copy of its descriptor, which is read if it is a plain file or a pipe. With `is_rest`, the
    /// user says that each input starts where the saved program left off.
    pub fn attach_input(
        &mut self,
        file: Option<File>,
        bookmark: Option<&[u8]>,
        is_rest: bool,
    ) -> io::Result<()> {
        self.is_input_the_rest = is_rest;
        let source = match file.map(Source::new) {
            Some(source @ (Source::File(..) | Source::Pipe(_))) => source,
            // Only `Stdin` can read a console on Windows. It doesn't buffer reads as large as ours.
            _ => Source::Stream(Box::new(io::stdin())),
        };
        let feed = match bookmark {
            Some(bytes) => self.resume_input(source, bytes)?,
            None => source.buffered(),
        };
        self.grants.input = Some(Box::new(feed));
        Ok(())
    }

    fn resume_input(&mut self, given: Source, bookmark: &[u8]) -> io::Result<Feed> {
        let malformed = || io::Error::new(ErrorKind::InvalidData, "its bookmark is malformed");
        let mut bookmark = Bookmark::read(Fields(bookmark)).ok_or_else(malformed)?;
        let mut feed = find_place(given, &mut bookmark, self.is_input_the_rest)?.buffered();
        // What was read ahead must not be used if the rest will be refused, since the next run would
        // repeat the effects. With nothing read ahead, the program may have all that it wants, so
        // only a read is refused.
        while bookmark.decoding.has_input_left() && feed.get_ref().is_unproven() {
            match feed.fill_buf() {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
        // A later run may be given more.
        bookmark.decoding.has_ended = false;
        let is_begun = bookmark.file.is_some()
            || bookmark.decoding.offset > 0
            || bookmark.decoding.has_input_left()
            || bookmark
                .pipe
                .as_ref()
                .and_then(PipeMark::repeatable)
                .is_some_and(|it| it.length > 0);
        self.decoding = is_begun.then(|| Box::new(Decoding::resume(bookmark.decoding)));
        Ok(feed)
    }

    /// How far the attached input has been read, unless a later run needn't know. `is_drained` tells
    /// that it is a pipe that has ended.
    pub fn input_bookmark(&self, is_drained: bool) -> io::Result<Option<Vec<u8>>> {
        let Some(feed) = self.feed() else { return Ok(None) };
        let bookmark = match (&self.decoding, feed.get_ref()) {
            (Some(decoding), _) => bookmark_of_begun(feed, decoding, is_drained)?,
            (None, Source::Pipe(_) | Source::MissingPipe(_)) => {
                Bookmark::new(feed, &Decoding::default(), is_drained)
            }
            // Any input may stand for a file that has not been begun, unless it is empty.
            (None, Source::File(file, _)) if !file.is_empty()? => Bookmark {
                file: None,
                pipe: Some(PipeMark { remainder: Remainder::InPipe, ..PipeMark::default() }),
                decoding: Decoding::default().mark(),
            },
            (None, _) => return Ok(None),
        };
        let mut bytes = Vec::new();
        bookmark.write(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The attached input, if it is a pipe.
    pub fn input_pipe(&self) -> Option<&Pipe> {
        match self.feed()?.get_ref() {
            Source::Pipe(pipe) => Some(pipe),
            _ => None,
        }
    }

    /// If the attached input is a file, leaves its descriptor just after what has been read.
    pub fn release_input(&self) -> io::Result<()> {
        match self.feed().and_then(place_in_file) {
            Some((file, offset)) if self.decoding.is_some() => file.move_to(offset),
            _ => Ok(()),
        }
    }

    /// The fast path of `io.readLine`, for a short line of UTF-8 that the attached input's buffer
    /// holds whole. It pushes the line, or gives `None` and changes nothing.
    #[inline]
    pub(super) fn take_buffered_line(&mut self, runtime: &mut Runtime) -> Option<Result<Slot>> {
        let decoding = self.decoding.as_deref_mut().filter(|it| it.is_between_utf8_lines())?;
        let input: &mut dyn Any = self.grants.input.as_deref_mut()?;
        let feed: &mut Feed = input.downcast_mut()?;
        let bytes = feed.buffer();
        let length = memchr::memchr2(b'\n', b'\r', bytes).filter(|&it| it < PAYMENT_BYTES)?;
        let taken = match bytes[length..] {
            [b'\n', ..] => length + 1,
            [b'\r', b'\n', ..] => length + 2,
            _ => return None,
        };
        let line = runtime.text_from_utf8(&bytes[..length])?;
        if line.is_ok() {
            feed.consume(taken);
            decoding.skip_line(taken);
        }
        Some(line)
    }

    pub(super) fn feed(&self) -> Option<&Feed> {
        let input: &dyn Any = self.grants.input.as_deref()?;
        input.downcast_ref()
    }
}

/// Other input may follow a file that has been used up, but a repeat of that file must be skipped. So
/// its bookmark also has the history that a pipe would have.
fn bookmark_of_begun(feed: &Feed, decoding: &Decoding, is_drained: bool) -> io::Result<Bookmark> {
    let mut bookmark = Bookmark::new(feed, decoding, is_drained);
    if let Some((file, _)) = place_in_file(feed)
        && let Some((fingerprint, offset)) = bookmark.place()?
        && offset >= fingerprint.length
    {
        bookmark.pipe = Some(PipeMark { own: file.history(fingerprint)?, ..PipeMark::default() });
    }
    Ok(bookmark)
}

/// Chooses the source to go on reading, and readies the bookmark's decoding for it.
fn find_place(given: Source, bookmark: &mut Bookmark, is_rest: bool) -> io::Result<Source> {
    let Some((old, offset)) = bookmark.place()? else {
        return follow_stream(given, bookmark, is_rest);
    };
    match given {
        // A shared descriptor is at that offset already, or further if someone else has read on.
        Source::File(file, position) if file.compare(old)? != Likeness::Different => {
            Ok(Source::File(file, position.max(offset)))
        }
        // Nothing was left of the old file, so this may be more input.
        _ if offset >= old.length => {
            bookmark.decoding.start_afresh();
            follow_stream(given, bookmark, is_rest)
        }
        _ if is_rest => Ok(given),
        Source::File(file, _) if !file.is_empty()? => Err(wrong_file(offset)),
        // The program may have read all that it wants, so only a read is refused.
        _ => Ok(Source::MissingFile(old, offset)),
    }
}

/// Like [`Source::after_stream`], but a terminal may follow input that has been used up.
fn follow_stream(given: Source, bookmark: &Bookmark, is_rest: bool) -> io::Result<Source> {
    let is_used_up = bookmark.pipe.as_ref().is_some_and(|it| it.remainder == Remainder::Nothing);
    given.after_stream(bookmark, is_rest || (is_used_up && io::stdin().is_terminal()))
}
