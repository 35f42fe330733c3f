//! Plants with events or stiffness, through the C interface.

use ball::Ball;
use fmu_runtime::{Model, Simulation, Variables};
use motor::Motor;
use servo::Servo;
use thermostat::Thermostat;

use crate::event_mode::{assert_near, pinned};
use crate::support::Fmu;
use {pack as _, pendulum as _};

/// Each model, its first state, and a step that meets a few events.
const SOLVING: [(&str, &str, f64); 2] = [("pack", "voltage", 31.0), ("pendulum", "x", 0.11)];
const EXAMPLES: [(&str, &str, f64); 4] = [
    ("ball", "h", 0.11),
    ("thermostat", "temperature", 31.0),
    ("motor", "current", 0.013),
    ("servo", "speed", 0.013),
];

fn trace(fmu: &mut Fmu, output: &str, step: f64) -> Vec<f64> {
    (0..40).map(|_| fmu.step(step).and(fmu.get(output)).unwrap()).collect()
}

fn simulated<P: Model>(step: f64) -> Vec<f64> {
    let mut simulation = Simulation::start(P::default()).unwrap();
    (0..40)
        .map(|_| simulation.step(step).map(|()| simulation.state().to_vec()[0]).unwrap())
        .collect()
}

#[test]
fn a_simulation_has_the_bits_of_its_fmu() {
    let simulations =
        [simulated::<Ball>, simulated::<Thermostat>, simulated::<Motor>, simulated::<Servo>];
    for ((model, output, step), simulated) in EXAMPLES.into_iter().zip(simulations) {
        assert_eq!(trace(&mut Fmu::started(model), output, step), simulated(step), "{model}");
    }
}

#[test]
fn a_restored_run_has_the_bits_of_an_unbroken_one() {
    for (model, output, step) in EXAMPLES.into_iter().chain(SOLVING) {
        let mut fmu = Fmu::started(model);
        for _ in 0..30 {
            let (snapshot, bytes, mut other) = (fmu.snapshot(), fmu.save(), Fmu::new(model));
            let unbroken = trace(&mut fmu, output, step);
            fmu.restore(snapshot).and(other.load(&bytes)).unwrap();
            assert_eq!(trace(&mut fmu, output, step), unbroken, "{model}");
            assert_eq!(trace(&mut other, output, step), unbroken, "{model}");
            fmu.restore(snapshot).and(fmu.step(step)).unwrap();
        }
    }
}

#[test]
fn pinned_states_go_on_as_an_unbroken_run_does() {
    for (model, output, step) in EXAMPLES.into_iter().chain(SOLVING) {
        let (mut unbroken, mut resumed) = (Fmu::started(model), Fmu::new(model));
        (0..7).for_each(|_| unbroken.step(step).unwrap());
        let path = format!("{}/../tests/pinned/{model}.v1.state", env!("CARGO_MANIFEST_DIR"));
        resumed.load(&std::fs::read(path).unwrap()).unwrap();
        let traces = [&mut unbroken, &mut resumed].map(|fmu| trace(fmu, output, step));
        for (expected, found) in traces[0].iter().zip(&traces[1]) {
            assert!((found - expected).abs() < 1e-5, "{model}: {found} is not {expected}");
        }
    }
}

#[test]
fn a_pinned_state_with_tags_sizes_and_a_queue_goes_on_too() {
    let (mut unbroken, mut resumed) = (Fmu::new("servo"), Fmu::new("servo"));
    unbroken.set("target", 3.0).unwrap();
    unbroken.start();
    unbroken.step(0.091).unwrap();
    resumed.load(&pinned("servo-queued")).unwrap();
    let traces = [&mut unbroken, &mut resumed].map(|fmu| trace(fmu, "speed", 0.013));
    traces[0]
        .iter()
        .zip(&traces[1])
        .for_each(|(&expected, &found)| assert_near(found, expected, 1e-5));
}

#[test]
fn the_ball_comes_to_rest_at_any_step_and_start_time() {
    for (start, restitution) in
        [0.0, -7.3, 1e3, 1e6, 1.8e9].into_iter().flat_map(|it| [(it, 0.7), (it, 0.99)])
    {
        for step in [0.01, 0.37, 100.0, 1e5] {
            let mut ball = Fmu::new("ball");
            ball.set("e", restitution).and(ball.enter(start, None)).and(ball.exit()).unwrap();
            while ball.time < start + 100.0 {
                ball.step(step)
                    .unwrap_or_else(|error| panic!("{start} {restitution} {step}: {error}"));
            }
            assert_eq!(
                [ball.get("h"), ball.get("v")],
                [Ok(0.0), Ok(0.0)],
                "{start} {restitution} {step}"
            );
        }
    }
}

#[test]
fn derivatives_follow_the_mode_that_events_left() {
    let mut room = Fmu::started("thermostat");
    assert_eq!(room.slope("der(temperature)", "lift"), Ok(1.0 / 600.0));
    room.step(150.0).unwrap();
    assert_eq!(room.slope("der(temperature)", "lift"), Ok(0.0));

    let mut ball = Fmu::started("ball");
    assert_eq!(ball.slope("der(v)", "g"), Ok(-1.0));
    ball.step(5.0).unwrap();
    assert_eq!(ball.slope("der(v)", "g"), Ok(0.0));
}

#[test]
fn a_large_plant_runs_on_a_small_stack_and_rolls_back_to_the_bit() {
    use rod as _;
    let work = || {
        let (mut fmu, mut other) = (Fmu::started("rod"), Fmu::new("rod"));
        fmu.step(1.0).and(other.load(&fmu.save())).unwrap();
        assert_eq!(trace(&mut other, "rise[9]", 3.0), trace(&mut fmu, "rise[9]", 3.0));
        assert_eq!(fmu.slope("der(rise[2])", "rise[1]").map(f64::round), Ok(100.0));
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}
