//! Making the library's own kinds of object again, for a saved state.

use crate::saving::Remaker;

#[cfg(feature = "regex")]
pub(crate) static REMAKER: Remaker = Remaker {
    regex: super::regex::remake::regex,
    found: super::regex::remake::found,
    open_file: super::lines::remake,
};

/// A valid state that holds a regex also names `Regex`, so it is refused before these are called.
#[cfg(not(feature = "regex"))]
pub(crate) static REMAKER: Remaker = {
    fn refuse() -> crate::runtime::Fault {
        crate::runtime::Fault::runtime("This build has no regexes.")
    }
    Remaker {
        regex: |_, _| Err(refuse()),
        found: |_, _, _| Err(refuse()),
        open_file: super::lines::remake,
    }
};
