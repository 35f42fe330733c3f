//! The package's `resources` folder, which goes into the FMU as it is.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::archive::Files;

/// Hidden files, such as an editor leaves behind, stay out.
pub fn files(package: &Path) -> Result<Files> {
    let (folder, mut files) = (package.join("resources"), Files::new());
    if !folder.exists() {
        return Ok(files);
    }
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_visible) {
        let path = entry?.into_path();
        if path.is_file() {
            let parts: Option<Vec<_>> =
                path.strip_prefix(package)?.iter().map(|it| it.to_str()).collect();
            let name =
                parts.with_context(|| format!("{} has no UTF-8 name", path.display()))?.join("/");
            files.insert(
                name,
                fs::read(&path).with_context(|| format!("can't read {}", path.display()))?,
            );
        }
    }
    Ok(files)
}
