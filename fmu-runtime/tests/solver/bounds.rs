//! States that reach a declared bound, beyond which their equations are undefined.

use fmu_runtime::{Plant, Real, Simulation, Variables};

use crate::equations::{STEP_COUNTS, assert_near, run};

#[derive(Variables)]
struct Tanks<T = f64> {
    /// Flow into the upper tank.
    #[input]
    inflow: T,
}

#[derive(Variables)]
struct Levels<T> {
    /// Level of the upper tank.
    #[output(start = 1.0, min = 0.0)]
    upper: T,
    /// Level of a tank that it drains into.
    #[output(min = 0.0)]
    lower: T,
    /// Level of a tank that fills ever more slowly.
    #[output(max = 1.0)]
    filling: T,
}

impl<T: Real> Plant<T> for Tanks<T> {
    type State = Levels<T>;
    type Outputs = ();

    fn rates(&self, levels: &Levels<T>, _: T) -> Levels<T> {
        let outflow = levels.upper.sqrt() * 0.1;
        Levels {
            upper: self.inflow - outflow,
            lower: outflow - levels.lower.sqrt() * 0.2,
            filling: (T::one() - levels.filling).powf(T::from(0.3)),
        }
    }
}

#[test]
fn a_tank_drains_to_its_bound_stays_there_and_fills_again() {
    for steps in STEP_COUNTS {
        let mut tanks = Simulation::start(Tanks::default()).unwrap();
        assert_near(run(&mut tanks, 10.0, steps)[0], 0.25, 1e-6);
        let end = run(&mut tanks, 90.0, steps);
        assert!(end[0] >= 0.0 && end[1] >= 0.0 && end[2] <= 1.0, "{end:?}");
        end.iter().zip([0.0, 0.0, 1.0]).for_each(|(&found, right)| assert_near(found, right, 1e-7));
        tanks.change(|it| it.inflow = 0.05).unwrap();
        let end = run(&mut tanks, 500.0, steps);
        assert_near(end[0], 0.25, 1e-6);
        assert_near(end[1], 0.0625, 1e-6);
        assert!(tanks.evaluations() < 100_000, "{}", tanks.evaluations());
    }
}
