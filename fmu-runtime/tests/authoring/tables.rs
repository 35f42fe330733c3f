//! Tables that are written in the source.

use fmu_runtime::{Dual, Plant, Real, Simulation, Table, Table2, Variables, interpolate};

const X: [f64; 5] = [0.0, 1.0, 1.5, 4.0, 5.0];
const VALUES: [f64; 5] = [0.0, 2.0, 2.1, -1.0, 3.0];
static CURVE: Table = Table::new(&X, &VALUES);
/// 1 + 2 x − y + x y, which both methods reproduce.
static SADDLE: Table2 = Table2::new(
    &[0.0, 1.0, 3.0],
    &[-1.0, 0.0, 0.5, 2.0],
    &[[2.0, 1.0, 0.5, -1.0], [3.0, 3.0, 3.0, 3.0], [5.0, 7.0, 8.0, 11.0]],
);
static HILL: Table2 = Table2::new(
    &[0.0, 1.0, 3.0],
    &[0.0, 0.5, 2.0],
    &[[0.0, 1.0, 0.5], [2.0, 5.0, 3.0], [3.0, 6.0, 9.0]],
);

#[test]
fn a_curve_has_the_values_of_numpy_and_scipy_and_holds_outside() {
    // From `numpy.interp` and `scipy.interpolate.PchipInterpolator`.
    let cases = [
        (-2.0, 0.0, 0.0),
        (0.3, 0.6, 0.8814),
        (1.0, 2.0, 2.0),
        (1.2, 2.04, 2.0592),
        (3.0, 0.24, 0.0912),
        (4.6, 1.4, 0.8004114286),
        (9.0, 3.0, 3.0),
    ];
    for (x, linear, smooth) in cases {
        assert!((CURVE.linear(x) - linear).abs() < 1e-14, "{x}");
        assert!((interpolate(x, &X, &VALUES) - linear).abs() < 1e-14, "{x}");
        assert!((CURVE.smooth(x) - smooth).abs() < 1e-9, "{x}");
    }
    assert!(CURVE.linear(f64::NAN).is_nan());
}

#[test]
fn a_grid_reproduces_a_saddle_and_holds_outside() {
    for (x, y) in [(0.3, -0.4), (2.2, 1.9), (1.0, 0.5), (7.0, 0.2), (-1.0, -3.0)] {
        let (inside_x, inside_y) = (f64::clamp(x, 0.0, 3.0), f64::clamp(y, -1.0, 2.0));
        let expected = 1.0 + 2.0 * inside_x - inside_y + inside_x * inside_y;
        assert!((SADDLE.linear(x, y) - expected).abs() < 1e-14);
        assert!((SADDLE.smooth(x, y) - expected).abs() < 1e-14);
    }
}

fn lookups<T: Real>(x: T) -> [T; 5] {
    let (y, variable) = (x * 0.5, interpolate(x, &X.map(T::from), &VALUES.map(T::from)));
    [CURVE.smooth(x), HILL.smooth(x, y), CURVE.linear(x), HILL.linear(x, y), variable]
}

#[test]
fn slopes_agree_with_differences_and_the_smooth_ones_at_the_points_too() {
    for (x, count) in [(0.4, 5), (1.2, 5), (2.9, 5), (6.0, 5), (1.0, 2), (1.5, 2)] {
        let (before, after) = (lookups(x - 1e-7), lookups(x + 1e-7));
        for (at, found) in lookups(Dual::new(x, 1.0)).into_iter().enumerate().take(count) {
            assert!((found.eps - (after[at] - before[at]) / 2e-7).abs() < 1e-5, "{at} at {x}");
        }
    }
}

static SPIKE: Table = Table::new(&[0.0, 70.0, 70.001, 70.002, 100.0], &[0.0, 0.0, 1e3, 0.0, 0.0]);

#[derive(Variables)]
struct Cycle<T> {
    /// Scales the table.
    #[parameter(start = 1.0)]
    gain: T,
}

#[derive(Variables)]
struct Sums<T> {
    /// The integrals of the two methods.
    #[output]
    sums: [T; 2],
}

impl<T: Real> Plant<T> for Cycle<T> {
    type State = Sums<T>;
    type Outputs = ();

    fn rates(&self, _: &Sums<T>, time: T) -> Sums<T> {
        Sums { sums: [SPIKE.linear(time), SPIKE.smooth(time)].map(|it| it * self.gain) }
    }
}

#[test]
fn a_narrow_spike_in_a_table_over_time_is_found() {
    for steps in [1, 7, 500] {
        let mut cycle = Simulation::start(Cycle::default()).unwrap();
        (0..steps).for_each(|_| cycle.step(200.0 / f64::from(steps)).unwrap());
        assert!(cycle.state().sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6), "{steps}");
    }
}
