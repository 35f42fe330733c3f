//! What is integrated.

use super::notes::Notes;

/// A larger system's Jacobian is sparse, if the system can tell its pattern.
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

    /// Writes the rates, and notes what each switch in the equations looked at.
    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], notes: &mut Notes);

    /// Writes the size below which each state's error counts as absolute rather than relative.
    fn nominal(&self, nominal: &mut [f64]);

    /// Writes the slopes of the rates: a column for each state, then one for time. Without them,
    /// it returns false, and differences stand in.
    fn jacobian(&mut self, _time: f64, _state: &[f64], _columns: &mut [f64]) -> bool {
        false
    }

    /// Whether the next two functions stand in for [`Self::jacobian`].
    fn is_sparse() -> bool
    where
        Self: Sized,
    {
        false
    }

    fn pattern(&mut self, _time: f64, _state: &[f64]) -> Option<Pattern> {
        None
    }

    /// Writes the slopes of the rates in one direction: a change of each state, then of time.
    fn slopes(&mut self, _time: f64, _state: &[f64], _direction: &[f64], _slopes: &mut [f64]) {}

    /// Sees the state after each inner step.
    fn pass(&mut self, _time: f64, _state: &[f64]) {}
}
