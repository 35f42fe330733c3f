//! externalDependencies.txt: the shared libraries that an importer's system must have.

use anyhow::Result;
use elf::ElfBytes;
use elf::endian::AnyEndian;
use test_harness::Glibc;

use crate::archive::Files;

/// `None` without a library for Linux. Those for Windows and macOS use only what is always there.
pub fn text(files: &Files) -> Result<Option<String>> {
    let mut text = String::new();
    for (path, library) in files.iter().filter(|(path, _)| path.ends_with(".so")) {
        let glibc = Glibc::needed_by(library).map_or(Glibc::OLDEST, |it| it.0);
        text +=
            &format!("{path} needs glibc {glibc} or later, and these libraries from the system:\n");
        needed(library)?.iter().for_each(|name| text += &format!("  {name}\n"));
    }
    if text.contains("libgcc_s") {
        text += "\nlibgcc_s is in the package libgcc-s1 on Debian and Ubuntu, and libgcc on Fedora.\n\
                 A library that is built with `build-fmu --target` does without it.\n";
    }
    Ok((!text.is_empty()).then_some(text))
}

fn needed(library: &[u8]) -> Result<Vec<&str>> {
    let tables = ElfBytes::<AnyEndian>::minimal_parse(library)?.find_common_data()?;
    let names = tables.dynsyms_strs.unwrap_or_default();
    let entries = tables.dynamic.into_iter().flatten().filter(|it| it.d_tag == elf::abi::DT_NEEDED);
    entries.map(|entry| Ok(names.get(entry.d_val() as usize)?)).collect()
}
