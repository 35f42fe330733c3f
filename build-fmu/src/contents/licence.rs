//! documentation/licenses/license.txt.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::plant::Plant;

pub fn text(plant: &Plant) -> Result<String> {
    let package = plant.package;
    let stated = package.license.as_deref().unwrap_or("not stated in its Cargo.toml");
    let mut parts = vec![format!("{} {}\nLicence: {stated}", package.name, package.version)];

    let mut files = Vec::from_iter(package.license_file().map(PathBuf::from));
    for folder in [plant.folder(), plant.workspace.root()] {
        if files.is_empty() {
            files = licence_files(folder)?;
        }
    }
    for file in files {
        parts.push(
            fs::read_to_string(&file).with_context(|| format!("can't read {}", file.display()))?,
        );
    }

    let crates = Vec::from_iter(plant.linked_crates()).join("\n");
    parts.push(format!(
        "The library may hold code from Rust's standard library (MIT OR Apache-2.0) \
         and from:\n\n{crates}\n"
    ));
    Ok(parts.join(&format!("\n\n{}\n\n", "-".repeat(72))))
}

fn licence_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if ["LICENSE", "LICENCE", "COPYING"].iter().any(|start| name.starts_with(start)) {
            files.push(entry.path());
        }
    }
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}
