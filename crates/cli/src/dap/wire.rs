//! The framing of messages: headers, an empty line, and then `Content-Length` bytes of JSON.

use std::io::{self, BufRead, ErrorKind, Read, Write};

const MAX_HEADER_BYTES: u64 = 4096;
const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// Reads a message's content, or gives `None` if the input has ended before it.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let malformed = |why: &str| io::Error::new(ErrorKind::InvalidData, why);
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut headers, mut length) = (input.take(MAX_HEADER_BYTES), None);
    loop {
        let mut line = String::new();
        headers.read_line(&mut line)?;
        let line = line.strip_suffix('\n').ok_or_else(|| malformed("its headers don't end"))?;
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse::<usize>().ok();
            }
            None if line.trim().is_empty() => break,
            _ => {}
        }
    }
    let length = length.ok_or_else(|| malformed("it has no Content-Length"))?;
    if length > MAX_MESSAGE_BYTES {
        return Err(crate::files::too_large(MAX_MESSAGE_BYTES as u64));
    }
    let mut content = vec![0; length];
    input.read_exact(&mut content)?;
    Ok(Some(content))
}

pub fn write(output: &mut impl Write, content: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{content}", content.len()).as_bytes())
}
