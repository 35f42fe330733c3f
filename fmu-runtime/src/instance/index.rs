//! From a value reference to its slots, in little memory and without names.

use std::ops::Range as Slots;

use model_description::{Causality, Variability, VariableType};
use rustc_hash::FxHashMap;

use crate::error::Rule;
use crate::error::{Error, Result};
use crate::instance::catalog::{Entry, Section};
use crate::plant::field::Range;

/// When an importer may set a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Input,
    Tunable,
    UntilInitialized,
    ReadOnly,
}

/// What a value reference stands for: a scalar, a whole array, or one element.
#[derive(Clone, Copy)]
pub struct Target {
    slot: u32,
    len: u32,
    range: u32,
    pub section: Section,
    pub access: Access,
    pub boolean: bool,
    /// Whether it lasts from step to step: a state, or a discrete variable.
    pub is_state: bool,
    pub is_output: bool,
}

impl Target {
    #[inline]
    pub fn slots(self) -> Slots<usize> {
        self.slot as usize..(self.slot + self.len) as usize
    }
}

/// Arrays answer to their own reference and to their elements', so one binary serves both layouts.
pub struct Index {
    targets: FxHashMap<u32, Target>,
    ranges: Vec<Range>,
    /// The slots of the states, of their rates and of the event indicators.
    vectors: [(Section, Slots<usize>); 3],
    pub slot_count: usize,
}

impl Index {
    pub fn new(catalog: &[Entry]) -> Self {
        let slot_count = catalog.iter().map(|entry| entry.slots().end).max().unwrap_or(0);
        let (mut targets, mut ranges) = (FxHashMap::default(), Vec::new());
        for entry in catalog.iter().filter(|entry| !entry.internal) {
            let range =
                ranges.iter().position(|range| *range == entry.range).unwrap_or_else(|| {
                    ranges.push(entry.range);
                    ranges.len() - 1
                });
            let whole = Target {
                slot: entry.slot as u32,
                len: entry.slots().len() as u32,
                range: range as u32,
                is_state: entry.section == Section::State || entry.is_discrete(),
                is_output: entry.variable.causality == Causality::Output,
                section: entry.section,
                access: access_to(entry),
                boolean: entry.variable.variable_type == VariableType::Boolean,
            };
            targets.insert(entry.variable.value_reference, whole);
            for (reference, slot) in entry.element_references().into_iter().zip(whole.slot..) {
                targets.insert(reference, Target { slot, len: 1, ..whole });
            }
        }
        let vectors = [Section::State, Section::Rates, Section::Indicators].map(|section| {
            let slots = catalog.iter().filter(|it| it.section == section).map(Entry::slots);
            (section, slots.reduce(|first, last| first.start..last.end).unwrap_or_default())
        });
        Self { targets, ranges, vectors, slot_count }
    }

    pub fn slots_of(&self, section: Section) -> Slots<usize> {
        self.vectors.iter().find(|it| it.0 == section).map(|it| it.1.clone()).unwrap_or_default()
    }

    #[inline]
    pub fn find(&self, reference: u32) -> Result<Target> {
        let unknown = || Error::new(format_args!("unknown value reference {reference}"));
        self.targets
            .get(&reference)
            .copied()
            .ok_or_else(|| unknown().breaking(Rule::UnknownReference))
    }

    #[inline]
    pub fn range(&self, target: Target) -> &Range {
        &self.ranges[target.range as usize]
    }
}

fn access_to(entry: &Entry) -> Access {
    match (entry.variable.causality, entry.variable.variability()) {
        _ if !entry.is_settable() => Access::ReadOnly,
        (Causality::Input, _) => Access::Input,
        (Causality::Parameter, Variability::Tunable) => Access::Tunable,
        _ => Access::UntilInitialized,
    }
}
