//! The model that is described.

use std::path::PathBuf;

use crate::audit::CREATE_MODEL;
use crate::error::Result;
use crate::instance::backend::{Backend, Interface, Origin};
use crate::instance::export::Export;

/// The model with its start values, and with the tables that are built into the library.
pub fn built_in(export: &Export, interface: Interface) -> Result<Box<dyn Backend>> {
    CREATE_MODEL(export, &Origin { package: export.package, interface, resources: PathBuf::new() })
}
