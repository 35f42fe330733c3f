//! Probes that repeat a run in some way, and compare the results.

use std::fs;

use anyhow::{Context, Result, anyhow};
use model_description::{Causality, Variable};

use super::trial::{Row, Trial, expect_same, row, within_range};
use super::verdict::skip_unless;
use crate::importer::instance::Instance;
use crate::process::frames::{decode, encode};
use crate::studies::simulate::Simulation;
use crate::studies::variables::floats;

const THREADS: usize = 4;

pub fn determinism(trial: &Trial) -> Result<String> {
    let first = trial.plain_rows()?;
    expect_same(&trial.plain_rows()?, &first).context("in a second run")?;
    Ok("a second run gives the same bits".into())
}

pub fn reset(trial: &Trial) -> Result<String> {
    let is_solitary = trial.fmu.interface()?.can_be_instantiated_only_once_per_process;
    if !is_solitary {
        trial.repeatable_rows()?;
    }
    let mut run = trial.start()?;
    let first = trial.finish(&mut run)?;
    let mut instance = run.instance;
    instance.terminate()?;
    instance.reset()?;
    // Parameters must go back too. The FMU may refuse these values, and then only Reset is left.
    let _ = disturb_parameters(&mut instance);
    instance.reset()?;
    let second = trial.finish(&mut trial.start_on(&trial.simulation, instance)?)?;
    skip_unless(
        !is_solitary || second == first,
        "it differs, but without a second instance it may be random",
    )?;
    expect_same(&second, &first).context("after a reset")?;
    Ok("a reset instance repeats the first run".into())
}

fn disturb_parameters(instance: &mut Instance) -> Result<()> {
    let description = instance.fmu().description();
    floats(description, Causality::Parameter).into_iter().try_for_each(|parameter: &Variable| {
        let starts =
            parameter.start_values().into_iter().filter_map(|start| start.parse::<f64>().ok());
        let changed: Vec<_> =
            starts.map(|it| within_range(1.25 * it + 0.01, parameter, description)).collect();
        instance.set(&parameter.name, &changed)
    })
}

pub fn rollback(trial: &Trial) -> Result<String> {
    skip_unless(
        trial.fmu.interface()?.can_get_and_set_fmu_state,
        "canGetAndSetFMUState is not declared",
    )?;
    let (mut run, middle) = trial.halfway()?;
    let snapshot = run.instance.snapshot()?;
    let unbroken = trial.finish(&mut run)?;
    for attempt in ["first", "second"] {
        run.instance.restore(&snapshot)?;
        run.seek(middle)?;
        expect_same(&trial.finish(&mut run)?, &unbroken)
            .with_context(|| format!("after the {attempt} rollback"))?;
    }
    run.instance.free(snapshot)?;
    Ok(format!("two rollbacks to t = {} repeat the unbroken run", unbroken[0].0))
}

/// The first stage of `restore`.
pub fn save(trial: &Trial) -> Result<String> {
    skip_unless(
        trial.fmu.interface()?.can_serialize_fmu_state,
        "canSerializeFMUState is not declared",
    )?;
    let (mut run, middle) = trial.halfway()?;
    fs::write(trial.scratch.join("state"), run.instance.save_state()?)?;
    let rest = trial.finish(&mut run)?;
    fs::write(trial.scratch.join("rest"), encode(&(middle, rest))?)?;
    Ok(String::new())
}

pub fn restore(trial: &Trial) -> Result<String> {
    let (middle, unbroken): (u64, Vec<Row>) = decode(&fs::read(trial.scratch.join("rest"))?)?;
    let initial_state = Some(fs::read(trial.scratch.join("state"))?);
    let start_time = Some(trial.grid.start);
    let resumed = Simulation { initial_state, start_time, ..trial.simulation.clone() };
    let mut run = trial.start_on(&resumed, trial.instantiate()?)?;
    run.seek(middle)?;
    expect_same(&trial.finish(&mut run)?, &unbroken).context("in another process")?;
    Ok("a new process goes on from a serialized state with the same bits".into())
}

pub fn instances(trial: &Trial) -> Result<String> {
    let alone = trial.repeatable_rows()?;
    let (mut run, mut other) = (trial.start()?, trial.start()?);
    let mut rows = vec![row(&run)];
    // The other is a step ahead, and is replaced partway, so anything shared would show.
    other.advance()?;
    while run.advance()? {
        rows.push(row(&run));
        other.advance()?;
        if rows.len() == 1 + alone.len() / 2 {
            other = trial.start()?;
        }
    }
    expect_same(&rows, &alone).context("beside another instance")?;
    Ok("two instances do not disturb each other".into())
}

pub fn threads(trial: &Trial) -> Result<String> {
    let (alone, ready) = (trial.repeatable_rows()?, std::sync::Barrier::new(THREADS));
    let repeat = || {
        ready.wait();
        (0..3)
            .take_while(|&round| round == 0 || trial.has_time())
            .try_for_each(|_| expect_same(&trial.plain_rows()?, &alone))
    };
    std::thread::scope(|scope| {
        let workers = [(); THREADS].map(|()| scope.spawn(repeat));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| anyhow!("a thread panicked"))?)
    })
    .context("on parallel threads")?;
    Ok(format!("instances on {THREADS} threads give the same bits"))
}
