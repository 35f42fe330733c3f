//! States of any size, with no nominal value declared.

use crate::equations::{STEP_COUNTS, assert_near, plant, run};

const SIZES: [f64; 5] = [1e-20, 1e-12, 1e-9, 1e-4, 1e9];

plant!(Tip(_, [x, v], _) -> [T; 2] { [v, x * -1e4 - v * 2.0] });

#[test]
fn a_ring_down_is_as_accurate_at_any_size() {
    let turn = (1e4_f64 - 1.0).sqrt();
    let right = (-1.0_f64).exp() * (turn.cos() + turn.sin() / turn);
    for (size, steps) in SIZES.into_iter().flat_map(|it| STEP_COUNTS.map(|n| (it, n))) {
        assert_near(run(&mut Tip::start([0.0; 3], [size, 0.0]), 1.0, steps)[0] / size, right, 1e-5);
    }
}

plant!(Capacitor([source, ..], [charge], _) -> [T; 1] { [(source - charge) * 30.0] });

#[test]
fn a_charge_that_starts_at_zero_is_measured_by_its_history() {
    for (size, steps) in SIZES[1..].iter().flat_map(|&it| STEP_COUNTS.map(|n| (it, n))) {
        let mut capacitor = Capacitor::start([0.0; 3], [0.0]);
        run(&mut capacitor, 5.0, steps);
        capacitor.change(|it| it.k[0] = size).unwrap();
        let charged = run(&mut capacitor, 0.1, steps)[0];
        assert_near(charged / size, 1.0 - (-3.0_f64).exp(), 1e-6);
        capacitor.change(|it| it.k[0] = 0.0).unwrap();
        assert_near(run(&mut capacitor, 0.2, steps)[0] / charged, (-6.0_f64).exp(), 1e-6);
    }
}

plant!(Outbreak(_, [share], _) -> [T; 1] { [share * (T::one() - share)] });

#[test]
fn growth_from_next_to_nothing_arrives_on_time() {
    for steps in STEP_COUNTS {
        let right = 1.0 / (1.0 + (1e12 - 1.0) * (-28.0_f64).exp());
        assert_near(run(&mut Outbreak::start([0.0; 3], [1e-12]), 28.0, steps)[0], right, 1e-5);
    }
}

plant!(Balance(_, [x, y, _], t) -> [T; 3] { [t.cos() * 0.3 - x, t.cos() * 0.1 * 3.0 - y, (x - y) * 7.0 + (t * 0.1 * 3.0 - t * 0.3)] });

#[test]
fn a_state_that_is_only_rounding_noise_costs_little() {
    let mut balance = Balance::start([0.0; 3], [1.0, 1.0, 0.0]);
    assert_near(run(&mut balance, 100.0, 10)[2], 0.0, 1e-9);
    assert!(balance.evaluations() < 10_000, "{}", balance.evaluations());
}
