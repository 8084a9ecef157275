//! The header of a `.bc` file.

/// Its size in bytes.
pub const HEADER: usize = 20;

/// Makes the header's length and checksum right, so that the damage gets past them.
pub fn repaired(mut file: Vec<u8>) -> Vec<u8> {
    if let Some((header, sections)) = file.split_at_mut_checked(HEADER) {
        header[8..16].copy_from_slice(&(sections.len() as u64).to_le_bytes());
        header[16..].copy_from_slice(&crc32fast::hash(sections).to_le_bytes());
    }
    file
}
