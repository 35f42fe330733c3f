//! A ball that bounces until it comes to rest: an event that makes the state jump.

use fmu_runtime::{Plant, Real, Variables, When};

/// The parameters.
#[derive(Variables)]
pub struct Ball<T = f64> {
    /// Acceleration of gravity.
    #[parameter(unit = "m/s2", start = 9.81, min = 0.0)]
    pub g: T,
    /// Speed after a bounce over speed before it.
    #[parameter(start = 0.7, min = 0.0, max = 1.0)]
    pub e: T,
}

/// Where the ball is, and how it moves.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Height above the floor.
    #[output(unit = "m", start = 1.0, min = 0.0)]
    pub h: T,
    /// Upward speed.
    #[output(unit = "m/s", start = 0.0)]
    pub v: T,
}

impl<T: Real> Plant<T> for Ball<T> {
    type State = State<T>;
    type Outputs = ();

    fn rates(&self, &State { h, v }: &State<T>, _time: T) -> State<T> {
        State { h: v, v: if h <= 0.0 && v == 0.0 { T::zero() } else { -self.g } }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        if when.falls(state.h) {
            // Bounces get ever shorter and never end, so one below 10 µm/s counts as the last.
            let rebound = -state.v * self.e;
            *state = State { h: T::zero(), v: if rebound < 1e-5 { T::zero() } else { rebound } };
        }
    }
}

fmu_runtime::export!(Ball);
