//! Getting and setting values. A batch is checked whole before any of it is set.

use std::fmt::Display;

use super::batch::{Batch, Value};
use super::index::{Access, Target};
use super::lifecycle::Instance;
use crate::error::Rule;
use crate::error::{Error, Result, demand};
use crate::instance::backend::Interface;
use crate::instance::catalog::Section;
use crate::plant::field::Range;

impl Instance {
    #[inline]
    pub fn get<V: Value>(&mut self, references: &[u32], values: &mut [V]) -> Result {
        if !self.last_get.repeats(references, values) {
            self.resolve::<V>(references, Self::find_readable::<V>, |it| &mut it.last_get)?;
            check_count("nValues", values.len(), self.last_get.slots.len())?;
        }
        self.refresh(self.last_get.sections)?;
        self.values[0] = self.host.time;
        if self.last_get.gather(&self.values, values) { Ok(()) } else { self.refuse_last_get() }
    }

    #[cold]
    fn refuse_last_get(&self) -> Result {
        self.require_finite(self.last_get.slots().map(|slot| (slot, self.values[slot])))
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
        self.resolve::<V>(references, Self::find::<V>, |it| &mut it.last_set)?;
        check_count("nValues", values.len(), self.last_set.slots.len())?;
        let (mut unchecked, mut retunes) = (values.iter().map(|value| value.to_slot()), false);
        for &reference in references {
            let target = self.index.find(reference)?;
            let is_trial = self.is_integrated_outside(target);
            if !is_trial {
                self.check_settable(target)?;
                retunes |= target.access != Access::Input;
            }
            let range = if is_trial { &Range::FINITE } else { self.index.range(target) };
            if let Some((slot, value)) =
                target.slots().zip(&mut unchecked).find(|it| !range.admits(it.1))
            {
                let error = self.about(slot, &format_args!("is {value:?}, but must be {range}"));
                return Err(error.about_values());
            }
        }
        if retunes {
            self.refresh(Section::Settings as u8 | Section::State as u8)?;
        }
        self.fresh = 0;
        for (slot, value) in self.last_set.slots().zip(values) {
            self.backend.write(&self.host, &[slot as u32], &[value.to_slot()])?;
        }
        if retunes { self.retune_or_undo() } else { Ok(()) }
    }

    /// Rules that span parameters can only be checked after writing.
    fn retune_or_undo(&mut self) -> Result {
        let outcome = self.backend.retune();
        if outcome.is_err() {
            for slot in self.last_set.slots() {
                self.backend.write(&self.host, &[slot as u32], &[self.values[slot]])?;
            }
            self.backend.retune()?;
        }
        outcome.map_err(Error::about_values)
    }

    #[cold]
    fn resolve<V: Value>(
        &mut self,
        references: &[u32],
        find: fn(&Self, u32) -> Result<Target>,
        batch: fn(&mut Self) -> &mut Batch,
    ) -> Result {
        batch(self).clear(V::BOOLEAN);
        for &reference in references {
            let target = find(self, reference)?;
            let range = *self.index.range(target);
            batch(self).push(reference, target, &range);
        }
        Ok(())
    }

    /// Some masters read every output as a Float64. A Boolean is then 0 or 1.
    pub(super) fn find_readable<V: Value>(&self, reference: u32) -> Result<Target> {
        if V::BOOLEAN { self.find::<V>(reference) } else { self.index.find(reference) }
    }

    pub(super) fn find<V: Value>(&self, reference: u32) -> Result<Target> {
        let target = self.index.find(reference)?;
        if target.boolean != V::BOOLEAN {
            let actual = if target.boolean { "is a Boolean" } else { "is a Float64" };
            return Err(self.about(target.slots().start, &actual).breaking(Rule::WrongType));
        }
        Ok(target)
    }

    #[inline]
    pub(super) fn refresh(&mut self, sections: u8) -> Result {
        if sections & !self.fresh != 0 {
            self.backend.read(&self.host, sections & !self.fresh, &mut self.values)?;
            self.fresh |= sections;
        }
        Ok(())
    }

    /// Whether it is a state that the importer's solver integrates.
    fn is_integrated_outside(&self, target: Target) -> bool {
        target.section == Section::State
            && self.interface() == Interface::ModelExchange
            && self.mode.is_running()
    }

    fn check_settable(&self, target: Target) -> Result {
        let problem = match target.access {
            Access::ReadOnly => "is read-only",
            Access::UntilInitialized if self.mode.is_running() => {
                "can only be set until initialization ends"
            }
            _ => return Ok(()),
        };
        Err(self.about(target.slots().start, &problem).breaking(Rule::NotSettable))
    }

    /// Names the first of these slots whose value is not finite.
    pub(super) fn require_finite(&self, mut values: impl Iterator<Item = (usize, f64)>) -> Result {
        let Some((slot, value)) = values.find(|it| !it.1.is_finite()) else { return Ok(()) };
        let time = self.host.time;
        let problem = format_args!("is {value} at t = {time}; check parameters and inputs");
        Err(self.about(slot, &problem).about_values())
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
    demand!(
        WrongCount,
        given == needed,
        "{argument} is {given}, but the references hold {needed} values"
    );
    Ok(())
}

/// Copies a result to the importer's list, whose length is the named argument.
pub fn deliver(result: &[f64], list: &mut [f64], argument: &str) -> Result {
    check_count(argument, list.len(), result.len())?;
    list.copy_from_slice(result);
    Ok(())
}
