//! Plain `if`, `floor` and the like, and forcings that could hide between samples.

use std::f64::consts::{PI, TAU};

use crate::equations::{STEP_COUNTS, assert_near, plant, run, unit};

plant!(Heater([peak, frequency, _], _, t) -> [T; 1] { [(peak * (t * frequency * TAU).sin()).squared() / 50.0] });

#[test]
fn a_forcing_that_is_switched_on_after_a_quiet_spell_is_seen() {
    for (frequency, steps) in
        [50.0, 400.0, 1e4].into_iter().flat_map(|it| STEP_COUNTS.map(|n| (it, n)))
    {
        let mut heater = Heater::start([0.0, frequency, 0.0], [0.0]);
        run(&mut heater, 1.0, steps);
        heater.change(|it| it.k[0] = 325.0).unwrap();
        assert_near(run(&mut heater, 1.0, steps)[0], 1056.25, 0.03);
    }
}

plant!(Pwm([frequency, duty, _], _, t) -> [T; 1] { [unit(t * frequency - (t * frequency).floor() < duty)] });

#[test]
fn pulse_width_modulation_delivers_its_duty() {
    for (duty, steps) in
        [0.3, 0.5, 1e-4, 0.999].into_iter().flat_map(|it| STEP_COUNTS.map(|n| (it, n)))
    {
        let mut pwm = Pwm::start([1e3, duty, 0.0], [0.0]);
        assert_near(run(&mut pwm, 1.0, steps)[0], duty, 1e-8);
        assert!(pwm.evaluations() < 100_000, "{}", pwm.evaluations());
    }
}

plant!(Pulses([at, width, _], [.., clock], t) -> [T; 6] {[
    unit::<T>(t >= at && t < at + width) / width,
    unit::<T>((t - at * 1.1).abs() < width * 0.5) / width,
    unit::<T>((t - at * 1.2).squared() < (width * 0.5).squared()) / width,
    (T::one() - (t - at * 1.3).abs() / width).max(T::zero()) / width,
    unit::<T>(clock > at * 1.4 && clock <= at * 1.4 + width) / width,
    T::one(),
]});

#[test]
fn a_lone_pulse_is_found_however_it_is_written() {
    for (at, width) in [(1.002, 2e-3), (1.0, 1e-5), (700.0, 0.01)] {
        for steps in STEP_COUNTS {
            let areas = run(&mut Pulses::start([at, width, 0.0], [0.0; 6]), 2.0 * at, steps);
            areas[..5].iter().for_each(|&area| assert_near(area, 1.0, 1e-5));
        }
    }
}

plant!(Crests([level, ..], _, t) -> [T; 1] { [unit((t * (50.0 * TAU)).sin() > level)] });

#[test]
fn the_crests_of_a_sine_are_found() {
    for (level, steps) in
        [0.0, 0.99, 0.9999].into_iter().flat_map(|it| STEP_COUNTS.map(|n| (it, n)))
    {
        let share = run(&mut Crests::start([level, 0.0, 0.0], [0.0]), 1.0, steps)[0];
        assert_near(share, f64::acos(level) / PI, 1e-8);
    }
}

plant!(Trampoline([stiffness, ..], [h, v], _) -> [T; 2] { [v, (-h).max(T::zero()) * stiffness - 9.81] });

#[test]
fn a_short_contact_is_felt_at_any_step() {
    // It falls for 1 s, turns about on the spring, and is back at the top after as long again.
    let (height, rate) = (9.81 / 2.0, 1e3_f64);
    let period = 2.0 + (PI + 2.0 * (1.0 / rate).atan()) / rate;
    for steps in STEP_COUNTS {
        let mut trampoline = Trampoline::start([rate * rate, 0.0, 0.0], [height, 0.0]);
        assert_near(run(&mut trampoline, 3.0 * period, steps)[0], height, 1e-4);
    }
}

plant!(Tank(_, [level], _) -> [T; 1] { [if level > 0.0 { -level.sqrt() } else { T::zero() }] });

#[test]
fn a_branch_is_never_evaluated_where_it_does_not_apply() {
    for steps in STEP_COUNTS {
        let mut tank = Tank::start([0.0; 3], [1.0]);
        assert_near(run(&mut tank, 1.0, steps)[0], 0.25, 1e-6);
        assert_near(run(&mut tank, 4.0, steps)[0], 0.0, 1e-6);
    }
}

plant!(Saturating([limit, rate, _], [x], _) -> [T; 1] { [if x > limit { T::zero() } else { rate }] });

#[test]
fn an_integrator_stops_at_its_limit_in_little_work_even_if_a_step_ends_just_short_of_it() {
    for (limit, rate) in [(0.0, 1.0), (35.0, 5.0), (1e-3, 1e3)] {
        for early in [0.0, 1e-16, 1e-13, 1e-11, 1e-10, 1e-9, 3e-9, 1e-8, 1e-6] {
            let mut integrator = Saturating::start([limit, rate, 0.0], [limit - rate]);
            run(&mut integrator, 1.0 - early, 1);
            assert_near(run(&mut integrator, 3.0, 2)[0], limit, 1e-8 * rate);
            assert!(integrator.evaluations() < 1000, "{limit} {early}");
        }
    }
}

plant!(Noisy(_, [x, _, _], t) -> [T; 3] { [x.cos(), ((x * 3.0) / 3.0 - x).abs(), unit::<T>(t > 5.0 && t < 5.001) * 1e3] });

#[test]
fn a_switch_on_rounding_noise_costs_little_and_hides_no_other() {
    for steps in STEP_COUNTS {
        let mut noisy = Noisy::start([0.0; 3], [0.0; 3]);
        let end = run(&mut noisy, 9.0, steps);
        assert_near(end[0], 9_f64.sinh().atan(), 1e-6);
        assert_near(end[2], 1.0, 1e-6);
        assert!(noisy.evaluations() < 20_000 + 100 * u64::from(steps), "{}", noisy.evaluations());
    }
}

plant!(Stairs(_, _, t) -> [T; 1] { [(0..1500).fold(T::zero(), |sum, stair| sum + unit::<T>(t > f64::from(1500 - stair) / 10.0))] });

#[test]
fn switches_past_the_room_for_notes_are_still_located() {
    assert_near(run(&mut Stairs::start([0.0; 3], [0.0]), 1.05, 1)[0], 5.0, 1e-8);
}
