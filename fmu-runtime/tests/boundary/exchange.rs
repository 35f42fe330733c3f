//! Model Exchange, under a plain outside solver.

use std::f64::consts::TAU;

use crate::event_mode::{assert_near, first_impact, pinned};
use crate::support::{Fmu, Kind, Vector};
use crate::wrong_calls::assert_refused;

const BOTH: [Kind; 2] = [Kind::Exchange, Kind::Exchange2];

/// One step of the classic Runge-Kutta method. Says whether an indicator is then below 0.
fn try_step(fmu: &mut Fmu, time: f64, state: &[f64], step: f64) -> bool {
    let (mut end, mut rates) = (state.to_vec(), vec![0.0; state.len()]);
    for (node, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
        let trial: Vec<_> =
            state.iter().zip(&rates).map(|(x, rate)| x + node * step * rate).collect();
        fmu.set_time(time + node * step).and(fmu.set_states(&trial)).unwrap();
        rates = fmu.vector(Vector::Rates).unwrap();
        end.iter_mut().zip(&rates).for_each(|(x, rate)| *x += weight / 6.0 * step * rate);
    }
    fmu.set_states(&end).unwrap();
    fmu.vector(Vector::Indicators).unwrap().iter().any(|indicator| *indicator < 0.0)
}

/// Takes fixed steps, and cuts one short just past an event.
fn integrate(fmu: &mut Fmu, end: f64, longest: f64) {
    let mut next_event = fmu.run_events();
    while fmu.time < end - 1e-11 {
        let (time, state) = (fmu.time, fmu.vector(Vector::States).unwrap());
        let mut step = longest.min(next_event.unwrap_or(end).min(end) - time);
        if try_step(fmu, time, &state, step) {
            let mut clear = 0.0;
            while step - clear > 1e-11 {
                let middle = 0.5 * (clear + step);
                *if try_step(fmu, time, &state, middle) { &mut step } else { &mut clear } = middle;
            }
            try_step(fmu, time, &state, step);
        }
        if fmu.complete_step().unwrap() || next_event.is_some_and(|due| fmu.time >= due) {
            next_event = fmu.run_events();
        }
    }
}

#[test]
fn an_outside_solver_gets_the_run_of_our_own() {
    for (model, output, step) in
        [("ball", "h", 0.37), ("thermostat", "temperature", 131.0), ("servo", "speed", 0.035)]
    {
        for kind in BOTH {
            let (mut stepped, mut fmu) = (Fmu::started(model), Fmu::running(kind, model));
            for _ in 0..9 {
                stepped.step(step).unwrap();
                integrate(&mut fmu, stepped.time, step / 37.0);
                assert_near(fmu.get(output).unwrap(), stepped.get(output).unwrap(), 1e-4);
            }
        }
    }
}

#[test]
fn the_rudder_rests_on_its_stop_and_leaves_it() {
    let mut rudder = Fmu::running(Kind::Exchange, "rudder");
    rudder.set("pwm_pct", -90.0).unwrap();
    integrate(&mut rudder, 9.0, 0.03);
    assert_eq!(rudder.vector(Vector::States), Ok(vec![-35.0, 0.0]));
    rudder.set("pwm_pct", 100.0).unwrap();
    integrate(&mut rudder, 10.0, 0.03);
    assert_near(rudder.get("angle_deg").unwrap(), -30.0 - 1.25 * (1.0 - (-4.0_f64).exp()), 1e-5);
}

#[test]
fn after_step_runs_as_an_event() {
    let mut rdd2 = Fmu::of(Kind::Exchange, "rdd2").unwrap();
    rdd2.switch("enableRotorVibration", 1).unwrap();
    rdd2.start();
    rdd2.leave_event_mode().and(rdd2.set("state.rotorPhase_rad[1]", 7.0)).unwrap();
    assert_eq!(rdd2.complete_step(), Ok(true));
    rdd2.run_events();
    assert_eq!(
        (rdd2.get("state.rotorPhase_rad[1]"), rdd2.complete_step()),
        (Ok(7.0 - TAU), Ok(false))
    );
    assert_eq!(rdd2.vector(Vector::Nominals).unwrap()[3..5], [2000.0, 1.0]);
}

#[test]
fn a_trial_that_is_not_finite_is_discarded_and_a_wrong_call_is_not() {
    for kind in BOTH {
        let mut auv = Fmu::running(kind, "auv");
        assert_refused(auv.set_states(&[f64::NAN; 13]), "x is NaN");
        auv.set("u", 1e200).unwrap();
        assert_refused(auv.vector(Vector::Rates), "der(u) is -inf");
        auv.set("u", 1.0).and(auv.set_time(1e9)).and(auv.vector(Vector::Rates)).unwrap();
        assert_refused(auv.set_states(&[0.0; 12]), "the FMU has 13 states");
        assert_refused(auv.set_time(0.0), "Terminated");
        assert_refused(auv.step(0.1), "no Co-Simulation interface");
    }
}

#[test]
fn a_saved_state_keeps_what_the_indicators_watch() {
    let (mut ball, (time, speed)) = (Fmu::running(Kind::Exchange, "ball"), first_impact());
    ball.set_time(time).and(ball.set_states(&[-1e-9, -speed])).unwrap();
    for state in [ball.save(), pinned("ball-exchanged")] {
        let mut other = Fmu::of(Kind::Exchange2, "ball").unwrap();
        other.load(&state).unwrap();
        assert_eq!(other.vector(Vector::Indicators).unwrap()[0], -1e-9);
        other.run_events();
        assert_eq!(other.vector(Vector::States), Ok(vec![0.0, 0.7 * speed]));
        assert_refused(Fmu::new("ball").load(&state), "between Co-Simulation and Model Exchange");
    }
}
