//! Large stiff plants whose patterns are no chain.

use std::f64::consts::TAU;

use crate::equations::{assert_near, plant, run};

const SIDE: usize = 12;

// Heat on a torus, as a grid whose edges wrap around.
plant!(Torus([growth, ..], x, _) -> [T; 144] { std::array::from_fn(|at| {
    let near = |down, right| x[(at / SIDE + down) % SIDE * SIDE + (at + right) % SIDE];
    (near(1, 0) + near(SIDE - 1, 0) + near(0, 1) + near(0, SIDE - 1) - x[at] * 4.0) * 1e5 + x[at] * growth
})});

#[test]
fn a_mode_of_a_grid_decays_at_its_rate() {
    let mode = std::array::from_fn(|at| (TAU * (at / SIDE + at % SIDE) as f64 / SIDE as f64).cos());
    let decay = 4e5 * (1.0 - (TAU / SIDE as f64).cos());
    for steps in [1, 7, 100] {
        let mut torus = Torus::start([-1.0, 0.0, 0.0], mode.map(|it| it + 1.0));
        for (span, steps) in [(2e-5, 1), (3.0, steps)] {
            let (end, time) = (run(&mut torus, span, steps), torus.time());
            assert_near(end[5], (1.0 + mode[5] * (-decay * time).exp()) * (-time).exp(), 1e-6);
        }
        assert!(torus.evaluations() < 6000, "{}", torus.evaluations());
    }
}

// Tanks in a row, whose flow comes from whichever side the sign of `k` and of each level picks. The
// branches are too many to trace at once, so the pattern is found anew as they change.
plant!(Upwind([direction, ..], x, t) -> [T; 80] { std::array::from_fn(|at| {
    let (forward, last) = (x[at] * direction > 0.0, x.len() - 1);
    let source = match forward {
        true if at > 0 => x[at - 1],
        false if at < last => x[at + 1],
        _ => t + 1.0,
    };
    (source - x[at]) * 1e5
})});

#[test]
fn a_pattern_that_changes_with_the_branches_is_followed() {
    for steps in [1, 7, 100] {
        let mut tanks = Upwind::start([1.0, 0.0, 0.0], [1.0; 80]);
        assert_near(run(&mut tanks, 1.0, steps)[79], 2.0 - 80e-5, 1e-6);
        tanks.change(|it| it.k[0] = -1.0).unwrap();
        assert_near(run(&mut tanks, 1.0, steps)[0], 3.0 - 80e-5, 1e-6);
        assert!(tanks.evaluations() < 8000, "{}", tanks.evaluations());
    }
}
