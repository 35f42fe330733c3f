//! Messages from an FMU.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};

use super::Status;
use super::api::{Handle, Text};

/// A chatty FMU may not fill the memory within one call.
const MOST_KEPT: usize = 1000;
/// An FMU that warns at every step may not bury all else. Further warnings are only counted.
const MOST_WARNINGS_SHOWN: u64 = 10;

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

/// Shows on standard error what an instance says in calls that succeed.
#[derive(Default)]
pub struct Printer {
    warnings: u64,
}

impl Printer {
    pub fn print(&mut self, function: &str, status: Status, messages: &[Message]) {
        if status == Status::Warning && messages.is_empty() {
            self.line(status, &format!("{function} logged no reason"));
        }
        messages.iter().for_each(|it| self.line(Status::from_c(it.status), &it.text));
    }

    fn line(&mut self, status: Status, text: &str) {
        self.warnings += u64::from(status == Status::Warning);
        if status != Status::Warning || self.warnings <= MOST_WARNINGS_SHOWN {
            eprintln!("[{status:?}] {text}");
        }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        if self.warnings > MOST_WARNINGS_SHOWN {
            eprintln!("[Warning] and {} more warnings", self.warnings - MOST_WARNINGS_SHOWN);
        }
    }
}

/// `text` must be NULL or a C string.
pub unsafe fn copy_text(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: The caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}
