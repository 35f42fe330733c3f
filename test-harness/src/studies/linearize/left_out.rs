//! What changes although the matrices hold it fixed.

use model_description::{Causality, Initial, ModelDescription, Variability, Variable};

use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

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
    fmu.description().default_experiment.and_then(|it| it.step_size).unwrap_or(0.01)
}

/// The states that move in the next few steps, although their equations hold them still.
pub fn stepped_states(
    instance: &mut Instance,
    states: &mut Selection,
    mut speeds: Selection,
    is_still: &dyn Fn((usize, f64)) -> bool,
) -> Vec<String> {
    let mut suspects: Vec<_> = speeds.numbers().enumerate().map(is_still).collect();
    let (before, step): (Vec<_>, _) = (states.numbers().collect(), probing_step(instance.fmu()));
    for _ in 0..PROBING_STEPS {
        // The model is whole by now, so an FMU that can't go on only ends the probing.
        if !suspects.contains(&true)
            || !matches!(instance.step(step), Ok(true))
            || instance.read(states).and_then(|()| instance.read(&mut speeds)).is_err()
        {
            break;
        }
        suspects.iter_mut().zip(speeds.numbers()).for_each(|(still, speed)| *still &= speed == 0.0);
    }
    let moved = states
        .numbers()
        .zip(before)
        .zip(suspects)
        .map(|((now, before), still)| still && now != before);
    states
        .element_names()
        .into_iter()
        .zip(moved)
        .filter_map(|(name, moved)| moved.then_some(name))
        .collect()
}
