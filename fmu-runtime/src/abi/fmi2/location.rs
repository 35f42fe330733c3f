//! From FMI 2's resource location, which is a URI, to a folder.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::error::{Result, demand};

/// Importers put from one to four slashes after `file:`, and some pass a plain path.
pub fn folder(location: &str) -> Result<PathBuf> {
    let is_file = location.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"));
    if !is_file {
        demand!(
            ResourcePath,
            !location.contains("://"),
            "fmuResourceLocation is {location:?}, but must be a file: URI"
        );
        return Ok(location.into());
    }
    let rest = &location[5..];
    let rest = rest.strip_prefix("//localhost/").unwrap_or(rest);
    let path = percent_decode_str(rest.trim_start_matches('/')).decode_utf8_lossy();
    let root = match path.as_bytes() {
        [_, b':', ..] if cfg!(windows) => "",
        // Without a drive, it starts with the name of a server.
        _ if cfg!(windows) => "//",
        _ => "/",
    };
    Ok(format!("{root}{path}").into())
}

#[cfg(all(test, unix))]
#[test]
fn every_spelling_gives_the_folder() {
    for uri in ["file:/", "file:///", "file:////", "FILE://localhost/"] {
        assert_eq!(folder(&format!("{uri}a%20b/%C3%A9")), Ok("/a b/é".into()));
    }
    assert_eq!(folder("/a%20b"), Ok("/a%20b".into()));
    assert!(folder("ftp://host/a").is_err());
}
