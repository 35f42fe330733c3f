//! Finds out whether a Co-Simulation FMU that declares no states has some.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use model_description::{Causality, Variability};

use super::left_out::{PROBING_STEPS, probing_step};
use crate::files::value::Value;
use crate::importer::fmu::{Fmu, in_component};
use crate::importer::reporter::Logging;
use crate::studies::simulate::Simulation;
use crate::studies::variables::floats;

pub fn declares_no_states(fmu: &Fmu) -> bool {
    !fmu.is_exchanged() && fmu.description().model_structure.continuous_state_derivatives.is_empty()
}

/// Fails if the FMU, or a component, remembers its inputs although it declares no states.
pub fn refuse_hidden_states(fmu: &Fmu, simulation: &Simulation) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, component) in
        fmu.components().into_iter().filter(|it| seen.insert(std::ptr::from_ref(it.1)))
    {
        refuse_hidden_states(component, &Simulation::default())
            .with_context(|| in_component(name))?;
    }
    let simulation = Simulation {
        start_values: simulation.start_values.clone(),
        start_time: simulation.start_time,
        logging: Logging::default(),
        ..Simulation::default()
    };
    // An FMU that can't be probed shows nothing.
    if fmu.assembly.is_none()
        && declares_no_states(fmu)
        && let Ok(Some(output)) = output_with_memory(fmu, &simulation)
    {
        bail!(
            "{output} follows earlier inputs, but the FMU declares no states, so it has no linear model here; Model Exchange may show them"
        );
    }
    Ok(())
}

fn output_with_memory(fmu: &Fmu, simulation: &Simulation) -> Result<Option<String>> {
    let (plain, names) = outputs_after(fmu, simulation, 0.0)?;
    let (nudged, again) =
        (outputs_after(fmu, simulation, 0.3)?.0, outputs_after(fmu, simulation, 0.0)?.0);
    let differs = |at: &usize| {
        plain[*at] == again[*at] && (nudged[*at] - plain[*at]).abs() > 1e-9 * plain[*at].abs()
    };
    Ok((0..plain.len()).find(differs).map(|at| names[at % names.len()].clone()))
}

/// The continuous outputs over some steps, after the inputs were moved for as many and then put back.
fn outputs_after(
    fmu: &Fmu,
    simulation: &Simulation,
    nudge: f64,
) -> Result<(Vec<f64>, Vec<String>)> {
    let (description, step) = (fmu.description(), probing_step(fmu));
    let mut instance = simulation.start_open_ended(fmu)?.instance;
    let outputs = floats(description, Causality::Output)
        .into_iter()
        .filter(|it| it.variability() == Variability::Continuous);
    let (mut outputs, mut inputs) = (
        instance.select_variables(outputs),
        instance.select_variables(floats(description, Causality::Input)),
    );
    instance.read(&mut inputs)?;
    let mut moved = inputs.clone();
    for ((variable, place), value) in inputs.places().into_iter().zip(inputs.numbers()) {
        let ([low, high], size) = (
            instance.catalog.range_of(variable),
            value.abs().max(description.nominal_of(variable).unwrap_or(1.0)),
        );
        let change = if value + nudge * size <= high { nudge * size } else { -nudge * size };
        moved.values[place] =
            Value::from_number((value + change).max(low), variable.variable_type)?;
    }
    let mut seen = Vec::new();
    for done in 0..2 * PROBING_STEPS {
        instance.write(if done < PROBING_STEPS { &moved } else { &inputs })?;
        instance.step(step)?;
        instance.read(&mut outputs)?;
        seen.extend(outputs.numbers().filter(|_| done >= PROBING_STEPS));
    }
    Ok((seen, outputs.element_names()))
}
