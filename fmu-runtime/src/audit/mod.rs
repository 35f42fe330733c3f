//! Holds an importer to the standard, and tries it with faults. Only `build-fmu --audit` builds this.
//!
//! The guard of every call has a [`Recorder`]. An instance refuses most wrong calls itself, and names
//! the rule that they break. Those that it tolerates are found here. Unlike in an ordinary build, the
//! instances of a process know of each other.

mod creation;
mod faults;
mod findings;
mod history;
mod journal;
mod process;
mod recorder;
mod value_log;
mod variables;

pub use creation::CreationRecorder;
pub use recorder::Recorder;

use self::faults::Injector;
use crate::instance::Create;
use crate::instance::export::set_start_values;

/// Adds the `audit.` parameters to a model, and sets those of the harness's scenario.
pub const CREATE_MODEL: Create = |export, origin| {
    let injector = Injector::around((export.create)(origin)?, origin.interface)?;
    let mut backend = export.configure(injector, origin)?;
    set_start_values(&mut *backend, &journal::scenario())?;
    Ok(backend)
};
