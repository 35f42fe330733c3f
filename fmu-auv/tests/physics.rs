//! The AUV against its planning aids and against geometry.

use std::f64::consts::{FRAC_PI_2, TAU};

use fmu_auv::{Auv, Inputs, State};
use fmu_runtime::{Simulation, Variables};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use serde_json::Value;

fn driven(propeller_rpm: f64, rudder_rad: f64, elevator_rad: f64) -> Auv {
    Auv {
        inputs: Inputs { propeller_rpm, rudder_rad, elevator_rad, pump_rate: 0.0 },
        ..Auv::default()
    }
}

fn after(seconds: f64, auv: Auv) -> Simulation<Auv> {
    let mut simulation = Simulation::start(auv).unwrap();
    simulation.step(seconds).unwrap();
    simulation
}

fn attitude(state: &State) -> UnitQuaternion<f64> {
    let [w, x, y, z] = state.quaternion();
    UnitQuaternion::new_normalize(Quaternion::new(w, x, y, z))
}

#[test]
fn the_planning_aids_give_the_published_examples_in_both_directions() {
    let auv: Auv = Auv::default();
    for sign in [1.0, -1.0] {
        assert!((auv.steady_speed(1500.0 * sign) - 1.0708900789 * sign).abs() < 1e-10);
        assert!((auv.steady_propeller_rpm(1.5 * sign) - 2109.5421597 * sign).abs() < 1e-7);
        assert!((auv.lat_turn_radius(1.5, 0.3 * sign) - 17.1799414).abs() < 1e-7);
        assert!((auv.elev_turn_radius(1.5, 0.3 * sign) - 10.1566895).abs() < 1e-7);
    }
}

#[test]
fn at_rest_the_aids_are_finite() {
    let outputs = after(1.0, Auv::default()).outputs();
    assert_eq!((outputs.steady_speed, outputs.steady_propeller_rpm), (0.0, 0.0));
    assert_eq!((outputs.lat_turn_radius, outputs.elev_turn_radius), (1e6, 1e6));
}

#[test]
fn a_circle_has_the_planned_radius_and_speed() {
    let mut auv = after(60.0, driven(2500.0, -0.3, 0.0));
    let (start, planned) = (*auv.state(), auv.outputs());
    auv.step(0.5 * TAU / start.r.abs()).unwrap();
    let diameter = (auv.state().x - start.x).hypot(auv.state().y - start.y);
    assert!((diameter / 2.0 - planned.lat_turn_radius).abs() < 1e-5);
    assert!((start.u - planned.steady_speed).abs() < 1e-7);
    assert!((planned.steady_propeller_rpm - 2500.0).abs() < 1e-3);
}

#[test]
fn commands_saturate() {
    assert!((after(30.0, driven(1e6, 0.0, 0.0)).state().u - 3.04).abs() < 0.005);
}

#[test]
fn a_loop_that_grazes_the_vertical_is_the_loop_that_hits_it() {
    let through = after(20.0, driven(4000.0, 0.0, 0.5));
    assert!(through.state().theta > TAU, "pitch keeps growing");
    for rudder in [1e-13, 1e-11, 1e-10, 1e-9, 1e-8] {
        let grazing = after(20.0, driven(4000.0, rudder, 0.5));
        assert!((grazing.state().z - through.state().z).abs() < 1e-4, "{rudder}");
        assert!(attitude(grazing.state()).angle_to(&attitude(through.state())) < 1e-4, "{rudder}");
    }
}

#[test]
fn it_can_start_vertical_while_yawing() {
    let initial = State { theta: FRAC_PI_2, r: 0.5, ..State::default() };
    let free = Auv { initial, c6: 0.0, c8: 0.0, c9: 0.0, c14: 0.0, ..Auv::default() };
    let expected = attitude(&initial) * UnitQuaternion::new(Vector3::z() * 0.5);
    assert!(attitude(after(1.0, free).state()).angle_to(&expected) < 1e-5);
}

#[test]
fn a_runaway_is_an_error() {
    let mut auv = Simulation::start(Auv { c2: 0.6, ..driven(4000.0, 0.0, 0.0) }).unwrap();
    assert!(auv.step(10.0).unwrap_err().to_string().contains("diverges"));
    assert_eq!(auv.state().u, 0.0);
}

#[test]
fn a_pose_comes_back_from_its_state() {
    for (roll, pitch, yaw) in
        [(0.2, -0.3, 0.7), (-3.0, 1.2, 2.9), (0.4, FRAC_PI_2, 1.0), (0.0, -FRAC_PI_2, 2.0)]
    {
        let pose = UnitQuaternion::from_euler_angles(roll, pitch, yaw);
        let state = State::from_pose(Vector3::new(1.0, 2.0, 3.0), pose);
        assert!(attitude(&state).angle_to(&pose) < 1e-7);
        assert!((state.theta - pitch).abs() < 1e-12);
        assert_eq!((state.x, state.y, state.z, state.u), (1.0, 2.0, 3.0, 0.0));
    }
}

#[test]
fn the_linear_model_is_the_originals_with_its_errors_corrected() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/reference/auv-linearization.json");
    let reference: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let listed = |group: &str, names: &str| -> Vec<f64> {
        names.split(' ').map(|name| reference[group][name].as_f64().unwrap()).collect()
    };
    let state = State::from_slice(&listed("state", "x y z phi theta psi u v w p q r delta_m"));
    let inputs =
        Inputs::from_slice(&listed("input", "propeller_rpm rudder_rad elevator_rad pump_rate"));
    let model = Auv::default().linearize(&state, &inputs);
    let discrete = model.discretize(reference["dt"].as_f64().unwrap());
    let matrices = [model.a.to_vec(), model.b.to_vec(), discrete.a.to_vec(), discrete.b.to_vec()];
    for (name, ours) in ["A", "B", "Ad", "Bd"].into_iter().zip::<[Vec<f64>; 4]>(matrices) {
        let expected =
            serde_json::from_value::<Vec<Vec<f64>>>(reference[name].clone()).unwrap().concat();
        assert_eq!(ours.len(), expected.len());
        assert!(
            ours.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-10),
            "{name}"
        );
    }
}
