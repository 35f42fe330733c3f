//! What is integrated.

use super::notes::Notes;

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

    /// Sees the state after each inner step.
    fn pass(&mut self, _time: f64, _state: &[f64]) {}
}
