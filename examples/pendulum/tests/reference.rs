//! The pendulum against its closed form, in Jacobi's elliptic functions.

use fmu_runtime::Simulation;
use pendulum::{Pendulum, State};

#[test]
fn after_a_thousand_seconds_the_rod_has_its_length_and_the_mass_its_place() {
    // One that is four times as long takes twice the time.
    for (steps, length) in [(1, 1.0), (777, 4.0), (100_000, 1.0_f64)] {
        let mut pendulum = Simulation::start(Pendulum { length }).unwrap();
        (0..steps).for_each(|_| pendulum.step(1e3 * length.sqrt() / f64::from(steps)).unwrap());
        let &State { x, y, .. } = pendulum.state();
        assert!((x.hypot(y) - length).abs() < 1e-9, "{steps}: {x} {y}");
        assert!((x / length + 0.683230).hypot(y / length + 0.730203) < 1e-4, "{steps}: {x} {y}");
    }
}
