//! Times heat along a rod for bench/sparse.py, and prints the nanoseconds and the final state.
//!
//!     rod 1000|10000 TOLERANCE STOP_TIME

mod timing;

use fmu_runtime::{Plant, Real, Simulation, Variables};

fn rates<T: Real, const N: usize>(left: T, rise: &[T; N]) -> [T; N] {
    let exchange = 1e-4 * ((N + 1) * (N + 1)) as f64;
    std::array::from_fn(|slice| {
        let before = if slice == 0 { left } else { rise[slice - 1] };
        let after = if slice + 1 == N { T::zero() } else { rise[slice + 1] };
        (before - rise[slice] * 2.0 + after) * exchange
    })
}

/// The rod of the example, in any number of slices.
macro_rules! rod {
    ($slices:literal) => {{
        #[derive(Variables)]
        struct Rod<T = f64> {
            /// Rise at the left end.
            #[input(start = 100.0)]
            left: T,
        }

        #[derive(Variables)]
        struct State<T> {
            /// Rise of each slice.
            #[output(nominal = 100.0)]
            rise: [T; $slices],
        }

        impl<T: Real> Plant<T> for Rod<T> {
            type State = State<T>;
            type Outputs = ();

            fn rates(&self, state: &State<T>, _: T) -> State<T> {
                State { rise: rates(self.left, &state.rise) }
            }
        }

        Simulation::<Rod>::start(Rod::default())?
    }};
}

fn main() -> timing::Timing {
    let (slices, tolerance, stop) = timing::arguments()?;
    match slices.as_str() {
        "1000" => timing::time(rod!(1000), tolerance, stop),
        _ => timing::time(rod!(10_000), tolerance, stop),
    }
}
