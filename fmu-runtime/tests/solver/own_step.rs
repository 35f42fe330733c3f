//! A plant's own step, and the solver that it is handed.

use fmu_runtime::{Dual, Plant, Real, Result, Simulation, Solver, Variables};

use crate::equations::{assert_near, plant, run, unit};

plant!(Own(_, [x, _], t) -> [T; 2] { [(t.sin() - x) * 1e6 + t.cos(), unit(t > 0.5 && t < 0.501)] }
    fn step(&self, state: &mut State<T>, time: f64, step: f64, solver: &mut Solver) -> Result {
        solver.advance(state, time, step, |state, time| self.rates(state, time))
    }
);

#[test]
fn the_solver_locates_switches_and_turns_implicit_there_too() {
    for steps in [1, 7, 100] {
        let mut own = Own::start([0.0; 3], [0.0; 2]);
        let end = run(&mut own, 3.0, steps);
        assert_near(end[0], 3_f64.sin(), 1e-6);
        assert_near(end[1], 1e-3, 1e-9);
        assert!(own.solver().evaluations() < 5000);
    }
}

plant!(Decay([rate, ..], [x], _) -> [T; 1] { [-x * rate] });

plant!(Whole(_, _, _) -> [T; 1] { [T::zero()] }
    fn step(&self, state: &mut State<T>, time: f64, step: f64, solver: &mut Solver) -> Result {
        let mut part = Decay::State { x: state.x };
        Decay::Inputs { k: self.k }.step(&mut part, time, step, solver)?;
        state.x = part.x;
        Ok(())
    }
);

#[test]
fn it_can_call_the_default_step_of_a_part() {
    assert_near(run(&mut Whole::start([2.0, 0.0, 0.0], [1.0]), 1.0, 3)[0], (-2_f64).exp(), 1e-7);
}

#[test]
fn dual_numbers_keep_their_derivative_through_the_solver() {
    let mut solver: Solver = *Decay::start([0.0; 3], [0.0]).solver();
    let (decay, mut state) =
        (Decay::Inputs { k: [Dual::new(2.0, 1.0); 3] }, Decay::State { x: [Dual::from(1.0)] });
    decay.step(&mut state, 0.0, 1.5, &mut solver).unwrap();
    assert_near(state.x[0].eps, -1.5 * (-3_f64).exp(), 1e-6);
}

#[derive(Variables)]
struct Room<T> {
    /// Set point.
    #[input(start = 293.0)]
    set_point: T,
}

#[derive(Variables)]
struct Air<T> {
    /// Temperature.
    #[output(start = 290.0)]
    temperature: T,
    /// How far it starts below the set point.
    #[output]
    lack: T,
}

/// Written for `f64` alone, so that it has no twins.
impl Plant<f64> for Room<f64> {
    type State = Air<f64>;
    type Outputs = ();

    fn initial_state_given(&self, given: &Air<f64>) -> Air<f64> {
        Air { temperature: 300.0, lack: self.set_point - given.temperature }
    }

    fn rates(&self, air: &Air<f64>, _: f64) -> Air<f64> {
        Air { temperature: (self.set_point - air.temperature) * 1e6, lack: 0.0 }
    }
}

#[test]
fn declared_start_values_win_and_the_initial_state_sees_them() -> Result {
    let mut room = Simulation::start(Room::default())?;
    assert_eq!(room.state().to_vec(), [290.0, 3.0]);
    let given = Air { temperature: 280.0, lack: 0.0 };
    assert_eq!(Simulation::start_from(Room::default(), given)?.state().to_vec(), [280.0, 13.0]);
    assert_near(run(&mut room, 10.0, 1)[0], 293.0, 1e-6);
    assert!(room.solver().evaluations() < 1000);
    Ok(())
}
