//! The motor against its closed form.

use fmu_runtime::Simulation;
use motor::Motor;

/// The current and the speed from rest, as the sum of a fast and a slow exponential.
fn expected(motor: &Motor, time: f64) -> [f64; 2] {
    let Motor { voltage, resistance, inductance, motor_constant, inertia, friction, .. } = *motor;
    let sum = resistance / inductance + friction / inertia;
    let product = (resistance * friction + motor_constant.powi(2)) / (inductance * inertia);
    let fast = 0.5 * (sum + (sum * sum - 4.0 * product).sqrt());
    let slow = product / fast;
    let (fast_part, slow_part) = ((-fast * time).exp(), (-slow * time).exp());
    let steady = voltage * motor_constant / (inductance * inertia * product);
    let speed = steady * (1.0 - (fast * slow_part - slow * fast_part) / (fast - slow));
    let acceleration = steady * product * (slow_part - fast_part) / (fast - slow);
    [(inertia * acceleration + friction * speed) / motor_constant, speed]
}

#[test]
fn it_is_right_in_little_work_at_any_step() {
    for (step, count) in [(3e-7, 100), (1e-5, 1000), (0.0137, 200), (2.0, 1)] {
        let mut motor = Simulation::<Motor>::start(Motor::default()).unwrap();
        for _ in 0..count {
            motor.step(step).unwrap();
            let [current, speed] = expected(motor.plant(), motor.time());
            assert!((motor.state().current / current - 1.0).abs() < 1e-6, "{step}");
            assert!((motor.state().speed - speed).abs() < 1e-6 * (speed + 1e-3), "{step}");
            assert!(motor.warning().is_none());
        }
        assert!(motor.evaluations() < 1000 + 13 * count, "{step}");
    }
}
