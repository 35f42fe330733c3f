//! Partial derivatives.

use anyhow::{Result, ensure};
use model_description::Variable;
use nalgebra::DMatrix;

use super::Instance;

impl Instance<'_> {
    /// The derivative of every element of the unknowns (rows) by every element of the knowns
    /// (columns), through whichever kind of derivative the FMU provides.
    pub fn jacobian(
        &mut self,
        unknowns: &[&Variable],
        knowns: &[&Variable],
    ) -> Result<DMatrix<f64>> {
        let interface = self.fmu.interface()?;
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
        let [(unknowns, rows), (knowns, columns)] = [unknowns, knowns].map(|variables| {
            let references: Vec<_> = variables.iter().map(|it| it.value_reference).collect();
            (references, variables.iter().map(|it| self.len_of(it)).sum::<usize>())
        });
        let (seeds, results) = if adjoint { (rows, columns) } else { (columns, rows) };
        let mut matrix = DMatrix::zeros(results, seeds);
        for index in (0..seeds).filter(|_| results > 0) {
            let (mut seed, mut result) = (vec![0.0; seeds], vec![0.0; results]);
            seed[index] = 1.0;
            macro_rules! product {
                ($function:ident) => {
                    call!(self, $function(
                        unknowns.as_ptr(), unknowns.len(), knowns.as_ptr(), knowns.len(),
                        seed.as_ptr(), seeds, result.as_mut_ptr(), results
                    ); "unknowns={unknowns:?}, knowns={knowns:?}, seed={seed:?}, sensitivity={result:?}")
                };
            }
            if adjoint {
                product!(fmi3GetAdjointDerivative)
            } else {
                product!(fmi3GetDirectionalDerivative)
            }?;
            matrix.column_mut(index).copy_from_slice(&result);
        }
        Ok(if adjoint { matrix.transpose() } else { matrix })
    }
}
