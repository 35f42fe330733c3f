//! Linear models, for control design.

use fmu_runtime::{Dual, Plant, Variables};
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
        let auv: Auv<Dual> = seeded(self, None);
        let rates = |state, inputs| Auv { inputs, ..auv }.rates(&state, 0.0.into()).to_vec();
        let by_state = |column| rates(seeded(state, Some(column)), seeded(inputs, None));
        let by_input = |column| rates(seeded(state, None), seeded(inputs, Some(column)));
        LinearModel { a: from_columns(by_state), b: from_columns(by_input) }
    }
}

/// The values as dual numbers. The one at `index` has the derivative 1, and the others 0.
fn seeded<V: Variables<Dual>>(values: &impl Variables<f64>, index: Option<usize>) -> V {
    let values = values.to_vec();
    V::from_fn(0, &|at| Dual::new(values[at], f64::from(Some(at) == index)))
}

fn from_columns<const N: usize>(column: impl Fn(usize) -> Vec<Dual>) -> SMatrix<f64, 13, N> {
    SMatrix::from_iterator((0..N).flat_map(column).map(|rate| rate.eps))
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
