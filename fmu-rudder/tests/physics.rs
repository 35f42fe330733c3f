//! The rudder against closed forms.

use fmu_rudder::Rudder;
use fmu_runtime::Simulation;

fn after(seconds: f64, rudder: Rudder) -> Simulation<Rudder> {
    let mut simulation = Simulation::start(rudder).unwrap();
    simulation.step(seconds).unwrap();
    simulation
}

fn commanded(pwm_pct: f64) -> Rudder {
    Rudder { pwm_pct, ..Rudder::default() }
}

#[test]
fn full_command_gives_five_degrees_a_second() {
    for (command, rate) in [(100.0, 5.0), (-100.0, -5.0), (250.0, 5.0)] {
        assert!((after(6.0, commanded(command)).state().angular_vel_dps - rate).abs() < 1e-9);
    }
}

#[test]
fn the_command_is_shaped() {
    let shaped = |command, asymmetry_stbd_over_port| {
        Rudder { asymmetry_stbd_over_port, ..commanded(command) }.effective_pwm_pct()
    };
    assert_eq!(
        [7.0, -7.0, 7.1, -9.0, 50.0].map(|it| shaped(it, 1.0)),
        [0.0, 0.0, 12.0, -12.0, 50.0]
    );
    assert_eq!([50.0, -50.0].map(|it| shaped(it, 2.0)), [100.0, -25.0]);
    assert_eq!([50.0, -50.0].map(|it| shaped(it, 0.0)), [0.0, -50.0]);
}

#[test]
fn it_rests_on_the_stop_and_comes_off_again() {
    let mut rudder = after(20.0, commanded(-100.0));
    assert_eq!((rudder.state().angle_deg, rudder.state().angular_vel_dps), (-35.0, 0.0));
    assert!(rudder.outputs().at_end_stop);
    rudder.change(|rudder| rudder.pwm_pct = 20.0).unwrap();
    rudder.step(0.001).unwrap();
    assert!(!rudder.outputs().at_end_stop);
}

#[test]
fn a_step_is_cut_into_the_fewest_equal_parts() {
    // From rest, n inner steps of dt give the rate 5 (1 − (1 − 4 dt)ⁿ).
    for (step, count) in
        [(0.1, 100), (0.1 + 0.2, 300), ((1e6 + 0.1) - 1e6, 100), (0.0015, 2), (1e-7, 1)]
    {
        let expected = 5.0 * (1.0 - (1.0 - 4.0 * step / f64::from(count)).powi(count));
        assert!(
            (after(step, commanded(100.0)).state().angular_vel_dps - expected).abs() < 1e-12,
            "{step}"
        );
    }
}

#[test]
fn heavy_friction_shortens_the_inner_steps() {
    let rate = after(0.1, Rudder { friction: 1e5, ..commanded(100.0) }).state().angular_vel_dps;
    assert!((rate - 20.0 / 1e5).abs() < 1e-12);
}

#[test]
fn impossible_parameters_are_named() {
    let refusal = |rudder| Simulation::<Rudder>::start(rudder).err().unwrap().to_string();
    let message = refusal(Rudder { inertia: 0.0, ..Rudder::default() });
    assert_eq!(message, "inertia is 0.0, but must be a finite number above 0");
    let message = refusal(Rudder { initial_angle_deg: -36.0, ..Rudder::default() });
    assert!(message.starts_with("initial_angle_deg is -36, but must lie within the stops"));
}

#[test]
fn endless_inner_steps_are_refused() {
    let mut rudder =
        Simulation::start(Rudder { integration_step_s: 1e-15, ..commanded(0.0) }).unwrap();
    assert!(rudder.step(1.0).unwrap_err().to_string().contains("integration_step_s"));
}
