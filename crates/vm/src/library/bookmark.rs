//! How far a file or a stream has been read, in a form that a saved state can hold.
//!
//! A plain file can be read again, so its bookmark is an offset and a fingerprint. A stream can't,
//! so its bookmark has the bytes that were read ahead. `docs/state-format.md` has the format.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use cheney_files::{
    Fingerprint, HEAD_BYTES, History, Likeness, Pipe, PipeMark, PlainFile, Remainder, wrong_input,
};
use encoding_rs::Encoding;

use super::decoding::{Decoding, Mark};
use super::io::BUFFER_BYTES;

/// A buffered source, whose position a bookmark can record.
pub(super) type Feed = BufReader<Source>;

pub(super) enum Source {
    /// A plain file, and the offset of the next read.
    File(Arc<PlainFile>, u64),
    Pipe(Pipe),
    /// A terminal, or any other stream.
    Stream(Box<dyn Read + Send>),
    /// The file that an earlier run was reading at this offset, and that this run lacks.
    MissingFile(Fingerprint, u64),
    /// The pipe that an earlier run was reading, and that this run lacks. It is empty if that pipe
    /// had ended, and otherwise a read is refused.
    MissingPipe(PipeMark),
}

impl Source {
    pub fn new(file: File) -> Source {
        match PlainFile::new(file) {
            Ok((file, offset)) => Source::File(Arc::new(file), offset),
            Err(stream) => {
                Pipe::new(stream).map_or_else(|it| Source::Stream(Box::new(it)), Source::Pipe)
            }
        }
    }

    /// Makes a source go on from a stream's bookmark. If it has a pipe's bytes again, those that had
    /// been read are skipped. With `is_rest`, the user says that it starts where the pipe left off.
    pub fn after_stream(mut self, bookmark: &Bookmark, is_rest: bool) -> io::Result<Source> {
        let Some(mark) = &bookmark.pipe else { return Ok(self) };
        if let Source::Pipe(pipe) = &mut self {
            return pipe.resume(mark, is_rest).map(|()| self);
        }
        let Some(earlier) = mark.repeatable().filter(|_| !is_rest) else { return Ok(self) };
        match self {
            Source::File(file, offset) if !file.is_empty()? => {
                if file.compare(earlier.fingerprint())? != Likeness::Different {
                    Ok(Source::File(file, offset.max(earlier.length)))
                } else if mark.remainder == Remainder::Nothing {
                    Ok(Source::File(file, offset))
                } else {
                    Err(mark.refusal())
                }
            }
            _ => Ok(Source::MissingPipe(mark.clone())),
        }
    }

    /// Whether the source stands for a pipe that may have had more, and has yet to show that it has
    /// the rest. Reading from it settles that.
    pub fn is_unproven(&self) -> bool {
        match self {
            Source::Pipe(pipe) => pipe.is_unproven(),
            Source::MissingPipe(mark) => mark.remainder == Remainder::InPipe,
            _ => false,
        }
    }

    pub fn buffered(self) -> Feed {
        BufReader::with_capacity(BUFFER_BYTES, self)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Source::File(file, offset) => {
                file.read_at(buffer, *offset).inspect(|&count| *offset += count as u64)
            }
            Source::Pipe(pipe) => pipe.read(buffer),
            Source::Stream(stream) => stream.read(buffer),
            Source::MissingFile(_, offset) => Err(wrong_file(*offset)),
            Source::MissingPipe(mark) if mark.remainder == Remainder::InPipe => Err(mark.refusal()),
            Source::MissingPipe(_) => Ok(0),
        }
    }
}

/// The error for a run whose standard input is not the file that was being read.
pub(super) fn wrong_file(offset: u64) -> io::Error {
    wrong_input(format!(
        "the program was saved at byte {offset} of a file, and needs the same file to go on"
    ))
}

/// The offset in a plain file of the first byte that has not been taken from a feed.
pub(super) fn place_in_file(feed: &Feed) -> Option<(&Arc<PlainFile>, u64)> {
    let Source::File(file, offset) = feed.get_ref() else { return None };
    Some((file, offset - feed.buffer().len() as u64))
}

/// How many bytes a feed can give before it may have to wait. A plain file never waits.
pub(super) fn bytes_before_wait(feed: &Feed) -> Option<usize> {
    (!matches!(feed.get_ref(), Source::File(..))).then_some(feed.buffer().len())
}

#[derive(Clone)]
pub(super) struct Bookmark {
    /// The file and the offset in it. A stream has none.
    pub file: Option<(KnownFile, u64)>,
    pub pipe: Option<PipeMark>,
    pub decoding: Mark,
}

#[derive(Clone)]
pub(super) enum KnownFile {
    /// A file that is still open. Its fingerprint is costly, so it is taken only when the bookmark
    /// is written.
    Open(Arc<PlainFile>),
    Stored(Fingerprint),
}

impl Bookmark {
    /// `is_drained` tells that the feed's source is known to have no more.
    pub fn new(feed: &Feed, decoding: &Decoding, is_drained: bool) -> Bookmark {
        let mut decoding = decoding.mark();
        let file = match feed.get_ref() {
            Source::File(..) => {
                place_in_file(feed).map(|(file, offset)| (KnownFile::Open(file.clone()), offset))
            }
            Source::MissingFile(fingerprint, offset) => {
                Some((KnownFile::Stored(*fingerprint), *offset))
            }
            Source::Pipe(_) | Source::Stream(_) | Source::MissingPipe(_) => {
                decoding.unread.extend_from_slice(feed.buffer());
                None
            }
        };
        let remainder = match is_drained || decoding.has_ended {
            false => Remainder::InPipe,
            true if decoding.has_input_left() => Remainder::InState,
            true => Remainder::Nothing,
        };
        let pipe = match feed.get_ref() {
            Source::Pipe(pipe) => Some(pipe.mark(remainder)),
            Source::MissingPipe(mark) => Some(mark.clone()),
            _ => None,
        };
        Bookmark { file, pipe, decoding }
    }

    /// The file's fingerprint and the offset in it, unless it is a stream.
    pub fn place(&self) -> io::Result<Option<(Fingerprint, u64)>> {
        Ok(match self.file {
            Some((KnownFile::Open(ref file), offset)) => Some((file.fingerprint(offset)?, offset)),
            Some((KnownFile::Stored(fingerprint), offset)) => Some((fingerprint, offset)),
            None => None,
        })
    }

    pub fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let place = self.place()?;
        out.push(place.is_some().into());
        if let Some((file, offset)) = place {
            for number in [file.length, file.checksum, file.stamp, offset] {
                out.extend(number.to_le_bytes());
            }
        }
        let mark = &self.decoding;
        out.extend(mark.offset.to_le_bytes());
        out.extend([mark.is_at_line_start, mark.has_ended].map(u8::from));
        write_field(out, mark.encoding.name().as_bytes());
        write_field(out, &mark.shift);
        write_field(out, mark.text.as_bytes());
        write_field(out, mark.flaw.as_deref().unwrap_or_default().as_bytes());
        write_field(out, &mark.unread);
        if let Some(pipe) = &self.pipe {
            out.push(pipe.remainder as u8);
            for history in std::iter::once(&pipe.own).chain(&pipe.earlier) {
                for number in [history.identity, history.length, history.checksum.into()] {
                    out.extend(number.to_le_bytes());
                }
                write_field(out, &history.head);
            }
        }
        Ok(())
    }

    /// Reads a bookmark that takes up all the fields that are left.
    pub fn read(mut fields: Fields) -> Option<Bookmark> {
        let mut file = None;
        if fields.flag()? {
            let fingerprint = Fingerprint {
                length: fields.number()?,
                checksum: fields.number()?,
                stamp: fields.number()?,
            };
            file = Some((KnownFile::Stored(fingerprint), fields.number()?));
        }
        let decoding = Mark {
            offset: fields.number()?,
            is_at_line_start: fields.flag()?,
            has_ended: fields.flag()?,
            encoding: Encoding::for_label_no_replacement(fields.bytes()?)?,
            shift: Some(fields.bytes()?).filter(|shift| matches!(shift.len(), 0 | 3))?.to_vec(),
            text: fields.text()?.to_owned(),
            flaw: Some(fields.text()?).filter(|flaw| !flaw.is_empty()).map(str::to_owned),
            unread: fields.bytes()?.to_vec(),
        };
        let mut pipe = None;
        if !fields.0.is_empty() {
            pipe = Some(PipeMark {
                remainder: fields.remainder()?,
                own: fields.history()?,
                earlier: if fields.0.is_empty() { None } else { Some(fields.history()?) },
            });
        }
        fields.0.is_empty().then_some(Bookmark { file, pipe, decoding })
    }
}

/// Writes bytes after their length.
pub(super) fn write_field(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u64).to_le_bytes());
    out.extend_from_slice(bytes);
}

/// Stored bytes that are being read. Each method gives `None` if they are malformed.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    fn flag(&mut self) -> Option<bool> {
        self.0.split_off_first().filter(|&&byte| byte < 2).map(|&byte| byte == 1)
    }

    fn remainder(&mut self) -> Option<Remainder> {
        let code = *self.0.split_off_first()?;
        [Remainder::Nothing, Remainder::InState, Remainder::InPipe].get(usize::from(code)).copied()
    }

    /// Reads a number. It must be below 2^62, so that adding later reads to it can't overflow.
    fn number(&mut self) -> Option<u64> {
        let bytes = self.0.split_off(..8)?.try_into().ok()?;
        Some(u64::from_le_bytes(bytes)).filter(|&number| number < 1 << 62)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    fn history(&mut self) -> Option<History> {
        let history = History {
            identity: self.number()?,
            length: self.number()?,
            checksum: self.number()?.try_into().ok()?,
            head: self.bytes()?.to_vec(),
        };
        (history.head.len() as u64 == history.length.min(HEAD_BYTES as u64)).then_some(history)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}
