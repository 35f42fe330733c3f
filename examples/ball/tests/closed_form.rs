//! The ball against its closed form.

use ball::{Ball, State};
use fmu_runtime::Simulation;

/// The height at a time, one parabola after another.
fn height(Ball { g, e }: Ball, State { mut h, mut v }: State, mut time: f64) -> f64 {
    loop {
        let impact = (v * v + 2.0 * g * h).sqrt();
        let flight = (v + impact) / g;
        if time < flight {
            return h + v * time - 0.5 * g * time * time;
        }
        if impact < 1e-9 {
            return 0.0;
        }
        (h, v, time) = (0.0, impact * e, time - flight);
    }
}

#[test]
fn it_is_within_a_micrometre_through_to_rest_at_any_step() {
    let usual = (Ball::default(), State::default());
    let lively = (Ball { g: 1.62, e: 0.8 }, State { h: 0.3, v: 2.0 });
    let dead = (Ball { e: 0.0, ..Ball::default() }, State { h: 5.0, v: -1.0 });
    let kicked = (Ball::default(), State { h: 0.0, v: 3.0 });
    let thrown_down = (Ball::default(), State { h: 0.0, v: -3.0 });
    for (parameters, start) in [usual, lively, dead, kicked, thrown_down] {
        for step in [0.001, 0.0137, 0.1, 0.4515, 1.0, 5.0] {
            let mut ball = Simulation::start_from(parameters, start).unwrap();
            while ball.time() < 20.0 {
                ball.step(step).unwrap();
                let error = ball.state().h - height(parameters, start, ball.time());
                assert!(error.abs() < 1e-6, "{error} at {} in steps of {step}", ball.time());
                assert!(ball.warning().is_none());
            }
            assert_eq!((ball.state().h, ball.state().v), (0.0, 0.0));
        }
    }
}

#[test]
fn it_takes_at_most_thirty_lines_of_code() {
    let lines = include_str!("../src/lib.rs").lines().map(str::trim);
    assert!(lines.filter(|line| !line.is_empty() && !line.starts_with("//")).count() <= 30);
}
