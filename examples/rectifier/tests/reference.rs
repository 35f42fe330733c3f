//! The circuit against SciPy's Radau, with the diode's equation solved by Lambert's W.

use fmu_runtime::Simulation;
use rectifier::Rectifier;

#[test]
fn it_charges_alike_at_any_step() {
    for steps in [1, 7, 5000] {
        let mut circuit = Simulation::<Rectifier>::start(Rectifier::default()).unwrap();
        (0..steps).for_each(|_| circuit.step(0.1 / f64::from(steps)).unwrap());
        assert!((circuit.state().vc - 7.788945).abs() < 2e-6, "{steps}: {}", circuit.state().vc);
    }
}
