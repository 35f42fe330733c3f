//! The vehicle's inputs, parameters, states and outputs.

use fmu_runtime::Variables;

/// The inputs and the parameters. The constants keep the original's numbering.
#[derive(Debug, Variables)]
pub struct Auv<T = f64> {
    /// The commands.
    #[group(flatten)]
    pub inputs: Inputs<T>,
    /// Where the commands saturate.
    #[group]
    pub limit: Limits<T>,
    /// Starting value.
    #[group(as_parameters, qualifies)]
    pub initial: State<T>,
    /// Acceleration of gravity.
    #[parameter(unit = "m/s2", start = 9.81, min = 0.0)]
    pub gravity: T,
    /// Linear surge coefficient.
    #[parameter(unit = "1/s", start = 0.01768)]
    pub c1: T,
    /// Quadratic surge drag.
    #[parameter(unit = "1/m", start = -0.6)]
    pub c2: T,
    /// Surge acceleration per squared propeller speed.
    #[parameter(unit = "m.min2/(s2.rev2)", start = 2.974e-7)]
    pub c3: T,
    /// Linear pitch damping.
    #[parameter(unit = "1/s", start = -0.4)]
    pub c4: T,
    /// Quadratic pitch damping.
    #[parameter(unit = "1/rad", start = -4.1)]
    pub c5: T,
    /// Righting acceleration in pitch.
    #[parameter(unit = "rad/s2", start = -0.19)]
    pub c6: T,
    /// Elevator effectiveness.
    #[parameter(unit = "1/m2", start = 0.22)]
    pub c7: T,
    /// Linear yaw damping.
    #[parameter(unit = "1/s", start = -1.51)]
    pub c8: T,
    /// Quadratic yaw damping.
    #[parameter(unit = "1/rad", start = -1.3)]
    pub c9: T,
    /// Rudder effectiveness.
    #[parameter(unit = "1/m2", start = 0.21)]
    pub c10: T,
    /// Linear sway and heave damping.
    #[parameter(unit = "1/s", start = -0.4)]
    pub c11: T,
    /// Time constant of the ballast.
    #[parameter(unit = "s", start = 2.0, above = 0.0, min = 1e-3)]
    pub c12: T,
    /// Roll damping.
    #[parameter(unit = "1/s", start = 0.4)]
    pub c13: T,
    /// Righting acceleration in roll.
    #[parameter(unit = "rad/s2", start = 1.0)]
    pub c14: T,
}

/// The commands, in the order of the columns of B.
#[derive(Debug, Variables)]
pub struct Inputs<T = f64> {
    /// Propeller speed; negative is astern.
    #[input(unit = "rev/min")]
    pub propeller_rpm: T,
    /// Rudder angle; positive turns to starboard.
    #[input(unit = "rad")]
    pub rudder_rad: T,
    /// Elevator angle; positive raises the nose.
    #[input(unit = "rad")]
    pub elevator_rad: T,
    /// Ballast taken in per second, over the vehicle's mass.
    #[input(unit = "1/s")]
    pub pump_rate: T,
}

/// The size at which each command saturates.
#[derive(Debug, Variables)]
pub struct Limits<T = f64> {
    /// Largest propeller speed.
    #[parameter(unit = "rev/min", start = 4300.0, min = 0.0)]
    pub propeller_rpm: T,
    /// Largest rudder angle, as published.
    #[parameter(unit = "rad", start = 20.0, min = 0.0)]
    pub rudder_rad: T,
    /// Largest elevator angle, as published.
    #[parameter(unit = "rad", start = 20.0, min = 0.0)]
    pub elevator_rad: T,
    /// Largest pump rate.
    #[parameter(unit = "1/s", start = 0.01, min = 0.0)]
    pub pump_rate: T,
}

/// The 13 states, in the order of the rows of A. Angles never wrap.
#[derive(Debug, Variables)]
pub struct State<T = f64> {
    /// Position along world x.
    #[output(unit = "m", nominal = 1.0)]
    pub x: T,
    /// Position along world y.
    #[output(unit = "m", nominal = 1.0)]
    pub y: T,
    /// Depth.
    #[output(unit = "m", nominal = 1.0)]
    pub z: T,
    /// Roll.
    ///
    /// Upside down, roll is unstable and magnifies any error, hence the small nominal value.
    #[output(unit = "rad", nominal = 0.02)]
    pub phi: T,
    /// Pitch.
    #[output(unit = "rad", nominal = 1.0)]
    pub theta: T,
    /// Yaw.
    #[output(unit = "rad", nominal = 1.0)]
    pub psi: T,
    /// Forward speed.
    #[output(unit = "m/s", nominal = 1.0)]
    pub u: T,
    /// Speed to the right.
    #[output(unit = "m/s", nominal = 1.0)]
    pub v: T,
    /// Speed along the body's down axis.
    #[output(unit = "m/s", nominal = 1.0)]
    pub w: T,
    /// Roll rate.
    #[output(unit = "rad/s", nominal = 1.0)]
    pub p: T,
    /// Pitch rate.
    #[output(unit = "rad/s", nominal = 1.0)]
    pub q: T,
    /// Yaw rate.
    #[output(unit = "rad/s", nominal = 1.0)]
    pub r: T,
    /// Ballast mass over vehicle mass.
    #[output(nominal = 0.1)]
    pub delta_m: T,
}

/// The attitude, and the planning aids at the present speed and commands.
#[derive(Debug, Variables)]
pub struct Outputs<T = f64> {
    /// Attitude, body to world, as (w, x, y, z).
    #[output]
    pub quaternion: [T; 4],
    /// Level speed that the present propeller speed leads to.
    #[output(unit = "m/s")]
    pub steady_speed: T,
    /// Propeller speed that holds the present speed.
    #[output(unit = "rev/min")]
    pub steady_propeller_rpm: T,
    /// Radius of the steady turn at the present speed and rudder; at most 1e6.
    #[output(unit = "m")]
    pub lat_turn_radius: T,
    /// Radius of the steady pull-up at the present speed and elevator; at most 1e6.
    #[output(unit = "m")]
    pub elev_turn_radius: T,
}
