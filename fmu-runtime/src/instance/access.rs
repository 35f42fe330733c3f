//! Getting and setting values. A batch is checked whole before any of it is set.

use std::fmt::Display;

use super::batch::{Batch, Value};
use super::index::{Access, Target};
use super::lifecycle::Instance;
use super::mode::Mode;
use crate::catalog::Section;
use crate::ensure;
use crate::error::{Error, Result};

impl Instance {
    #[inline]
    pub fn get<V: Value>(&mut self, references: &[u32], values: &mut [V]) -> Result {
        if !self.last_get.repeats(references, values) {
            self.resolve(references, V::BOOLEAN, |instance| &mut instance.last_get)?;
            check_count("nValues", values.len(), self.last_get.slots.len())?;
        }
        self.refresh(self.last_get.sections)?;
        self.values[0] = self.host.time;
        self.last_get.gather(&self.values, values);
        if values.iter().fold(true, |finite, value| finite & (value.to_slot().abs() <= f64::MAX)) {
            return Ok(());
        }
        Err(self.not_finite())
    }

    #[inline]
    pub fn set(&mut self, references: &[u32], values: &[f64]) -> Result {
        let last = &self.last_set;
        if last.free_inputs
            && last.repeats(references, values)
            && values.iter().all(|it| it.is_finite())
        {
            self.fresh = 0;
            return self.backend.write(&self.host, &last.slots, values);
        }
        self.set_anything(references, values)
    }

    #[cold]
    pub fn set_anything<V: Value>(&mut self, references: &[u32], values: &[V]) -> Result {
        self.resolve(references, V::BOOLEAN, |instance| &mut instance.last_set)?;
        check_count("nValues", values.len(), self.last_set.slots.len())?;
        let (mut unchecked, mut only_inputs) = (values.iter().map(|value| value.to_slot()), true);
        for &reference in references {
            let target = self.index.find(reference)?;
            self.check_settable(target)?;
            only_inputs &= target.access == Access::Input;
            let range = self.index.range(target);
            if let Some((slot, value)) =
                target.slots().zip(&mut unchecked).find(|it| !range.admits(it.1))
            {
                return Err(self.about(slot, &format_args!("is {value:?}, but must be {range}")));
            }
        }
        if !only_inputs {
            self.refresh(Section::Settings as u8)?;
        }
        self.fresh = 0;
        for (&slot, value) in self.last_set.slots.iter().zip(values) {
            self.backend.write(&self.host, &[slot], &[value.to_slot()])?;
        }
        if only_inputs { Ok(()) } else { self.retune_or_undo() }
    }

    /// Rules that span parameters can only be checked after writing.
    fn retune_or_undo(&mut self) -> Result {
        let outcome = self.backend.retune();
        if outcome.is_err() {
            for &slot in &self.last_set.slots {
                self.backend.write(&self.host, &[slot], &[self.values[slot]])?;
            }
            self.backend.retune()?;
        }
        outcome
    }

    #[cold]
    fn resolve(
        &mut self,
        references: &[u32],
        boolean: bool,
        batch: fn(&mut Self) -> &mut Batch,
    ) -> Result {
        batch(self).clear(boolean);
        for &reference in references {
            let target = self.find(reference, boolean)?;
            let range = *self.index.range(target);
            batch(self).push(reference, target, &range);
        }
        Ok(())
    }

    pub(super) fn find(&self, reference: u32, boolean: bool) -> Result<Target> {
        let target = self.index.find(reference)?;
        if target.boolean != boolean {
            let actual = if target.boolean { "is a Boolean" } else { "is a Float64" };
            return Err(self.about(target.slots().start, &actual));
        }
        Ok(target)
    }

    #[inline]
    fn refresh(&mut self, sections: u8) -> Result {
        if sections & !self.fresh != 0 {
            self.backend.read(&self.host, sections & !self.fresh, &mut self.values)?;
            self.fresh |= sections;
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
        Err(self.about(target.slots().start, &problem))
    }

    #[cold]
    fn not_finite(&self) -> Error {
        let mut slots = self.last_get.slots.iter().copied();
        let slot = slots.find(|&slot| !self.values[slot].is_finite()).unwrap_or(0);
        let (value, time) = (self.values[slot], self.host.time);
        self.about(slot, &format_args!("is {value} at t = {time}; check parameters and inputs"))
    }

    /// An error that starts with a slot's name. Names are looked up only here, to save memory.
    #[cold]
    pub(super) fn about(&self, slot: usize, problem: &dyn Display) -> Error {
        let catalog = self.backend.catalog().unwrap_or_default();
        let entry = catalog.iter().find(|entry| entry.slots().contains(&slot));
        let name = entry.map(|entry| entry.name_of(slot));
        Error::new(format_args!("{} {problem}", name.unwrap_or_default()))
    }
}

#[inline]
pub fn check_count(argument: &str, given: usize, needed: usize) -> Result {
    ensure!(given == needed, "{argument} is {given}, but the references hold {needed} values");
    Ok(())
}
