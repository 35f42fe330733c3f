//! Tables as an author uses them.

use super::interpolation::{Method, Points, position};
use super::source::Source;
use crate::plant::real::{Dual, Real, select};

/// A function of one number, given by points. Outside them the nearest value holds.
///
/// ```
/// static THRUST: fmu_runtime::Table = fmu_runtime::Table::new(&[0.0, 1.0, 3.0], &[0.0, 2.0, 3.0]);
/// assert_eq!(THRUST.linear(2.0), 2.5);
/// ```
#[derive(Clone, Copy)]
pub struct Table(Data);

/// A function of two numbers, given on a grid. Outside it the value at the nearest edge holds.
#[derive(Clone, Copy)]
pub struct Table2(Data);

#[derive(Clone, Copy)]
enum Data {
    Written(Points<'static>),
    File(&'static Source),
}

/// A [`Table`] from two named columns of a CSV file in the package's `resources` folder:
/// `static OCV: Table = table!("cell.csv", "charge", "voltage");`. With only a file it is a
/// [`Table2`], whose first column has the points of `x` and whose first row those of `y`.
///
/// An instance reads the file in its FMU, which a user may replace.
#[macro_export]
macro_rules! table {
    ($file:literal, $x:literal, $y:literal) => {
        $crate::Table::of($crate::table!(@$file, $crate::__private::Layout::Columns([$x, $y])))
    };
    ($file:literal) => {
        $crate::Table2::of($crate::table!(@$file, $crate::__private::Layout::Grid))
    };
    (@$file:literal, $layout:expr) => {{
        static SOURCE: $crate::__private::Source = $crate::__private::Source::new(
            env!("CARGO_PKG_NAME"),
            $file,
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/resources/", $file)),
            $layout,
        );
        $crate::__private::inventory::submit!($crate::__private::Listed(&SOURCE));
        &SOURCE
    }};
}

impl Table {
    /// From rising points and the value at each.
    pub const fn new(x: &'static [f64], values: &'static [f64]) -> Self {
        assert!(x.len() == values.len(), "a table needs one value for each point");
        Self(Data::Written(Points { x: rising(x), y: &[], values }))
    }

    #[doc(hidden)]
    pub const fn of(source: &'static Source) -> Self {
        Self(Data::File(source))
    }

    /// Along straight lines between the points.
    pub fn linear<T: Real>(&self, x: T) -> T {
        self.0.look_up(Method::Linear, x, None)
    }

    /// Along a curve with a continuous slope, which never overshoots the points.
    pub fn smooth<T: Real>(&self, x: T) -> T {
        self.0.look_up(Method::Smooth, x, None)
    }
}

impl Table2 {
    /// From rising points on both axes, and a row of values for each point of `x`.
    pub const fn new<const X: usize, const Y: usize>(
        x: &'static [f64; X],
        y: &'static [f64; Y],
        values: &'static [[f64; Y]; X],
    ) -> Self {
        Self(Data::Written(Points { x: rising(x), y: rising(y), values: values.as_flattened() }))
    }

    #[doc(hidden)]
    pub const fn of(source: &'static Source) -> Self {
        Self(Data::File(source))
    }

    /// Along straight lines in each direction.
    pub fn linear<T: Real>(&self, x: T, y: T) -> T {
        self.0.look_up(Method::Linear, x, Some(y))
    }

    /// On a surface with continuous slopes.
    pub fn smooth<T: Real>(&self, x: T, y: T) -> T {
        self.0.look_up(Method::Smooth, x, Some(y))
    }
}

/// [`Table::linear`] for points that are variables, such as parameters. It has derivatives by them
/// too, and its cost grows with their number.
pub fn interpolate<T: Real, const N: usize>(x: T, points: &[T; N], values: &[T; N]) -> T {
    (1..N).fold(values[0], |sum, right| {
        let share = (x - points[right - 1]) / (points[right] - points[right - 1]);
        // At a point, only the interval that starts there counts towards the slope.
        let share = select(share - 1.0, share.max(0.0), T::one());
        sum + (values[right] - values[right - 1]) * share
    })
}

impl Data {
    fn look_up<T: Real>(self, method: Method, x: T, y: Option<T>) -> T {
        match self {
            Self::Written(points) => look_up(points, method, x, y),
            Self::File(source) => source.with_points(|points| look_up(points, method, x, y)),
        }
    }
}

fn look_up<T: Real>(points: Points, method: Method, x: T, y: Option<T>) -> T {
    // Each point is a switch, so that no narrow feature fits between two samples.
    for (axis, coordinate) in [(points.x, x)].into_iter().chain(y.map(|y| (points.y, y))) {
        coordinate.record_cell(|it| position(axis, it));
    }
    let at = |x: Dual, other: Dual| match y {
        None => points.along_x(method, x),
        Some(_) => points.on_grid(method, x, other),
    };
    let slopes =
        |x: f64, y: f64| (at(Dual::new(x, 1.0), y.into()).eps, at(x.into(), Dual::new(y, 1.0)).eps);
    let name = ["linear table", "smooth table"][method as usize];
    let value = x.builtin2(y.unwrap_or(T::zero()), name, |x, y| at(x.into(), y.into()).re, slopes);
    // Tracing merges equal expressions. The table's address keeps two tables of one argument apart.
    let identity = T::from(points.values.as_ptr().addr() as f64);
    value.builtin2(identity, "of table", |value, _| value, |_, _| (1.0, 0.0))
}

const fn rising(points: &'static [f64]) -> &'static [f64] {
    let mut index = 1;
    while index < points.len() && points[index - 1] < points[index] {
        index += 1;
    }
    assert!(index >= 2 && index == points.len(), "a table needs two or more points that rise");
    points
}
