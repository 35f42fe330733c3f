//! Random drops onto the ground, at random steps, against fine ones.

use fmu_rdd2::Rdd2;
use fmu_runtime::Simulation;
use nalgebra::Vector3;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random_drop(random: &mut ChaCha8Rng) -> Rdd2 {
    let mut factor = |most: f64| most.powf(random.random_range(-1.0..1.0));
    let mut rdd2: Rdd2 = Rdd2 { initial_ground_clearance: factor(5.0), ..Rdd2::default() };
    rdd2.mass *= factor(1.5);
    rdd2.airframe.leg_stiffness *= factor(3.0);
    rdd2.airframe.leg_damping *= factor(3.0);
    // With little drag the fall is so smooth that a step can be long enough to miss the ground.
    let drag = 0.01 * factor(100.0);
    rdd2.airframe.drag_area *= drag;
    rdd2.airframe.linear_drag *= drag;
    if random.random() {
        rdd2.initial.euler = Vector3::from_fn(|_, _| random.random_range(-0.2..0.2));
        rdd2.initial.velocity = Vector3::from_fn(|_, _| random.random_range(-1.0..1.0));
    }
    rdd2
}

#[test]
fn the_height_is_within_a_tenth_of_a_millimetre_of_fine_steps() {
    let mut worst = 0.0_f64;
    for seed in 0..100 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let rdd2 = random_drop(&mut random);
        let step = 0.1 * 0.006_f64.powf(random.random_range(0.0..1.0_f64).powi(2));
        let parts = (step / 5e-4).ceil();
        let mut coarse = Simulation::start(rdd2).unwrap();
        let mut fine = coarse.clone().with_tolerance(1e-9).unwrap();
        while coarse.time() < 1.6 {
            coarse.step(step).unwrap();
            (0..parts as u32).for_each(|_| fine.step(step / parts).unwrap());
            let [found, expected] = [&coarse, &fine].map(|it| it.state().motion.body.position.z);
            worst = worst.max((found - expected).abs());
            assert!(worst < 1e-4, "seed {seed}: {worst} m at t = {}", coarse.time());
            assert!(coarse.warning().is_none(), "seed {seed}");
        }
    }
    println!("worst error: {worst:.1e} m");
}
