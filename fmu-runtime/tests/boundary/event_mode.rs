//! Event Mode, early return, output derivatives, and Co-Simulation in FMI 2.

use crate::support::{Fmu, Kind, MODELS};
use crate::wrong_calls::assert_refused;

const GRAVITY: f64 = 9.81;

pub fn first_impact() -> (f64, f64) {
    ((2.0 / GRAVITY).sqrt(), (2.0 * GRAVITY).sqrt())
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

pub fn pinned(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../tests/pinned/{name}.v1.state", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// Reaches `end` whatever the kind, and returns how often the FMU stopped for an event.
fn run_to(fmu: &mut Fmu, end: f64) -> usize {
    let mut stops = 0;
    while fmu.time < end - 1e-9 {
        let (waits, is_early) = fmu.step_to_event(end - fmu.time).unwrap();
        stops += usize::from(waits || is_early);
        if waits {
            fmu.run_events();
        }
    }
    stops
}

#[test]
fn a_step_stops_at_the_bounce_and_shows_both_sides() {
    let (mut ball, (time, speed)) =
        (Fmu::running(Kind::EventModeAndEarlyReturn, "ball"), first_impact());
    assert_eq!(ball.step_to_event(0.7), Ok((true, true)));
    assert_near(ball.time, time, 1e-12);
    assert_near(ball.get("v").unwrap(), -speed, 1e-10);
    ball.run_events();
    assert_near(ball.get("v").unwrap(), 0.7 * speed, 1e-10);
}

#[test]
fn early_return_alone_stops_after_the_event_and_event_mode_alone_never_early() {
    let (mut early, (time, speed)) = (Fmu::running(Kind::EarlyReturn, "ball"), first_impact());
    assert_eq!(early.step_to_event(0.7), Ok((false, true)));
    assert_near(early.time, time, 1e-12);
    assert_near(early.get("v").unwrap(), 0.7 * speed, 1e-10);
    assert_refused(early.enter_event_mode(), "eventModeUsed is false");
    assert_eq!(Fmu::running(Kind::EventMode, "ball").step_to_event(0.7), Ok((false, false)));
}

#[test]
fn every_way_of_stepping_gives_the_same_run() {
    for (model, output, step) in
        [("ball", "h", 0.37), ("thermostat", "temperature", 131.0), ("servo", "speed", 0.035)]
    {
        for kind in [Kind::EventMode, Kind::EarlyReturn, Kind::EventModeAndEarlyReturn] {
            let (mut plain, mut fmu, mut stops) =
                (Fmu::started(model), Fmu::running(kind, model), 0);
            for _ in 0..12 {
                plain.step(step).unwrap();
                stops += run_to(&mut fmu, plain.time);
                assert_near(fmu.get(output).unwrap(), plain.get(output).unwrap(), 1e-4);
            }
            assert!(stops > 2 || kind == Kind::EventMode, "{model}");
        }
    }
}

#[test]
fn a_timed_event_is_announced_and_waits_at_the_end_of_its_step() {
    let mut servo = Fmu::running(Kind::EventMode, "servo");
    for tick in 1..=2 {
        let next = servo.run_events().unwrap();
        assert_near(next, 0.01 * f64::from(tick), 1e-12);
        let held = servo.get("integral");
        assert_eq!(servo.step_to_event(next - servo.time), Ok((true, false)));
        assert_eq!(servo.get("integral"), held);
        servo.run_events();
        assert_ne!(servo.get("integral"), held);
    }
}

#[test]
fn an_event_that_waits_is_not_lost_in_a_saved_state_or_to_a_careless_importer() {
    let (mut ball, (time, speed)) =
        (Fmu::running(Kind::EventModeAndEarlyReturn, "ball"), first_impact());
    ball.step_to_event(0.7).and(ball.enter_event_mode()).unwrap();
    for state in [ball.save(), pinned("ball-waiting")] {
        for kind in [Kind::Steps, Kind::Steps2] {
            let mut other = Fmu::of(kind, "ball").unwrap();
            other.load(&state).and(other.step(0.5 - time)).unwrap();
            assert_near(other.get("v").unwrap(), 0.7 * speed - GRAVITY * (0.5 - time), 1e-9);
        }
    }
}

#[test]
fn a_saved_state_moves_between_the_versions_to_the_bit() {
    for model in MODELS {
        for [from, to] in [[Kind::Steps, Kind::Steps2], [Kind::Steps2, Kind::Steps]] {
            let (mut first, mut second) =
                (Fmu::running(from, model.name), Fmu::of(to, model.name).unwrap());
            first.set(model.input, model.drive).and(first.step(0.3)).unwrap();
            second.load(&first.save()).and(first.step(0.2)).and(second.step(0.2)).unwrap();
            assert_eq!(first.save(), second.save());
            let slope = |fmu: &Fmu| fmu.slope(model.outputs[1], model.input).unwrap();
            assert_eq!(slope(&first), slope(&second));
        }
    }
}

#[test]
fn an_outputs_derivative_is_the_slope_of_its_course() {
    for kind in [Kind::Steps, Kind::Steps2] {
        let mut auv = Fmu::running(kind, "auv");
        auv.set("propeller_rpm", 3000.0)
            .and(auv.set("rudder_rad", 0.3))
            .and(auv.step(2.0))
            .unwrap();
        for output in ["y", "quaternion[4]", "steady_propeller_rpm"] {
            let before = auv.get(output).unwrap();
            let slope = auv.step(1e-3).and(auv.output_slope(output, 1)).unwrap();
            let after = auv.step(1e-3).and(auv.get(output)).unwrap();
            assert_near((after - before) / 2e-3 / slope, 1.0, 1e-5);
        }
        assert_refused(auv.output_slope("y", 2), "order 1");
        assert_refused(auv.output_slope("c1", 1), "c1 is no Float64 output");
    }
}

#[test]
fn a_boolean_reads_as_a_number() {
    let mut rudder = Fmu::started("rudder");
    assert_eq!(rudder.get("at_end_stop"), Ok(0.0));
    rudder.set("pwm_pct", 100.0).and(rudder.step(9.0)).unwrap();
    assert_eq!(rudder.get("at_end_stop"), Ok(1.0));
}
