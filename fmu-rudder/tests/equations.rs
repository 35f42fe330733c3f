//! The rates and the events, which the rudder's own scheme otherwise stands in for.

use fmu_rudder::Rudder;
use fmu_runtime::{Part, Plant, Real, Simulation, Variables};

#[derive(Variables)]
struct Continuous<T: Real = f64> {
    /// The rudder, which as a part is integrated by the solver.
    #[part]
    rudder: Part<Rudder<T>>,
}

impl<T: Real> Plant<T> for Continuous<T> {
    type State = ();
    type Outputs = ();
}

#[test]
fn it_reaches_each_stop_and_leaves_it_as_the_closed_form_says() {
    let travel = |time: f64| 5.0 * (time - 0.25 * (1.0 - (-4.0 * time).exp()));
    for steps in [1_u32, 7, 2000] {
        let mut rudder = Simulation::<Continuous>::start(Continuous::default()).unwrap();
        for (command, from) in [(100.0, 0.0), (-100.0, 35.0), (100.0, -35.0)] {
            rudder.change(|it| it.rudder.pwm_pct = command).unwrap();
            let began = rudder.time();
            for span in [5.0, 15.0] {
                for _ in 0..steps {
                    rudder.step(span / f64::from(steps)).unwrap();
                    let free = from + command / 100.0 * travel(rudder.time() - began);
                    let error = rudder.plant().rudder.state.angle_deg - free.clamp(-35.0, 35.0);
                    assert!(error.abs() < 1e-5, "{error} at {} in {steps} steps", rudder.time());
                }
            }
            assert_eq!(rudder.plant().rudder.state.angular_vel_dps, 0.0);
        }
        assert!(rudder.evaluations() < 5000 + 60 * u64::from(steps), "{steps}");
    }
}
