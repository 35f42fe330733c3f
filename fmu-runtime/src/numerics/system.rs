//! What is integrated.

use super::switch::Switches;

/// A larger system's Jacobian is sparse.
pub const MOST_DENSE_STATES: usize = 64;

/// Where a Jacobian is not 0.
pub struct Pattern {
    /// For each rate, the states that it depends on, in rising order.
    pub rows: Vec<Vec<usize>>,
    /// Whether that holds at every time and state, rather than only at this one.
    pub lasts: bool,
}

/// A system of ordinary differential equations.
pub trait System {
    /// How many states there are. As a constant, it lets the compiler unroll each loop over them.
    fn len() -> usize
    where
        Self: Sized;

    /// Writes the rates, and the switching function of each switch in the equations.
    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches);

    /// Writes the size below which each state's error counts as absolute rather than relative.
    fn nominal(&self, nominal: &mut [f64]);

    /// Whether the Jacobian comes from [`Self::pattern`] and [`Self::slopes`].
    fn is_sparse() -> bool
    where
        Self: Sized,
    {
        Self::len() > MOST_DENSE_STATES
    }

    /// Writes the dense Jacobian: a column for each state, then one for time.
    fn jacobian(&mut self, time: f64, state: &[f64], columns: &mut [f64]);

    fn pattern(&mut self, time: f64, state: &[f64]) -> Pattern;

    /// Writes the slopes of the rates in one direction: a change of each state, then of time.
    fn slopes(&mut self, time: f64, state: &[f64], direction: &[f64], slopes: &mut [f64]);

    /// Is told the state after each accepted inner step.
    fn accept(&mut self, time: f64, state: &[f64]);
}
