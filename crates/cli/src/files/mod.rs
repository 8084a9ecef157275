//! The files that the command line names. `-` stands for a standard stream.

mod find;
mod protect;
mod read;
mod write;

use std::path::Path;

pub use find::beneath;
pub use protect::{Product, check_default_output, check_output, protect, start_of};
pub use read::{
    Contents, Input, Loaded, MAX_SOURCE_BYTES, Recording, StateFile, load, load_code, open, read,
    read_program, read_source, too_large,
};
pub use write::{print, print_beside, write, write_private};

/// Whether a path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether a path is a plain file or will be one once it is written, and not a device or a pipe.
pub fn is_or_will_be_file(path: &Path) -> bool {
    path.is_file() || !path.exists()
}

/// What messages call an input file.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}
