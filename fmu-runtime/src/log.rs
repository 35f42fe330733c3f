//! Messages to the importer.

use std::fmt::Display;
use std::sync::Arc;

use crate::ensure;
use crate::error::Result;

/// A declared log category.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Events,
    Warnings,
    Errors,
}

impl Category {
    pub const ALL: [Self; 3] = [Self::Events, Self::Errors, Self::Warnings];

    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "logEvents",
            Self::Warnings => "logStatusWarning",
            Self::Errors => "logStatusError",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Events => "Changes of mode, and notes from the model",
            Self::Warnings => "The reason for each warning; sent even with logging off",
            Self::Errors => "The reason for each error; sent even with logging off",
        }
    }
}

type Sink = dyn Fn(Category, &str) + Send + Sync;

#[derive(Clone)]
pub struct Log {
    sink: Arc<Sink>,
    pub events_on: bool,
}

impl Log {
    pub fn new(sink: impl Fn(Category, &str) + Send + Sync + 'static, events_on: bool) -> Self {
        Self { sink: Arc::new(sink), events_on }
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

    pub fn event(&self, message: impl Display) {
        if self.events_on {
            self.send(Category::Events, &message);
        }
    }

    pub fn warning(&self, message: impl Display) {
        self.send(Category::Warnings, &message);
    }

    pub fn error(&self, message: impl Display) {
        self.send(Category::Errors, &message);
    }

    #[cold]
    fn send(&self, category: Category, message: &dyn Display) {
        // A single # would start a value reference.
        (self.sink)(category, &message.to_string().replace('#', "##"));
    }
}
