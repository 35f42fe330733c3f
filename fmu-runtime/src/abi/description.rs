//! The functions that `build-fmu` calls. They are not in the standard, nor in a library that ships.

use super::guard::{contain, silence_panics};
use super::pointers::{slice, text};
use super::types::{Boolean, Handle, Status, Text};
use crate::describe::{Layout, describe, review};
use crate::error::{Error, Result};
use crate::instance::backend::Interface;
use crate::instance::export::Export;

type Receive = Option<unsafe extern "C" fn(Handle, *const u8, usize)>;

/// `export!` exports this table in the describing build. Any other build refers to none of it, so the
/// linker drops the code that only the description needs.
#[repr(C)]
pub struct Describer {
    description: unsafe extern "C" fn(Text, Boolean, Boolean, Handle, Receive) -> Status,
    review: unsafe extern "C" fn(
        Text,
        *const *const u8,
        *const usize,
        usize,
        Handle,
        Receive,
    ) -> Status,
}

pub const DESCRIBER: Describer = Describer { description: description_of, review: review_of };

/// Calls `receive` once, with the UTF-8 of a package's modelDescription.xml or of an error.
unsafe extern "C" fn description_of(
    package: Text,
    model_exchange: Boolean,
    arrays: Boolean,
    receiver: Handle,
    receive: Receive,
) -> Status {
    let interface =
        if model_exchange == 0 { Interface::CoSimulation } else { Interface::ModelExchange };
    let layout = if arrays == 0 { Layout::Scalars } else { Layout::Arrays };
    let xml = |export: &Export| describe(export, interface, layout)?.to_xml().map_err(Error::new);
    unsafe { answer(package, receiver, receive, &xml) }
}

/// The same for a review, given serialized states along a run and their sizes. The first line says
/// whether the derivatives and the dependencies are wrong, and each other line is a warning.
unsafe extern "C" fn review_of(
    package: Text,
    states: *const *const u8,
    sizes: *const usize,
    count: usize,
    receiver: Handle,
    receive: Receive,
) -> Status {
    let warnings = |export: &Export| {
        let (states, sizes) =
            unsafe { (slice(states, count, "states")?, slice(sizes, count, "sizes")?) };
        let bytes = states
            .iter()
            .zip(sizes)
            .map(|(&state, &size)| unsafe { slice(state, size, "a state") });
        let found = review(export, &bytes.collect::<Result<Vec<_>>>()?)?;
        Ok(format!(
            "{} {}\n{}",
            found.wrong_derivatives,
            found.wrong_dependencies,
            found.warnings.join("\n")
        ))
    };
    unsafe { answer(package, receiver, receive, &warnings) }
}

unsafe fn answer(
    package: Text,
    receiver: Handle,
    receive: Receive,
    question: &dyn Fn(&Export) -> Result<String>,
) -> Status {
    let Some(receive) = receive else { return Status::Error };
    silence_panics();
    let outcome = contain(|| {
        let package = unsafe { text(package, "package") }?;
        let export = Export::all().find(|export| export.package == package);
        question(export.ok_or_else(|| Error::new("it has no fmu_runtime::export! line"))?)
    });
    let status = if outcome.is_ok() { Status::Ok } else { Status::Error };
    let text = outcome.unwrap_or_else(|error| error.to_string());
    unsafe { receive(receiver, text.as_ptr(), text.len()) };
    status
}
