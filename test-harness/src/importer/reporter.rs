//! An instance's warnings: the FMU's, and the harness's own.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::Write;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// An FMU that warns at every step may not bury all else. Further warnings are only counted.
const MOST_WARNINGS: usize = 10;

/// What goes to standard error.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Logging {
    /// Every FMI call, with its arguments and status.
    pub calls: bool,
    /// Warnings, from the FMU or about the run.
    pub messages: bool,
    /// With `messages`, also what the FMU logs with the status OK.
    pub debug: bool,
}

pub struct Reporter {
    pub logging: Logging,
    /// Empty for a single FMU or a whole system.
    pub component: String,
    /// That of a component's system, which takes its warnings.
    system: Option<Rc<Self>>,
    kept: RefCell<Vec<String>>,
    passed_on: Cell<usize>,
}

impl Reporter {
    pub fn new(logging: Logging) -> Self {
        let (component, kept, passed_on) = Default::default();
        Self { logging, component, system: None, kept, passed_on }
    }

    pub fn for_component(self: &Rc<Self>, name: &str) -> Self {
        let mut own = Self::new(self.logging);
        (own.component, own.system) = (name.into(), Some(self.clone()));
        own
    }

    pub fn warnings(&self) -> Vec<String> {
        self.kept.borrow().clone()
    }

    /// Those since the last call.
    #[inline]
    pub fn take_warnings(&self) -> Vec<String> {
        self.kept.take()
    }

    /// A warning of the FMU's, with the name of its status.
    pub fn pass_on(&self, status: impl fmt::Debug, text: String) {
        match &self.system {
            Some(system) => system.pass_on(status, format!("{}: {text}", self.component)),
            None if self.passed_on.replace(self.passed_on.get() + 1) < MOST_WARNINGS => {
                self.keep(format_args!("[{status:?}]"), text)
            }
            None => {}
        }
    }

    /// A warning of the harness's own, which is never left out.
    pub fn warn(&self, text: String) {
        match &self.system {
            Some(system) => system.warn(format!("{}: {text}", self.component)),
            None => self.keep(format_args!("warning:"), text),
        }
    }

    fn keep(&self, label: fmt::Arguments, text: String) {
        if self.logging.messages {
            say(format_args!("{label} {text}"));
        }
        self.kept.borrow_mut().push(text);
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        let left_out = self.passed_on.get().saturating_sub(MOST_WARNINGS);
        if left_out > 0 && self.logging.messages {
            say(format_args!("[Warning] and {left_out} more warnings"));
        }
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if nobody reads.
pub fn say(line: impl fmt::Display) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
