//! The one function that is not in the standard.

use std::ffi::c_char;

use super::guard::{contain, silence_panics};
use super::pointers::text;
use super::types::{Boolean, Handle, Status};
use crate::describe::{Layout, describe};
use crate::error::Error;
use crate::export::Export;

/// Calls `receive` once, with the UTF-8 of a package's modelDescription.xml or of an error.
#[cfg_attr(feature = "describe", unsafe(no_mangle))]
pub unsafe extern "C" fn fmuRuntimeDescribe(
    package: *const c_char,
    arrays: Boolean,
    receiver: Handle,
    receive: Option<unsafe extern "C" fn(Handle, *const u8, usize)>,
) -> Status {
    let Some(receive) = receive else { return Status::Error };
    silence_panics();
    let xml = contain(|| {
        let package = unsafe { text(package, "package") }?;
        let export = Export::all().find(|export| export.package == package);
        let export = export.ok_or_else(|| Error::new("it has no fmu_runtime::export! line"))?;
        let layout = if arrays == 0 { Layout::Scalars } else { Layout::Arrays };
        describe(export, layout)?.to_xml().map_err(Error::new)
    });
    let status = if xml.is_ok() { Status::Ok } else { Status::Error };
    let text = xml.unwrap_or_else(|error| error.to_string());
    unsafe { receive(receiver, text.as_ptr(), text.len()) };
    status
}
