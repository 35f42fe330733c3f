//! From an importer's pointers to references.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use crate::{Result, ensure};

/// More values than this in one call is taken for a garbled count.
const MOST_VALUES: usize = 1 << 24;

#[inline(always)]
pub fn check<T>(pointer: *const T, name: &str) -> Result {
    ensure!(!pointer.is_null() && pointer.is_aligned(), "{name} is NULL or misaligned");
    Ok(())
}

#[inline(always)]
fn check_array<T>(pointer: *const T, count: usize, name: &str) -> Result {
    ensure!(count <= MOST_VALUES, "{name} has {count} elements, past the limit of {MOST_VALUES}");
    check(pointer, name)
}

/// With a count of 0 the pointer is not looked at, since importers pass anything then.
#[inline(always)]
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(pointer, count, name)?;
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

#[inline(always)]
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, count, name)?;
    Ok(unsafe { std::slice::from_raw_parts_mut(pointer, count) })
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    check(pointer, name)?;
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}
