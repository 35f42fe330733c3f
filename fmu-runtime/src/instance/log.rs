//! Messages to the importer.

use std::fmt::Display;
use std::sync::Arc;

use crate::error::{Result, demand};

/// A declared log category.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Events,
    Errors,
    Warnings,
    Discards,
    Fatal,
}

impl Category {
    const ALL: [Self; 5] =
        [Self::Events, Self::Errors, Self::Warnings, Self::Discards, Self::Fatal];

    /// Those of this build. Only an audit ever returns Fatal.
    pub fn declared() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|&it| it != Self::Fatal || cfg!(feature = "audit"))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "logEvents",
            Self::Errors => "logStatusError",
            Self::Warnings => "logStatusWarning",
            Self::Discards => "logStatusDiscard",
            Self::Fatal => "logStatusFatal",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Events => "Changes of mode, and notes from the model",
            Self::Errors => "The reason for each error; on until it is switched off",
            Self::Warnings => "The reason for each warning; on until it is switched off",
            Self::Discards => "The reason for each discarded call; on until it is switched off",
            Self::Fatal => "The reason for a fatal error; on until it is switched off",
        }
    }
}

type Sink = dyn Fn(Category, &str) + Send + Sync;

#[derive(Clone)]
pub struct Log {
    sink: Arc<Sink>,
    /// What the importer said at instantiation.
    logging_on: bool,
    /// What it has said since, for each category.
    switches: [Option<bool>; Category::ALL.len()],
}

impl Log {
    pub fn new(sink: impl Fn(Category, &str) + Send + Sync + 'static, logging_on: bool) -> Self {
        Self { sink: Arc::new(sink), logging_on, switches: Default::default() }
    }

    /// Switches the named categories, or all if none is named.
    pub fn switch(&mut self, on: bool, names: &[&str]) -> Result {
        let known: Vec<_> = Category::declared().map(Category::name).collect();
        for name in names {
            demand!(
                LogCategory,
                known.contains(name),
                "unknown log category {name:?}; there are {known:?}"
            );
        }
        for category in Category::ALL {
            if names.is_empty() || names.contains(&category.name()) {
                self.turn(category, on);
            }
        }
        Ok(())
    }

    pub fn turn(&mut self, category: Category, on: bool) {
        self.switches[category as usize] = Some(on);
    }

    pub fn reset(&mut self) {
        self.switches = Default::default();
    }

    pub fn is_on(&self, category: Category) -> bool {
        self.switches[category as usize].unwrap_or(self.logging_on || category != Category::Events)
    }

    #[inline]
    pub fn write(&self, category: Category, message: impl Display) {
        if self.is_on(category) {
            self.send(category, &message);
        }
    }

    /// Leaves each # as it is, so that the message may name variables by their references.
    #[cfg(feature = "audit")]
    pub fn write_verbatim(&self, category: Category, message: &str) {
        if self.is_on(category) {
            (self.sink)(category, message);
        }
    }

    #[cold]
    fn send(&self, category: Category, message: &dyn Display) {
        // A single # would start a value reference.
        (self.sink)(category, &message.to_string().replace('#', "##"));
    }
}
