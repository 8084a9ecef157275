//! What the host has granted a machine.

use std::io::Write;

use super::Random;
use super::decoding::Decoding;
use super::files::Grants;
use super::input::Input;

/// A machine's whole view of the outside. By default it has none.
#[derive(Default)]
pub(crate) struct World {
    /// Without one, what `print` writes is discarded.
    pub output: Option<Box<dyn Write + Send>>,
    pub error_output: Option<Box<dyn Write + Send>>,
    pub input: Option<Box<dyn Input>>,
    pub clock: Option<Box<dyn FnMut() -> f64 + Send>>,
    #[cfg_attr(not(feature = "time"), allow(dead_code))]
    pub time_of_day: Option<Box<dyn FnMut() -> f64 + Send>>,
    pub arguments: Option<Vec<String>>,
    pub files: Grants,
    pub allow_environment: bool,
    pub random: Random,
    /// How far `input` has been read. It is made by the first read.
    pub(super) decoding: Option<Box<Decoding>>,
    /// A small empty buffer, kept so that making a short string needs no `malloc`.
    pub(super) spare_text: String,
}
