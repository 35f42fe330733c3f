//! What every entry point does around its work.

use std::any::Any;
use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::types::{FullStatus, Handle, Logger, Status};
use crate::error::{Error, Result};
use crate::instance::{Call, Instance, Mode};
use crate::log::{Category, Log};

/// Checks the instance and its mode, runs `work`, and turns any failure into a logged error.
#[inline]
pub unsafe fn guard(
    instance: Handle,
    function: &str,
    call: Call,
    work: impl FnOnce(&mut Instance) -> Result,
) -> Status {
    let Some(instance) = (unsafe { instance.cast::<Instance>().as_mut() }) else {
        return Status::Error;
    };
    match contain(|| call.check_allowed_in(instance.mode).and_then(|()| work(instance))) {
        Ok(()) => Status::Ok,
        Err(error) => fail(instance, function, error),
    }
}

#[cold]
fn fail(instance: &mut Instance, function: &str, error: Error) -> Status {
    instance.mode = Mode::Terminated;
    instance.host.log.error(format_args!("{function}: {error}"));
    Status::Error
}

/// Turns a panic into an error, since unwinding into C would abort the host.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(panic_error(payload)))
}

#[cold]
fn panic_error(payload: Box<dyn Any + Send>) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new(format_args!("the model panicked: {message}"))
}

/// Stops panics from printing. A cdylib has its own copy of std, so the host's hook stays as it is.
pub fn silence_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| panic::set_hook(Box::new(|_| ())));
}

pub unsafe fn log_to<S: From<FullStatus> + 'static>(
    callback: Logger<S>,
    environment: Handle,
    events_on: bool,
) -> Log {
    // As an address it may move between threads, as the standard lets an instance do.
    let environment = environment.expose_provenance();
    let send = move |category: Category, message: &str| {
        let status = S::from(match category {
            Category::Events => FullStatus::Ok,
            Category::Warnings => FullStatus::Warning,
            Category::Errors => FullStatus::Error,
        });
        let environment = std::ptr::with_exposed_provenance_mut(environment);
        let c_string = |text: &str| CString::new(text.replace('\0', " ")).unwrap_or_default();
        let (category, message) = (c_string(category.name()), c_string(message));
        if let Some(callback) = callback {
            unsafe { callback(environment, status, category.as_ptr(), message.as_ptr()) };
        }
    };
    Log::new(send, events_on)
}

/// Defines entry points that run under [`guard`]. The first argument is named as the
/// `&mut Instance` that the body sees.
macro_rules! guarded {
    ($(
        #[$call:ident]
        fn $name:ident($instance:ident $(, $argument:ident: $type:ty)* $(,)?) $body:block
    )*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            $instance: $crate::faces::types::Handle,
            $($argument: $type),*
        ) -> $crate::faces::types::Status {
            let call = $crate::instance::Call::$call;
            let work = |$instance: &mut $crate::instance::Instance| $body;
            unsafe { $crate::faces::guard::guard($instance, stringify!($name), call, work) }
        }
    )*};
}
pub(super) use guarded;
