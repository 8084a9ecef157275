//! The file in which a host's declarations are kept.

use serde::{Deserialize, Serialize};

use super::{Declarations, Names};

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with a version")]
struct Contents {
    version: u32,
    #[serde(default)]
    builtins: Names,
    #[serde(default)]
    globals: Names,
    #[serde(default)]
    types: Names,
}

/// Read first, since the other fields of another version may be anything.
#[derive(Deserialize)]
#[serde(expecting = "an object with a version")]
struct Header {
    version: u32,
}

impl Declarations {
    /// The text of a file of these declarations. Names are sorted, so that the file changes little.
    pub fn into_json(self) -> String {
        let Declarations { builtins, globals, types } = self;
        let contents = Contents { version: VERSION, builtins, globals, types };
        serde_json::to_string_pretty(&contents).expect("it is plain data") + "\n"
    }

    /// Reads the text of a file of declarations.
    ///
    /// # Errors
    ///
    /// Gives a phrase that says what is wrong, and where.
    pub fn from_json(text: &str) -> Result<Declarations, String> {
        let Header { version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if version != VERSION {
            return Err(format!("it has version {version}, and only {VERSION} can be read"));
        }
        let Contents { builtins, globals, types, .. } =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        Ok(Declarations { builtins, globals, types })
    }
}
