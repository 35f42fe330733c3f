//! A step that may be wrong says so.

use fmu_runtime::{Model, Plant, Real, Simulation, Variables, WorkLimit};

use crate::equations::{plant, unit};

/// The first warning or error within so many steps.
fn complaint<P: Model>(simulation: &mut Simulation<P>, step: f64, steps: u32) -> Option<String> {
    (0..steps).find_map(|_| match simulation.step(step) {
        Ok(()) => simulation.warning().map(|warning| format!("warning: {warning}")),
        Err(error) => Some(format!("error: {error}")),
    })
}

const TIGHT: WorkLimit = WorkLimit { per_second: 1e4, reserve: 1e3 };

plant!(Spring([rate, ..], [x, v], _) -> [T; 2] { [v * rate, -x * rate] }
    const WORK_LIMIT: WorkLimit = TIGHT;
);

#[test]
fn steps_that_the_work_limit_makes_inaccurate_give_a_warning() {
    for rate in [100.0, 500.0, 700.0, 1000.0] {
        let mut spring = Spring::start([rate, 0.0, 0.0], [1.0, 0.0]);
        let complaint = complaint(&mut spring, 0.01, 500);
        let error = (spring.state().x[0] - (rate * spring.time()).cos()).abs();
        assert!(error < 3e-3, "{error} at {rate}");
        assert_eq!(complaint.is_some(), rate > 100.0, "{rate}");
        assert!(complaint.is_none_or(|text| text.starts_with("warning: ") && text.contains("limit of 10000")));
    }
}

plant!(Pwm([frequency, ..], _, t) -> [T; 1] { [unit(t * frequency - (t * frequency).floor() < 0.3)] }
    const WORK_LIMIT: WorkLimit = TIGHT;
);

#[test]
fn switching_that_outruns_the_work_limit_gives_a_warning_in_bounded_work() {
    for frequency in [2e3, 1e4, 5e4, 1e6] {
        let mut pwm = Pwm::start([frequency, 0.0, 0.0], [0.0]);
        assert!(complaint(&mut pwm, 0.01, 100).unwrap().starts_with("warning"));
        assert!((pwm.state().x[0] - 0.3 * pwm.time()).abs() < 0.01);
        (0..100).for_each(|_| pwm.step(0.01).unwrap());
        assert!(pwm.evaluations() as f64 <= 1e3 + (1e4 + 900.0) * pwm.time());
    }
}

plant!(Blocks(_, x, _) -> [T; 10] { std::array::from_fn(|index| match index % 2 {
    0 => x[index + 1],
    _ => unit::<T>(x[index] < 0.0) * 20.0 - 3.0 - index as f64 * 0.1,
})}
    const WORK_LIMIT: WorkLimit = WorkLimit { per_second: 1e5, reserve: 1e3 };
);

#[test]
fn chatter_that_the_work_limit_leaves_unresolved_warns_before_it_has_drifted_far() {
    let mut blocks = Blocks::start([0.0; 3], [0.0; 10]);
    assert!(complaint(&mut blocks, 0.01, 1000).unwrap().starts_with("warning"));
    assert!(blocks.state().x.iter().all(|value| value.abs() < 5e-3), "{:?}", blocks.state().x);
    assert!(blocks.evaluations() as f64 <= 1e3 + (1e5 + 900.0) * blocks.time());
}

plant!(Runaway(_, [x], _) -> [T; 1] { [x * x] });

#[test]
fn a_state_that_runs_away_is_an_error_and_stays_as_it_was() {
    let mut runaway = Runaway::start([0.0; 3], [1.0]);
    assert!(complaint(&mut runaway, 2.0, 1).unwrap().starts_with("error: the state diverges"));
    assert_eq!(runaway.state().x, [1.0]);
}

#[derive(Variables)]
struct Battery<T> {
    /// How deep each swing discharges.
    #[parameter]
    depth: T,
}

#[derive(Variables)]
struct Cells<T> {
    /// State of charge.
    #[output(start = 1.0, min = 0.0, max = 1.0)]
    charge: [T; 2],
}

impl<T: Real> Plant<T> for Battery<T> {
    type State = Cells<T>;
    type Outputs = ();

    fn rates(&self, _: &Cells<T>, time: T) -> Cells<T> {
        Cells { charge: [T::zero(), time.sin() * self.depth * -0.5] }
    }
}

#[test]
fn a_state_that_leaves_its_range_gives_a_warning_even_if_it_returns_within_the_step() {
    let swing = |depth| complaint(&mut Simulation::start(Battery { depth }).unwrap(), 6.2, 1);
    assert_eq!(swing(1.0), None);
    let warning = swing(1.2).unwrap();
    assert!(
        warning.starts_with("warning: charge[2] is -0.") && warning.contains("at least 0"),
        "{warning}"
    );
}
