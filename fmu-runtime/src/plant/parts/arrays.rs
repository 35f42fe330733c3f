//! An array of parts, which acts as one part.

use super::assembly::{AnyPart, WithParts};
use crate::error::{Error, Result};
use crate::plant::hash::CRC;
use crate::plant::when::When;

fn check_each<A>(parts: &mut [A], check: fn(&mut A) -> Result) -> Result {
    (1..).zip(parts).try_for_each(|(number, part)| {
        check(part).map_err(|error| Error::new(format_args!("element {number}: {error}")))
    })
}

impl<T, A: AnyPart<T>, const N: usize> AnyPart<T> for [A; N] {
    fn calculate_all(&mut self, name_hash: u32) {
        for (index, part) in (0_u32..).zip(self) {
            let mut hash = CRC.digest_with_initial(name_hash);
            hash.update(&index.to_le_bytes());
            part.calculate_all(hash.finalize());
        }
    }

    fn check_all(&mut self) -> Result {
        check_each(self, A::check_all)
    }

    fn check_schemes(&mut self) -> Result {
        check_each(self, A::check_schemes)
    }

    fn start_all(&mut self) {
        self.iter_mut().for_each(A::start_all);
    }

    #[inline]
    fn wire_all(&mut self) {
        self.iter_mut().for_each(A::wire_all);
    }

    #[inline]
    fn run_events(&mut self, when: &mut When<T>) {
        self.iter_mut().for_each(|part| part.run_events(when));
    }

    #[inline]
    fn run_before_step(&mut self) {
        self.iter_mut().for_each(A::run_before_step);
    }

    #[inline]
    fn run_after_step(&mut self) {
        self.iter_mut().for_each(A::run_after_step);
    }

    fn visit_constraints(&mut self, visit: &mut dyn FnMut(T)) {
        self.iter_mut().for_each(|part| part.visit_constraints(visit));
    }
}

impl<A: WithParts<Number: Copy>, const N: usize> WithParts for [A; N] {
    type Number = A::Number;
    type State = [A::State; N];
    type Outputs = [A::Outputs; N];
    const LONGEST_INNER_STEP: f64 = A::LONGEST_INNER_STEP;

    #[inline]
    fn constraint_count() -> usize {
        N * A::constraint_count()
    }

    #[inline]
    fn load(&mut self, states: &Self::State, time: A::Number) {
        self.iter_mut().zip(states).for_each(|(part, state)| part.load(state, time));
    }

    #[inline]
    fn all_states(&self) -> Self::State {
        std::array::from_fn(|index| self[index].all_states())
    }

    #[inline]
    fn all_rates(&self) -> Self::State {
        std::array::from_fn(|index| self[index].all_rates())
    }

    #[inline]
    fn all_outputs(&self) -> Self::Outputs {
        std::array::from_fn(|index| self[index].all_outputs())
    }
}
