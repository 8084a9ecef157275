//! The header, which tells a sound file from a foreign, newer, truncated or damaged one.

use std::fmt::Display;

use crate::runtime::{Fault, Result};

/// No UTF-8 text starts with these bytes, and no `.bc` file does.
const MAGIC: [u8; 4] = *b"\x89Sav";
/// The format that is written. Every earlier one is read too.
const VERSION: u32 = 2;

pub(crate) const HEADER_BYTES: usize = 20;

/// Whether bytes start with the magic number, or were cut off within it.
pub(crate) fn is_saved_state(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || (!bytes.is_empty() && MAGIC.starts_with(bytes))
}

pub(crate) struct Header {
    /// The length of the body, which follows the header.
    pub length: u64,
    checksum: u32,
}

impl Header {
    /// The header for these parts, one after another.
    pub fn write(parts: &[Vec<u8>]) -> Vec<u8> {
        let mut checksum = crc32fast::Hasher::new();
        parts.iter().for_each(|part| checksum.update(part));
        let length: u64 = parts.iter().map(|part| part.len() as u64).sum();
        let (version, checksum) = (VERSION.to_le_bytes(), checksum.finalize().to_le_bytes());
        [&MAGIC[..], &version, &length.to_le_bytes(), &checksum].concat()
    }

    pub fn read(mut bytes: &[u8]) -> Result<Header> {
        if bytes.is_empty() {
            return Err(truncated("it is empty"));
        }
        if !is_saved_state(bytes) {
            let message = "This is not a saved state: it doesn't start with the magic number.";
            return Err(Fault::runtime(message));
        }
        field::<{ MAGIC.len() }>(&mut bytes)?;
        // The version comes first, since a later format may lay out the rest differently.
        match u32::from_le_bytes(field(&mut bytes)?) {
            1..=VERSION => {}
            0 => return Err(damaged("there is no format version 0")),
            version => {
                return Err(Fault::runtime(format!(
                    "The saved state has format version {version}, which is newer than this \
                     release reads (version {VERSION}). Upgrade to open it."
                )));
            }
        }
        let length = u64::from_le_bytes(field(&mut bytes)?);
        Ok(Header { length, checksum: u32::from_le_bytes(field(&mut bytes)?) })
    }

    /// Checks the body's length and checksum.
    pub fn check(&self, body: &[u8]) -> Result<()> {
        let (present, length) = (body.len() as u64, self.length);
        match (present == length, crc32fast::hash(body) == self.checksum) {
            (true, true) => Ok(()),
            (true, false) => Err(damaged("its checksum doesn't match")),
            // An empty body has the checksum 0, so a match says nothing about it.
            (false, true) if present > 0 => Err(damaged("the length in its header is wrong")),
            (false, _) => Err(truncated(format_args!(
                "it has {present} of the {length} bytes that follow the header"
            ))),
        }
    }
}

fn field<const SIZE: usize>(bytes: &mut &[u8]) -> Result<[u8; SIZE]> {
    let (field, rest) =
        bytes.split_first_chunk().ok_or_else(|| truncated("it ends within its header"))?;
    *bytes = rest;
    Ok(*field)
}

fn truncated(cause: impl Display) -> Fault {
    Fault::runtime(format!("The saved state is truncated: {cause}."))
}

fn damaged(cause: impl Display) -> Fault {
    Fault::runtime(format!("The saved state is damaged: {cause}."))
}
