//! Asks a built library about its plant, through C alone, so that it may come from any Rust version.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call has its C signature beside it")]

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::plant::Layout;
use crate::variant::Interface;

type Handle = *mut c_void;
type Text = *const c_char;

/// Calls a C function by name, with the types of its arguments and result.
macro_rules! call {
    ($library:expr, $name:tt ($($value:expr => $type:ty),*) -> $result:ty) => {
        unsafe { $library.0.get::<unsafe extern "C" fn($($type),*) -> $result>($name)?($($value),*) }
    };
}

type Receive = unsafe extern "C" fn(*mut Vec<u8>, *const u8, usize);

unsafe extern "C" fn receive(text: *mut Vec<u8>, bytes: *const u8, count: usize) {
    unsafe { (*text).extend(std::slice::from_raw_parts(bytes, count)) };
}

fn answer(status: c_int, text: Vec<u8>) -> Result<String> {
    let text = String::from_utf8(text)?;
    ensure!(status == 0, "{text}");
    Ok(text)
}

pub struct Library(libloading::Library);

impl Library {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self(unsafe { libloading::Library::new(path) }?))
    }

    pub fn exports(&self, function: &str) -> bool {
        unsafe { self.0.get::<Handle>(function) }.is_ok()
    }

    /// The text of modelDescription.xml, for FMI 3.
    pub fn describe(&self, package: &str, interface: Interface, layout: Layout) -> Result<String> {
        ensure!(self.exports("fmuRuntimeDescribe"), "it has no fmu_runtime::export! line");
        let function = match interface {
            Interface::CoSimulation => "fmuRuntimeDescribe",
            Interface::ModelExchange => "fmuRuntimeDescribeModelExchange",
        };
        let (package, mut text) = (CString::new(package)?, Vec::new());
        let status = call!(self, function(
            package.as_ptr() => Text,
            layout == Layout::Arrays => bool,
            &mut text => *mut Vec<u8>,
            receive => Receive
        ) -> c_int);
        answer(status, text)
    }

    /// A line for each warning about the plant, given serialized states along a run.
    pub fn review(&self, package: &str, states: &[Vec<u8>]) -> Result<String> {
        // A plant may depend on a runtime from before there were reviews.
        if !self.exports("fmuRuntimeReview") {
            return Ok(String::new());
        }
        let (starts, sizes): (Vec<_>, Vec<_>) =
            states.iter().map(|it| (it.as_ptr(), it.len())).unzip();
        let (package, mut text) = (CString::new(package)?, Vec::new());
        let status = call!(self, "fmuRuntimeReview"(
            package.as_ptr() => Text,
            starts.as_ptr() => *const *const u8, sizes.as_ptr() => *const usize, states.len() => usize,
            &mut text => *mut Vec<u8>, receive => Receive
        ) -> c_int);
        answer(status, text)
    }
}
