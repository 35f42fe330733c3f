//! Pulses and near misses that fit between two samples, and equations that are opaque.

use std::f64::consts::PI;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::equations::{STEP_COUNTS, assert_near, plant, run, unit};

/// Pulses of unit area, as functions of the distance from their middle in widths.
fn shapes<T: fmu_runtime::Real>(u: T) -> [T; 6] {
    [
        (-u.squared()).exp() / PI.sqrt(),
        T::one() / (u.squared() + 1.0).squared() * (2.0 / PI),
        (T::one() - u.tanh().squared()) * 0.5,
        ((u + 0.5).tanh() - (u - 0.5).tanh()) * 0.5,
        (T::one() - u.squared()).max(0.0) * 0.75,
        unit::<T>(u.hypot(T::one()) < 1.25) / 1.5,
    ]
}

plant!(InTime([at, width, shape], _, t) -> [T; 1] { [shapes((t - at) / width)[shape.value() as usize] / width] });
plant!(InState([at, width, shape], [_, x], _) -> [T; 2] {
    [shapes((x - at) / width)[shape.value() as usize] / width * (x + 1.0), x + 1.0]
});

fn decades(random: &mut ChaCha8Rng, from: f64, to: f64) -> f64 {
    10_f64.powf(from + (to - from) * random.random::<f64>())
}

#[test]
fn pulses_of_any_place_and_width_deliver_their_area() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for shape in (0..6).cycle().take(180) {
        let k = [
            4.0 + 2.0 * random.random::<f64>(),
            decades(&mut random, -7.5, -1.5),
            f64::from(shape),
        ];
        let steps = decades(&mut random, 0.0, 2.5) as u32;
        println!("{k:?} in {steps} steps");
        assert_near(run(&mut InTime::start(k, [0.0]), 10.0, steps)[0], 1.0, 1e-4);
        assert_near(run(&mut InState::start(k, [0.0; 2]), 3.0, steps)[0], 1.0, 1e-4);
    }
}

plant!(Puck(_, [_, _, vx, vy], _) -> [T; 4] { [vx, vy, T::zero(), T::zero()] }
    fn events(&mut self, State { x: [x, y, vx, vy] }: &mut State<T>, when: &mut When<T>) {
        if when.falls(x.hypot(*y) - self.k[0]) {
            let push = (*vx * *x + *vy * *y) * 2.0 / self.k[0].squared();
            (*vx, *vy) = (*vx - push * *x, *vy - push * *y);
        }
    }
);
plant!(Beacon([radius, offset, _], [x, _], _) -> [T; 2] {
    [T::from(10.0), unit(T::one() / (x.squared() + offset.squared()) > T::one() / radius.squared())]
});

#[test]
fn a_near_miss_is_told_from_a_hit() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..200 {
        let (radius, start) =
            (decades(&mut random, -4.0, 0.0), -20.0 - 60.0 * random.random::<f64>());
        let share =
            1.0 + decades(&mut random, -4.0, 0.0) * if random.random() { 1.0 } else { -1.0 };
        let (steps, chord) =
            (decades(&mut random, 0.0, 2.5) as u32, (1.0 - share * share).max(0.0));
        println!("radius {radius}, at {share} of it, from {start} in {steps} steps");
        let mut puck = Puck::start([radius, 0.0, 0.0], [start, share * radius, 10.0, 0.0]);
        assert_near(run(&mut puck, 20.0, steps)[2], 10.0 - 20.0 * chord, 1e-4);
        let mut beacon = Beacon::start([radius, share * radius, 0.0], [start, 0.0]);
        assert_near(run(&mut beacon, 20.0, steps)[1], 0.2 * radius * chord.sqrt(), 1e-5 * radius);
    }
}

plant!(Post([radius, ..], [x, v], _) -> [T; 2] { [v, (radius - x.abs()).max(0.0) * x.signum() * 1e7] });

#[test]
fn a_penalty_spring_turns_a_body_back() {
    for steps in STEP_COUNTS {
        assert_near(
            run(&mut Post::start([0.05, 0.0, 0.0], [-63.0, 10.0]), 20.0, steps)[1],
            -10.0,
            1e-4,
        );
    }
}

plant!(Melting(_, [temperature], _) -> [T; 1] {
    [T::one() / ((-((temperature - 50.0) / 0.01).squared()).exp() * (30.0 / (0.01 * PI.sqrt())) + 1.0)]
});

#[test]
fn a_peak_of_heat_capacity_takes_its_latent_heat() {
    for steps in STEP_COUNTS {
        assert_near(run(&mut Melting::start([0.0; 3], [0.0]), 100.0, steps)[0], 70.0, 0.02);
    }
}

plant!(Injector(_, _, t) -> [T; 1] { [t.apply("open", |t| f64::from((0.4..0.45).contains(&(t % 1.0))), |_| 0.0)] });
plant!(Schedule(_, _, t) -> [T; 1] { [unit::<T>((t.value() / 3600.0) as usize % 24 == 19) / 3600.0] });

#[test]
fn switches_in_plain_f64_are_found() {
    for steps in [7, 11, 3000] {
        assert_near(run(&mut Injector::start([0.0; 3], [0.0]), 20.0, steps)[0], 1.0, 1e-4);
        assert_near(run(&mut Schedule::start([0.0; 3], [0.0]), 7.0 * 86400.0, steps)[0], 7.0, 1e-4);
    }
}

plant!(Routine([rate, ..], [x], t) -> [T; 1] { [T::from((x.value() - t.value().cos()) * -rate.value()) - t.sin()] });
plant!(LongRoutine([rate, ..], x, t) -> [T; 70] {
    std::array::from_fn(|at| (T::from(x[at].value()) - if at == 0 { t.cos() } else { x[at - 1] }) * -rate - t.sin())
});

#[test]
fn a_stiff_routine_in_plain_f64_is_differenced() {
    for steps in [1, 7, 100] {
        let mut small = Routine::start([1e8, 0.0, 0.0], [2.0]);
        assert_near(run(&mut small, 3.0, steps)[0], 3_f64.cos(), 1e-6);
        assert!(small.evaluations() < 100_000, "{}", small.evaluations());
    }
    let mut large = LongRoutine::start([1e8, 0.0, 0.0], [1.0; 70]);
    assert_near(run(&mut large, 0.3, 2)[69], 0.3_f64.cos(), 1e-6);
}
