//! The boat against its two plants on their own.

use boat::Boat;
use fmu_auv::Auv;
use fmu_rudder::Rudder;
use fmu_runtime::Simulation;

/// To one stop, to the other, and back.
fn command(time: f64) -> f64 {
    if (9.999..29.999).contains(&time) { -100.0 } else { 100.0 }
}

#[test]
fn it_steers_as_the_rudder_does_through_both_stops_and_back_at_any_step() {
    for (step, parts) in [(0.01, 10), (10.0 / 7.0, 1429), (10.0, 10_000)] {
        let mut boat: Boat = Boat::default();
        (boat.auv.initial.z, boat.auv.inputs.propeller_rpm) = (10.0, 3000.0);
        let mut auv = Simulation::<Auv>::start(*boat.auv).unwrap();
        let mut rudder = Simulation::<Rudder>::start(*boat.rudder).unwrap();
        let mut boat = Simulation::start(boat).unwrap();
        while boat.time() < 39.9 {
            let command = command(boat.time());
            boat.change(|it| it.rudder.pwm_pct = command).and(boat.step(step)).unwrap();
            rudder.change(|it| it.pwm_pct = command).unwrap();
            for _ in 0..parts {
                let (step, angle) = (step / f64::from(parts), rudder.state().angle_deg);
                auv.change(|it| it.inputs.rudder_rad = angle.to_radians()).unwrap();
                auv.step(step).and(rudder.step(step)).unwrap();
            }
            let (gear, vehicle) = (boat.plant().rudder.state, boat.plant().auv.state);
            assert!((gear.angle_deg - rudder.state().angle_deg).abs() < 0.02, "{step}");
            assert!((vehicle.psi - auv.state().psi).abs() < 2e-3, "{step}");
            assert_eq!(vehicle.z, 10.0);
        }
    }
}

#[test]
fn a_part_checks_its_own_parameters() {
    let mut boat: Boat = Boat::default();
    boat.rudder.initial_angle_deg = 50.0;
    let error = Simulation::start(boat).err().unwrap().to_string();
    assert!(error.starts_with("in the part rudder, initial_angle_deg is 50"), "{error}");
}

#[test]
fn it_takes_at_most_thirty_lines_of_code() {
    let lines = include_str!("../src/lib.rs").lines().map(str::trim);
    assert!(lines.filter(|line| !line.is_empty() && !line.starts_with("//")).count() <= 30);
}
