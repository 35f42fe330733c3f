//! The cell against its closed form.

use battery::Battery;
use fmu_runtime::Simulation;

#[test]
fn the_voltage_follows_the_table_at_any_step() {
    for (step, count) in [(0.1, 27_000), (37.5, 72), (2700.0, 1)] {
        let mut cell = Simulation::<Battery>::start(Battery::default()).unwrap();
        for _ in 0..count {
            cell.step(step).unwrap();
            assert!((cell.state().sag - 0.04 * (1.0 - (-cell.time() / 30.0).exp())).abs() < 1e-7);
        }
        // 1.5 Ah are gone, which leaves 35%: a quarter of the way from 3.65 V to 3.75 V.
        assert!((cell.outputs().voltage - (3.675 - 0.06 - 0.04)).abs() < 1e-7, "{step}");
    }
}
