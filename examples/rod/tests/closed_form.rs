//! The rod against the sum of its modes.

use std::f64::consts::PI;

use fmu_runtime::Simulation;
use rod::{Rod, SLICES};

fn expected(slice: usize, time: f64) -> f64 {
    let (cells, place) = ((SLICES + 1) as f64, (slice + 1) as f64);
    let mode = |number: usize| {
        let half = number as f64 * PI / cells / 2.0;
        let decay = 4e-4 * (cells * half.sin()).powi(2);
        (2.0 * half * place).sin() / half.tan() / cells * (-decay * time).exp()
    };
    100.0 * (1.0 - place / cells - (1..=SLICES).map(mode).sum::<f64>())
}

#[test]
fn it_warms_as_its_modes_say_at_any_step() {
    for (step, count) in [(0.01, 30), (37.0, 9), (3000.0, 1)] {
        let mut rod = Simulation::<Rod>::start(Rod::default()).unwrap();
        for _ in 0..count {
            rod.step(step).unwrap();
            for slice in [0, 3, 100, 500, 999] {
                let error = rod.state().rise[slice] - expected(slice, rod.time());
                assert!(error.abs() < 1e-4, "{error} in slice {slice} at {}", rod.time());
            }
        }
        assert!(rod.evaluations() < 3000, "{}", rod.evaluations());
    }
}
