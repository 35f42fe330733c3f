//! `stat64` and `fstat64`, which Rust's standard library calls, and glibc has exported only since 2.33.
//!
//! They are hidden, so that they serve this library alone.

use std::arch::global_asm;
use std::ffi::{c_char, c_int, c_long, c_void};

/// The numbers of the system calls `fstat` and `newfstatat`.
const CALLS: [c_long; 2] = if cfg!(target_arch = "x86_64") { [5, 262] } else { [80, 79] };
const AT_FDCWD: c_long = -100;

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

unsafe extern "C" fn fstat64(file: c_int, status: *mut c_void) -> c_int {
    unsafe { syscall(CALLS[0], c_long::from(file), status) as c_int }
}

unsafe extern "C" fn stat64(path: *const c_char, status: *mut c_void) -> c_int {
    unsafe { syscall(CALLS[1], AT_FDCWD, path, status, 0_usize) as c_int }
}

macro_rules! define {
    ($name:ident by $jump:literal) => {
        global_asm!(
            concat!(".text\n.p2align 2\n.weak ", stringify!($name), "\n.hidden ", stringify!($name)),
            concat!(stringify!($name), ": ", $jump, " {}"),
            sym $name,
        );
    };
    ($name:ident) => {
        #[cfg(target_arch = "x86_64")]
        define!($name by "jmp");
        #[cfg(target_arch = "aarch64")]
        define!($name by "b");
    };
}
define!(fstat64);
define!(stat64);
