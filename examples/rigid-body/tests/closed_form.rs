//! The body against closed forms.

use fmu_runtime::Simulation;
use fmu_runtime::nalgebra::{Matrix3, Rotation3, Vector3};
use rigid_body::{Body, State};

const STEPS: [(f64, u32); 3] = [(0.01, 1000), (10.0 / 7.0, 7), (10.0, 1)];

#[test]
fn a_torque_adds_to_the_momentum_while_it_tumbles() {
    for (step, count) in STEPS {
        let torque = Vector3::new(0.3, -0.1, 0.2);
        let mut body = Simulation::start(Body { torque, ..Body::default() }).unwrap();
        let first = body.outputs().momentum;
        (0..count).for_each(|_| body.step(step).unwrap());
        assert!((body.outputs().momentum - first - torque * 10.0).norm() < 1e-5, "{step}");
    }
}

#[test]
fn a_symmetric_top_in_skew_axes_precesses_as_euler_says() {
    let skew = Rotation3::from_euler_angles(0.4, -0.7, 1.1);
    let inertia = skew * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, 1.5)) * skew.inverse();
    for (step, count) in STEPS {
        let start = State { rate: skew * Vector3::new(0.3, 0.0, 2.0), ..State::default() };
        let mut top = Simulation::start_from(Body { inertia, ..Body::default() }, start).unwrap();
        (0..count).for_each(|_| top.step(step).unwrap());
        let expected = skew * Vector3::new(0.3 * 10_f64.cos(), 0.3 * 10_f64.sin(), 2.0);
        assert!((top.state().rate - expected).norm() < 1e-6, "{step}");
    }
}
