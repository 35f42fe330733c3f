//! Runs a plant that is known as `Plant<f64>` in the number types that the solver wants.
//!
//! Generic code can't name those types. The derive macro can, and leaves a [`Runner`] behind.

use std::any::Any;
use std::marker::PhantomData;

use super::model::{Model, Single, State, Twinned};
use super::run::{Run, Scratch};
use crate::error::Result;
use crate::field::any_discrete;
use crate::plant::Plant;
use crate::real::{Dual, Watched};
use crate::variables::convert;

/// What to do with a plant.
pub enum Task<'a> {
    Start,
    Step { time: f64, step: f64, scratch: &'a mut Scratch },
}

pub struct Runner<P: Plant<f64>>(pub fn(&mut Run, &mut P, &mut P::State, Task) -> Result);

impl<P: Plant<f64>> Runner<P> {
    pub fn find() -> &'static Self {
        P::twins().and_then(<dyn Any>::downcast_ref).unwrap_or(&Self(perform::<P, Single<P>>))
    }
}

fn perform<P: Plant<f64>, M: Model>(
    run: &mut Run,
    plant: &mut P,
    state: &mut P::State,
    task: Task,
) -> Result {
    let (mut twin, mut twin_state): (M::Plant, State<M>) = (convert(plant), convert(state));
    match task {
        Task::Start => run.start::<M>(&mut twin, &mut twin_state, 0.0)?,
        Task::Step { time, step, scratch } => {
            run.step::<M>(&mut twin, &mut twin_state, time, step, scratch)?;
        }
    }
    if const { any_discrete(P::FIELDS) } {
        *plant = convert(&twin);
    }
    *state = convert(&twin_state);
    Ok(())
}

/// One struct in three number types. Where all are plants, the inherent constant hides the one of
/// [`NoPlant`].
pub struct Twins<P, W, D>(PhantomData<(P, W, D)>);

impl<P: Plant<f64>, W: Plant<Watched>, D: Plant<Dual>> Twins<P, W, D> {
    /// The plant's [`Runner`].
    pub const OF_PLANT: Option<&'static dyn Any> = Some(&Runner(perform::<P, Twinned<W, D>>));
}

/// The fallback of [`Twins`].
pub trait NoPlant {
    /// There is nothing to run.
    const OF_PLANT: Option<&'static dyn Any> = None;
}

impl<P, W, D> NoPlant for Twins<P, W, D> {}
