//! What Linux tells this process of itself. Other systems give `None`.

use std::fs;

/// The peak of the resident size in bytes. `getrusage` would count the parent's too.
pub fn peak_resident() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
}

/// The nanoseconds for which the main thread has been ready to run, but has had no core.
pub fn time_waited() -> Option<u64> {
    fs::read_to_string("/proc/self/schedstat").ok()?.split_whitespace().nth(1)?.parse().ok()
}
