//! A plant in motion.

use model_description::element_names;

use crate::field::{Field, Role, walk};
use crate::{Error, Plant, Result, Solver, Variables, ensure};

/// States that decay below this become 0, since subnormal numbers are slow on many processors.
const NEGLIGIBLE: f64 = 1e-100;

/// Runs a plant from Rust, with the same checks and the same results as its FMU. A clone is a
/// snapshot.
#[derive(Clone)]
pub struct Simulation<P: Plant<f64>> {
    pub(crate) plant: P,
    pub(crate) state: P::State,
    pub(crate) solver: Solver,
    time: f64,
}

impl<P: Plant<f64>> Simulation<P> {
    /// Checks the plant's parameters, and starts it at time 0.
    pub fn start(plant: P) -> Result<Self> {
        let mut simulation = Self::unchecked();
        simulation.change(|defaults| *defaults = plant)?;
        simulation.state = simulation.plant.initial_state();
        Ok(simulation)
    }

    pub(crate) fn unchecked() -> Self {
        let mut plant = P::default();
        plant.calculate();
        let solver = Solver::new(P::WORK_LIMIT, P::EXPERIMENT.tolerance);
        Self { plant, state: P::State::default(), solver, time: 0.0 }
    }

    /// Replaces the plant's default tolerance.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self> {
        ensure!(tolerance > 0.0, "the tolerance is {tolerance}, but must be above 0");
        Ok(Self { solver: Solver::new(P::WORK_LIMIT, tolerance), ..self })
    }

    /// Changes inputs or parameters between steps. A refused change has no effect.
    pub fn change(&mut self, change: impl FnOnce(&mut P)) -> Result {
        let mut plant = self.plant;
        change(&mut plant);
        check_ranges(P::FIELDS, &plant.to_vec())?;
        plant.calculate();
        plant.check()?;
        self.plant = plant;
        Ok(())
    }

    /// Moves on by `step` seconds. After an error the state is as it was.
    pub fn step(&mut self, step: f64) -> Result {
        check_step(step, P::LONGEST_STEP)?;
        self.advance(self.time, step, |_| ())?;
        self.time += step;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn advance(
        &mut self,
        time: f64,
        step: f64,
        publish: impl FnOnce(&P::State),
    ) -> Result {
        let mut next = self.state;
        self.plant.step(&mut next, time, step, &mut self.solver)?;
        // Tested and branched on, since choosing each value would delay the results.
        let mut oddities = 0;
        next.for_each(0, &mut |_, value| {
            let odd_part = if value.abs() < NEGLIGIBLE { value } else { value * 0.0 };
            oddities |= odd_part.to_bits();
        });
        // The sign is shifted out, because -0 is ordinary too.
        if oddities << 1 != 0 {
            next = Self::tidied(next, time)?;
        }
        publish(&next);
        self.state = next;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn tidied(next: P::State, time: f64) -> Result<P::State> {
        let mut finite = true;
        next.for_each(0, &mut |_, value| finite &= value.is_finite());
        ensure!(finite, "the state diverges in the step from t = {time}");
        Ok(next.zip(&next, &|value, _| if value.abs() < NEGLIGIBLE { 0.0 } else { value }))
    }

    /// The inputs and parameters, with the calculated ones filled in.
    pub fn plant(&self) -> &P {
        &self.plant
    }

    /// The present state.
    pub fn state(&self) -> &P::State {
        &self.state
    }

    /// The present outputs.
    pub fn outputs(&self) -> P::Outputs {
        self.plant.outputs(&self.state, self.time)
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The solver, for its counts of work.
    pub fn solver(&self) -> &Solver {
        &self.solver
    }
}

#[inline(always)]
pub(crate) fn check_step(step: f64, longest: f64) -> Result {
    ensure!(
        step > 0.0 && step <= longest,
        "the step is {step:?} s, but must be above 0 and within the limit of {longest} s"
    );
    Ok(())
}

/// Checks the values of every input and parameter among `fields`.
pub(crate) fn check_ranges(fields: &'static [Field], values: &[f64]) -> Result {
    let mut outcome = Ok(());
    walk(fields, |path, first| {
        let Field { range, len, shape, .. } = *path.field;
        if matches!(path.role(), Role::Input | Role::Parameter | Role::Tunable)
            && let Some(index) = (0..len).find(|index| !range.admits(values[first + index]))
        {
            let name = &element_names(&path.name(), shape.sizes())[index];
            let value = values[first + index];
            outcome = Err(Error::new(format_args!("{name} is {value:?}, but must be {range}")));
        }
    });
    outcome
}
