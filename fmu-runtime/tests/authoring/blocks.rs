//! The blocks, at fine, odd and coarse steps.

use fmu_runtime::blocks::{Delay, Noise, RandomWalk, SampleHold, quantized};
use fmu_runtime::{Part, Plant, Real, Simulation, Variables};

#[derive(Variables)]
struct Bench<T: Real = f64> {
    /// Added to a sine.
    #[input]
    offset: T,
    /// That sine's frequency.
    #[parameter(start = 3.0)]
    rate: T,
    /// Delays the sum.
    #[part(start(time = 0.7))]
    late: Part<Delay<T>>,
    /// Delays the negative of `x`, which makes x' = −x(t − 1).
    #[part(start(time = 1.0))]
    feedback: Part<Delay<T>>,
    /// Samples the time.
    #[part(start(period = 0.3))]
    clock: Part<SampleHold<T>>,
}

#[derive(Variables)]
struct State<T> {
    /// See `feedback`.
    #[output(start = 1.0)]
    x: T,
    /// The integral of the sampled time.
    #[output]
    sampled: T,
    /// The integral of the quantized time.
    #[output]
    stairs: T,
}

impl<T: Real> Plant<T> for Bench<T> {
    type State = State<T>;
    type Outputs = ();

    fn wire(&mut self, state: &State<T>, time: T) {
        self.late.input = (time * self.rate).sin() + self.offset;
        (self.feedback.input, self.clock.input) = (-state.x, time);
    }

    fn rates(&self, _: &State<T>, time: T) -> State<T> {
        State {
            x: self.feedback.outputs().output,
            sampled: self.clock.output,
            stairs: quantized(time, 0.4.into()),
        }
    }
}

#[test]
fn delays_samples_and_quantizers_follow_their_closed_forms() {
    for steps in [1, 7, 300] {
        let mut bench = Simulation::<Bench>::start(Bench::default()).unwrap();
        for offset in [0.0, 2.0, -1.0] {
            let (before, changed) = (bench.plant().offset, bench.time());
            bench.change(|it| it.offset = offset).unwrap();
            for _ in 0..steps {
                bench.step(1.0 / f64::from(steps)).unwrap();
                let then = bench.time() - 0.7;
                let expected = (3.0 * then.max(0.0)).sin()
                    + if then > changed - 1e-10 { offset } else { before };
                let error = bench.plant().late.outputs().output - expected;
                assert!(error.abs() < 3.1e-5, "{error} at {}", bench.time());
            }
        }
        let end = bench.state();
        assert!((end.x + 1.0 / 6.0).abs() < 2e-5, "{}", end.x);
        assert!((end.sampled - 4.05).abs() < 1e-9 && (end.stairs - 4.48).abs() < 1e-8);
    }
}

#[test]
fn a_delay_may_be_zero_or_many_periods_long() {
    let mut bench: Bench = Bench::default();
    bench.late.time = 0.0;
    let mut run = Simulation::start(bench).unwrap();
    run.step(2.0).unwrap();
    assert!((run.plant().late.outputs().output - 6_f64.sin()).abs() < 1.1e-5);

    let mut run = Simulation::<Bench>::start(Bench { rate: 1e3, ..Bench::default() }).unwrap();
    run.step(1.0).unwrap();
    assert!((run.plant().late.outputs().output - 300_f64.sin()).abs() < 1.1e-5);
}

#[derive(Variables)]
struct Sensor<T: Real = f64> {
    /// The seed of all three.
    #[parameter(whole)]
    seed: T,
    /// One noise.
    #[part]
    first: Part<Noise<T>>,
    /// Another.
    #[part]
    second: Part<Noise<T>>,
    /// A drift.
    #[part(start(deviation = 0.5))]
    bias: Part<RandomWalk<T>>,
}

impl<T: Real> Plant<T> for Sensor<T> {
    type State = ();
    type Outputs = ();

    fn calculate(&mut self) {
        (self.first.seed, self.second.seed, self.bias.seed) = (self.seed, self.seed, self.seed);
    }
}

/// The three outputs after each period of 0.01 s, times `every`.
fn record(seed: f64, count: usize, every: f64, parts: u32) -> Vec<[f64; 3]> {
    let mut sensor = Simulation::start(Sensor { seed, ..Sensor::default() }).unwrap();
    let next = |_| {
        (0..parts).for_each(|_| sensor.step(0.01 * every / f64::from(parts)).unwrap());
        let Sensor { first, second, bias, .. } = sensor.plant();
        [first.output, second.output, bias.output]
    };
    (0..count).map(next).collect()
}

#[test]
fn noise_is_the_same_at_any_step_and_on_any_platform() {
    let coarse = record(7.0, 20, 5.0, 1);
    assert_eq!(record(7.0, 20, 5.0, 5), coarse);
    assert_eq!(record(7.0, 20, 5.0, 37), coarse);
    // Users rely on a seed giving the same run in every release.
    assert_eq!(coarse[19], [0.4913108072738559, 0.9973846967979926, -0.5274350506604732]);
}

#[test]
fn noise_is_gaussian_white_and_independent_between_blocks_and_seeds() {
    const COUNT: usize = 20_000;
    let (one, other) = (record(1.0, COUNT + 1, 1.0, 1), record(2.0, COUNT + 1, 1.0, 1));
    let assert_mean = |term: &dyn Fn(usize) -> f64, expected: f64, deviation: f64| {
        let mean = (0..COUNT).map(term).sum::<f64>() / COUNT as f64;
        assert!((mean - expected).abs() < 4.0 * deviation / (COUNT as f64).sqrt(), "{mean}");
    };
    assert_mean(&|at| one[at][0], 0.0, 1.0);
    assert_mean(&|at| one[at][0].powi(2), 1.0, 1.42);
    assert_mean(&|at| one[at][0].powi(4), 3.0, 9.8);
    assert_mean(&|at| one[at][0] * one[at + 1][0], 0.0, 1.0);
    assert_mean(&|at| one[at][0] * one[at][1], 0.0, 1.0);
    assert_mean(&|at| one[at][0] * other[at][0], 0.0, 1.0);
    assert_mean(&|at| one[at + 1][0] * other[at][0], 0.0, 1.0);
    assert_mean(&|at| ((one[at + 1][2] - one[at][2]) / 0.05).powi(2), 1.0, 1.42);
}
