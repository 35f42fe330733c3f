//! Probes that compare what an FMU says about its equations with what they do.
//!
//! They work in Initialization Mode, the one place where the standard lets an importer change a
//! known and see the effect at the same instant.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Initial, Unknown, Variability, Variable, VariableType};

use super::trial::{Trial, can_get_early, within_range};
use super::verdict::skip_unless;
use crate::files::value::Value;
use crate::importer::catalog::one_element;
use crate::importer::instance::Instance;
use crate::studies::variables::{floats, states_and_rates};

/// Each known costs a few instances, so a large FMU is sampled.
const MOST_KNOWNS: usize = 200;
const RANDOM: &str = "two plain initializations differ already";

/// An element of a known, and a value for it.
#[derive(Clone, Copy)]
struct Change<'a> {
    variable: &'a Variable,
    element: usize,
    value: f64,
}

impl<'a> Change<'a> {
    fn apply(self, instance: &mut Instance<'a>) -> Result<()> {
        let signal = one_element(self.variable, self.variable.name.clone(), self.element);
        let mut selection = instance.catalog.selection(vec![signal]);
        let place = selection.places()[0].1;
        selection.values[place] = Value::from_number(self.value, self.variable.variable_type)?;
        instance.set_all(vec![(&self.variable.name, selection)])
    }

    fn to(self, value: f64) -> Self {
        Self { value, ..self }
    }
}

/// An instance in Initialization Mode. Its inputs are moved off their start values, where a model
/// often has a kink or nothing happens.
fn initializing<'a>(trial: &Trial<'a>, change: Option<Change<'a>>) -> Result<Instance<'a>> {
    let (description, mut instance) = (trial.fmu.description(), trial.instantiate()?);
    instance.enter_initialization(trial.experiment())?;
    for input in floats(description, Causality::Input) {
        instance.set(&input.name, &first_values(&instance, input)?)?;
    }
    change.map_or(Ok(()), |change| change.apply(&mut instance))?;
    Ok(instance)
}

/// What a known is in such an instance. FMI 2 forbids asking.
fn first_values(instance: &Instance, known: &Variable) -> Result<Vec<f64>> {
    let starts = instance.catalog.starts_of(known).unwrap_or(Ok(Vec::new()))?;
    let starts = (0..instance.catalog.len_of(known))
        .map(|at| starts.get(at).and_then(Value::number).unwrap_or(0.0));
    let is_moved = known.causality == Causality::Input && known.variable_type.is_float();
    let moved = |start| {
        within_range(
            start + 0.3 * known.nominal.unwrap_or(1.0),
            known,
            instance.fmu().description(),
        )
    };
    Ok(starts.map(|start| if is_moved { moved(start) } else { start }).collect())
}

/// Every element that can be set during initialization, with its value. Inputs come first.
fn knowns<'a>(instance: &Instance<'a>, types: &[VariableType]) -> Result<Vec<Change<'a>>> {
    let mut knowns = Vec::new();
    for variable in &instance.fmu().description().model_variables {
        if types.contains(&variable.variable_type)
            && variable.initial() == Some(Initial::Exact)
            && variable.variability() != Variability::Constant
            && variable.causality != Causality::StructuralParameter
        {
            let values = first_values(instance, variable)?.into_iter().enumerate();
            knowns.extend(values.map(|(element, value)| Change { variable, element, value }));
        }
    }
    knowns.sort_by_key(|known| known.variable.causality != Causality::Input);
    knowns.truncate(MOST_KNOWNS);
    Ok(knowns)
}

fn listed<'a>(
    trial: &Trial<'a>,
    list: &'a [Unknown],
) -> impl Iterator<Item = (&'a Variable, &'a Unknown)> {
    let fmu = trial.fmu;
    let all = list
        .iter()
        .filter_map(|unknown| Some((fmu.variable_at(unknown.value_reference)?, unknown)));
    all.filter(|it| can_get_early(it.0, fmu))
}

fn observe<'a>(instance: &mut Instance<'a>, variables: &[&'a Variable]) -> Result<Vec<f64>> {
    let mut selection = instance.select_variables(variables.iter().copied());
    instance.read(&mut selection)?;
    Ok(selection.numbers().collect())
}

pub fn against_differences(trial: &Trial) -> Result<String> {
    let interface = trial.fmu.interface()?;
    let provided =
        interface.provides_directional_derivatives || interface.provides_adjoint_derivatives;
    skip_unless(provided, "no partial derivatives are declared")?;
    let unknowns = listed(trial, &trial.fmu.description().model_structure.initial_unknowns);
    let unknowns: Vec<_> =
        unknowns.map(|it| it.0).filter(|it| it.variable_type == VariableType::Float64).collect();
    let (knowns, centre, names) = {
        let mut instance = initializing(trial, None)?;
        let names = instance.select_variables(unknowns.iter().copied()).element_names();
        (knowns(&instance, &[VariableType::Float64])?, observe(&mut instance, &unknowns)?, names)
    };

    skip_unless(
        gap(&observe(&mut initializing(trial, None)?, &unknowns)?, &centre) == 0.0,
        RANDOM,
    )?;

    let mut nonzero = 0;
    for known in knowns.into_iter().take_while(|_| trial.has_time()) {
        let size = if known.value == 0.0 { 1.0 } else { known.value.abs() };
        let steps = [1e-6, -1e-6, 4e-6, -4e-6].map(|step| step * size);
        let moved = |&step: &f64| {
            observe(&mut initializing(trial, Some(known.to(known.value + step)))?, &unknowns)
        };
        // At the edge of its range a known can't be moved both ways.
        let Ok(around) = steps.iter().map(moved).collect::<Result<Vec<_>>>() else { continue };
        let name = &known.variable.name;
        let declared = initializing(trial, None)?.jacobian(&unknowns, &[known.variable]);
        let declared = declared.with_context(|| format!("for the known {name}"))?;
        for (row, unknown) in names.iter().enumerate() {
            let slopes = [0, 1, 2, 3].map(|at| (around[at][row] - centre[row]) / steps[at]);
            let (measured, declared) =
                (0.5 * (slopes[0] + slopes[1]), declared[(row, known.element)]);
            let noise = 1e-7 * centre[row].abs().max(1.0) / size;
            let near =
                |slope: f64, share: f64| (slope - measured).abs() <= share * measured.abs() + noise;
            // Differences that disagree among themselves show a kink or a jump, and prove nothing.
            if slopes.into_iter().all(|slope| near(slope, 1e-4)) {
                ensure!(
                    near(declared, 1e-3),
                    "d {unknown} / d {name} is given as {declared}, but is {measured}"
                );
                nonzero += usize::from(measured.abs() > noise);
            }
        }
    }
    skip_unless(nonzero > 0, "no derivative could be measured by differences")?;
    Ok(format!("{nonzero} nonzero derivatives, and the zero ones, agree with differences"))
}

pub fn adjoint(trial: &Trial) -> Result<String> {
    let (description, interface) = (trial.fmu.description(), trial.fmu.interface()?);
    let both = interface.provides_directional_derivatives && interface.provides_adjoint_derivatives;
    skip_unless(both, "directional and adjoint derivatives are not both declared")?;
    let (states, rates) = states_and_rates(trial.fmu)?;
    let unknowns = [rates, floats(description, Causality::Output)].concat();
    let knowns = [states, floats(description, Causality::Input)].concat();
    let (mut run, _) = trial.halfway()?;
    if run.instance.total_len(&knowns) > MOST_KNOWNS {
        return adjoint_of_large(&mut run.instance, &unknowns, &knowns);
    }
    let directional = run.instance.jacobian_by(false, &unknowns, &knowns)?;
    let adjoint = run.instance.jacobian_by(true, &unknowns, &knowns)?;
    for (directional, adjoint) in directional.iter().zip(&adjoint) {
        let agree = (directional - adjoint).abs() <= 1e-6 * directional.abs() + 1e-9;
        ensure!(
            agree,
            "one derivative is {directional} directionally, but {adjoint} as an adjoint"
        );
    }
    Ok(format!("both kinds give the same {} by {} matrix", adjoint.nrows(), adjoint.ncols()))
}

/// Compares `u · (J v)` with `(u J) · v` for uneven `u` and `v`, in which every entry counts.
fn adjoint_of_large(
    instance: &mut Instance,
    unknowns: &[&Variable],
    knowns: &[&Variable],
) -> Result<String> {
    let (rows, columns) = (instance.total_len(unknowns), instance.total_len(knowns));
    let uneven =
        |count| (0..count).map(|index| ((index * index + count) as f64).sin()).collect::<Vec<_>>();
    let (u, v) = (uneven(rows), uneven(columns));
    let terms = |left: &[f64], right: Vec<f64>| {
        left.iter().zip(right).map(|(a, b)| a * b).collect::<Vec<_>>()
    };
    let directional = terms(&u, instance.product(false, unknowns, knowns, &v)?);
    let adjoint = terms(&v, instance.product(true, unknowns, knowns, &u)?);
    let size: f64 = directional.iter().map(|term| term.abs()).sum();
    let [directional, adjoint]: [f64; 2] = [directional, adjoint].map(|terms| terms.iter().sum());
    ensure!(
        (directional - adjoint).abs() <= 1e-7 * size + 1e-9,
        "a weighted sum of derivatives is {directional} directionally, but {adjoint} as an adjoint"
    );
    Ok(format!("both kinds give the same weighted sum of the {rows} by {columns} matrix"))
}

pub fn dependencies(trial: &Trial) -> Result<String> {
    let (description, mut observed) = (trial.fmu.description(), 0);
    let structure = &description.model_structure;
    let declared = structure
        .initial_unknowns
        .iter()
        .chain(&structure.outputs)
        .any(|it| it.dependencies.is_some());
    skip_unless(declared, "no dependencies are declared")?;
    let types = [VariableType::Float64, VariableType::Float32, VariableType::Boolean];
    let knowns = knowns(&initializing(trial, None)?, &types)?;
    let (initial, outputs): (Vec<_>, Vec<_>) = (
        listed(trial, &structure.initial_unknowns).collect(),
        listed(trial, &structure.outputs).collect(),
    );
    let snapshot = |change| -> Result<Vec<Vec<f64>>> {
        let mut instance = initializing(trial, change)?;
        initial.iter().map(|(variable, _)| observe(&mut instance, &[variable])).collect()
    };

    let before = snapshot(None)?;
    skip_unless(gap(&snapshot(None)?.concat(), &before.concat()) == 0.0, RANDOM)?;
    let in_time = knowns.iter().take_while(|_| trial.has_time());
    // A small move, and a large one to get past any deadband.
    for (known, distance) in in_time.flat_map(|&known| [(known, 0.01), (known, 30.0)]) {
        let change = known.to(match known.variable.variable_type {
            VariableType::Boolean => 1.0 - known.value,
            _ => within_range(
                known.value + distance * known.value.abs().max(1.0),
                known.variable,
                description,
            ),
        });
        // The FMU may refuse the value, which says nothing about dependencies.
        let Ok(after) = snapshot(Some(change)) else { continue };
        let omits = |unknown: &Unknown| {
            unknown
                .dependencies
                .as_ref()
                .is_some_and(|it| !it.contains(&known.variable.value_reference))
        };
        for (((variable, unknown), before), after) in initial.iter().zip(&before).zip(&after) {
            if gap(before, after) == 0.0 {
                continue;
            }
            let (name, cause) = (&variable.name, &known.variable.name);
            ensure!(!omits(unknown), "{name} changes with {cause}, which its InitialUnknown omits");
            let hidden = known.variable.causality == Causality::Input
                && outputs.iter().any(|(it, output)| it.name == *name && omits(output))
                && feeds_through(trial, change, variable)?;
            ensure!(!hidden, "{name} follows {cause} at once, which its Output omits");
            observed += 1;
        }
    }
    Ok(format!("all {observed} observed effects are declared"))
}

/// The largest difference, not counting NaN.
fn gap(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| (left - right).abs()).fold(0.0, f64::max)
}

/// An effect through a state shrinks with the step. Feedthrough does not.
fn feeds_through<'a>(trial: &Trial<'a>, change: Change<'a>, output: &'a Variable) -> Result<bool> {
    if !trial.fmu.interface()?.can_handle_variable_communication_step_size {
        return Ok(false);
    }
    let after_step = |change: Option<Change<'a>>, step| {
        let mut instance = initializing(trial, None)?;
        instance.exit_initialization()?;
        change.map_or(Ok(()), |change| change.apply(&mut instance))?;
        instance.step(step * trial.grid.interval)?;
        observe(&mut instance, &[output])
    };
    let effect = |step| {
        Ok::<_, anyhow::Error>(gap(&after_step(None, step)?, &after_step(Some(change), step)?))
    };
    let (short, long) = (effect(1e-5)?, effect(1e-3)?);
    Ok(short > 0.0 && short > 0.5 * long)
}
