//! Getting and setting values. A batch is checked whole before any of it is written.

use std::fmt::Display;

use super::index::{Access, Target};
use super::{Instance, Mode};
use crate::catalog::Section;
use crate::{Error, Result, ensure};

/// A type that crosses the C boundary.
pub trait Value: Copy {
    const BOOLEAN: bool;

    fn from_slot(value: f64) -> Self;

    fn to_slot(self) -> f64;
}

impl Value for f64 {
    const BOOLEAN: bool = false;

    fn from_slot(value: f64) -> f64 {
        value
    }

    fn to_slot(self) -> f64 {
        self
    }
}

/// A C `bool`. As a Rust `bool`, a byte above 1 would be undefined behaviour.
impl Value for u8 {
    const BOOLEAN: bool = true;

    fn from_slot(value: f64) -> u8 {
        (value != 0.0).into()
    }

    fn to_slot(self) -> f64 {
        (self != 0).into()
    }
}

impl Instance {
    #[inline(always)]
    pub fn get<V: Value>(&mut self, references: &[u32], values: &mut [V]) -> Result {
        self.values[0] = self.host.time;
        let mut count = 0;
        for &reference in references {
            let target = self.find::<V>(reference)?;
            self.refresh(target.section)?;
            for slot in target.slots() {
                if !self.values[slot].is_finite() {
                    return Err(self.not_finite(slot));
                }
            }
            count += target.slots().len();
        }
        check_count("nValues", values.len(), count)?;
        let mut values = values.iter_mut();
        for &reference in references {
            for (&stored, value) in
                self.values[self.index.find(reference)?.slots()].iter().zip(&mut values)
            {
                *value = V::from_slot(stored);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set<V: Value>(&mut self, references: &[u32], values: &[V]) -> Result {
        let (mut count, mut only_inputs) = (0, true);
        for &reference in references {
            let target = self.find::<V>(reference)?;
            if target.access != Access::Input {
                self.check_settable(target)?;
                only_inputs = false;
            }
            let range = self.index.range(target);
            for (slot, value) in target.slots().zip(values.iter().skip(count)) {
                if !range.admits(value.to_slot()) {
                    let value = value.to_slot();
                    return Err(self.about(slot, format_args!("is {value:?}, but must be {range}")));
                }
            }
            count += target.slots().len();
        }
        check_count("nValues", values.len(), count)?;
        if only_inputs { self.write(references, values) } else { self.tune(references, values) }
    }

    #[inline(always)]
    fn write<V: Value>(&mut self, references: &[u32], values: &[V]) -> Result {
        self.fresh = 0;
        let mut values = values.iter();
        for &reference in references {
            for (slot, value) in self.index.find(reference)?.slots().zip(&mut values) {
                self.backend.write(&self.host, slot, value.to_slot())?;
            }
        }
        Ok(())
    }

    /// Rules that span parameters can only be checked after writing, so this may have to undo.
    #[inline(never)]
    fn tune<V: Value>(&mut self, references: &[u32], values: &[V]) -> Result {
        self.refresh(Section::Settings)?;
        self.write(references, values)?;
        let outcome = self.backend.retune();
        if outcome.is_err() {
            for &reference in references {
                for slot in self.index.find(reference)?.slots() {
                    self.backend.write(&self.host, slot, self.values[slot])?;
                }
            }
            self.backend.retune()?;
        }
        outcome
    }

    #[inline(always)]
    pub(super) fn find<V: Value>(&self, reference: u32) -> Result<Target> {
        let target = self.index.find(reference)?;
        if target.boolean != V::BOOLEAN {
            let actual = if target.boolean { "is a Boolean" } else { "is a Float64" };
            return Err(self.about(target.slots().start, actual));
        }
        Ok(target)
    }

    #[inline(always)]
    fn refresh(&mut self, section: Section) -> Result {
        if self.fresh & section as u8 == 0 {
            self.backend.read(&self.host, section, &mut self.values)?;
            self.fresh |= section as u8;
        }
        Ok(())
    }

    fn check_settable(&self, target: Target) -> Result {
        let problem = match target.access {
            Access::ReadOnly => "is read-only",
            Access::UntilInitialized if self.mode == Mode::Step => {
                "can only be set until initialization ends"
            }
            _ => return Ok(()),
        };
        Err(self.about(target.slots().start, problem))
    }

    #[cold]
    fn not_finite(&self, slot: usize) -> Error {
        let (value, time) = (self.values[slot], self.host.time);
        self.about(slot, format_args!("is {value} at t = {time}; check parameters and inputs"))
    }

    /// An error that starts with a slot's name. Names are looked up only here, to save memory.
    #[cold]
    pub(super) fn about(&self, slot: usize, problem: impl Display) -> Error {
        let catalog = self.backend.catalog().unwrap_or_default();
        let entry = catalog.iter().find(|entry| entry.slots().contains(&slot));
        let name = entry.map(|entry| entry.element_names().swap_remove(slot - entry.slot));
        Error::new(format_args!("{} {problem}", name.unwrap_or_default()))
    }
}

#[inline(always)]
pub fn check_count(argument: &str, given: usize, needed: usize) -> Result {
    ensure!(given == needed, "{argument} is {given}, but the references hold {needed} values");
    Ok(())
}
