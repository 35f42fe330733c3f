//! Events: on signals, on time, together, in chains, and without end.

use fmu_runtime::{Plant, Real, Simulation, Variables, When};

use crate::equations::{assert_near, plant, run};

#[derive(Variables)]
struct Sampled<T = f64> {
    /// Seconds between samples.
    #[tunable(start = 0.1)]
    period: T,
    /// Doubles the gain when it comes on.
    #[input]
    boost: bool,
    /// The controller's gain.
    #[local(discrete, start = 2.0)]
    gain: T,
    /// Its output.
    #[output(discrete)]
    held: T,
    /// Samples taken.
    #[output(discrete)]
    count: T,
}

#[derive(Variables)]
struct Level<T> {
    /// The integral of the held value.
    #[output]
    x: T,
}

impl<T: Real> Plant<T> for Sampled<T> {
    type State = Level<T>;
    type Outputs = ();

    fn rates(&self, _: &Level<T>, _: T) -> Level<T> {
        Level { x: self.held }
    }

    fn events(&mut self, state: &mut Level<T>, when: &mut When<T>) {
        if when.becomes(self.boost) {
            self.gain *= 2.0;
        }
        if when.every(self.period) {
            self.held = self.gain * (T::one() - state.x);
            self.count += T::one();
        }
    }
}

#[test]
fn a_sampled_controller_ticks_once_a_period_at_any_step() {
    for steps in [1, 3, 7, 10, 20, 1000, 4321] {
        let mut sampled = Simulation::start(Sampled::default()).unwrap();
        assert_eq!(sampled.plant().held, 2.0);
        assert_near(run(&mut sampled, 1.0, steps)[0], 1.0 - 0.8_f64.powi(10), 1e-12);
        assert_eq!(sampled.plant().count, 11.0, "{steps} steps");
    }
}

#[test]
fn a_change_of_input_sets_an_event_off_once() {
    let mut sampled = Simulation::start(Sampled::default()).unwrap();
    for (boost, gain) in [(true, 4.0), (true, 4.0), (false, 4.0), (true, 8.0)] {
        sampled.change(|it| it.boost = boost).unwrap();
        sampled.step(0.03).unwrap();
        assert_eq!(sampled.plant().gain, gain);
    }
}

#[test]
fn a_period_that_is_not_positive_is_refused() {
    let error = Simulation::start(Sampled { period: 0.0, ..Sampled::default() }).err().unwrap();
    assert!(error.to_string().contains("period is 0.0 s"), "{error}");
}

plant!(Chain(_, _, _) -> [T; 5] { [1.0, 0.0, 0.0, 0.0, 0.0].map(T::from) }
    fn events(&mut self, State { x }: &mut State<T>, when: &mut When<T>) {
        if when.rises(x[2] - 0.5) {
            x[3] = when.time();
        }
        if when.rises(x[0] - 1.0) {
            (x[0], x[1]) = (T::zero(), x[1] + 1.0);
        }
        if when.rises(x[0] - 1.0) {
            x[4] += T::one();
        }
        if x[1] > 1.5 && when.at(self.k[0]) {
            x[2] = T::one();
        }
    }
);

#[test]
fn simultaneous_and_chained_events_all_happen() {
    for steps in [1, 7, 11, 550] {
        let end = run(&mut Chain::start([2.25, 0.0, 0.0], [0.0; 5]), 5.5, steps);
        for (found, expected) in end.into_iter().zip([0.5, 5.0, 1.0, 2.25, 5.0]) {
            assert_near(found, expected, 1e-9);
        }
    }
}

plant!(Swing(_, [x, v, _], _) -> [T; 3] { [v, -x, T::zero()] }
    fn events(&mut self, State { x }: &mut State<T>, when: &mut When<T>) {
        if when.rises(x[0] - self.k[0]) {
            x[2] += T::one();
        }
    }
);

#[test]
fn a_signal_that_only_grazes_zero_is_counted_each_time() {
    for (level, count) in [(0.0, 16.0), (0.9999, 16.0), (1.0001, 0.0)] {
        for steps in [1, 9, 1000] {
            let end = run(&mut Swing::start([level, 0.0, 0.0], [0.0, 1.0, 0.0]), 99.0, steps);
            assert_eq!(end[2], count, "{level} in {steps} steps");
        }
    }
}

plant!(Restless(_, [_, v], _) -> [T; 2] { [v, T::from(-9.81)] }
    fn events(&mut self, State { x }: &mut State<T>, when: &mut When<T>) {
        if when.falls(x[0] - self.k[1]) {
            x[1] = -x[1] * self.k[0];
        }
    }
);

#[test]
fn bounces_without_end_are_an_error_and_never_a_fall_through_the_floor() {
    for (restitution, floor) in [(0.7, 0.0), (0.7, 100.0), (0.01, 1.0), (0.95, -3.0)] {
        for step in [1e-4, 0.01, 0.37, 50.0] {
            let mut ball = Restless::start([restitution, floor, 0.0], [floor + 1.0, 0.0]);
            let error = loop {
                assert!(ball.state().x[0] > floor - 1e-6, "{restitution} {floor} {step}");
                if let Err(error) = ball.step(step) {
                    break error;
                }
            };
            assert!(error.to_string().starts_with("events pile up"), "{error}");
            let end = (2.0 / 9.81_f64).sqrt() * (1.0 + restitution) / (1.0 - restitution);
            assert!((end - step - 1e-3..end + 0.1).contains(&ball.time()), "{} {end}", ball.time());
            // Far from 0, rounding keeps the last bounces going until the reserve is used up.
            assert!(ball.evaluations() < if floor == 0.0 { 1_000_000 } else { 21_000_000 });
        }
    }
}

plant!(Seesaw(_, _, _) -> [T; 1] { [T::one()] }
    fn events(&mut self, State { x }: &mut State<T>, when: &mut When<T>) {
        if when.rises(x[0] - 1.0) {
            x[0] = T::from(-2.0);
        }
        if when.falls(x[0] + 1.0) {
            (x[0], self.k[0]) = (T::from(2.0), self.k[1]);
        }
    }
);

#[test]
fn an_endless_chain_and_a_change_to_an_input_are_errors() {
    let error = |k| Seesaw::start(k, [0.0]).step(2.0).unwrap_err().to_string();
    assert!(error([0.0; 3]).starts_with("events set each other off without end at t = 1"));
    assert!(error([0.0, 1.0, 0.0]).ends_with(
        "sets k[1] to 1.0, but it is not discrete, so may not change in `events` or `wire`"
    ));
}

plant!(Careless(_, _, _) -> [T; 1] { [T::one()] }
    fn events(&mut self, State { x }: &mut State<T>, _: &mut When<T>) {
        if x[0] > 1.0 && x[0] < 1.1 {
            x[0] = T::zero();
        }
    }
);

#[test]
fn a_plain_if_in_events_is_an_error_rather_than_ignored() {
    let error = Careless::start([0.0; 3], [0.0]).step(10.0).unwrap_err().to_string();
    assert!(
        error.starts_with("at t = 1") && error.contains("x[1] is changed outside an event"),
        "{error}"
    );
}
