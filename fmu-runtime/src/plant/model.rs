//! One plant in each of the runtime's number types.

use std::marker::PhantomData;

use super::equations::Plant;
use super::parts::Assembly;
use super::real::{Dual, Switching, Tagged, Trace};
use crate::numerics::Interval;

/// A plant of `f64` whose equations are written for every [`Real`](crate::Real), so that the runtime
/// can also run them in its own number types. Every such plant is one by itself.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be simulated or exported",
    note = "write its equations for every number type: `impl<T: Real> Plant<T> for …<T>`"
)]
pub trait Model: Plant<f64> + Assembly<Number = f64> {
    /// The plant and its parts, as the solver steps them.
    #[doc(hidden)]
    type Stepped: Plant<Switching>;
    /// The same for derivatives.
    #[doc(hidden)]
    type Differentiated: Plant<Dual>;
    /// The same for bounds over a step.
    #[doc(hidden)]
    type Bounded: Plant<Interval>;
    /// The same for running its events.
    #[doc(hidden)]
    type Tagged: Plant<Tagged>;
    /// The same for dependencies.
    #[doc(hidden)]
    type Traced: Plant<Trace>;
}

#[diagnostic::do_not_recommend]
impl<P: Plant<f64> + Assembly<Number = f64>> Model for P
where
    P::InSwitching: Plant<Switching>,
    P::InDual: Plant<Dual>,
    P::InInterval: Plant<Interval>,
    P::InTagged: Plant<Tagged>,
    P::InTrace: Plant<Trace>,
{
    type Stepped = P::InSwitching;
    type Differentiated = P::InDual;
    type Bounded = P::InInterval;
    type Tagged = P::InTagged;
    type Traced = P::InTrace;
}

/// The state of a model and its parts, as the solver steps it.
pub type State<M> = <<M as Model>::Stepped as Plant<Switching>>::State;

/// Tells the derive macro whether a struct is a plant: if so, this constant hides [`NotPlant`]'s.
pub struct IsPlant<P>(PhantomData<P>);

impl<P: Plant<f64>> IsPlant<P> {
    /// It is.
    pub const ANSWER: bool = true;
}

/// The fallback of [`IsPlant`].
pub trait NotPlant {
    /// It is not.
    const ANSWER: bool = false;
}

impl<P> NotPlant for IsPlant<P> {}
