//! What a source FMU's C code needs of the plant, besides the functions of FMI.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::panic::PanicHookInfo;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Ends the instance, since a panic can't unwind here.
    fn panicked(message: *const u8, length: usize) -> !;
}

pub fn report_panic(panic: &PanicHookInfo) {
    let message = panic.payload_as_str().unwrap_or("no message");
    unsafe { panicked(message.as_ptr(), message.len()) }
}

/// Gives room for a copy of an argument, in place of a smaller one or of NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmuReplaceBuffer(old: *mut u8, old_size: usize, size: usize) -> *mut u8 {
    let layout = |size| Layout::from_size_align(size, 8).expect("its size is limited");
    if !old.is_null() {
        unsafe { dealloc(old, layout(old_size)) };
    }
    let new = unsafe { alloc(layout(size)) };
    if new.is_null() { handle_alloc_error(layout(size)) } else { new }
}
