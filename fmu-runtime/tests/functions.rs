//! Every function of `Real`: its value against the standard library, and its slope against
//! differences.

use fmu_runtime::__private::Switching;
use fmu_runtime::{Dual, Real, select};

type Function<T> = fn(T, T) -> T;

/// One text that must compile, and mean the same, for `f64` and for any `Real`.
macro_rules! with_literals {
    ($type:ty, $x:ident, $y:ident) => {{
        const GAIN: f64 = 0.25;
        let mut sum: $type = [$x, $y, 1.0 - $x].iter().sum();
        sum *= 2.0 * GAIN;
        sum +=
            1.0 / (1.0 + $y * $y) + $x.max(0.0).min(3.0) + $y.clamp(0.0, 1.0) + $x.abs().powf(1.5);
        if 0.0 < $x && $x <= 1.0 { sum } else { [sum, $y].into_iter().product() }
    }};
}

/// Each function's name, a use of it, and the same from the standard library.
fn functions<T: Real>() -> Vec<(&'static str, Function<T>, Function<f64>)> {
    vec![
        ("apply", |x, _| x.apply("cbrt", f64::cbrt, |x| x.cbrt() / x / 3.0), |x, _| x.cbrt()),
        ("apply2", |x, y| x.apply2(y, "product", |x, y| x * y, |x, y| (y, x)), |x, y| x * y),
        ("unwatched", |x, y| T::unwatched(|| x.abs() * y), |x, y| x.abs() * y),
        ("min", |x, y| x.min(y), f64::min),
        ("max", |x, y| x.max(y), f64::max),
        ("clamp", |x, y| x.clamp(y - 0.3, y + 0.3), |x, y| x.clamp(y - 0.3, y + 0.3)),
        ("abs", |x, _| x.abs(), |x, _| x.abs()),
        ("squared", |x, _| x.squared(), |x, _| x * x),
        ("sqrt", |x, _| x.sqrt(), |x, _| x.sqrt()),
        ("powf", |x, y| x.powf(y), f64::powf),
        ("exp", |x, _| x.exp(), |x, _| x.exp()),
        ("ln", |x, _| x.ln(), |x, _| x.ln()),
        ("tanh", |x, _| x.tanh(), |x, _| x.tanh()),
        ("floor", |x, _| x.floor(), |x, _| x.floor()),
        ("sin", |x, _| x.sin(), |x, _| x.sin()),
        ("cos", |x, _| x.cos(), |x, _| x.cos()),
        ("tan", |x, _| x.tan(), |x, _| x.tan()),
        ("asin", |x, _| x.asin(), |x, _| x.asin()),
        ("signum", |x, _| x.signum(), |x, _| x.signum()),
        ("recip", |x, _| x.recip(), |x, _| x.recip()),
        ("cbrt", |x, _| x.cbrt(), |x, _| x.cbrt()),
        ("log10", |x, _| x.log10(), |x, _| x.log10()),
        ("sinh", |x, _| x.sinh(), |x, _| x.sinh()),
        ("cosh", |x, _| x.cosh(), |x, _| x.cosh()),
        ("ceil", |x, _| x.ceil(), |x, _| x.ceil()),
        ("round", |x, _| x.round(), |x, _| x.round()),
        ("to_radians", |x, _| x.to_radians(), |x, _| x.to_radians()),
        ("to_degrees", |x, _| x.to_degrees(), |x, _| x.to_degrees()),
        ("acos", |x, _| x.acos(), |x, _| x.acos()),
        ("atan", |x, _| x.atan(), |x, _| x.atan()),
        ("log2", |x, _| x.log2(), |x, _| x.log2()),
        ("exp2", |x, _| x.exp2(), |x, _| x.exp2()),
        ("exp_m1", |x, _| x.exp_m1(), |x, _| x.exp_m1()),
        ("ln_1p", |x, _| x.ln_1p(), |x, _| x.ln_1p()),
        ("asinh", |x, _| x.asinh(), |x, _| x.asinh()),
        ("acosh", |x, _| x.acosh(), |x, _| x.acosh()),
        ("atanh", |x, _| x.atanh(), |x, _| x.atanh()),
        ("trunc", |x, _| x.trunc(), |x, _| x.trunc()),
        ("fract", |x, _| x.fract(), |x, _| x.fract()),
        ("log", |x, y| x.log(y), f64::log),
        ("copysign", |x, y| x.copysign(y), f64::copysign),
        ("sin_cos", |x, _| x.sin_cos().0 - x.sin_cos().1, |x, _| x.sin() - x.cos()),
        ("literals", |x, y| with_literals!(T, x, y), |x, y| with_literals!(f64, x, y)),
        ("hypot", |x, y| x.hypot(y), f64::hypot),
        ("powi", |x, y| x.powi(5) * y.powi(-2) * x.powi(0), |x, y| x.powi(5) / (y * y)),
        ("rem_euclid", |x, y| x.rem_euclid(y.abs()), |x, y| x.rem_euclid(y.abs())),
        ("select", |x, y| select(x, y, x.sqrt()), |x, y| if x < 0.0 { y } else { x.sqrt() }),
        ("atan2", |x, y| x.atan2(y), f64::atan2),
        (
            "sines_and_cosines",
            |x, y| {
                let (sines, cosines) = T::sines_and_cosines([x, y]);
                sines[0] * cosines[1] + sines[1] * cosines[0]
            },
            |x, y| (x + y).sin(),
        ),
    ]
}

const VALUES: [f64; 8] = [-7.3, -1.2, -0.61, -0.05, 0.17, 0.83, 1.9, 11.4];

fn points() -> impl Iterator<Item = (f64, f64)> {
    VALUES.into_iter().flat_map(|x| VALUES.map(|y| (x, y + 0.1137)))
}

#[test]
fn values_agree_with_the_standard_library_in_every_number_type() {
    let others = functions::<Dual>().into_iter().zip(functions::<Switching>());
    for ((name, plain, standard), (dual, switching)) in functions::<f64>().into_iter().zip(others) {
        for (x, y) in points().filter(|&(x, y)| standard(x, y).is_finite()) {
            let (found, expected) = (plain(x, y), standard(x, y));
            assert!((found - expected).abs() < 1e-14 * expected.abs().max(1.0), "{name}({x}, {y})");
            let by_dual = dual.1(x.into(), y.into()).value();
            assert!((by_dual - found).abs() <= 4e-16 * found.abs(), "{name}({x}, {y})");
            assert_eq!(switching.1(x.into(), y.into()).value(), found, "{name}({x}, {y})");
        }
    }
}

#[test]
fn slopes_agree_with_differences() {
    for (name, function, standard) in functions::<Dual>() {
        for (x, y) in points().filter(|&(x, y)| standard(x, y).is_finite()) {
            for (dx, dy) in [(1.0, 0.0), (0.0, 1.0)] {
                let along = |nudge: f64| standard(x + nudge * dx, y + nudge * dy);
                let expected = (along(1e-6) - along(-1e-6)) / 2e-6;
                let error = function(Dual::new(x, dx), Dual::new(y, dy)).eps - expected;
                assert!(error.abs() < 1e-7 * expected.abs().max(1.0), "{name}({x}, {y})");
            }
        }
    }
}

#[test]
fn no_function_is_left_out() {
    let source = include_str!("../src/plant/real/number.rs");
    let declarations = source.split("pub trait Real").last().unwrap().split("    fn ").skip(1);
    for name in declarations.map(|text| text.split(['(', '<']).next().unwrap()) {
        assert!(
            [
                "value",
                "number",
                "builtin",
                "builtin2",
                "record_switch",
                "record_cell",
                "steep_in",
                "has_values",
                "carried_slope",
                "with_slope",
                "with_symbols",
                "explore_branches"
            ]
            .contains(&name)
                || functions::<f64>().iter().any(|it| it.0 == name),
            "{name}"
        );
    }
}
