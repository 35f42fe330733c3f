//! The symbols that units are spelled with.

use std::f64::consts::PI;

/// A factor, and the exponents of kg, m, s, A, K, mol, cd and rad.
pub type Meaning = (f64, [i32; 8]);

const NONE: [i32; 8] = [0; 8];
const MASS: [i32; 8] = [1, 0, 0, 0, 0, 0, 0, 0];
const LENGTH: [i32; 8] = [0, 1, 0, 0, 0, 0, 0, 0];
const VOLUME: [i32; 8] = [0, 3, 0, 0, 0, 0, 0, 0];
const TIME: [i32; 8] = [0, 0, 1, 0, 0, 0, 0, 0];
const SPEED: [i32; 8] = [0, 1, -1, 0, 0, 0, 0, 0];
const TEMPERATURE: [i32; 8] = [0, 0, 0, 0, 1, 0, 0, 0];
const ANGLE: [i32; 8] = [0, 0, 0, 0, 0, 0, 0, 1];
const FORCE: [i32; 8] = [1, 1, -2, 0, 0, 0, 0, 0];
const PRESSURE: [i32; 8] = [1, -1, -2, 0, 0, 0, 0, 0];
const ENERGY: [i32; 8] = [1, 2, -2, 0, 0, 0, 0, 0];
const POWER: [i32; 8] = [1, 2, -3, 0, 0, 0, 0, 0];
const CHARGE: [i32; 8] = [0, 0, 1, 1, 0, 0, 0, 0];
const FLUX_DENSITY: [i32; 8] = [1, 0, -2, -1, 0, 0, 0, 0];

/// Each with its power of ten.
#[rustfmt::skip]
const PREFIXES: [(&str, i32); 15] = [
    ("f", -15), ("p", -12), ("n", -9), ("u", -6), ("µ", -6), ("μ", -6), ("m", -3), ("c", -2),
    ("d", -1), ("h", 2), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15),
];

const WITH_PREFIXES: [(&str, Meaning); 26] = [
    ("g", (1e-3, MASS)),
    ("m", (1.0, LENGTH)),
    ("L", (1e-3, VOLUME)),
    ("l", (1e-3, VOLUME)),
    ("s", (1.0, TIME)),
    ("Hz", (1.0, [0, 0, -1, 0, 0, 0, 0, 0])),
    ("A", (1.0, [0, 0, 0, 1, 0, 0, 0, 0])),
    ("K", (1.0, TEMPERATURE)),
    ("mol", (1.0, [0, 0, 0, 0, 0, 1, 0, 0])),
    ("cd", (1.0, [0, 0, 0, 0, 0, 0, 1, 0])),
    ("rad", (1.0, ANGLE)),
    ("N", (1.0, FORCE)),
    ("Pa", (1.0, PRESSURE)),
    ("bar", (1e5, PRESSURE)),
    ("J", (1.0, ENERGY)),
    ("Wh", (3600.0, ENERGY)),
    ("W", (1.0, POWER)),
    ("C", (1.0, CHARGE)),
    ("Ah", (3600.0, CHARGE)),
    ("V", (1.0, [1, 2, -3, -1, 0, 0, 0, 0])),
    ("Ohm", (1.0, [1, 2, -3, -2, 0, 0, 0, 0])),
    ("S", (1.0, [-1, -2, 3, 2, 0, 0, 0, 0])),
    ("F", (1.0, [-1, -2, 4, 2, 0, 0, 0, 0])),
    ("H", (1.0, [1, 2, -2, -2, 0, 0, 0, 0])),
    ("Wb", (1.0, [1, 2, -2, -1, 0, 0, 0, 0])),
    ("T", (1.0, FLUX_DENSITY)),
];

const POUND: f64 = 0.453_592_37;
const POUND_FORCE: f64 = POUND * 9.806_65;

const WITHOUT_PREFIXES: [(&str, Meaning); 25] = [
    ("%", (1e-2, NONE)),
    ("ppm", (1e-6, NONE)),
    ("min", (60.0, TIME)),
    ("h", (3600.0, TIME)),
    ("d", (86_400.0, TIME)),
    ("degC", (1.0, TEMPERATURE)),
    ("degF", (5.0 / 9.0, TEMPERATURE)),
    ("deg", (PI / 180.0, ANGLE)),
    ("rev", (2.0 * PI, ANGLE)),
    ("rpm", (PI / 30.0, [0, 0, -1, 0, 0, 0, 0, 1])),
    ("t", (1e3, MASS)),
    ("lb", (POUND, MASS)),
    ("lbf", (POUND_FORCE, FORCE)),
    ("in", (0.0254, LENGTH)),
    ("ft", (0.3048, LENGTH)),
    ("mi", (1609.344, LENGTH)),
    ("nmi", (1852.0, LENGTH)),
    ("kn", (1852.0 / 3600.0, SPEED)),
    ("mph", (0.447_04, SPEED)),
    ("gal", (3.785_411_784e-3, VOLUME)),
    ("psi", (POUND_FORCE / (0.0254 * 0.0254), PRESSURE)),
    ("atm", (101_325.0, PRESSURE)),
    ("mmHg", (133.322_387_415, PRESSURE)),
    ("hp", (550.0 * 0.3048 * POUND_FORCE, POWER)),
    ("gauss", (1e-4, FLUX_DENSITY)),
];

pub fn find(symbol: &str) -> Option<Meaning> {
    let among =
        |list: &[(&str, Meaning)], symbol| list.iter().find(|it| it.0 == symbol).map(|it| it.1);
    let prefixed = |&(prefix, power): &(&str, i32)| {
        let (factor, exponents) = among(&WITH_PREFIXES, symbol.strip_prefix(prefix)?)?;
        // Through decimal text, so that a milligram is exactly the number 1e-6.
        Some((format!("{factor}e{power}").parse().ok()?, exponents))
    };
    among(&WITHOUT_PREFIXES, symbol)
        .or(among(&WITH_PREFIXES, symbol))
        .or_else(|| PREFIXES.iter().find_map(prefixed))
}

/// A temperature alone has one. In a product it stands for a difference.
pub fn offset(unit: &str) -> Option<f64> {
    match unit {
        "degC" => Some(273.15),
        "degF" => Some(459.67 * 5.0 / 9.0),
        _ => None,
    }
}

pub fn listed() -> String {
    let (with, without) = (WITH_PREFIXES.map(|it| it.0), WITHOUT_PREFIXES.map(|it| it.0));
    format!("{}, with any SI prefix, and {}", with.join(" "), without.join(" "))
}
