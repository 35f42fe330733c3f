use fmu_runtime::{Model, Simulation, Variables};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::sequence::{damage, play};

fn random_bytes(seed: u64, most: usize) -> Vec<u8> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..random.random_range(3..most)).map(|_| random.random()).collect()
}

#[test]
fn random_call_sequences_follow_the_state_table() {
    let steps: usize = (0..600).map(|seed| play(&random_bytes(seed, 1000))).sum();
    assert!(steps > 100, "the sequences hardly reach Step Mode");
}

#[test]
fn random_damage_to_a_state_is_refused() {
    (0..2000).for_each(|seed| damage(&random_bytes(seed, 14)));
}

/// Returns how many of the runs came to their end.
fn run_with_random_values<P: Model>() -> usize {
    let run = |seed| {
        let (mut random, mut plant) = (ChaCha8Rng::seed_from_u64(seed), P::default());
        let decades = random.random_range(0.1..6.0);
        P::default().for_each(0, &mut |index, start| {
            let size = if start == 0.0 { f64::from(random.random_bool(0.5)) } else { start };
            if random.random_bool(0.3) {
                plant.set(index, size * 10_f64.powf(random.random_range(-decades..decades)));
            }
        });
        let mut simulation = Simulation::start(plant).ok()?;
        let completed = (0..10).try_for_each(|_| simulation.step(0.01));
        let limit = P::WORK_LIMIT.reserve + 0.1 * P::WORK_LIMIT.per_second + 90.0;
        assert!(simulation.evaluations() as f64 <= limit, "seed {seed}");
        assert!(simulation.state().to_vec().into_iter().all(f64::is_finite), "seed {seed}");
        assert!(simulation.outputs().to_vec().into_iter().all(f64::is_finite), "seed {seed}");
        completed.ok()
    };
    (0..200).filter_map(run).count()
}

#[test]
fn random_parameters_and_inputs_give_finite_outputs_or_an_error_in_bounded_work() {
    assert!(run_with_random_values::<fmu_rudder::Rudder>() > 100);
    assert!(run_with_random_values::<fmu_auv::Auv>() > 100);
    assert!(run_with_random_values::<fmu_rdd2::Rdd2>() > 50);
}
