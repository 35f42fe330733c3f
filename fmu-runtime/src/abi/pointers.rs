//! From an importer's pointers to references.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ptr;

use crate::error::Rule;
use crate::error::{Error, Result};

/// A count of this many values in one call is taken to be garbage.
const MOST_VALUES: usize = 1 << 24;

#[inline]
pub fn check<T>(pointer: *const T, name: &str) -> Result {
    if pointer.is_null() || !pointer.is_aligned() { Err(unusable(name, 1)) } else { Ok(()) }
}

#[inline]
fn array<T>(pointer: *const T, count: usize, name: &str) -> Result<*mut [T]> {
    let mut start = pointer.cast_mut();
    // One test for a misaligned pointer and a count past the limit.
    if pointer.is_null() || (pointer.addr() % align_of::<T>()) | (count / MOST_VALUES) != 0 {
        // With a count of 0 any pointer will do, since importers pass anything then.
        if count > 0 {
            return Err(unusable(name, count));
        }
        start = ptr::dangling_mut();
    }
    Ok(ptr::slice_from_raw_parts_mut(start, count))
}

#[cold]
fn unusable(name: &str, count: usize) -> Error {
    if count >= MOST_VALUES {
        return Error::new(format_args!(
            "{name} has {count} elements, but must have fewer than {MOST_VALUES}"
        ))
        .breaking(Rule::WrongCount);
    }
    Error::new(format_args!("{name} is NULL or misaligned")).breaking(Rule::NullPointer)
}

#[inline]
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    Ok(unsafe { &*array(pointer, count, name)? })
}

#[inline]
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [T]> {
    Ok(unsafe { &mut *array(pointer, count, name)? })
}

/// Writes a result through the raw pointer. Importers pass one dummy for all the results that they
/// ignore, and references may not alias.
#[inline]
pub unsafe fn put<T>(pointer: *mut T, value: T, name: &str) -> Result {
    check(pointer, name).map(|()| unsafe { pointer.write(value) })
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    check(pointer, name)?;
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}
