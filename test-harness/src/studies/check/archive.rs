//! The rules for the zip file and its layout.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, ensure};
use zip::CompressionMethod;

use super::verdict::skip_unless;
use crate::importer::archive;

/// Version 2.0 of the zip format. ZIP64 needs 4.5.
const LATEST_VERSION: u8 = 20;

pub fn rules(path: &Path, is_fmi2: bool) -> Result<String> {
    skip_unless(!path.is_dir(), "this is an unpacked FMU")?;
    ensure!(path.extension().is_some_and(|it| it == "fmu"), "its name does not end in .fmu");
    let (mut archive, mut names) = (archive::open(path)?, Vec::new());
    let mut file = File::open(path)?;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let plain =
            [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&entry.compression());
        ensure!(
            plain && !entry.encrypted(),
            "{name} is neither stored nor deflated, or is encrypted"
        );
        for field in [entry.header_start() + 4, entry.central_header_start() + 6] {
            let version = byte_at(&mut file, field)?;
            let spelt = format!("{}.{}", version / 10, version % 10);
            ensure!(
                version <= LATEST_VERSION,
                "{name} needs zip {spelt} to extract, as ZIP64 does, and not 2.0"
            );
        }
        ensure!(!entry.is_symlink(), "{name} is a link");
        ensure!(!name.contains('\\'), "{name} has a backslash");
        let relative =
            !name.starts_with('/') && name.split('/').all(|part| part != "." && part != "..");
        ensure!(relative, "{name} is not a plain relative path");
        names.push(name);
    }
    let has =
        |start: &str| names.iter().any(|name| name.starts_with(start) && !name.ends_with('/'));
    ensure!(has("modelDescription.xml"), "there is no modelDescription.xml at its root");
    ensure!(has("binaries/") || has("sources/"), "it has neither binaries nor sources");
    for (present, needed) in [
        ("documentation/licenses/", "documentation/licenses/license."),
        ("documentation/diagram.svg", "documentation/diagram.png"),
        ("terminalsAndIcons/icon.svg", "terminalsAndIcons/icon.png"),
        ("sources/", "sources/buildDescription.xml"),
    ] {
        ensure!(is_fmi2 || !has(present) || has(needed), "it has {present}, which needs {needed}");
    }
    Ok(format!("{} entries follow the layout and zip rules", names.len()))
}

fn byte_at(file: &mut File, offset: u64) -> Result<u8> {
    let mut byte = [0];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut byte)?;
    Ok(byte[0])
}
