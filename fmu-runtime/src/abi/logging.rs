//! Connects the log to an importer's callback, and to `SetDebugLogging`.

use std::ffi::CString;

use super::pointers::{slice, text};
use super::types::{Handle, Logger, Status, Text};
use crate::error::Result;
use crate::instance::Instance;
use crate::instance::log::{Category, Log};

/// A log that hands `send` the importer's environment, a status, a category and a message.
pub fn log_with(
    environment: Handle,
    logging_on: bool,
    send: impl Fn(Handle, Status, Text, &str) + Send + Sync + 'static,
) -> Log {
    // A pointer is not `Send`, but the standard lets an instance move between threads.
    let environment = environment.expose_provenance();
    let sink = move |category: Category, message: &str| {
        let status = match category {
            Category::Events => Status::Ok,
            Category::Warnings => Status::Warning,
            Category::Discards => Status::Discard,
            Category::Errors => Status::Error,
            Category::Fatal => Status::Fatal,
        };
        let environment = std::ptr::with_exposed_provenance_mut(environment);
        send(environment, status, c_string(category.name()).as_ptr(), message);
    };
    Log::new(sink, logging_on)
}

/// A log for FMI 3's callback.
pub unsafe fn log_to(callback: Logger, environment: Handle, logging_on: bool) -> Log {
    log_with(environment, logging_on, move |environment, status, category, message| {
        if let Some(callback) = callback {
            unsafe { callback(environment, status, category, c_string(message).as_ptr()) };
        }
    })
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub unsafe fn switch(
    instance: &mut Instance,
    on: bool,
    categories: *const Text,
    count: usize,
) -> Result {
    let names = unsafe { slice(categories, count, "categories") }?.iter();
    let names = names.map(|&name| unsafe { text(name, "a category") });
    let names = names.collect::<Result<Vec<_>>>()?;
    instance.host.log.switch(on, &names.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}
