//! Stiff plants. The published values are from the Bari test set for initial value problems, and
//! from Hairer and Wanner, "Solving Ordinary Differential Equations II".

use fmu_runtime::Real;

use crate::equations::{assert_near, plant, run};
use crate::problems::{hires, oregonator, robertson, van_der_pol};

#[test]
fn robertson_has_its_smallest_species_right_without_a_nominal() {
    let expected = [0.7158270687193, 9.185534764557e-6, 0.2841637457458];
    for (tolerance, steps) in
        [1e-7, 1e-6, 1e-5, 1e-4].into_iter().flat_map(|it| [1, 7, 4000, 40_000].map(|n| (it, n)))
    {
        let mut robertson = robertson().with_tolerance(tolerance).unwrap();
        for (found, expected) in run(&mut robertson, 40.0, steps).into_iter().zip(expected) {
            assert_near(found / expected, 1.0, 100.0 * tolerance);
        }
    }
}

#[test]
fn robertson_is_right_all_along_the_way() {
    for step in [1e-4, 7e-4, 1.5e-3, 0.003, 0.01, 0.1, 1.0] {
        let (mut usual, mut fine) = (robertson(), robertson().with_tolerance(1e-13).unwrap());
        for _ in 0..1000 {
            assert_near(run(&mut usual, step, 1)[1] / run(&mut fine, step, 1)[1], 1.0, 1e-4);
        }
    }
}

#[test]
fn hires_and_the_oregonator_reach_their_published_values() {
    for steps in [1, 13, 2000] {
        assert_near(run(&mut hires(), 321.8122, steps)[5] / 6.238968252742796e-3, 1.0, 1e-5);
        assert_near(run(&mut oregonator(), 360.0, steps)[1] / 1228.178521549917, 1.0, 1e-5);
    }
}

#[test]
fn van_der_pol_passes_its_fast_jumps_within_the_work_limit() {
    for steps in [1, 13, 2000] {
        let mut oscillator = van_der_pol();
        let end = run(&mut oscillator, 2.0, steps);
        assert_near(end[0], 1.706167732170483, 1e-5);
        assert_near(end[1], -0.8928097010247975, 1e-5);
        assert!(oscillator.evaluations() < 15_000 + 12 * u64::from(steps));
    }
}

plant!(Tracker([rate, ..], [x, _], t) -> [T; 2] { [(t.sin() - x) * rate + t.cos(), x] });

#[test]
fn a_stiff_lag_follows_its_forcing_at_any_rate() {
    for (rate, steps) in
        [10.0, 1e3, 1e6, 1e12].into_iter().flat_map(|it| [1, 7, 1000].map(|n| (it, n)))
    {
        let mut tracker = Tracker::start([rate, 0.0, 0.0], [0.0; 2]);
        let end = run(&mut tracker, 10.0, steps);
        assert_near(end[0], 10_f64.sin(), 1e-6);
        assert_near(end[1], 1.0 - 10_f64.cos(), 3e-6);
        assert!(tracker.evaluations() < 20_000, "{rate} {steps} {}", tracker.evaluations());
    }
}

#[test]
fn the_explicit_method_takes_over_again_when_the_stiffness_ends() {
    let mut tracker = Tracker::start([1e6, 0.0, 0.0], [0.0; 2]);
    let mut evaluations_per_step = |rate| {
        tracker.change(|it| it.k[0] = rate).unwrap();
        run(&mut tracker, 0.1, 100);
        let before = tracker.evaluations();
        run(&mut tracker, 0.1, 100);
        (tracker.evaluations() - before) / 100
    };
    assert_eq!([1e6, 1.0, 1e6].map(&mut evaluations_per_step), [12, 3, 12]);
}

plant!(Ringing([rate, ..], [x, v], _) -> [T; 2] { [v * rate, -x * rate - v * 200.0] });

#[test]
fn a_fast_transient_is_followed_rather_than_refused() {
    let (rate, time) = (6e6_f64, 0.01);
    let mut ringing = Ringing::start([rate, 0.0, 0.0], [1.0, 0.0]);
    let end = run(&mut ringing, time, 1);
    assert_near((end[0].squared() + end[1].squared()).sqrt(), (-100.0 * time).exp(), 2e-3);
    assert_eq!(ringing.forced_steps(), 0);
}

plant!(Rectifier([lag, ..], [current, _], t) -> [T; 2] {{
    let resistance = if current > 0.0 { 1.0 } else { 1e4 };
    [((t * (100.0 * std::f64::consts::PI)).sin() - current * resistance) / lag, current]
}});

#[test]
fn a_stiff_diode_rectifies() {
    for steps in [1, 7, 50, 1000] {
        let mut rectifier = Rectifier::start([1e-7, 0.0, 0.0], [0.0; 2]);
        assert_near(run(&mut rectifier, 1.0, steps)[1], (1.0 - 1e-4) / std::f64::consts::PI, 1e-5);
        assert!(rectifier.evaluations() < 200_000, "{}", rectifier.evaluations());
    }
}

plant!(Drive([voltage, ..], [current, speed, _], _) -> [T; 3] {{
    let friction = if speed > 0.0 { 0.1 } else { -0.1 };
    [(voltage - speed * 0.05 - current) * 1e6, (current * 0.05 - friction) * 1e3, speed]
}});

#[test]
fn a_stiff_motor_stays_stuck_until_its_torque_beats_dry_friction() {
    for steps in [1, 7, 1000] {
        let mut drive = Drive::start([1.5, 0.0, 0.0], [0.0; 3]);
        assert_near(run(&mut drive, 10.0, steps)[2], 0.0, 1e-8);
        drive.change(|it| it.k[0] = 3.0).unwrap();
        assert_near(run(&mut drive, 10.0, steps)[1], 20.0, 1e-5);
        assert!(drive.evaluations() < 5000 + 300 * u64::from(steps), "{}", drive.evaluations());
    }
}
