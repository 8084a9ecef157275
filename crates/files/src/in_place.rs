//! Changing a file without replacing it, in such a way that a failure can be undone.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};

/// Makes a file hold `bytes`, and calls `sync` to store them. If a step fails, the old contents are
/// put back. `reader` is the same file, if the process may read it.
pub(crate) fn overwrite(
    file: &File,
    reader: Option<File>,
    bytes: &[u8],
    sync: impl Fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let overlap = old_length.min(bytes.len() as u64) as usize;
    let mut old = Vec::new();
    if let Some(reader) = reader {
        old.try_reserve_exact(overlap).map_err(|_| ErrorKind::OutOfMemory)?;
        reader.take(overlap as u64).read_to_end(&mut old)?;
    }
    let last = bytes.len().saturating_sub(1);
    let change = || {
        // The steps that are likely to fail come before the old bytes are touched: a limit on the
        // size of files stops the last byte, and a full disk stops the part that needs new room.
        write_at(file, last, &bytes[last..])?;
        write_at(file, overlap, &bytes[overlap..])?;
        write_at(file, 0, &bytes[..overlap])?;
        // Some file systems report a failure only now.
        sync(file)?;
        file.set_len(bytes.len() as u64)
    };
    if let Err(error) = change() {
        // Each undoing write can get as far as the change did. Only the first error is reported.
        let _ = file.set_len(old_length);
        let _ = write_at(file, 0, &old);
        let _ = write_at(file, last, old.get(last..).unwrap_or_default());
        return Err(error);
    }
    sync(file)
}

fn write_at(mut file: &File, offset: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(bytes)
}

/// Adds `bytes` to a file that was opened for appending. If only some fit, it calls `cut` with the
/// old length, unless another process has added to the file meanwhile.
pub(crate) fn append(
    mut file: &File,
    bytes: &[u8],
    cut: impl FnOnce(u64) -> io::Result<()>,
) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let mut written = 0;
    let error = loop {
        if written == bytes.len() {
            return Ok(());
        }
        match file.write(&bytes[written..]) {
            Ok(0) => break ErrorKind::WriteZero.into(),
            Ok(count) => written += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => break error,
        }
    };
    if written > 0 && file.metadata().is_ok_and(|now| now.len() == old_length + written as u64) {
        // The write's error matters more than any from undoing it.
        let _ = cut(old_length);
    }
    Err(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_failure_puts_the_old_contents_back() {
        for new in ["", "new", "just as long", "a good deal longer than before"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, "old contents").unwrap();
            let failing_disk = |_: &File| Err(ErrorKind::StorageFull.into());
            let outcome =
                overwrite(file.as_file(), file.reopen().ok(), new.as_bytes(), failing_disk);
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::StorageFull);
            assert_eq!(std::fs::read(&file).unwrap(), b"old contents");

            overwrite(file.as_file(), file.reopen().ok(), new.as_bytes(), |_| Ok(())).unwrap();
            assert_eq!(std::fs::read(&file).unwrap(), new.as_bytes());
        }
    }
}
