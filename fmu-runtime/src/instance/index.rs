//! From a value reference to its slots, in little memory and without names.

use model_description::{Causality, Variability, VariableType};
use rustc_hash::FxHashMap;

use crate::catalog::{Entry, Section};
use crate::field::Range;
use crate::{Error, Result, ensure};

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
    slot: u16,
    len: u16,
    range: u8,
    pub section: Section,
    pub access: Access,
    pub boolean: bool,
}

impl Target {
    #[inline(always)]
    pub fn slots(self) -> std::ops::Range<usize> {
        usize::from(self.slot)..usize::from(self.slot) + usize::from(self.len)
    }
}

/// Arrays answer to their own reference and to their elements', so one binary serves both layouts.
pub struct Index {
    targets: FxHashMap<u32, Target>,
    ranges: Vec<Range>,
    pub slot_count: usize,
}

impl Index {
    pub fn new(catalog: &[Entry]) -> Result<Self> {
        let slot_count = catalog.iter().map(|entry| entry.slots().end).max().unwrap_or(0);
        ensure!(slot_count <= u16::MAX.into(), "a model has at most {} values", u16::MAX);
        let (mut targets, mut ranges) = (FxHashMap::default(), Vec::new());
        for entry in catalog.iter().filter(|entry| !entry.internal) {
            let range =
                ranges.iter().position(|range| *range == entry.range).unwrap_or_else(|| {
                    ranges.push(entry.range);
                    ranges.len() - 1
                });
            let whole = Target {
                slot: entry.slot as u16,
                len: entry.slots().len() as u16,
                range: range
                    .try_into()
                    .map_err(|_| Error::new("a model has at most 256 ranges"))?,
                section: entry.section,
                access: access_to(entry),
                boolean: entry.variable.variable_type == VariableType::Boolean,
            };
            targets.insert(entry.variable.value_reference, whole);
            for (reference, slot) in entry.element_references().into_iter().zip(whole.slot..) {
                targets.insert(reference, Target { slot, len: 1, ..whole });
            }
        }
        Ok(Self { targets, ranges, slot_count })
    }

    #[inline(always)]
    pub fn find(&self, reference: u32) -> Result<Target> {
        match self.targets.get(&reference) {
            Some(target) => Ok(*target),
            None => Err(Error::new(format_args!("unknown value reference {reference}"))),
        }
    }

    #[inline(always)]
    pub fn range(&self, target: Target) -> &Range {
        &self.ranges[usize::from(target.range)]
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
