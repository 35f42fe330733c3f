//! Runs a plant that is known as `Plant<f64>` in the number types that the solver wants.
//!
//! Generic code can't name those types. The derive macro can, and leaves a [`Runner`] behind.

use std::any::Any;
use std::marker::PhantomData;

use super::handover::Handover;
use super::model::{Model, Single, State, Twinned};
use super::run::{Run, Scratch};
use crate::ensure;
use crate::error::Result;
use crate::field::{Hooks, any_discrete, any_part};
use crate::parts::{AnyPart, Component, Held, Part};
use crate::plant::Plant;
use crate::real::{Slope, Trace, Watched};
use crate::rules::{has_events, has_own_step};
use crate::variables::{Variables, convert};

/// What to do with a plant.
pub enum Task<'a> {
    /// Fill in its calculated fields, and check it.
    Prepare {
        time: f64,
    },
    Start,
    Step {
        time: f64,
        step: f64,
        scratch: &'a mut Scratch,
    },
}

pub struct Runner<P: Plant<f64>>(pub fn(&mut Run, &mut P, &mut P::State, Task) -> Result);

impl<P: Plant<f64>> Runner<P> {
    pub fn find() -> &'static Self {
        P::twins().and_then(<dyn Any>::downcast_ref).unwrap_or(&Self(perform_in_f64))
    }
}

fn perform<M: Model>(
    run: &mut Run,
    plant: &mut M::Plant,
    state: &mut State<M>,
    task: Task,
) -> Result {
    match task {
        Task::Prepare { .. } => {
            plant.calculate();
            plant.check()
        }
        Task::Start => run.start::<M>(plant, state, 0.0),
        Task::Step { time, step, scratch } => {
            run.step::<M>(plant, state, time, step, Handover::default(), scratch)
        }
    }
}

fn perform_in_f64<P: Plant<f64>>(
    run: &mut Run,
    plant: &mut P,
    state: &mut P::State,
    task: Task,
) -> Result {
    ensure!(!any_part(P::FIELDS), "a plant with parts must implement Plant<T> for every T");
    perform::<Single<P>>(run, plant, state, task)
}

/// The states of the parts go to and from their places in the plant.
fn perform_in_twin<P: Component<Number = f64>, M: Model>(
    run: &mut Run,
    plant: &mut P,
    state: &mut <P as Plant<f64>>::State,
    task: Task,
) -> Result {
    let mut root = Part::from(*plant);
    root.state = *state;
    let (mut twin, mut twin_state): (M::Plant, State<M>) =
        (convert(plant), convert(&root.all_states()));
    let (end, changes_plant) = match task {
        Task::Prepare { time } => (time, true),
        Task::Start => (0.0, true),
        Task::Step { time, step, .. } => (time + step, const { any_discrete(P::FIELDS) }),
    };
    perform::<M>(run, &mut twin, &mut twin_state, task)?;
    if changes_plant {
        *root = convert(&twin);
    }
    root.load(&convert(&twin_state), end);
    root.wire_all();
    (*plant, *state) = (*root, root.state);
    Ok(())
}

/// One struct in four number types. Where all are plants, the inherent constants hide those of
/// [`NoPlant`].
pub struct Twins<P, W, D, S>(PhantomData<(P, W, D, S)>);

impl<P: Component<Number = f64>, W: Plant<Watched>, D: Plant<Slope>, S: Plant<Trace>>
    Twins<P, W, D, S>
{
    /// The plant's [`Runner`].
    pub const OF_PLANT: Option<&'static dyn Any> =
        Some(&Runner(perform_in_twin::<P, Twinned<W, D, S>>));

    /// Only the build that describes has them.
    pub const HOOKS: Option<Hooks> = if cfg!(feature = "describe") {
        Some(Hooks {
            state: <P as Plant<f64>>::State::FIELDS,
            calculated: |values| {
                let mut plant = P::from_slice(values);
                plant.calculate();
                plant.to_vec()
            },
            has_events: |values| has_events(&P::from_slice(values)),
            needs_own_step: |values| !P::RATES_ARE_COMPLETE && has_own_step(&P::from_slice(values)),
        })
    } else {
        None
    };
}

/// The fallback of [`Twins`].
pub trait NoPlant {
    /// There is nothing to run.
    const OF_PLANT: Option<&'static dyn Any> = None;
    /// Nor to ask.
    const HOOKS: Option<Hooks> = None;
}

impl<P, W, D, S> NoPlant for Twins<P, W, D, S> {}
