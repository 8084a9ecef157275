//! Converts between the protocol's URIs and paths.

use std::path::{MAIN_SEPARATOR, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The path that a `file:` URI names.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    let host = uri.authority().map_or("", |authority| authority.as_str());
    Some(match host {
        // On Windows a path is written `/C:/folder`.
        "" | "localhost" if cfg!(windows) => path.trim_start_matches('/').into(),
        "" | "localhost" => path.into_owned().into(),
        _ => format!("//{host}{path}").into(),
    })
}

/// The URI of an absolute path.
pub fn uri_of(path: &str) -> Option<Uri> {
    // A canonical path on Windows has a prefix that URIs don't.
    let path = match path.strip_prefix(r"\\?\") {
        Some(rest) => {
            rest.strip_prefix("UNC").map_or(format!("/{rest}"), |share| format!("/{share}"))
        }
        None => path.to_owned(),
    };
    let path = path.replace(MAIN_SEPARATOR, "/");
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}
