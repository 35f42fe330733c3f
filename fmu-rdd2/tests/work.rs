//! The stated worst case, in evaluations of the equations.

use fmu_rdd2::Rdd2;
use fmu_runtime::Simulation;
use nalgebra::{Vector3, Vector4};

const RESERVE: f64 = 400.0;
const PER_MILLISECOND: f64 = 400.0;
const PER_STEP: f64 = 9.0;

fn hard_cases() -> [Rdd2; 4] {
    let skidding = Rdd2 {
        initial_ground_clearance: 0.01,
        motor: Vector4::new(0.70, 0.74, 0.71, 0.71),
        ..Rdd2::default()
    };
    let filtered_touchdown = Rdd2 { enable_filter: true, ..Rdd2::default() };
    let mut crash: Rdd2 = Rdd2 { initial_ground_clearance: 1.0, ..Rdd2::default() };
    (crash.initial.velocity, crash.initial.euler) =
        (Vector3::new(8.0, 3.0, -25.0), Vector3::new(0.4, 0.2, 0.0));
    [skidding, Rdd2 { enable_vibration: true, ..skidding }, filtered_touchdown, crash]
}

/// Flies for 0.6 s, and checks the bound over every stretch of steps.
fn fly(rdd2: Rdd2, tolerance: f64, step: f64) -> Simulation<Rdd2> {
    let mut rdd2 = Simulation::start(rdd2).unwrap().with_tolerance(tolerance).unwrap();
    let mut overdraft = 0.0_f64;
    for _ in 0..(0.6 / step).round() as usize {
        let before = rdd2.evaluations();
        rdd2.step(step).unwrap();
        let used = (rdd2.evaluations() - before) as f64;
        overdraft = (overdraft + used - PER_MILLISECOND * step * 1e3 - PER_STEP).max(0.0);
        assert!(overdraft <= RESERVE, "{overdraft} at t = {}", rdd2.time());
    }
    rdd2
}

#[test]
fn work_is_bounded_and_results_stay_right_whatever_the_tolerance() {
    for (case, rdd2) in hard_cases().into_iter().enumerate() {
        let expected = fly(rdd2, 1e-9, 1e-5).outputs().truth;
        for tolerance in [1e-6, 1e-9, 1e-12, 1e-300] {
            for step in [0.000625, 0.02] {
                let truth = fly(rdd2, tolerance, step).outputs().truth;
                let error = (truth.position - expected.position).norm()
                    + (truth.rotation - expected.rotation).norm();
                assert!(error < 1e-3, "case {case}, tolerance {tolerance}, step {step}: {error}");
            }
        }
    }
}

#[test]
fn the_hard_cases_do_reach_the_limit() {
    assert!(fly(hard_cases()[1], 1e-13, 0.000625).forced_steps() > 0);
}

#[test]
fn quiet_flight_at_1600_hz_takes_three_evaluations_a_step() {
    let mut rdd2: Rdd2 =
        Rdd2 { initial_ground_clearance: 10.0, motor: Vector4::repeat(0.7), ..Rdd2::default() };
    rdd2.initial.rotor_speed.fill(770.0);
    let evaluations = fly(rdd2, 1e-6, 0.000625).evaluations();
    assert!((3 * 960..3 * 970).contains(&evaluations), "{evaluations}");
}

#[test]
fn a_fast_motor_climbs_as_an_instant_one_would() {
    let mut rdd2: Rdd2 = Rdd2 { motor: Vector4::repeat(0.7), ..Rdd2::default() };
    let mut instant = rdd2;
    rdd2.airframe.spin_up_time = 1e-6;
    instant.initial.rotor_speed.fill(770.0);
    let [fast, instant] = [rdd2, instant].map(|rdd2| fly(rdd2, 1e-6, 0.000625).outputs().truth);
    assert!(
        (fast.position - instant.position).norm() < 2e-5,
        "{}",
        fast.position - instant.position
    );
}
