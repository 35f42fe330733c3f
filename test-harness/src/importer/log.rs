//! Takes an FMU's messages, from whichever thread, to the instance that they belong to.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::api::{Handle, Text};

/// A chatty FMU may not fill the memory within one call.
const MOST_KEPT: usize = 1000;

pub struct Message {
    pub status: c_int,
    pub text: String,
    /// Whether it came with its instance's environment pointer.
    pub is_addressed: bool,
}

struct Inbox {
    names: Arc<HashMap<String, String>>,
    messages: Mutex<Vec<Message>>,
    has_mail: AtomicBool,
}

type Listener = Box<dyn Fn(Option<&str>) + Send>;

/// The environment pointer is looked up here and never followed, as some FMUs hand back another.
static INBOXES: Mutex<Vec<Arc<Inbox>>> = Mutex::new(Vec::new());
static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);
/// How many instances want the messages whose status is OK.
static DEBUGGED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The environment of the instance that this thread called last.
    static CALLED: Cell<usize> = const { Cell::new(0) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows `listener` each message as it comes, and `None` when the call that it came in has returned.
/// A process that watches over this one then has the last words of an FMU that crashes.
pub fn overhear(listener: impl Fn(Option<&str>) + Send + 'static) {
    *lock(&LISTENER) = Some(Box::new(listener));
}

/// One instance's end of the log.
pub struct Mailbox {
    inbox: Arc<Inbox>,
    debugs: bool,
}

impl Mailbox {
    pub fn new(names: Arc<HashMap<String, String>>, debugs: bool) -> Self {
        let inbox = Arc::new(Inbox { names, messages: Mutex::default(), has_mail: false.into() });
        lock(&INBOXES).push(inbox.clone());
        DEBUGGED.fetch_add(debugs.into(), Ordering::Relaxed);
        Self { inbox, debugs }
    }

    pub fn environment(&self) -> Handle {
        Arc::as_ptr(&self.inbox).cast_mut().cast()
    }

    /// Comes before each call.
    #[inline]
    pub fn expect(&self) {
        CALLED.set(self.environment().addr());
    }

    #[inline]
    pub fn has_mail(&self) -> bool {
        self.inbox.has_mail.load(Ordering::Acquire)
    }

    pub fn take(&self) -> Vec<Message> {
        if self.inbox.has_mail.swap(false, Ordering::AcqRel) {
            lock(&LISTENER).iter().for_each(|listener| listener(None));
        }
        std::mem::take(&mut lock(&self.inbox.messages))
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        lock(&INBOXES).retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        DEBUGGED.fetch_sub(self.debugs.into(), Ordering::Relaxed);
    }
}

pub fn is_wanted(status: c_int) -> bool {
    status != 0 || DEBUGGED.load(Ordering::Relaxed) > 0
}

/// FMI 3's logger.
pub unsafe extern "C" fn receive(environment: Handle, status: c_int, _category: Text, text: Text) {
    if is_wanted(status) {
        // SAFETY: A message is NULL or a C string.
        deliver(environment, status, &unsafe { copy_text(text) });
    }
}

pub fn deliver(environment: Handle, status: c_int, text: &str) {
    let inboxes = lock(&INBOXES);
    let at = |address| inboxes.iter().find(|inbox| Arc::as_ptr(inbox).addr() == address);
    let addressed = at(environment.addr());
    let Some(inbox) = addressed.or_else(|| at(CALLED.try_with(Cell::get).ok()?)).or(inboxes.last())
    else {
        return;
    };
    let text = with_names(text.trim_end(), &inbox.names);
    lock(&LISTENER).iter().for_each(|listener| listener(Some(&text)));
    let mut messages = lock(&inbox.messages);
    messages.truncate(MOST_KEPT - 1);
    messages.push(Message { status, text, is_addressed: addressed.is_some() });
    inbox.has_mail.store(true, Ordering::Release);
}

/// `#12#` is the variable with that reference, and `##` is `#`.
fn with_names(mut text: &str, names: &HashMap<String, String>) -> String {
    let mut resolved = String::new();
    while let Some((before, after)) = text.split_once('#') {
        let named = after.split_once('#').and_then(|(key, rest)| match key {
            "" => Some(("#", rest)),
            _ => Some((names.get(key)?, rest)),
        });
        let meaning;
        (meaning, text) = named.unwrap_or(("#", after));
        resolved.extend([before, meaning]);
    }
    resolved + text
}

/// `text` must be NULL or a C string.
pub unsafe fn copy_text(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: The caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}
