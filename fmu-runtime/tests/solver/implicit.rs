//! Equations that are solved in place, outside functions, and constraints.

use fmu_runtime::{Dual, Real, outside, outside_with_slopes, solve, solve_between};
use rand::{RngExt, SeedableRng};

use crate::equations::{STEP_COUNTS, assert_near, plant, run};

/// The speed in 100 m of a 5 cm pipe under a head, by Colebrook's equation.
fn pipe_speed<T: Real>(head: T) -> T {
    solve_between(0.01.into(), 50.0.into(), |v: T| {
        let x = ((head * 19.62 / (v * v) - 5.0).max(1e-9) / 2000.0).sqrt().recip();
        x + 2.0 * (x * (2.51e-6 / 0.05) / v + 0.001 / 3.7).log10()
    })
}

plant!(pipe(_, [level], _) -> [T; 1] { [(0.002 - pipe_speed(level) * 0.001963495408493621) / 0.001] });

/// The level is SciPy's, by DOP853 and Brent's method.
#[test]
fn a_pipe_has_its_level_and_its_pole() {
    for steps in STEP_COUNTS {
        assert_near(run(&mut pipe::start([0.0; 3], [2.0]), 10.0, steps)[0], 2.78200202, 2e-6);
    }
    assert_near(-1.963495408493621 * pipe_speed(Dual::new(2.0, 1.0)).eps, -0.447694, 1e-6);
}

#[test]
fn a_diode_is_solved_from_any_guess_with_exact_slopes() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(3);
    for _ in 0..2000 {
        let [source, guess] = [(); 2]
            .map(|()| random.random_range(-1.0..1.0) * 10_f64.powf(random.random_range(-3.0..3.0)));
        let ohms = 10_f64.powf(random.random_range(-3.0..6.0));
        let drop = |v: Dual| (v / 0.02585).exp_m1() * 1e-12 * ohms + v;
        let root = solve(Dual::from(guess), |v| drop(v) - Dual::new(source, 1.0));
        assert_near(drop(root).re / source, 1.0, 1e-11);
        assert_near(drop(root).eps, 1.0, 1e-9);
    }
}

// The point at an angle on a circle whose radius grows as x[0] does: x[1] = ∫ e^t cos t dt.
plant!(circle(_, [radius, _], time) -> [T; 2] {
    let [x, _] = solve([time.cos() * 3.0, time.sin() * 2.0], |[x, y]| {
        [x * x + y * y - radius * radius, x * time.sin() - y * time.cos()]
    });
    [radius, x]
});

#[test]
fn two_unknowns_are_solved_together() {
    for steps in STEP_COUNTS {
        let area = run(&mut circle::start([0.0; 3], [1.0, 0.0]), 2.0, steps)[1];
        assert_near(area, (2_f64.exp() * (2_f64.cos() + 2_f64.sin()) - 1.0) / 2.0, 2e-6);
    }
}

plant!(pulse(_, _, time) -> [T; 1] {
    let offset = solve(T::zero(), |u| u.sinh() - ((time - 3.3) * 0.5).sinh()) * 2e4;
    [(-offset * offset).exp() * 1e4]
});

plant!(corner(_, _, time) -> [T; 1] {
    [solve(T::zero(), |u| if u > 1.0 { 3.0 * u - 2.0 - time } else { u - time })]
});

#[test]
fn a_pulse_behind_a_root_and_a_switch_within_it_are_found() {
    for steps in STEP_COUNTS {
        assert_near(
            run(&mut pulse::start([0.0; 3], [0.0]), 10.0, steps)[0],
            std::f64::consts::PI.sqrt(),
            1e-5,
        );
        assert_near(run(&mut corner::start([0.0; 3], [0.0]), 4.0, steps)[0], 5.0, 1e-6);
    }
}

plant!(vanishing(_, _, time) -> [T; 1] { [solve(T::one(), |u| u * u + time - 1.0).max(0.0)] });

#[test]
fn a_root_that_vanishes_fails_the_step_with_its_place() {
    let mut plant = vanishing::start([0.0; 3], [0.0]);
    assert_near(run(&mut plant, 0.75, 1)[0], 7.0 / 12.0, 1e-6);
    let message = plant.step(1.0).unwrap_err().to_string();
    assert!(message.contains("the `solve` at") && message.contains("implicit.rs:"), "{message}");
}

plant!(stiff_routine([rate, ..], [x, y], time) -> [T; 2] {
    outside([rate, x, y, time], |[rate, x, y, time]| [rate * (time.cos() - x) - time.sin(), x - y])
});

#[test]
fn an_outside_function_of_several_arguments_serves_a_stiff_plant() {
    for steps in STEP_COUNTS {
        let mut plant = stiff_routine::start([1e7, 0.0, 0.0], [1.0, 0.5]);
        let end = run(&mut plant, 3.0, steps);
        assert_near(end[0], 3_f64.cos(), 1e-6);
        assert_near(end[1], (3_f64.cos() + 3_f64.sin()) / 2.0, 1e-6);
        assert!(plant.evaluations() < 300_000, "{}", plant.evaluations());
    }
}

#[test]
fn slopes_are_differences_at_any_size_unless_they_are_given() {
    for size in [1e-9, 1e-3, 1.0, 1e7] {
        let [log] = outside([Dual::new(size, size)], |[x]| [x.ln()]);
        assert_near(log.eps, 1.0, 1e-7);
    }
    let arguments = [Dual::new(2.0, 1.0), Dual::new(3.0, 10.0)];
    let [product] = outside_with_slopes(arguments, |[a, b]| [a * b], |[a, b]| [[b, a]]);
    assert_eq!((product.re, product.eps), (6.0, 23.0));
}

plant!(attitude([p, q, r], [w, x, y, z], _) -> [T; 4] {
        [-x * p - y * q - z * r, w * p + y * r - z * q, w * q + z * p - x * r, w * r + x * q - y * p].map(|it| 0.5 * it)
    }
    fn constraints(&self, state: &State<T>, _: T) -> impl Variables<T> {
        state.x.iter().map(|&it| it * it).sum::<T>() - 1.0
    }
);

#[test]
fn a_quaternion_starts_as_a_unit_and_stays_one() {
    for steps in STEP_COUNTS {
        let mut body =
            attitude::start([3.0, 0.0, 4.0], [2.0, 0.0, 0.0, 0.0]).with_tolerance(1e-4).unwrap();
        assert_near(body.state().x[0], 1.0, 1e-9);
        let end = run(&mut body, 3000.0, steps);
        assert_near(end.iter().map(|it| it * it).sum(), 1.0, 1e-5);
        assert_near(end[1] * 4.0, end[3] * 3.0, 1e-6);
    }
}

#[test]
fn a_jump_past_zero_is_no_root_of_two_equations() {
    for at in [0.0, 0.3, 7.0, 1e7] {
        for guess in [-1.0, 0.1, 2.0, 3e7] {
            let jump = |x: f64| x - at + if x < at { -0.5 } else { 0.5 } * at.max(1.0);
            let root = solve([guess, 1.0], |[x, y]| [jump(x), y - x]);
            assert!(root[0].is_nan(), "{at}, {guess}: {root:?}");
        }
    }
}
