//! A file as a source FMU reads it, through C's `fopen`. One is open at a time.
#![allow(unsafe_code, reason = "it declares functions of C, none of which writes to memory")]

use std::ffi::{CString, c_char};
use std::io::{ErrorKind, Read, Result};
use std::path::Path;

/// What stands for the byte after the last. A higher number is an error.
const END: u32 = 256;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn open_file(path: *const c_char) -> bool;
    safe fn next_byte() -> u32;
    safe fn close_file();
}

pub struct File(());

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let path = CString::new(path.as_os_str().as_encoded_bytes())?;
        if open_file(path.as_ptr()) { Ok(Self(())) } else { Err(ErrorKind::NotFound.into()) }
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        for (count, place) in buffer.iter_mut().enumerate() {
            match next_byte() {
                END => return Ok(count),
                other => *place = other.try_into().map_err(|_| ErrorKind::Other)?,
            }
        }
        Ok(buffer.len())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        close_file();
    }
}
