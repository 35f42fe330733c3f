//! What changes although the matrices hold it fixed.

use model_description::{Causality, Initial, ModelDescription, Variability, Variable};

use super::point::Point;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;

/// How many default steps a state gets to show that it moves outside its equations.
pub const PROBING_STEPS: u32 = 20;

/// The discrete variables that the FMU itself keeps from step to step.
pub fn discrete_variables(description: &ModelDescription) -> Vec<String> {
    let is_kept = |it: &&Variable| {
        matches!(it.causality, Causality::Output | Causality::Local)
            && it.variability() == Variability::Discrete
            && (it.variable_type.is_float() || it.initial() == Some(Initial::Exact))
    };
    description.model_variables.iter().filter(is_kept).map(|it| it.name.clone()).collect()
}

pub fn probing_step(fmu: &Fmu) -> f64 {
    fmu.default_step().unwrap_or(0.01)
}

/// For each state, whether it moves in the next few steps while its rate stays 0.
pub fn stepped_states(instance: &mut Instance, point: &Point) -> Vec<bool> {
    let (mut states, mut speeds) = (point.x.clone(), point.rates.clone());
    let mut suspects: Vec<_> = speeds.numbers().map(|speed| speed == 0.0).collect();
    for _ in 0..PROBING_STEPS {
        // An FMU that can't go on only ends the probing.
        if !suspects.contains(&true)
            || !matches!(instance.step(probing_step(instance.fmu())), Ok(true))
            || instance.read(&mut states).and_then(|()| instance.read(&mut speeds)).is_err()
        {
            break;
        }
        suspects.iter_mut().zip(speeds.numbers()).for_each(|(still, speed)| *still &= speed == 0.0);
    }
    states
        .numbers()
        .zip(point.x.numbers())
        .zip(suspects)
        .map(|((now, before), still)| still && now != before)
        .collect()
}
