//! Switches that hold the state from both sides, as dry friction does.

use std::f64::consts::TAU;

use crate::equations::{STEP_COUNTS, assert_near, plant, run, unit};

fn sign<T: fmu_runtime::Real>(value: T) -> T {
    T::from(if value > 0.0 {
        1.0
    } else if value < 0.0 {
        -1.0
    } else {
        0.0
    })
}

plant!(Block([push, ramp, _], [_, v], t) -> [T; 2] { [v, push + ramp * t - sign(v)] });

#[test]
fn dry_friction_holds_a_block_and_lets_it_go() {
    for (push, steps) in [0.5, -0.5].into_iter().flat_map(|it| STEP_COUNTS.map(|n| (it, n))) {
        let mut block = Block::start([push, 0.0, 0.0], [0.0, 1.0]);
        assert_near(run(&mut block, 1000.0, steps)[0], 0.5 / (1.0 - push), 1e-7);
        assert!(block.evaluations() < 500 + 100 * u64::from(steps), "{}", block.evaluations());

        let mut block = Block::start([0.0, push, 0.0], [0.0, 0.0]);
        assert_near(run(&mut block, 5.0, steps)[0], push * 27.0 / 6.0, 1e-6);
    }
}

plant!(Pair(_, [x, v, y, w], _) -> [T; 4] { [v, -x - sign(v) * 0.15, w, -y * 4.0 - sign(w) * 0.6] });

#[test]
fn two_oscillators_with_dry_friction_each_stop_where_they_should() {
    for steps in STEP_COUNTS {
        // Each half swing loses 0.3, until the spring is too weak to move the mass.
        let end = run(&mut Pair::start([0.0; 3], [1.0, 0.0, 0.7, 0.0]), 100.0, steps);
        assert_near(end[0], -0.1, 1e-5);
        assert_near(end[2], 0.1, 1e-5);
    }
}

plant!(Follower(_, [x, _], t) -> [T; 2] { [unit::<T>(x < t.sin() * 0.5 + 1.0) * 3.0 - x, unit(x < t.sin() * 0.5 + 1.0)] });

#[test]
fn a_relay_without_hysteresis_follows_a_moving_target_with_the_right_mean() {
    for steps in STEP_COUNTS {
        let end = run(&mut Follower::start([0.0; 3], [1.0, 0.0]), 10.0 * TAU, steps);
        assert_near(end[0], 1.0, 1e-6);
        assert_near(end[1], 10.0 * TAU / 3.0, 1e-4);
    }
}

plant!(Crates([load, ..], v, t) -> [T; 12] {
    std::array::from_fn(|at| (t + at as f64).sin() * 0.5 + load - v[at].signum() * 5.0)
});

#[test]
fn any_number_of_contacts_stick() {
    for steps in [1, 7, 100] {
        let end = run(&mut Crates::start([4.0, 0.0, 0.0], [0.1; 12]), 10.0, steps);
        end.iter().for_each(|&speed| assert_near(speed, 0.0, 1e-9));
    }
}

// Each block rubs on the one below it, and the top one is pulled.
plant!(Stack([pull, ..], [a, b, c, d, e, _], _) -> [T; 6] {{
    let rub = [a, b - a, c - b, d - c, e - d].map(sign);
    let grip = [10.0, 8.0, 2.0, 7.0, 9.0];
    let force = |at: usize| if at == 5 { pull } else { rub[at] * grip[at] };
    std::array::from_fn(|at| if at == 5 { e } else { force(at + 1) - force(at) })
}});

#[test]
fn contacts_that_share_their_bodies_slip_at_the_weakest() {
    for steps in STEP_COUNTS {
        assert_near(run(&mut Stack::start([1.9, 0.0, 0.0], [0.0; 6]), 4.0, steps)[5], 0.0, 1e-7);
        // The top three go as one, with a net force of 3.
        let end = run(&mut Stack::start([5.0, 0.0, 0.0], [0.0; 6]), 4.0, steps);
        end.iter()
            .zip([0.0, 0.0, 4.0, 4.0, 4.0, 8.0])
            .for_each(|(&found, right)| assert_near(found, right, 1e-5));
    }
}
