//! The file header, by which foreign, newer, truncated and damaged files are detected.

use std::fmt::Display;

use crate::Error;

/// The first bytes of a `.bc` file. No UTF-8 text, and no byte order mark, starts with them.
pub const MAGIC: [u8; 4] = *b"\x89Lox";

/// The newest format that `decode` reads.
const FORMAT_VERSION: u32 = 2;

/// Whether `bytes` are meant as a `.bc` file rather than as source: they start with [`MAGIC`], or
/// were cut off within it.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    !bytes.is_empty() && (bytes.starts_with(&MAGIC) || MAGIC.starts_with(bytes))
}

/// Makes a file of its sections.
pub(super) fn wrap(version: u32, sections: &[u8]) -> Vec<u8> {
    [
        &MAGIC[..],
        &version.to_le_bytes(),
        &(sections.len() as u64).to_le_bytes(),
        &crc32fast::hash(sections).to_le_bytes(),
        sections,
    ]
    .concat()
}

/// Checks a file's header, and returns its version and the offset of its sections.
pub(super) fn check(file: &[u8]) -> Result<(u32, usize), Error> {
    if !is_bytecode(file) {
        return Err(Error::new(
            "This is not a bytecode file: it doesn't start with the magic number.",
        ));
    }
    let mut rest = file;
    field::<{ MAGIC.len() }>(&mut rest)?;
    // The version comes first, since a later format may lay out the rest differently.
    let version = u32::from_le_bytes(field(&mut rest)?);
    match version {
        1..=FORMAT_VERSION => {}
        0 => return Err(damaged("there is no format version 0")),
        _ => {
            return Err(Error::new(format!(
                "The bytecode file has format version {version}, which is newer than this \
                 release reads (version {FORMAT_VERSION}). Upgrade, or compile the program again."
            )));
        }
    }
    let length = u64::from_le_bytes(field(&mut rest)?);
    let checksum = u32::from_le_bytes(field(&mut rest)?);
    let present = rest.len() as u64;
    if present > length {
        return Err(damaged("it is longer than its header says"));
    }
    match (present == length, crc32fast::hash(rest) == checksum) {
        (true, true) => Ok((version, file.len() - rest.len())),
        (true, false) => Err(damaged("its checksum doesn't match")),
        // A matching checksum shows that the contents are whole, unless there are none.
        (false, true) if present > 0 => Err(damaged("the length in its header is wrong")),
        (false, _) => Err(truncated(format_args!(
            "it has {present} of the {length} bytes that follow the header"
        ))),
    }
}

fn field<const SIZE: usize>(bytes: &mut &[u8]) -> Result<[u8; SIZE], Error> {
    let (field, rest) =
        (bytes.split_first_chunk()).ok_or_else(|| truncated("it ends within its header"))?;
    *bytes = rest;
    Ok(*field)
}

fn truncated(cause: impl Display) -> Error {
    Error::new(format!("The bytecode file is truncated: {cause}."))
}

fn damaged(cause: impl Display) -> Error {
    Error::new(format!("The bytecode file is damaged: {cause}."))
}
