//! Derivatives of the equations at the present point.

use super::access::check_count;
use super::backend::NO_EQUATIONS;
use super::index::{Access, Target};
use super::lifecycle::Instance;
use crate::ensure;
use crate::error::Rule;
use crate::error::{Result, demand};
use crate::instance::catalog::Section;

impl Instance {
    /// J · seed.
    pub fn directional_derivative(
        &self,
        unknowns: &[u32],
        knowns: &[u32],
        seed: &[f64],
    ) -> Result<Vec<f64>> {
        let (unknowns, knowns) = self.rows_and_columns(unknowns, knowns)?;
        check_seed(seed, knowns.len())?;
        self.product(&unknowns, knowns.into_iter().zip(seed.iter().copied()))
    }

    /// seedᵀ · J, one column at a time.
    pub fn adjoint_derivative(
        &self,
        unknowns: &[u32],
        knowns: &[u32],
        seed: &[f64],
    ) -> Result<Vec<f64>> {
        let (unknowns, knowns) = self.rows_and_columns(unknowns, knowns)?;
        check_seed(seed, unknowns.len())?;
        let weighted_column = |known| {
            let column = self.product(&unknowns, [(known, 1.0)])?;
            let sum: f64 = column.iter().zip(seed).map(|(slope, weight)| slope * weight).sum();
            ensure!(sum.is_finite(), "the seed is so large that the result overflows");
            Ok(sum)
        };
        knowns.into_iter().map(weighted_column).collect()
    }

    /// How fast outputs are changing while the inputs are held.
    pub fn output_derivatives(&mut self, outputs: &[u32], orders: &[i32]) -> Result<Vec<f64>> {
        if outputs.is_empty() {
            return Ok(Vec::new());
        }
        demand!(Unsupported, self.capabilities.has_equations, "not supported, as {NO_EQUATIONS}");
        demand!(
            Unsupported,
            orders.iter().all(|&order| order == 1),
            "only derivatives of order 1 are provided"
        );
        let is_number = |target: Target| target.is_output && !target.boolean;
        let outputs = self.slots_of(outputs, "is no Float64 output", &is_number)?;
        self.refresh(Section::Rates as u8)?;
        let (states, rates) = (Section::State, &self.values[self.index.slots_of(Section::Rates)]);
        let motion = self.index.slots_of(states).zip(rates.iter().copied());
        self.product(&outputs, motion.chain([(0, 1.0)]))
    }

    fn product(
        &self,
        unknowns: &[usize],
        changes: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<Vec<f64>> {
        let mut seeds = vec![0.0; self.values.len()];
        changes.into_iter().for_each(|(slot, change)| seeds[slot] += change);
        let slopes = self.backend.differentiate(&self.host, &[], &seeds)?;
        let finite_slope = |&slot: &usize| match slopes[slot].eps {
            slope if slope.is_finite() => Ok(slope),
            _ => Err(self.about(slot, &"has no finite derivative here").about_values()),
        };
        unknowns.iter().map(finite_slope).collect()
    }

    fn rows_and_columns(
        &self,
        unknowns: &[u32],
        knowns: &[u32],
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let is_given =
            |target: Target| target.access != Access::ReadOnly || target.slots().start == 0;
        Ok((
            self.slots_of(unknowns, "is not computed, so it is no unknown", &|target| {
                target.is_state || !is_given(target)
            })?,
            self.slots_of(
                knowns,
                "is no Float64 state, input or parameter, so it is no known",
                &|target| !target.boolean && (target.is_state || is_given(target)),
            )?,
        ))
    }

    fn slots_of(
        &self,
        references: &[u32],
        complaint: &str,
        qualifies: &dyn Fn(Target) -> bool,
    ) -> Result<Vec<usize>> {
        let mut slots = Vec::new();
        for &reference in references {
            let target = self.index.find(reference)?;
            if !qualifies(target) {
                return Err(self
                    .about(target.slots().start, &complaint)
                    .breaking(Rule::Unsupported));
            }
            slots.extend(target.slots());
        }
        Ok(slots)
    }
}

fn check_seed(seed: &[f64], count: usize) -> Result {
    ensure!(seed.iter().all(|value| value.is_finite()), "the seed is not finite");
    check_count("nSeed", seed.len(), count)
}
