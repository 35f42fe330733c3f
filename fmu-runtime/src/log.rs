//! Messages to the importer.

use std::fmt::Display;
use std::rc::Rc;

use crate::{Result, ensure};

/// A declared log category.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Events,
    Errors,
}

impl Category {
    pub const ALL: [Self; 2] = [Self::Events, Self::Errors];

    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "logEvents",
            Self::Errors => "logStatusError",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Events => "Changes of mode, and notes from the model and its solver",
            Self::Errors => "The reason for each error; sent even with logging off",
        }
    }
}

type Sink = dyn Fn(Category, &str);

#[derive(Clone)]
pub struct Log {
    sink: Rc<Sink>,
    pub events_on: bool,
}

impl Log {
    pub fn new(sink: impl Fn(Category, &str) + 'static, events_on: bool) -> Self {
        Self { sink: Rc::new(sink), events_on }
    }

    /// Switches the named categories, or all if none is named.
    pub fn switch(&mut self, on: bool, names: &[&str]) -> Result {
        let known = Category::ALL.map(Category::name);
        for name in names {
            ensure!(known.contains(name), "unknown log category {name:?}; there are {known:?}");
        }
        if names.is_empty() || names.contains(&Category::Events.name()) {
            self.events_on = on;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn event(&self, message: impl Display) {
        if self.events_on {
            self.send(Category::Events, &message);
        }
    }

    pub fn error(&self, message: impl Display) {
        self.send(Category::Errors, &message);
    }

    #[cold]
    #[inline(never)]
    fn send(&self, category: Category, message: &dyn Display) {
        // A single # would start a value reference.
        (self.sink)(category, &message.to_string().replace('#', "##"));
    }
}
