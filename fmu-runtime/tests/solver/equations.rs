//! A short way to write a test plant, and to run one.

use fmu_runtime::{Model, Simulation, Variables};

/// A plant with the inputs `k` and the states `x`, and any further items of [`Plant`].
macro_rules! plant {
    ($name:ident($k:pat, $x:pat, $time:pat) -> [T; $len:literal] $rates:block $($item:item)*) => {
        #[allow(non_snake_case, missing_docs)]
        pub mod $name {
            #[allow(unused_imports)]
            use {super::*, fmu_runtime::*};

            #[derive(Variables)]
            pub struct Inputs<T = f64> {
                /// Whatever the equations need.
                #[input]
                pub k: [T; 3],
            }

            #[derive(Variables)]
            pub struct State<T = f64> {
                /// The states.
                #[output(start = 0.0)]
                pub x: [T; $len],
            }

            impl<T: Real> Plant<T> for Inputs<T> {
                type State = State<T>;
                type Outputs = ();

                fn rates(&self, &State { x: $x }: &State<T>, $time: T) -> State<T> {
                    let $k = self.k;
                    State { x: $rates }
                }

                $($item)*
            }

            pub fn start(k: [f64; 3], x: [f64; $len]) -> Simulation<Inputs> {
                Simulation::start_from(Inputs { k }, State { x }).unwrap()
            }
        }
    };
}
pub(crate) use plant;

/// From the whole run as one step, through odd ones, to fine ones.
pub const STEP_COUNTS: [u32; 6] = [1, 2, 7, 50, 100, 3000];

/// 1 if the condition holds, and else 0.
pub fn unit<T: From<f64>>(condition: bool) -> T {
    f64::from(condition).into()
}

/// Runs for `span` seconds in equal steps without a warning, and returns the state.
#[track_caller]
pub fn run<P: Model>(simulation: &mut Simulation<P>, span: f64, steps: u32) -> Vec<f64> {
    for _ in 0..steps {
        simulation.step(span / f64::from(steps)).unwrap();
        assert_eq!(simulation.warning().map(ToString::to_string), None);
    }
    simulation.state().to_vec()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance:e}");
}
