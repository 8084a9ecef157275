//! The library's state: what the host has granted, and what the builtins keep between calls.

use std::io::Write;

use super::Random;
use super::decoding::Decoding;
use super::input::Input;

type Clock = Box<dyn FnMut() -> f64 + Send>;

/// What the host lets scripts use of the outside world. By default that is nothing.
#[derive(Default)]
pub(crate) struct Grants {
    /// Without one, what `print` writes is discarded.
    pub output: Option<Box<dyn Write + Send>>,
    pub error_output: Option<Box<dyn Write + Send>>,
    pub input: Option<Box<dyn Input>>,
    pub clock: Option<Clock>,
    #[cfg_attr(not(feature = "time"), allow(dead_code))]
    pub time_of_day: Option<Clock>,
    pub arguments: Option<Vec<String>>,
    /// Scripts see it only if they have `arguments` too.
    pub script_path: Option<String>,
    pub files: cheney_files::Grants,
    pub allow_environment: bool,
}

/// The library's part of a machine. Only the library can reach its fields.
pub(crate) struct World {
    pub(super) grants: Grants,
    pub(super) random: Random,
    /// How far standard input has been decoded. The first read makes it.
    pub(super) decoding: Option<Box<Decoding>>,
    /// Whether the user says that each input starts where a saved program left off.
    pub(super) is_input_the_rest: bool,
    /// A small empty buffer, kept so that making a short string needs no `malloc`.
    pub(super) spare_text: String,
}

impl World {
    pub fn new(grants: Grants, random: Random) -> World {
        World {
            grants,
            random,
            decoding: None,
            is_input_the_rest: false,
            spare_text: String::new(),
        }
    }

    /// The generator of `math.random`, whose state is saved, forked and rolled back with a program.
    pub fn random(&self) -> &Random {
        &self.random
    }

    pub fn random_mut(&mut self) -> &mut Random {
        &mut self.random
    }

    /// Replaces what `os.args` gives.
    pub fn set_arguments(&mut self, arguments: Vec<String>) {
        self.grants.arguments = Some(arguments);
    }

    /// Replaces what `os.scriptPath` gives.
    pub fn set_script_path(&mut self, path: Option<String>) {
        self.grants.script_path = path;
    }

    /// What `clock` gives now, if it has been granted.
    pub fn read_clock(&mut self) -> Option<f64> {
        self.grants.clock.as_mut().map(|clock| clock())
    }

    /// Adds to what `clock` gives from now on, if it has been granted.
    pub fn advance_clock(&mut self, seconds: f64) {
        if let Some(mut clock) = self.grants.clock.take() {
            self.grants.clock = Some(Box::new(move || clock() + seconds));
        }
    }
}
