//! A plant's own scheme, and the state that a run starts from.

use fmu_runtime::{Part, Plant, Real, Result, Simulation, Variables};

use crate::equations::{assert_near, plant, run};

plant!(Euler([rate, ..], [x], _) -> [T; 1] { [-x * rate] }
    const SCHEME: Option<Scheme<Self, T>> = Some(|plant, state, time, step| {
        ensure!(step <= 1.0, "too long at t = {time}");
        state.x[0] += step * plant.rates(state, time.into()).x[0];
        Ok(())
    });
);

#[test]
fn a_scheme_takes_the_solvers_place() {
    let mut euler = Euler::start([1.0; 3], [1.0]);
    assert_eq!(run(&mut euler, 1.5, 3), [0.125]);
    assert_eq!(euler.evaluations(), 0);
}

#[test]
fn a_step_that_the_scheme_refuses_changes_nothing() {
    let mut euler = Euler::start([1.0; 3], [1.0]);
    euler.step(0.5).unwrap();
    assert_eq!(euler.step(2.0).unwrap_err().to_string(), "too long at t = 0.5");
    assert_eq!((euler.time(), euler.state().x), (0.5, [0.5]));
}

#[derive(Variables)]
struct Holder<T: Real = f64> {
    /// A plant with a scheme.
    #[part(start(k = 2.0))]
    decay: Part<Euler::Inputs<T>>,
}

impl<T: Real> Plant<T> for Holder<T> {
    type State = ();
    type Outputs = ();

    fn events(&mut self, _: &mut (), when: &mut fmu_runtime::When<T>) {
        if when.starts() {
            self.decay.state.x = [T::one()];
        }
    }
}

#[test]
fn as_a_part_it_is_integrated_by_the_solver() -> Result {
    let mut holder = Simulation::<Holder>::start(Holder::default())?;
    holder.step(1.5)?;
    assert_near(holder.plant().decay.state.x[0], (-3_f64).exp(), 1e-7);
    Ok(())
}

#[derive(Variables)]
struct Room<T = f64> {
    /// Set point.
    #[input(start = 293.0)]
    set_point: T,
}

#[derive(Variables)]
struct Air<T> {
    /// Temperature.
    #[output(start = 290.0)]
    temperature: T,
    /// The set point at the start.
    #[output]
    first_set_point: T,
}

impl<T: Real> Plant<T> for Room<T> {
    type State = Air<T>;
    type Outputs = ();

    fn initial_state(&self) -> Air<T> {
        Air { temperature: 300.0.into(), first_set_point: self.set_point }
    }

    fn rates(&self, air: &Air<T>, _: T) -> Air<T> {
        Air { temperature: 1e6 * (self.set_point - air.temperature), first_set_point: T::zero() }
    }
}

#[test]
fn declared_start_values_win_over_the_initial_state() -> Result {
    let mut room = Simulation::<Room>::start(Room::default())?;
    assert_eq!(room.state().to_vec(), [290.0, 293.0]);
    let given = Air { temperature: 280.0, first_set_point: 0.0 };
    assert_eq!(
        Simulation::<Room>::start_from(Room::default(), given)?.state().to_vec(),
        [280.0, 293.0]
    );
    assert_near(run(&mut room, 10.0, 1)[0], 293.0, 1e-6);
    assert!(room.evaluations() < 1000);
    Ok(())
}
