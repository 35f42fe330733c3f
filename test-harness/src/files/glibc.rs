//! Which glibc a library for Linux needs.

use std::fmt;

use elf::ElfBytes;
use elf::endian::AnyEndian;

/// A version of Linux's C library: 2 and this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(u32);

impl Glibc {
    /// The oldest that Rust supports, which is that of CentOS 7.
    pub const OLDEST: Self = Self(17);

    /// From a symbol's version, such as `GLIBC_2.34`.
    pub fn from_version_name(name: &str) -> Option<Self> {
        Some(Self(name.strip_prefix("GLIBC_2.")?.split('.').next()?.parse().ok()?))
    }

    /// The oldest that the library loads on, from [`Self::OLDEST`] up, and its newest symbols. `None` if it uses no glibc.
    pub fn needed_by(library: &[u8]) -> Option<(Self, Vec<String>)> {
        let file = ElfBytes::<AnyEndian>::minimal_parse(library).ok()?;
        let (versions, (symbols, names)) =
            (file.symbol_version_table().ok()??, file.dynamic_symbol_table().ok()??);
        let tied = symbols.iter().enumerate().filter_map(|(index, symbol)| {
            let version = Self::from_version_name(versions.get_requirement(index).ok()??.name)?;
            Some((version, names.get(symbol.st_name as usize).ok()?))
        });
        let tied: Vec<_> = tied.collect();
        let newest = tied.iter().map(|it| it.0).max()?;
        Some((
            newest.max(Self::OLDEST),
            tied.iter().filter(|it| it.0 == newest).map(|it| it.1.into()).collect(),
        ))
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "2.{}", self.0)
    }
}
