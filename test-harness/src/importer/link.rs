//! An instance's handle, and what happens around each call with it.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CString, c_int, c_void};
use std::fmt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, anyhow};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::api::{Api, Callbacks, Function, Handle};
use super::log::{self, Mailbox};
use super::reporter::{Logging, Reporter, say};
use super::{printf, whereabouts};

const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

unsafe extern "C" {
    fn calloc(count: usize, size: usize) -> Handle;
    fn free(memory: Handle);
}

/// Calls an FMI function through a link, and turns its status into a result. The text after the
/// semicolon shows the arguments in the call log.
macro_rules! call {
    ($link:expr, $function:ident($($argument:expr),*)) => {
        call!($link, $function($($argument),*); "")
    };
    ($link:expr, $function:ident($($argument:expr),*); $($shown:tt)+) => {{
        let link = &$link;
        let function = link.api.$function;
        match link.prepare(function) {
            Ok(pointer) => {
                // SAFETY: The instance is live, and each caller's pointers are valid for their counts.
                let status = unsafe { pointer(link.handle.get(), $($argument),*) };
                link.conclude(function.name, status, format_args!($($shown)+))
            }
            Err(error) => Err(error),
        }
    }};
}
pub(crate) use call;

/// `fmi3Status` or `fmi2Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Status {
    Ok,
    Warning,
    Discard,
    Error,
    Fatal,
}

impl Status {
    fn from_c(status: c_int) -> Self {
        let known = [Self::Ok, Self::Warning, Self::Discard, Self::Error];
        known.get(status as usize).copied().unwrap_or(Self::Fatal)
    }
}

/// An FMI function that failed. Find it in an error with `downcast_ref`.
#[derive(Debug, thiserror::Error)]
#[error("{function} returned {status:?}: {}", reason.as_deref().unwrap_or("the FMU logged no reason"))]
pub struct CallError {
    /// The function's name.
    pub function: &'static str,
    /// What it returned.
    pub status: Status,
    /// What the FMU logged meanwhile.
    pub reason: Option<String>,
    /// Whether those messages came with the importer's environment pointer.
    pub environment_kept: bool,
}

/// A loaded library, and what an instance of it must be told.
pub struct Binary<'a> {
    pub api: Arc<Api>,
    pub token: &'a str,
    pub folder: &'a Path,
    pub is_exchanged: bool,
    pub names_in_messages: Arc<HashMap<String, String>>,
}

/// What the harness asks of a new instance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub logging: Logging,
    /// Logging is otherwise on, as many FMUs give no reason for an error without it.
    pub mutes: bool,
    pub event_mode: bool,
    pub early_return: bool,
    /// Instances of different copies share no variables. 0 is the library itself.
    pub library_copy: usize,
}

pub fn is_discard(error: &anyhow::Error) -> bool {
    error.downcast_ref::<CallError>().is_some_and(|call| call.status == Status::Discard)
}

/// Frees the instance when it is dropped.
pub struct Link {
    pub handle: Cell<Handle>,
    pub request: Request,
    /// Whether no state has been taken that it could be set back to. Some FMUs never get past their
    /// first step unless they are told so.
    pub only_goes_forward: Cell<bool>,
    pub reporter: Rc<Reporter>,
    /// Room for the values of a get or a set, so that a step allocates nothing.
    pub floats: Cell<Vec<f64>>,
    mailbox: Mailbox,
    /// Some FMUs keep pointers to these rather than copy them.
    arguments: Box<(Callbacks, CString, Option<CString>)>,
    pub api: Arc<Api>,
}

impl Link {
    pub fn new(binary: Binary, request: Request, reporter: Rc<Reporter>) -> Result<Self> {
        let api = binary.api;
        let mailbox = Mailbox::new(binary.names_in_messages, request.logging.debug);
        let (logger, environment) = (printf::receive as *const c_void, mailbox.environment());
        let callbacks =
            Callbacks { logger, allocate: calloc, free, step_finished: null(), environment };
        let token = CString::new(binary.token)?;
        let folder = binary.folder.join("resources");
        let resources = if api.is_fmi2 {
            Some(uri(&folder).into_bytes())
        } else {
            folder.is_dir().then(|| folder.join("").into_os_string().into_encoded_bytes())
        };
        let arguments = Box::new((callbacks, token, resources.map(CString::new).transpose()?));
        let link = Self {
            handle: Cell::new(null_mut()),
            only_goes_forward: Cell::new(true),
            request,
            reporter,
            floats: Cell::default(),
            mailbox,
            arguments,
            api,
        };
        link.instantiate(binary.is_exchanged).map(|()| link)
    }

    fn instantiate(&self, is_exchanged: bool) -> Result<()> {
        let (callbacks, token, resources) = &*self.arguments;
        let (name, environment) = (c"instance".as_ptr(), callbacks.environment);
        let resources = resources.as_ref().map_or(null(), |it| it.as_ptr());
        let Request { mutes, event_mode, early_return, .. } = self.request;
        macro_rules! instantiate {
            ($function:ident($($argument:expr),*)) => {{
                let function = self.prepare(self.api.$function)?;
                // SAFETY: What the arguments point to outlives the instance.
                self.handle.set(unsafe { function(name, $($argument),*) });
                let status = if self.handle.get().is_null() { Status::Error } else { Status::Ok };
                self.conclude(self.api.$function.name, status as c_int, format_args!("{token:?}"))
            }};
        }
        if self.api.is_fmi2 {
            let (kind, logs) = ((!is_exchanged).into(), (!mutes).into());
            instantiate!(fmi2Instantiate(kind, token.as_ptr(), resources, callbacks, 0, logs))
        } else if is_exchanged {
            instantiate!(fmi3InstantiateModelExchange(
                token.as_ptr(),
                resources,
                false,
                !mutes,
                environment,
                log::receive
            ))
        } else {
            instantiate!(fmi3InstantiateCoSimulation(
                token.as_ptr(),
                resources,
                false,
                !mutes,
                event_mode,
                early_return,
                null(),
                0,
                environment,
                log::receive,
                null_mut()
            ))
        }
    }

    #[inline(always)]
    pub fn prepare<T>(&self, Function { name, pointer }: Function<T>) -> Result<T> {
        self.mailbox.expect();
        whereabouts::enter(&self.reporter.component);
        match pointer {
            Some(pointer) if !self.api.is_condemned.load(Ordering::Relaxed) => Ok(pointer),
            _ => Err(self.refusal(name)),
        }
    }

    #[cold]
    fn refusal(&self, name: &str) -> anyhow::Error {
        match self.api.is_condemned.load(Ordering::Relaxed) {
            true => anyhow!("{name} may not be called after Fatal"),
            false => anyhow!("the library lacks {name}"),
        }
    }

    #[inline]
    pub fn conclude(
        &self,
        function: &'static str,
        status: c_int,
        arguments: fmt::Arguments,
    ) -> Result<()> {
        if status == 0 && !self.request.logging.calls && !self.mailbox.has_mail() {
            return Ok(());
        }
        self.report(function, Status::from_c(status), arguments)
    }

    #[cold]
    fn report(
        &self,
        function: &'static str,
        status: Status,
        arguments: fmt::Arguments,
    ) -> Result<()> {
        let (logging, messages) = (self.request.logging, self.mailbox.take());
        if logging.calls {
            let component = &self.reporter.component;
            let colon = if component.is_empty() { "" } else { ": " };
            say(format_args!("{component}{colon}{function}({arguments}) -> {status:?}"));
        }
        if status <= Status::Warning {
            if status == Status::Warning && messages.iter().all(|it| it.status == 0) {
                self.reporter.pass_on(status, format!("{function} logged no reason"));
            }
            for message in messages {
                match Status::from_c(message.status) {
                    Status::Ok if logging.messages && logging.debug => {
                        say(format_args!("[Ok] {}", message.text))
                    }
                    Status::Ok => {}
                    status => self.reporter.pass_on(status, message.text),
                }
            }
            return Ok(());
        }
        self.api.is_condemned.fetch_or(status == Status::Fatal, Ordering::Relaxed);
        let prefix = format!("{function}: ");
        let texts: Vec<_> = messages.iter().map(|it| it.text.trim_start_matches(&prefix)).collect();
        let reason = (!texts.is_empty()).then(|| texts.join("; "));
        let environment_kept = messages.iter().all(|message| message.is_addressed);
        Err(CallError { function, status, reason, environment_kept }.into())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let function = self.api.fmi3FreeInstance;
        if let Some(free) = self.prepare(function).ok().filter(|_| !self.handle.get().is_null()) {
            // SAFETY: The instance is live, and is not used again.
            unsafe { free(self.handle.get()) };
            let _ = self.conclude(function.name, 0, format_args!(""));
        }
    }
}

fn uri(folder: &Path) -> String {
    let path = folder.as_os_str().as_encoded_bytes().iter();
    let path: Vec<_> =
        path.map(|&byte| if cfg!(windows) && byte == b'\\' { b'/' } else { byte }).collect();
    format!(
        "file://{}{}",
        if cfg!(windows) { "/" } else { "" },
        percent_encode(&path, ESCAPED_IN_URIS)
    )
}
