//! Linear models, for control design.

use fmu_runtime::{Dual, Plant, Variables, linearize};
use nalgebra::SMatrix;

use crate::{Auv, Inputs, State};

/// The matrices of `x' = A x + B u`, or once discretized of `x[k+1] = A x[k] + B u[k]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinearModel {
    /// By state, in the order of [`State`].
    pub a: SMatrix<f64, 13, 13>,
    /// By input, in the order of [`Inputs`].
    pub b: SMatrix<f64, 13, 4>,
}

impl Auv {
    /// The exact linear model at a state and commands.
    pub fn linearize(&self, state: &State, inputs: &Inputs) -> LinearModel {
        let auv: Auv<Dual> = constant(&Self { inputs: *inputs, ..*self });
        let (fixed_state, time) = (constant(state), Dual::from(0.0));
        let a = linearize(state, |state| auv.rates(&state, time));
        let b = linearize(inputs, |inputs| Auv { inputs, ..auv }.rates(&fixed_state, time));
        LinearModel { a: a.fixed_resize(0.0), b: b.fixed_resize(0.0) }
    }
}

fn constant<V: Variables<Dual>>(values: &impl Variables<f64>) -> V {
    let values = values.to_vec();
    V::from_fn(0, &|index| values[index].into())
}

impl LinearModel {
    /// The model for inputs that are held over steps of `dt` seconds.
    pub fn discretize(&self, dt: f64) -> Self {
        let mut joined = SMatrix::<f64, 17, 17>::zeros();
        joined.fixed_view_mut::<13, 13>(0, 0).copy_from(&self.a);
        joined.fixed_view_mut::<13, 4>(0, 13).copy_from(&self.b);
        let flow = (joined * dt).exp();
        Self {
            a: flow.fixed_view::<13, 13>(0, 0).into(),
            b: flow.fixed_view::<13, 4>(0, 13).into(),
        }
    }
}
