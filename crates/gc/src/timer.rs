//! The clock that measures pauses. Only idle-time collection makes decisions by it.

use std::time::Duration;

/// Returns the time since some fixed moment.
pub(crate) type Timer = fn() -> Duration;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) fn system_timer() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}

/// This platform has no clock, so every pause reads as zero until the host gives a timer.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) fn system_timer() -> Duration {
    Duration::ZERO
}
