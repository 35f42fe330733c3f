//! Unequal cells against their closed form.

use fmu_runtime::Simulation;
use pack::Pack;

#[test]
fn two_cells_share_the_load_and_level_their_charges_at_any_step() {
    let (capacities, resistances, load) = ([50.0, 20.0], [0.002, 0.005], 15.0);
    let [first, second] = capacities.map(|it| 3600.0 * it);
    let loop_resistance = resistances[0] + resistances[1];
    let rate = 1.2 * (1.0 / first + 1.0 / second) / loop_resistance;
    let (at_start, at_last) =
        ((1.2 * 0.3 + resistances[1] * load) / loop_resistance, load * first / (first + second));
    for steps in [1, 7, 1000] {
        let mut pack = Pack::<f64, 2> { load, ..Pack::default() };
        for (index, cell) in pack.cell.iter_mut().enumerate() {
            (cell.capacity, cell.resistance) = (capacities[index], resistances[index]);
        }
        pack.cell[1].state.soc = 0.5;
        let mut pack = Simulation::start(pack).unwrap();
        for _ in 0..steps {
            pack.step(600.0 / f64::from(steps)).unwrap();
            let expected = at_last + (at_start - at_last) * (-rate * pack.time()).exp();
            let [one, other] = pack.plant().cell.map(|cell| cell.outputs().current);
            assert!((one - expected).abs() < 1e-4 && (one + other - load).abs() < 1e-10, "{one}");
        }
    }
}
