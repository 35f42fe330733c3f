//! Partial derivatives.

use anyhow::{Result, ensure};
use model_description::{Variability, Variable};
use nalgebra::DMatrix;

use super::instance::Instance;
use super::link::call;
use super::selection::Selection;

impl Instance<'_> {
    /// The derivative of every element of the unknowns (rows) by every element of the knowns
    /// (columns), through whichever kind of derivative the FMU provides.
    pub fn jacobian(
        &mut self,
        unknowns: &[&Variable],
        knowns: &[&Variable],
    ) -> Result<DMatrix<f64>> {
        let interface = self.fmu().interface()?;
        let directional = interface.provides_directional_derivatives;
        ensure!(
            directional || interface.provides_adjoint_derivatives,
            "this FMU provides neither directional nor adjoint derivatives"
        );
        self.jacobian_by(!directional, unknowns, knowns)
    }

    pub(crate) fn jacobian_by(
        &mut self,
        adjoint: bool,
        unknowns: &[&Variable],
        knowns: &[&Variable],
    ) -> Result<DMatrix<f64>> {
        let [rows, columns] = [unknowns, knowns].map(|variables| self.total_len(variables));
        let (seeds, results) = if adjoint { (rows, columns) } else { (columns, rows) };
        let mut matrix = DMatrix::zeros(results, seeds);
        for index in (0..seeds).filter(|_| results > 0) {
            let seed: Vec<_> = (0..seeds).map(|it| f64::from(it == index)).collect();
            matrix
                .column_mut(index)
                .copy_from_slice(&self.product(adjoint, unknowns, knowns, &seed)?);
        }
        Ok(if adjoint { matrix.transpose() } else { matrix })
    }

    /// Moves a Model Exchange instance to other states and inputs, with no event unless an input needs one.
    pub(crate) fn place(&mut self, states: &[f64], inputs: &Selection) -> Result<()> {
        let is_smooth =
            inputs.wholes.iter().all(|it| it.0.variability() == Variability::Continuous);
        self.resume(self.time, None);
        if is_smooth { self.link()?.write(inputs) } else { self.write(inputs) }?;
        self.finish_event()?;
        if states.is_empty() {
            return Ok(());
        }
        call!(self.link()?, fmi3SetContinuousStates(states.as_ptr(), states.len()); "{states:?}")
    }

    /// The nominal value that a Model Exchange instance reports for each state.
    pub(crate) fn nominals(&self, nominals: &mut [f64]) -> Result<()> {
        call!(self.link()?, fmi3GetNominalsOfContinuousStates(nominals.as_mut_ptr(), nominals.len()); "{nominals:?}")
    }

    pub(crate) fn total_len(&self, variables: &[&Variable]) -> usize {
        variables.iter().map(|it| self.catalog.len_of(it)).sum()
    }

    /// The Jacobian times a seed, or as an adjoint the seed times the Jacobian.
    pub(crate) fn product(
        &mut self,
        adjoint: bool,
        unknowns: &[&Variable],
        knowns: &[&Variable],
        seed: &[f64],
    ) -> Result<Vec<f64>> {
        let mut result = vec![0.0; self.total_len(if adjoint { knowns } else { unknowns })];
        let [unknowns, knowns]: [Vec<_>; 2] =
            [unknowns, knowns].map(|list| list.iter().map(|it| it.reference_in_calls()).collect());
        macro_rules! product {
            ($function:ident) => {
                call!(self.link()?, $function(
                    unknowns.as_ptr(), unknowns.len(), knowns.as_ptr(), knowns.len(),
                    seed.as_ptr(), seed.len(), result.as_mut_ptr(), result.len()
                ); "unknowns={unknowns:?}, knowns={knowns:?}, seed={seed:?}, sensitivity={result:?}")
            };
        }
        if self.link()?.api.is_fmi2 {
            call!(self.link()?, fmi2GetDirectionalDerivative(
                unknowns.as_ptr(), unknowns.len(), knowns.as_ptr(), knowns.len(), seed.as_ptr(), result.as_mut_ptr()
            ); "unknowns={unknowns:?}, knowns={knowns:?}, seed={seed:?}, sensitivity={result:?}")
        } else if adjoint {
            product!(fmi3GetAdjointDerivative)
        } else {
            product!(fmi3GetDirectionalDerivative)
        }?;
        Ok(result)
    }
}
