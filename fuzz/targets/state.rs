//! Any saved state is refused, or runs cleanly.

#![no_main]

use cheney_fuzz::states::{mended, restore_and_use};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The first byte of the random state picks the settings.
    let choice = bytes.get(20).map_or(0, |&byte| byte.into());
    restore_and_use(&mended(bytes.to_vec()), choice);
});
