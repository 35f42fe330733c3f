//! The rates and the events, which the rudder's own scheme otherwise stands in for.

use fmu_rudder::{Rudder, State};
use fmu_runtime::{Plant, Real, Simulation, Variables, When};

#[derive(Variables)]
struct Continuous<T = f64> {
    /// The rudder, less its own step.
    #[group(flatten)]
    rudder: Rudder<T>,
}

impl<T: Real> Plant<T> for Continuous<T> {
    type State = State<T>;
    type Outputs = ();

    fn calculate(&mut self) {
        self.rudder.calculate();
    }

    fn rates(&self, state: &State<T>, time: T) -> State<T> {
        self.rudder.rates(state, time)
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        self.rudder.events(state, when);
    }
}

#[test]
fn it_reaches_each_stop_and_leaves_it_as_the_closed_form_says() {
    let travel = |time: f64| 5.0 * (time - 0.25 * (1.0 - (-4.0 * time).exp()));
    for steps in [1_u32, 7, 2000] {
        let mut rudder = Simulation::start(Continuous::default()).unwrap();
        for (command, from) in [(100.0, 0.0), (-100.0, 35.0), (100.0, -35.0)] {
            rudder.change(|it| it.rudder.pwm_pct = command).unwrap();
            let began = rudder.time();
            for span in [5.0, 15.0] {
                for _ in 0..steps {
                    rudder.step(span / f64::from(steps)).unwrap();
                    let free = from + command / 100.0 * travel(rudder.time() - began);
                    let error = rudder.state().angle_deg - free.clamp(-35.0, 35.0);
                    assert!(error.abs() < 1e-5, "{error} at {} in {steps} steps", rudder.time());
                }
            }
            assert_eq!(rudder.state().angular_vel_dps, 0.0);
        }
        assert!(rudder.solver().evaluations() < 5000 + 60 * u64::from(steps), "{steps}");
    }
}
