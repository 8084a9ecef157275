//! The functions that `site/machine.js` supplies.

use std::io::{self, Write};
use std::time::Duration;

#[cfg_attr(target_family = "wasm", link(wasm_import_module = "host"))]
unsafe extern "C" {
    safe fn request_length() -> usize;
    /// Writes `request_length()` bytes.
    fn read_request(start: *mut u8);
    /// Reads `length` bytes.
    fn send(channel: u32, start: *const u8, length: usize);
    /// Gives the host a turn, as its timers can't run while the program does.
    pub safe fn heartbeat();
    safe fn milliseconds() -> f64;
    safe fn milliseconds_since_1970() -> f64;
}

pub fn request() -> Vec<u8> {
    let mut bytes = vec![0; request_length()];
    // SAFETY: there is room for all that the host writes.
    unsafe { read_request(bytes.as_mut_ptr()) };
    bytes
}

/// The time since the instance was made.
pub fn elapsed() -> Duration {
    Duration::from_secs_f64(milliseconds() / 1000.0)
}

pub fn time_of_day() -> f64 {
    milliseconds_since_1970() / 1000.0
}

/// Where bytes can be sent.
#[derive(Clone, Copy)]
pub enum Channel {
    Reply = 0,
    Output = 1,
    Errors = 2,
}

impl Channel {
    pub fn send(self, bytes: &[u8]) {
        // SAFETY: the host reads only these bytes, and only during the call.
        unsafe { send(self as u32, bytes.as_ptr(), bytes.len()) }
    }
}

impl Write for Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
