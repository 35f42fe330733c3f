//! Where a table's file is read from: an instance's resources, or the copy in the library.

use std::cell::RefCell;
#[cfg(not(target_family = "wasm"))]
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::{Arc, OnceLock};

#[cfg(target_family = "wasm")]
use super::c_file::File;
use super::csv_file::{Layout, MOST_BYTES, Numbers, parse};
use super::interpolation::Points;
use crate::error::{Error, Result};

/// One use of [`table!`](crate::table).
pub struct Source {
    package: &'static str,
    file: &'static str,
    built_in: &'static [u8],
    layout: Layout,
    /// Called through here, so that a library without tables holds no CSV reader.
    read: fn(&Self, Option<&Path>) -> Result<Numbers>,
    /// For Rust callers, who have no instance.
    shared: OnceLock<Numbers>,
}

/// Registers a table, so that each instance loads it.
pub struct Listed(pub &'static Source);

inventory::collect!(Listed);

/// The tables of one instance.
#[derive(Clone)]
pub struct Loaded(Arc<[(&'static Source, Numbers)]>);

thread_local! {
    // A plant is `Copy`, and so can't own its tables. It finds its instance's here.
    static CURRENT: ManuallyDrop<RefCell<Option<Loaded>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

impl Source {
    #[doc(hidden)]
    pub const fn new(
        package: &'static str,
        file: &'static str,
        built_in: &'static [u8],
        layout: Layout,
    ) -> Self {
        Self { package, file, built_in, layout, read: Self::read_from, shared: OnceLock::new() }
    }

    fn read_from(&self, folder: Option<&Path>) -> Result<Numbers> {
        let Some(path) = folder.map(|folder| folder.join(self.file)) else {
            return parse(&format!("resources/{}", self.file), self.built_in, self.layout);
        };
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::new(format_args!("can't read {}: {error}", path.display())))?;
        parse(&path.to_string_lossy(), &bytes, self.layout)
    }

    pub(super) fn with_points<R>(&self, work: impl FnOnce(Points) -> R) -> R {
        CURRENT.with(|current| {
            let current = current.borrow();
            let mut loaded = current.iter().flat_map(|loaded| loaded.0.iter());
            let numbers = loaded.find(|(source, _)| std::ptr::eq(*source, self)).map(|it| &it.1);
            let read = || (self.read)(self, None).unwrap_or_else(|error| panic!("{error}"));
            work(numbers.unwrap_or_else(|| self.shared.get_or_init(read)).points())
        })
    }
}

/// One that can't be read is there too, so that the user hears of it.
fn is_there(path: &Path) -> bool {
    File::open(path)
        .err()
        .is_none_or(|error| !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

impl Loaded {
    /// Reads every table, if there are any. The resources, if their path is not empty, hold the
    /// files of `package`, and may hold another package's in a folder of its name.
    pub fn read(package: &str, resources: &Path) -> Result<Option<Self>> {
        let read = |&Listed(source): &Listed| {
            let is_own = source.package == package;
            let folder = resources.join(if is_own { "" } else { source.package });
            let is_given = !resources.as_os_str().is_empty()
                && (is_own || is_there(&folder.join(source.file)));
            Ok((source, (source.read)(source, is_given.then_some(&folder))?))
        };
        let tables: Vec<_> = inventory::iter.into_iter().map(read).collect::<Result<_>>()?;
        Ok((!tables.is_empty()).then(|| Self(tables.into())))
    }

    /// Makes these the tables that lookups use, until the result is dropped.
    pub fn enter(&self) -> impl Drop + use<> {
        struct Restore(Option<Loaded>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.with(|current| current.replace(self.0.take()));
            }
        }
        Restore(CURRENT.with(|current| current.replace(Some(self.clone()))))
    }
}
