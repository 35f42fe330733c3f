//! What every entry point does around its work.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::types::{Handle, Status};
use crate::audit::Recorder;
use crate::error::{Error, Kind, Result};
use crate::instance::log::Category;
use crate::instance::{Call, Instance, Mode};

/// Checks the instance and its mode, runs `work`, and turns any failure into a logged error.
#[inline(always)]
pub unsafe fn guard<S: Into<Status>>(
    instance: Handle,
    function: &'static str,
    call: Call,
    work: impl FnOnce(&mut Instance) -> Result<S>,
) -> Status {
    let Some(mut recorder) = Recorder::of(instance.addr(), function) else { return Status::Error };
    let Some(instance) = (unsafe { instance.cast::<Instance>().as_mut() }) else {
        return Status::Error;
    };
    let (interface, mode) = (instance.interface(), instance.mode);
    let outcome = contain(|| {
        recorder.before(instance)?;
        call.check_allowed(interface, mode)?;
        let status = work(instance)?;
        recorder.succeeded(instance, call, mode);
        Ok(status)
    });
    match outcome.inspect_err(|error| recorder.failed(instance, error)) {
        Ok(status) => status.into(),
        Err(error) => fail(instance, function, error),
    }
}

#[cold]
fn fail(instance: &mut Instance, function: &str, error: Error) -> Status {
    let (status, category) = match error.kind() {
        _ if instance.discards(&error) => (Status::Discard, Category::Discards),
        Kind::Fatal => (Status::Fatal, Category::Fatal),
        _ => (Status::Error, Category::Errors),
    };
    if status != Status::Discard {
        instance.mode = Mode::Terminated;
    }
    instance.host.log.write(category, format_args!("{function}: {error}"));
    status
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
    #[cfg(not(target_family = "wasm"))]
    ONCE.call_once(|| panic::set_hook(Box::new(|_| ())));
    #[cfg(target_family = "wasm")]
    ONCE.call_once(|| panic::set_hook(Box::new(super::source_fmu::report_panic)));
}

/// Defines entry points that run under [`guard`], each under one or more names. The first argument
/// is named as the `&mut Instance` that the body sees.
macro_rules! guarded {
    ($(#[$call:ident] fn $($name:ident)|+ ($($arguments:tt)*) $body:block)*) => {$(
        $crate::abi::guard::guarded!(@each $call [$($name)+] ($($arguments)*) $body);
    )*};
    (@each $call:ident [$($name:ident)+] $arguments:tt $body:block) => {$(
        $crate::abi::guard::guarded!(@one $call $name $arguments $body);
    )+};
    (@one $call:ident $name:ident ($instance:ident $(, $argument:ident: $type:ty)* $(,)?) $body:block) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            $instance: $crate::abi::types::Handle,
            $($argument: $type),*
        ) -> $crate::abi::types::Status {
            let call = $crate::instance::Call::$call;
            let work = |$instance: &mut $crate::instance::Instance| -> $crate::error::Result<_> { $body };
            unsafe { $crate::abi::guard::guard($instance, stringify!($name), call, work) }
        }
    };
}
pub(super) use guarded;
