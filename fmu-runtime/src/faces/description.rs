//! The functions that are not in the standard. `build-fmu` calls them.

use std::ffi::c_char;

use super::guard::{contain, silence_panics};
use super::pointers::{slice, text};
use super::types::{Boolean, Handle, Status};
use crate::backend::Interface;
use crate::describe::{Layout, describe, review};
use crate::error::{Error, Result};
use crate::export::Export;

pub type Receive = Option<unsafe extern "C" fn(Handle, *const u8, usize)>;

/// Calls `receive` once, with the UTF-8 of a package's modelDescription.xml or of an error.
#[cfg_attr(feature = "describe", unsafe(no_mangle))]
pub unsafe extern "C" fn fmuRuntimeDescribe(
    package: *const c_char,
    arrays: Boolean,
    receiver: Handle,
    receive: Receive,
) -> Status {
    unsafe { answer(package, receiver, receive, &xml(Interface::CoSimulation, arrays)) }
}

/// The same for Model Exchange.
#[cfg_attr(feature = "describe", unsafe(no_mangle))]
#[cfg_attr(not(feature = "describe"), allow(dead_code))]
unsafe extern "C" fn fmuRuntimeDescribeModelExchange(
    package: *const c_char,
    arrays: Boolean,
    receiver: Handle,
    receive: Receive,
) -> Status {
    unsafe { answer(package, receiver, receive, &xml(Interface::ModelExchange, arrays)) }
}

fn xml(interface: Interface, arrays: Boolean) -> impl Fn(&Export) -> Result<String> {
    let layout = if arrays == 0 { Layout::Scalars } else { Layout::Arrays };
    move |export| describe(export, interface, layout)?.to_xml().map_err(Error::new)
}

/// The same with a line for each warning, given serialized states along a run and their sizes.
#[cfg_attr(feature = "describe", unsafe(no_mangle))]
#[cfg_attr(not(feature = "describe"), allow(dead_code))]
unsafe extern "C" fn fmuRuntimeReview(
    package: *const c_char,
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
        Ok(review(export, &bytes.collect::<Result<Vec<_>>>()?)?.join("\n"))
    };
    unsafe { answer(package, receiver, receive, &warnings) }
}

unsafe fn answer(
    package: *const c_char,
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
