//! The integers, codes and strings that a state is made of.

use std::fmt::Display;

use super::format::Code;
use super::header::HEADER_BYTES;
use crate::runtime::{Fault, Result};

#[derive(Default)]
pub(super) struct Output(pub Vec<u8>);

impl Output {
    #[inline(always)]
    pub fn code(&mut self, code: impl Code) -> &mut Output {
        self.0.push(code.byte());
        self
    }

    /// An unsigned LEB128 integer.
    #[inline(always)]
    pub fn wide(&mut self, mut value: u64) -> &mut Output {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    #[inline(always)]
    pub fn integer(&mut self, value: usize) -> &mut Output {
        self.wide(value as u64)
    }

    /// Writes `value` plus one, or zero for `None`.
    pub fn optional(&mut self, value: Option<usize>) -> &mut Output {
        self.integer(value.map_or(0, |value| value + 1))
    }

    #[inline(always)]
    pub fn bits(&mut self, bits: u64) -> &mut Output {
        self.0.extend_from_slice(&bits.to_le_bytes());
        self
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Output {
        self.integer(bytes.len()).0.extend_from_slice(bytes);
        self
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Output {
        self.bytes(text.as_bytes())
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> &mut Output {
        self.code(text.is_some());
        match text {
            Some(text) => self.text(text),
            None => self,
        }
    }
}

pub(super) struct Input<'f> {
    rest: &'f [u8],
    length: usize,
    /// How many more items the file could hold, given that each takes at least a byte.
    allowance: usize,
}

impl<'f> Input<'f> {
    pub fn new(body: &'f [u8]) -> Input<'f> {
        Input { rest: body, length: body.len(), allowance: body.len() }
    }

    pub fn left(&self) -> usize {
        self.rest.len()
    }

    /// An error in what was just read. The checksum was right, so the file's writer is at fault.
    #[cold]
    #[inline(never)]
    pub fn error(&self, cause: impl Display) -> Fault {
        let offset = HEADER_BYTES + self.length - self.rest.len();
        Fault::runtime(format!("The saved state is malformed: {cause}, before byte {offset}."))
    }

    #[inline(always)]
    pub fn require(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(otherwise)) }
    }

    /// Reports a constructor's refusal as a malformed file. A limit's fault passes through
    /// unchanged.
    #[cold]
    pub fn blame(&self, fault: Fault) -> Fault {
        match fault.cause {
            crate::runtime::Cause::Runtime => {
                self.error(format_args!("a value can't be made ({})", fault.message))
            }
            _ => fault,
        }
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<u8> {
        self.rest.split_off_first().copied().ok_or_else(|| self.error("it ends too early"))
    }

    #[inline(always)]
    pub fn code<T: Code>(&mut self) -> Result<T> {
        let byte = self.byte()?;
        T::of(byte).ok_or_else(|| self.unknown(byte, T::WHAT))
    }

    #[cold]
    fn unknown(&self, byte: u8, what: &str) -> Fault {
        self.error(format_args!("{byte} is not a kind of {what}"))
    }

    pub fn peek<T: Code>(&self) -> Option<T> {
        T::of(*self.rest.first()?)
    }

    /// Takes a code if it comes next, and tells whether it did.
    #[inline(always)]
    pub fn skip(&mut self, code: impl Code) -> bool {
        self.rest.first() == Some(&code.byte()) && self.rest.split_off_first().is_some()
    }

    #[inline(always)]
    pub fn wide(&mut self) -> Result<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < 63 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err(self.error("an integer is too long"))
    }

    /// An integer that fits in 32 bits.
    #[inline(always)]
    pub fn integer(&mut self) -> Result<usize> {
        let value = u32::try_from(self.wide()?);
        value.map(|value| value as usize).map_err(|_| self.error("an integer is too large"))
    }

    /// Reads an index that must be below `count`.
    #[inline(always)]
    pub fn index(&mut self, count: usize, what: &str) -> Result<usize> {
        let index = self.integer()?;
        if index < count { Ok(index) } else { Err(self.no_such(what, index)) }
    }

    #[cold]
    pub fn no_such(&self, what: &str, index: usize) -> Fault {
        self.error(format_args!("there is no {what} {index}"))
    }

    pub fn optional(&mut self) -> Result<Option<usize>> {
        Ok(self.integer()?.checked_sub(1))
    }

    /// Reads a count of items that follow, and takes it from the allowance. The reader makes room
    /// for items before it reads them, so this check keeps a small file from taking much memory.
    #[inline(always)]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.integer()?;
        self.expect(count).map(|()| count)
    }

    /// Takes `count` values, which are yet to be read, from the allowance.
    #[inline(always)]
    pub fn expect(&mut self, count: usize) -> Result<()> {
        self.require(count <= self.allowance, "a count exceeds what follows it")?;
        self.allowance -= count;
        Ok(())
    }

    /// Reads a count without taking it from the allowance, because its items are counted again
    /// later.
    pub fn total(&mut self) -> Result<usize> {
        let count = self.integer()?;
        self.require(count <= self.rest.len(), "a count exceeds what follows it").map(|()| count)
    }

    #[inline(always)]
    pub fn bits(&mut self) -> Result<u64> {
        let (bytes, rest) =
            self.rest.split_first_chunk().ok_or_else(|| self.error("it ends too early"))?;
        self.rest = rest;
        Ok(u64::from_le_bytes(*bytes))
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'f [u8]> {
        let length = usize::try_from(self.wide()?).unwrap_or(usize::MAX);
        self.rest.split_off(..length).ok_or_else(|| self.error("it ends too early"))
    }

    #[inline(always)]
    pub fn text(&mut self) -> Result<&'f str> {
        str::from_utf8(self.bytes()?).map_err(|_| self.error("a string is not UTF-8"))
    }

    pub fn optional_text(&mut self) -> Result<Option<&'f str>> {
        self.code::<bool>()?.then(|| self.text()).transpose()
    }
}
