//! Lets a library that was linked against a new glibc load on an old one.
//!
//! The linker ties each symbol to its newest version. Rust's standard library needs none of those, so
//! the ties are cut. The runtime's feature `old-glibc` supplies the two functions that were missing.

use std::collections::HashSet;

use anyhow::{Context, Result};
use elf::ElfBytes;
use elf::abi::{SHT_GNU_VERNEED, SHT_GNU_VERSYM, STB_WEAK, VER_NDX_GLOBAL};
use elf::endian::LittleEndian;
use test_harness::Glibc;

/// These have always been there. They got new versions when they moved from libpthread to libc, or
/// dropped an old way to report errors. So did the mathematical ones for `float`, which end in `f`.
const RENEWED: [&str; 22] = [
    "pthread_key_create",
    "pthread_key_delete",
    "pthread_getspecific",
    "pthread_setspecific",
    "exp",
    "exp2",
    "exp10",
    "log",
    "log2",
    "log10",
    "pow",
    "hypot",
    "fmod",
    "remainder",
    "sqrt",
    "acos",
    "asin",
    "atan2",
    "cosh",
    "sinh",
    "acosh",
    "atanh",
];

/// The places of fields in ELF's `Verneed`, which names a shared library, and in `Vernaux`, which names
/// a version that it must have.
const FIRST_VERSION: usize = 8;
const HASH: usize = 0;
const INDEX: usize = 6;
const NAME: usize = 8;
const NEXT: usize = 12;

pub fn untie(library: &mut [u8]) -> Result<()> {
    let file = ElfBytes::<LittleEndian>::minimal_parse(library)?;
    let section = |kind| file.section_headers()?.iter().find(|it| it.sh_type == kind);
    let (Some(ties), Some(needs), Some(table)) =
        (section(SHT_GNU_VERSYM), section(SHT_GNU_VERNEED), file.symbol_version_table()?)
    else {
        return Ok(());
    };
    let (symbols, names) = file.dynamic_symbol_table()?.context("it has no symbols")?;
    let (mut untied, mut kept, mut first_version) = (Vec::new(), HashSet::new(), None);
    for (index, symbol) in symbols.iter().enumerate() {
        let (place, name) =
            (ties.sh_offset as usize + 2 * index, names.get(symbol.st_name as usize)?);
        let version =
            table.get_requirement(index)?.and_then(|it| Glibc::from_version_name(it.name));
        // Rust does without a weak symbol where it is missing.
        let is_optional =
            symbol.st_bind() == STB_WEAK || RENEWED.contains(&name.trim_end_matches('f'));
        if version > Some(Glibc::OLDEST) && is_optional {
            untied.push(place);
        } else {
            kept.insert(half_at(library, place));
        }
        first_version = first_version.or((name == "free").then(|| half_at(library, place)));
    }

    // A version that no symbol is tied to any more becomes that of `free`, which every glibc has.
    let needs = chain(library, needs.sh_offset as usize).into_iter();
    let versions: Vec<_> = needs
        .flat_map(|need| chain(library, need + word_at(library, need + FIRST_VERSION)))
        .collect();
    let entry_of =
        |index| versions.iter().copied().find(|&it| half_at(library, it + INDEX) == index);
    let Some(first) = first_version.and_then(entry_of) else { return Ok(()) };
    let unused =
        untied.iter().map(|&place| half_at(library, place)).filter(|it| !kept.contains(it));
    for entry in unused.filter_map(entry_of).collect::<Vec<_>>() {
        [HASH, NAME]
            .into_iter()
            .for_each(|field| library.copy_within(first + field..first + field + 4, entry + field));
    }
    untied
        .into_iter()
        .for_each(|place| library[place..][..2].copy_from_slice(&VER_NDX_GLOBAL.to_le_bytes()));
    Ok(())
}

/// The places of a list's entries, each of which says how far on the next is.
fn chain(library: &[u8], first: usize) -> Vec<usize> {
    let next =
        |&place: &usize| Some(place + word_at(library, place + NEXT)).filter(|&next| next != place);
    std::iter::successors(Some(first), next).collect()
}

fn half_at(library: &[u8], place: usize) -> u16 {
    u16::from_le_bytes([library[place], library[place + 1]])
}

fn word_at(library: &[u8], place: usize) -> usize {
    usize::from(half_at(library, place)) | usize::from(half_at(library, place + 2)) << 16
}
