//! The integrator against a closed form.

use fmu_runtime::{Plant, Real, Simulation, Variables};

/// x'' = −x + cos 2t from rest, which gives x = (cos t − cos 2t) / 3.
#[derive(Variables)]
struct Driven<T> {
    /// Frequency of the force.
    #[parameter(start = 2.0)]
    frequency: T,
}

#[derive(Variables)]
struct State<T> {
    /// Position.
    #[output]
    x: T,
    /// Velocity.
    #[output]
    v: T,
}

impl<T: Real> Plant<T> for Driven<T> {
    type State = State<T>;
    type Outputs = ();

    fn rates(&self, &State { x, v }: &State<T>, time: T) -> State<T> {
        State { x: v, v: (self.frequency * time).cos() - x }
    }
}

/// The error at t = 10, and the evaluations that it took.
fn run(tolerance: f64, steps: u32) -> (f64, u64) {
    let mut driven =
        Simulation::start(Driven::default()).unwrap().with_tolerance(tolerance).unwrap();
    (0..steps).for_each(|_| driven.step(10.0 / f64::from(steps)).unwrap());
    ((driven.state().x - (10_f64.cos() - 20_f64.cos()) / 3.0).abs(), driven.evaluations())
}

#[test]
fn the_error_follows_the_tolerance_at_any_communication_step() {
    for tolerance in [1e-4, 1e-7, 1e-10] {
        for steps in [1, 7, 100, 3000, 50_000] {
            let (error, _) = run(tolerance, steps);
            assert!(error < 30.0 * tolerance, "{error:e} at {tolerance:e} in {steps} steps");
        }
    }
}

#[test]
fn work_grows_as_the_fifth_root_of_the_accuracy() {
    let ratio = run(1e-11, 1).1 as f64 / run(1e-6, 1).1 as f64;
    assert!((6.0..13.0).contains(&ratio), "{ratio}");
}

#[test]
fn a_step_of_whole_periods_does_not_hide_an_oscillation() {
    // The force is the same at the start, the middle and the end of this step.
    let (frequency, step) = (4e3 * std::f64::consts::PI, 1e-3);
    let mut driven = Simulation::start(Driven { frequency }).unwrap();
    driven.step(step).unwrap();
    assert!(driven.state().v.abs() < 0.01 * step);
}

#[test]
fn short_steps_use_the_third_order_pair() {
    let ((coarse, evaluations), (fine, _)) = (run(1e-3, 1000), run(1e-3, 2000));
    assert!((3000..3050).contains(&evaluations), "{evaluations}");
    assert!((7.0..9.0).contains(&(coarse / fine)), "{}", coarse / fine);
}
