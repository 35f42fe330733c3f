//! What is integrated.

use super::interval::Interval;
use super::switch::Switches;

/// A larger system's Jacobian is sparse.
pub const MOST_DENSE_STATES: usize = 64;

/// Where a Jacobian is not 0.
pub struct Pattern {
    /// For each rate, the states that it depends on, in rising order.
    pub rows: Vec<Vec<usize>>,
    /// Whether that holds at every time and state, rather than only at this one.
    pub lasts: bool,
    /// Whether the equations take plain values, whose dependencies are missing from the rows.
    pub is_incomplete: bool,
}

/// A system of ordinary differential equations.
pub trait System {
    /// How many states there are. As a constant, it lets the compiler unroll each loop over them.
    fn len() -> usize
    where
        Self: Sized;

    /// Whether the Jacobian comes from [`Self::pattern`] and [`Self::slopes`].
    fn is_sparse() -> bool
    where
        Self: Sized,
    {
        Self::len() > MOST_DENSE_STATES
    }

    /// Writes the rates, and the switching function of each switch in the equations.
    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches);

    /// Writes the dense Jacobian: a column for each state, then one for time. Returns false if the
    /// equations are opaque, and differences must stand in.
    fn jacobian(&mut self, time: f64, state: &[f64], columns: &mut [f64]) -> bool;

    fn pattern(&mut self, time: f64, state: &[f64]) -> Pattern;

    /// Writes the slopes of the rates in one direction: a change of each state, then of time. Also
    /// writes those of the `Sign` switches alone. Returns false as [`Self::jacobian`] does.
    fn slopes(
        &mut self,
        time: f64,
        state: &[f64],
        direction: &[f64],
        slopes: &mut [f64],
        of_switches: &mut Switches,
    ) -> bool;

    /// Bounds each rate, given bounds on time and on each state. Returns the deepest
    /// [possible dip](Interval::possible_dip) of any switching function.
    fn bound(
        &mut self,
        time: Interval,
        state: &dyn Fn(usize) -> Interval,
        rate: &mut dyn FnMut(usize, Interval),
    ) -> f64;

    /// Is told the state after each accepted inner step. It may put the state back on a limit that
    /// only the step's error has taken it past, and then returns true.
    fn accept(&mut self, time: f64, state: &mut [f64], may_move: bool) -> bool;
}
