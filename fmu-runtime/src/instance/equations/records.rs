//! A plant and its run as the records of a saved state.
//!
//! What a state lacks was added since it was saved, and takes the value that it would start with.

use rustc_hash::FxHashMap;

use super::exchanged::Exchanged;
use super::rings;
use super::values::Values;
use crate::driver::Run;
use crate::ensure;
use crate::error::{Error, Result};
use crate::instance::backend::Records;
use crate::instance::catalog::{Section, reference_of};
use crate::plant::checks::check_ranges;
use crate::plant::equations::Plant;
use crate::plant::model::{Model, State};
use crate::plant::queues::Queues;
use crate::plant::real::{Real, Switching};
use crate::plant::variables::Variables;

const STARTED: &str = "model started";
const EXCHANGED: &str = "model exchanged";
/// The only key that repeats. Its values are one list.
const QUEUES: &str = "delay queues";

/// The key and the slot of every variable that a saved state holds.
fn saved_slots<P: Plant<Switching>>() -> Result<Vec<(u32, usize)>> {
    let entries = Values::<P>::catalog()?.into_iter();
    let saved = entries.filter(|entry| {
        entry.is_settable() || entry.is_algebraic() || entry.section == Section::State
    });
    Ok(saved.flat_map(|entry| entry.element_references().into_iter().zip(entry.slots())).collect())
}

pub fn save<P: Plant<Switching>>(
    values: &Values<P>,
    run: &Run,
    exchange: Option<&Exchanged>,
) -> Result<Records> {
    let (knowns, stored) = (values.knowns(0.0), Values::<P>::stored_states(values.started));
    let is_stored = |slot: usize| slot.checked_sub(Values::<P>::STATE).is_none_or(|it| stored[it]);
    let slots = saved_slots::<P>()?.into_iter().filter(|&(_, slot)| is_stored(slot));
    let mut records = vec![(reference_of(STARTED), f64::from(values.started))];
    let record = &mut |name: &str, value| records.push((reference_of(name), value));
    run.save(P::State::FIELDS, record);
    if let Some(exchange) = exchange {
        record(EXCHANGED, 1.0);
        exchange.save(record);
    }
    records.extend(slots.map(|(key, slot)| (key, knowns[slot])));
    let key = reference_of(QUEUES);
    records.extend(run.events.queues.to_numbers().map(|value| (key, value)));
    Ok(records)
}

/// Fills in a plant that has its start values.
pub fn load<M: Model>(
    values: &mut Values<M::Stepped>,
    run: &mut Run,
    mut exchange: Option<&mut Exchanged>,
    records: &Records,
    time: f64,
) -> Result {
    let key = reference_of(QUEUES);
    let queues: Vec<_> = records.iter().filter(|it| it.0 == key).map(|it| it.1).collect();
    run.events.queues = Queues::from_numbers(&queues)
        .ok_or_else(|| Error::new("the state holds impossible delays"))?;
    let mut records: FxHashMap<u32, f64> =
        records.iter().filter(|it| it.0 != key).copied().collect();
    let rings = rings::take(&Values::<M::Stepped>::catalog()?, &mut records);
    let take = &mut |name: &str| records.remove(&reference_of(name));
    ensure!(
        take(EXCHANGED).is_some() == exchange.is_some(),
        "a state can't move between Co-Simulation and Model Exchange"
    );
    values.started = take(STARTED) == Some(1.0);
    run.load(State::<M>::FIELDS, time, take)?;
    exchange.iter_mut().for_each(|exchange| exchange.load(take));

    let saved = saved_slots::<M::Stepped>()?.into_iter();
    let found = saved.filter_map(|(key, slot)| Some((slot, records.remove(&key)?)));
    let (settings, states): (Vec<_>, Vec<_>) =
        found.partition(|it| it.0 < Values::<M::Stepped>::STATE);
    ensure!(records.is_empty(), "the state holds variables that this version of the FMU lacks");
    let write = |values: &mut Values<M::Stepped>, list: &[(usize, f64)]| {
        list.iter().for_each(|&(slot, value)| _ = values.write(slot, value));
    };
    write(values, &settings);
    check_ranges(&values.plant)?;
    values.plant.calculate();
    values.state = values.plant.state_at_start(&values.state);
    write(values, &states);
    if !values.started {
        return Ok(());
    }
    values.plant.check()?;
    for (slot, points) in rings {
        run.events.queues.of(values.plant.value_at(slot - 1).number() as u32).extend(points);
    }
    run.events.resume::<M>(&values.plant, &values.state, time)?;
    exchange.into_iter().for_each(|exchange| exchange.resume::<M>(values, run, time));
    Ok(())
}
