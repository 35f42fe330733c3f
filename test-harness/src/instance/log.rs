//! Messages from an FMU.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};

use super::api::{Handle, Text};

/// A chatty FMU may not fill the memory within one call.
const MOST_KEPT: usize = 1000;

pub struct Message {
    pub environment: usize,
    pub status: c_int,
    pub text: String,
}

thread_local! {
    // Not behind the environment pointer, because some FMUs hand back another one.
    static INBOX: RefCell<Vec<Message>> = const { RefCell::new(Vec::new()) };
}

pub unsafe extern "C" fn receive(environment: Handle, status: c_int, _category: Text, text: Text) {
    // SAFETY: A message is NULL or a C string.
    let text = unsafe { copy_text(text) };
    let _ = INBOX.try_with(|inbox| {
        let mut inbox = inbox.borrow_mut();
        inbox.truncate(MOST_KEPT - 1);
        inbox.push(Message {
            environment: environment.addr(),
            status,
            text: text.replace("##", "#"),
        });
    });
}

/// The messages of the call that this thread has just made.
pub fn take() -> Vec<Message> {
    INBOX.take()
}

/// `text` must be NULL or a C string.
pub unsafe fn copy_text(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: The caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}
