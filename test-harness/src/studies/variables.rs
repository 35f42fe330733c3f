//! The variables that studies of an FMU's equations work with.

use anyhow::{Context, Result};
use model_description::{Causality, ModelDescription, Variability, Variable};

use crate::importer::fmu::Fmu;

/// The declared states and their derivatives.
pub fn states_and_rates(fmu: &Fmu) -> Result<(Vec<&Variable>, Vec<&Variable>)> {
    let pair = |reference| {
        let rate = fmu.variable_at(reference)?;
        Some((fmu.variable_at(rate.derivative?)?, rate))
    };
    let listed = fmu.description().model_structure.continuous_state_derivatives.iter();
    let pairs = listed.map(|unknown| pair(unknown.value_reference)).collect::<Option<_>>();
    pairs.context("a ContinuousStateDerivative names no derivative of a state")
}

/// The floating-point variables of a causality that can change.
pub fn floats(description: &ModelDescription, causality: Causality) -> Vec<&Variable> {
    let variables = description.model_variables.iter().filter(|it| it.causality == causality);
    variables
        .filter(|it| it.variable_type.is_float() && it.variability() != Variability::Constant)
        .collect()
}
