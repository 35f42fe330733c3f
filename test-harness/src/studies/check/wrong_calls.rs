//! Probes that break the rules on purpose, and expect a clean refusal.

use std::collections::HashSet;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, Initial, Variability, Variable, VariableType};

use super::trial::{Trial, expect_same};
use super::verdict::{Skip, skip_unless};
use crate::importer::engine::Experiment;
use crate::importer::instance::Instance;
use crate::importer::link::{CallError, Status, call};

/// What is wrong, how far the instance is taken first, and the call.
type WrongCall = (&'static str, Stage, fn(&mut Instance, &Trial) -> Result<()>);

#[derive(Clone, Copy)]
pub enum Stage {
    Instantiated,
    Stepping,
    Terminated,
}
use Stage::{Instantiated, Stepping, Terminated};

pub const WRONG_STATE: &[WrongCall] = &[
    ("a step before initialization", Instantiated, |it, trial| step(it, trial.grid.interval)),
    ("an exit from Initialization Mode before it", Instantiated, |it, _| it.exit_initialization()),
    ("a second initialization", Stepping, |it, _| it.enter_initialization(Experiment::default())),
    ("a step after termination", Terminated, |it, trial| step(it, trial.grid.interval)),
];

pub const UNKNOWN_REFERENCE: &[WrongCall] = &[
    ("a get of an unknown reference", Stepping, |it, _| get(it, unused_reference(it), 1)),
    ("a set of an unknown reference", Stepping, |it, _| set(it, unused_reference(it), &[0.0])),
];

pub const READ_ONLY: &[WrongCall] = &[
    ("a set of time", Stepping, |it, _| {
        overwrite(it, 0.0, |it| it.causality == Causality::Independent)
    }),
    ("a set of a computed variable", Stepping, |it, _| {
        // An importer of Model Exchange may set a state, but no derivative.
        if it.fmu().is_exchanged() {
            return overwrite(it, 0.0, |it| it.derivative.is_some());
        }
        overwrite(it, 0.0, |it| it.initial() == Some(Initial::Calculated))
    }),
    ("a set of a fixed parameter after initialization", Stepping, |it, _| {
        overwrite(it, 1.0, |it| {
            it.causality == Causality::Parameter && it.variability() == Variability::Fixed
        })
    }),
];

pub const WRONG_COUNT: &[WrongCall] = &[("a get with too large a count", Stepping, |it, _| {
    skip_unless(!it.link()?.api.is_fmi2, "FMI 2 has no such count")?;
    let variable = find(it, |it| it.causality == Causality::Output)?;
    get(it, variable.reference_in_calls(), it.catalog.len_of(variable) + 1)
})];

pub const BACKWARD_STEP: &[WrongCall] = &[
    ("a step of 0", Stepping, |it, _| step(it, 0.0)),
    ("a negative step", Stepping, |it, trial| step(it, -trial.grid.interval)),
];

pub const PAST_STOP_TIME: &[WrongCall] =
    &[("a step past the stop time", Instantiated, |it, trial| {
        let interval = trial.grid.interval;
        step_after(it, trial, Some(trial.grid.start + interval), 3.0 * interval)
    })];

pub const SKIPPED_TIME: &[WrongCall] = &[("a step that skips time", Stepping, |it, trial| {
    it.time += 3.0 * trial.grid.interval;
    step(it, trial.grid.interval)
})];

pub const NOT_FINITE: &[WrongCall] = &[
    ("an input of NaN", Stepping, |it, _| {
        overwrite(it, f64::NAN, |it| it.causality == Causality::Input)
    }),
    ("a step of NaN", Stepping, |it, _| step(it, f64::NAN)),
];

pub const NULL_POINTER: &[WrongCall] = &[
    ("NULL value references", Stepping, |it, _| get_raw(it, null(), &mut 0.0, 1)),
    ("NULL values", Stepping, |it, _| {
        let variable = find(it, |_| true)?;
        get_raw(it, &variable.reference_in_calls(), null_mut(), it.catalog.len_of(variable))
    }),
    ("NULL results of a step", Stepping, |it, trial| {
        skip_unless(
            !it.link()?.api.is_fmi2 && !it.fmu().is_exchanged(),
            "its steps have no results",
        )?;
        let (flag, step) = (null_mut(), trial.grid.interval);
        call!(it.link()?, fmi3DoStep(it.time, step, false, flag, flag, flag, null_mut()))
    }),
    ("a NULL instance", Stepping, |it, _| {
        let handle = it.link()?.handle.replace(null_mut());
        let outcome = it.terminate();
        it.link()?.handle.set(handle);
        outcome
    }),
];

pub const DAMAGED_STATE: &[WrongCall] = &[
    ("a truncated state", Stepping, |it, _| {
        load_damaged(it, |bytes| bytes.truncate(bytes.len() / 2))
    }),
    ("an altered state", Stepping, |it, _| {
        load_damaged(it, |bytes| bytes.iter_mut().rev().take(9).for_each(|byte| *byte ^= 0x10))
    }),
];

/// The calls that no FMU should crash on, whatever else it does with them.
const HARMLESS: [&[WrongCall]; 3] = [WRONG_STATE, UNKNOWN_REFERENCE, BACKWARD_STEP];

fn step(instance: &mut Instance, step: f64) -> Result<()> {
    skip_unless(!instance.fmu().is_exchanged(), "in Model Exchange the importer takes the steps")?;
    instance.step_or_stop_early(step).map(drop)
}

/// Initializes with this stop time, and steps.
fn step_after(
    instance: &mut Instance,
    trial: &Trial,
    stop_time: Option<f64>,
    length: f64,
) -> Result<()> {
    let ready = instance.enter_initialization(Experiment { stop_time, ..trial.experiment() });
    ready.and_then(|()| instance.exit_initialization()).map_err(|error| Skip(error.to_string()))?;
    step(instance, length)
}

fn get(instance: &mut Instance, reference: u32, count: usize) -> Result<()> {
    get_raw(instance, &reference, vec![0.0; count].as_mut_ptr(), count)
}

fn get_raw(
    instance: &Instance,
    reference: *const u32,
    values: *mut f64,
    count: usize,
) -> Result<()> {
    if instance.link()?.api.is_fmi2 {
        return call!(instance.link()?, fmi2GetReal(reference, 1, values));
    }
    call!(instance.link()?, fmi3GetFloat64(reference, 1, values, count))
}

fn set(instance: &mut Instance, reference: u32, values: &[f64]) -> Result<()> {
    if instance.link()?.api.is_fmi2 {
        return call!(instance.link()?, fmi2SetReal(&reference, 1, values.as_ptr()));
    }
    call!(instance.link()?, fmi3SetFloat64(&reference, 1, values.as_ptr(), values.len()))
}

fn overwrite(instance: &mut Instance, value: f64, suits: fn(&Variable) -> bool) -> Result<()> {
    let variable = find(instance, suits)?;
    set(instance, variable.reference_in_calls(), &vec![value; instance.catalog.len_of(variable)])
}

fn find<'a>(instance: &Instance<'a>, suits: fn(&Variable) -> bool) -> Result<&'a Variable> {
    let mut variables = instance.fmu().description().model_variables.iter();
    // In FMI 2 an alias may be settable where the variable itself is not.
    let shared: HashSet<_> = variables.clone().filter_map(|it| it.shared_reference).collect();
    let is_alone = |it: &Variable| !shared.contains(&it.reference_in_calls());
    let found =
        variables.find(|it| it.variable_type == VariableType::Float64 && is_alone(it) && suits(it));
    Ok(found.ok_or_else(|| Skip("it has no Float64 to try this on".into()))?)
}

fn unused_reference(instance: &Instance) -> u32 {
    (999_999..)
        .find(|&reference| instance.fmu().variable_at(reference).is_none())
        .unwrap_or(u32::MAX)
}

fn load_damaged(instance: &mut Instance, damage: fn(&mut Vec<u8>)) -> Result<()> {
    skip_unless(instance.require_serialization().is_ok(), "canSerializeFMUState is not declared")?;
    let mut bytes = instance.save_state().map_err(|error| anyhow::anyhow!("{error}"))?;
    damage(&mut bytes);
    instance.load_state(&bytes)
}

/// Makes a wrong call on a new instance. The inner result is the refusal, if there was one.
fn attempt<'a>(
    trial: &Trial<'a>,
    (_, stage, call): &WrongCall,
) -> Result<(Instance<'a>, Option<CallError>)> {
    let mut instance = match stage {
        Instantiated => trial.instantiate()?,
        Stepping | Terminated => trial.start()?.instance,
    };
    if matches!(stage, Terminated) {
        instance.terminate()?;
    }
    let refusal = call(&mut instance, trial).err().map(|error| error.downcast()).transpose()?;
    Ok((instance, refusal))
}

pub fn refuses(trial: &Trial, calls: &[WrongCall]) -> Result<String> {
    let (mut refused, mut skipped) = (Vec::new(), None);
    for call in calls {
        match attempt(trial, call) {
            Ok((_, Some(CallError { status: Status::Fatal, .. }))) => bail!("{} is Fatal", call.0),
            Ok((_, Some(CallError { status: Status::Discard, .. }))) if is_error_due(calls) => {
                bail!("{} gives Discard, where Error is due", call.0)
            }
            Ok((_, Some(_))) => refused.push(call.0),
            Ok((_, None)) => bail!("it accepts {}", call.0),
            Err(error) if error.is::<Skip>() => skipped = Some(error),
            Err(error) => return Err(error),
        }
    }
    match skipped.filter(|_| refused.is_empty()) {
        Some(skip) => Err(skip),
        None => Ok(format!("refuses {}", refused.join(", "))),
    }
}

/// Discard is for a call that is in order, and so suits a value that the model can't work with.
fn is_error_due(calls: &[WrongCall]) -> bool {
    calls[0].0 != NOT_FINITE[0].0
}

/// The finding that matters is the hang, which the parent process sees.
pub fn huge_step(trial: &Trial) -> Result<String> {
    let (_, refusal) =
        attempt(trial, &("", Instantiated, |it, trial| step_after(it, trial, None, 1e15)))?;
    Ok(format!(
        "{} a step of 1e15 s in time",
        if refusal.is_some() { "refuses" } else { "completes" }
    ))
}

/// Calls `inspect` for each harmless wrong call that the FMU refuses.
fn each_refusal<'a>(
    trial: &Trial<'a>,
    inspect: impl Fn(Instance<'a>, CallError) -> Result<()>,
) -> Result<usize> {
    let mut count = 0;
    for call in HARMLESS.into_iter().flatten() {
        match attempt(trial, call) {
            Ok((instance, Some(refusal))) => {
                skip_unless(refusal.status != Status::Fatal, "a refusal was Fatal")?;
                inspect(instance, refusal).with_context(|| format!("after {}", call.0))?;
                count += 1;
            }
            Err(error) if !error.is::<Skip>() => return Err(error),
            _ => {}
        }
    }
    skip_unless(count > 0, "it refuses nothing")?;
    Ok(count)
}

pub fn reasons(trial: &Trial) -> Result<String> {
    let count = each_refusal(&trial.with_logging(), |_, refusal| {
        ensure!(refusal.reason.is_some(), "it logs no reason, although logging is on");
        ensure!(refusal.environment_kept, "it logs without the importer's environment pointer");
        Ok(())
    })?;
    Ok(format!("logs a reason for each of {count} refusals"))
}

pub fn recovery(trial: &Trial) -> Result<String> {
    let expected = trial.repeatable_rows()?;
    each_refusal(trial, |mut instance, _| {
        instance.reset()?;
        expect_same(&trial.finish(&mut trial.start_on(&trial.simulation, instance)?)?, &expected)
    })?;
    Ok("a reset recovers from each refusal".into())
}
