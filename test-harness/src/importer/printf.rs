//! FMI 2's logger, which takes its message as `printf` does.
//!
//! Stable Rust can't define such a function. This one takes as many words and floats as a message
//! could have, from wherever the platform passes them, and hands them on in order. `snprintf` reads
//! only those that the format names.
#![allow(clippy::too_many_arguments)]

use std::ffi::{c_char, c_int};
use std::io::{PipeWriter, Read};

use super::api::{Handle, Text};
use super::log::{copy_text, deliver, is_wanted};

const MOST_WORDS: usize = 16;
const MOST_FLOATS: usize = 8;
const MOST_BYTES: usize = 8192;
/// Whether a float takes the place of a word, rather than a register of its own.
const FLOATS_ARE_WORDS: bool =
    cfg!(any(windows, all(target_vendor = "apple", target_arch = "aarch64")));

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    #[cfg_attr(windows, link_name = "_snprintf")]
    fn snprintf(buffer: *mut c_char, size: usize, format: Text, ...) -> c_int;
}

/// Apple's ARM passes all of them on the stack, so the three registers that are left go unused.
#[rustfmt::skip]
pub unsafe extern "C" fn receive(
    environment: Handle, _name: Text, status: c_int, _category: Text, format: Text,
    #[cfg(all(target_vendor = "apple", target_arch = "aarch64"))] _: usize,
    #[cfg(all(target_vendor = "apple", target_arch = "aarch64"))] _: usize,
    #[cfg(all(target_vendor = "apple", target_arch = "aarch64"))] _: usize,
    w0: usize, w1: usize, w2: usize, w3: usize, w4: usize, w5: usize, w6: usize, w7: usize,
    w8: usize, w9: usize, wa: usize, wb: usize, wc: usize, wd: usize, we: usize, wf: usize,
    f0: f64, f1: f64, f2: f64, f3: f64, f4: f64, f5: f64, f6: f64, f7: f64,
) {
    if !is_wanted(status) {
        return;
    }
    // SAFETY: A message is NULL or a C string.
    let raw = unsafe { copy_text(format) };
    let words = [w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, wa, wb, wc, wd, we, wf];
    if !raw.contains('%') || !fits(&raw, &words) {
        return deliver(environment, status, &raw);
    }
    let mut buffer = [0; MOST_BYTES];
    // SAFETY: The buffer keeps its last zero, and the format names no more than is passed on.
    let text = unsafe {
        snprintf(
            buffer.as_mut_ptr(), MOST_BYTES - 1, format,
            w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, wa, wb, wc, wd, we, wf,
            f0, f1, f2, f3, f4, f5, f6, f7,
        );
        copy_text(buffer.as_ptr())
    };
    deliver(environment, status, &text);
}

/// Whether the format's conversions are all plain, and have arguments. Many FMUs forget to
/// escape a message such as "50%slower", which is then shown as it is.
fn fits(format: &str, words: &[usize; MOST_WORDS]) -> bool {
    let (format, mut used_words, mut floats) = (format.replace("%%", ""), 0, 0);
    for (at, _) in format.match_indices('%') {
        let conversion = &format[at + 1..];
        let rest = conversion
            .trim_start_matches(|it: char| it.is_ascii_digit() || "-+#.*hlzjt".contains(it));
        used_words += conversion[..conversion.len() - rest.len()].matches('*').count();
        let mut letters = rest.chars();
        let (letter, is_in_word) =
            (letters.next(), letters.next().is_some_and(char::is_alphabetic));
        if is_in_word && format[..at].ends_with(|it: char| it.is_ascii_digit()) {
            return false;
        }
        let place = used_words + if FLOATS_ARE_WORDS { floats } else { 0 };
        match letter {
            Some('s') if words.get(place).is_some_and(|&it| is_text(it)) => used_words += 1,
            Some('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c' | 'p') => used_words += 1,
            Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A') => floats += 1,
            _ => return false,
        }
    }
    floats <= MOST_FLOATS && used_words + floats <= MOST_WORDS
}

/// Whether an address has readable bytes up to a zero. It may be whatever was left in a register.
fn is_text(address: usize) -> bool {
    // Writing to a pipe lets the system touch the memory, and fail where this process would crash.
    let Ok((mut reader, writer)) = std::io::pipe() else { return false };
    (address..).take(MOST_BYTES).try_for_each(|address| {
        let mut byte = [0];
        let is_read = copy_byte(&writer, address) && reader.read_exact(&mut byte).is_ok();
        if is_read && byte != [0] { Ok(()) } else { Err(is_read) }
    }) != Err(false)
}

#[cfg(unix)]
fn copy_byte(pipe: &PipeWriter, address: usize) -> bool {
    unsafe extern "C" {
        fn write(file: c_int, bytes: usize, count: usize) -> isize;
    }
    // SAFETY: The system checks the address.
    unsafe { write(std::os::fd::AsRawFd::as_raw_fd(pipe), address, 1) == 1 }
}

#[cfg(windows)]
fn copy_byte(pipe: &PipeWriter, address: usize) -> bool {
    unsafe extern "system" {
        fn WriteFile(
            file: Handle,
            bytes: usize,
            count: u32,
            written: &mut u32,
            overlapped: usize,
        ) -> c_int;
    }
    // SAFETY: The system checks the address.
    unsafe {
        WriteFile(std::os::windows::io::AsRawHandle::as_raw_handle(pipe), address, 1, &mut 0, 0)
            != 0
    }
}
