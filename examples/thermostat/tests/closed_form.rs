//! The room against its closed form.

use fmu_runtime::Simulation;
use thermostat::Thermostat;

/// The temperature, whether the heater is on, and how often it has come on.
fn expected(mut time: f64) -> (f64, bool, f64) {
    let (mut temperature, mut heating, mut starts) = (290.0_f64, true, 1.0);
    loop {
        let (towards, switches_at) = if heating { (310.0, 294.0) } else { (280.0, 292.0) };
        let duration = 600.0 * ((temperature - towards) / (switches_at - towards)).ln();
        if time < duration {
            return (towards + (temperature - towards) * (-time / 600.0).exp(), heating, starts);
        }
        (temperature, heating, time) = (switches_at, !heating, time - duration);
        starts += f64::from(heating);
    }
}

#[test]
fn it_switches_at_the_right_moments_at_any_step() {
    for step in [0.5, 37.0, 3600.0] {
        let mut room = Simulation::<Thermostat>::start(Thermostat::default()).unwrap();
        while room.time() < 7200.0 {
            room.step(step).unwrap();
            let (temperature, heating, starts) = expected(room.time());
            assert!((room.state().temperature - temperature).abs() < 1e-5, "{step}");
            assert_eq!((room.plant().heating, room.plant().starts), (heating, starts));
        }
    }
}

#[test]
fn a_new_set_point_switches_the_heater_at_once() {
    let mut room = Simulation::<Thermostat>::start(Thermostat::default()).unwrap();
    room.change(|it| it.set_point = 285.0).and(room.step(60.0)).unwrap();
    assert!((room.state().temperature - (280.0 + 10.0 * (-0.1_f64).exp())).abs() < 1e-6);
}
