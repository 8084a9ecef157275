//! Reads the values that sections are made of, trusting none of them.

use std::fmt::Display;
use std::sync::Arc;

use crate::Error;

pub(super) struct Reader<'a> {
    /// The file, up to the end of what this reader may read.
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8], offset: usize) -> Reader<'a> {
        Reader { bytes, offset }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.offset == self.bytes.len()
    }

    /// An error in what was just read. The checksum was right, so the file's writer is at fault.
    #[cold]
    pub(super) fn error(&self, cause: impl Display) -> Error {
        let offset = self.offset;
        Error::new(format!("The bytecode file is malformed: {cause}, before byte {offset}."))
    }

    fn array<const SIZE: usize>(&mut self) -> Result<[u8; SIZE], Error> {
        let array = (self.bytes[self.offset..].first_chunk())
            .ok_or_else(|| self.error("a section ends too early"))?;
        self.offset += SIZE;
        Ok(*array)
    }

    pub(super) fn byte(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn number(&mut self) -> Result<f64, Error> {
        self.array().map(f64::from_le_bytes)
    }

    /// An unsigned LEB128 integer, which must fit in `T`.
    pub(super) fn integer<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let mut value = 0;
        for shift in (0..63).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| self.error("an integer is too large"));
            }
        }
        Err(self.error("an integer is too long"))
    }

    /// Reads a count of items of at least one byte each, and checks that so much input is left.
    fn count(&mut self) -> Result<usize, Error> {
        let count = self.integer()?;
        if count > self.bytes.len() - self.offset {
            return Err(self.error(format_args!("a count of {count} exceeds what follows it")));
        }
        Ok(count)
    }

    /// Skips a length-prefixed run of bytes, and returns a reader of that run.
    pub(super) fn part(&mut self) -> Result<Reader<'a>, Error> {
        let length = self.count()?;
        let start = self.offset;
        self.offset += length;
        Ok(Reader::new(&self.bytes[..self.offset], start))
    }

    pub(super) fn string(&mut self) -> Result<Arc<str>, Error> {
        let Reader { bytes, offset } = self.part()?;
        let text = str::from_utf8(&bytes[offset..]);
        Ok(text.map_err(|_| self.error("a string is not UTF-8"))?.into())
    }

    /// One of `kinds`, by its index.
    pub(super) fn kind<T: Copy>(&mut self, what: &str, kinds: &[T]) -> Result<T, Error> {
        let index = self.byte()?;
        (kinds.get(usize::from(index)).copied())
            .ok_or_else(|| self.error(format_args!("{index} is not a kind of {what}")))
    }

    /// A counted list. It grows as items are read, so the count alone allocates nothing.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            items.push(item(self)?);
        }
        items.shrink_to_fit();
        Ok(items)
    }
}
