//! documentation/licenses/license.txt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use cargo_metadata::Package;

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

    let (mut crates, mut holders) = (String::new(), BTreeMap::<_, Vec<_>>::new());
    for Package { name, version, license, manifest_path, .. } in plant.linked_crates() {
        crates +=
            &format!("{name} {version}: {}\n", license.as_deref().unwrap_or("no licence stated"));
        for file in licence_files(manifest_path.with_file_name("").as_std_path())? {
            let text = String::from_utf8_lossy(&fs::read(file)?).trim().to_owned();
            holders.entry(text).or_default().push(name.as_str());
        }
    }
    parts.push(format!(
        "The library and any sources may hold code from Rust's standard library \
         (MIT OR Apache-2.0, by the Rust Project Developers) and from:\n\n{crates}"
    ));
    parts.extend(
        holders.iter().map(|(text, names)| format!("For {}:\n\n{text}\n", names.join(", "))),
    );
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
