//! The input and the parameters.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use fmu_runtime::Variables;
use nalgebra::{Matrix4, Vector3, Vector4};

/// The published moment of inertia in roll and in pitch.
const J_XY: f64 = 0.021_666_666_666_666_67;

/// The input and the parameters.
#[derive(Debug, Variables)]
pub struct Rdd2<T = f64> {
    /// Motor commands, clipped to 0..1: front right, rear right, rear left, front left.
    #[input(name = "commands.motor")]
    pub motor: Vector4<T>,
    /// Rotor speed at full command.
    #[parameter(name = "omegaMax", unit = "rad/s", start = 1100.0, min = 0.0)]
    pub omega_max: T,
    /// Mass of the vehicle.
    #[parameter(name = "vehicleMass_kg", unit = "kg", start = 2.0, above = 0.0, min = 0.01)]
    pub mass: T,
    /// Acceleration of gravity.
    #[parameter(name = "gravity_m_s2", unit = "m/s2", start = 9.80665, min = 0.0)]
    pub gravity: T,
    /// Thrust of one rotor per squared rotor speed.
    #[parameter(
        name = "thrustCoefficient_N_s2",
        unit = "N.s2/rad2",
        start = 8.54858e-6,
        above = 0.0,
        min = 1e-12
    )]
    pub thrust_coefficient: T,
    /// Starting height of the feet of a level vehicle.
    #[parameter(name = "initialGroundClearance_m", unit = "m", start = 0.02)]
    pub initial_ground_clearance: T,
    /// Where the rotors are.
    #[group(name = "rotorGeometry")]
    pub rotor_geometry: RotorGeometry<T>,
    /// Whether the IMU senses rotor vibration.
    #[parameter(name = "enableRotorVibration")]
    pub enable_vibration: bool,
    /// Blades on each rotor; a whole number.
    #[parameter(name = "bladeCount", start = 2.0, min = 1.0, whole)]
    pub blade_count: T,
    /// Gyroscope vibration from one rotor at hover.
    #[parameter(name = "rotorVibrationAngular_rad_s", unit = "rad/s", start = 0.05, min = 0.0)]
    pub gyro_vibration: T,
    /// Accelerometer vibration from one rotor at hover.
    #[parameter(name = "rotorVibrationSpecificForce_m_s2", unit = "m/s2", start = 1.0, min = 0.0)]
    pub accel_vibration: T,
    /// Whether the IMU filter runs even without vibration.
    #[parameter(name = "enableImuAntiAliasFilter")]
    pub enable_filter: bool,
    /// Whether the IMU filter runs whenever vibration is on.
    #[parameter(name = "imuAntiAliasFilterFollowsVibration", start = true)]
    pub filter_follows_vibration: bool,
    /// Natural frequency of the IMU filter.
    #[parameter(
        name = "imuAntiAliasBandwidth_Hz",
        unit = "Hz",
        start = 200.0,
        above = 0.0,
        min = 0.1
    )]
    pub filter_bandwidth: T,
    /// Damping ratio of the IMU filter.
    #[parameter(name = "imuAntiAliasDamping", start = FRAC_1_SQRT_2, above = 0.0, min = 0.01)]
    pub filter_damping: T,
    /// Rotor speed that carries the weight.
    #[calculated(name = "hoverRotorSpeed_rad_s", unit = "rad/s")]
    pub hover_speed: T,
    /// Turns of a rotor per second at hover.
    #[calculated(name = "hoverRotorFrequency_Hz", unit = "Hz")]
    pub hover_frequency: T,
    /// Blade passes per second at hover.
    #[calculated(name = "hoverBladePassFrequency_Hz", unit = "Hz")]
    pub hover_blade_pass_frequency: T,
    /// Natural angular frequency of the IMU filter.
    #[calculated(name = "imuAntiAliasNatural_rad_s", unit = "rad/s")]
    pub filter_natural_frequency: T,
    /// Whether the IMU filter runs.
    #[calculated(name = "imuAntiAliasFilterActive")]
    pub filter_active: bool,
    /// Thrust, then roll, pitch and yaw moment (rows; 1, m, m, m) per thrust of each rotor.
    #[calculated(name = "rotorEffectiveness")]
    pub rotor_effectiveness: Matrix4<T>,
    /// The body, the motors and the legs.
    #[group]
    pub airframe: Airframe<T>,
    /// The shape of the vibration.
    #[group]
    pub vibration: Vibration<T>,
    /// The rest of the starting state.
    #[group]
    pub initial: Initial<T>,
    /// What would otherwise be computed at every evaluation.
    #[group]
    pub derived: Derived<T>,
    /// Whether the vehicle starts settled on its legs, and not at initialGroundClearance_m.
    #[parameter(name = "startAtRest")]
    pub start_at_rest: bool,
    /// Wind, faults and pushes.
    #[group]
    pub disturbance: Disturbance<T>,
}

/// What may be changed in flight, to see how the firmware copes.
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct Disturbance<T = f64> {
    /// Velocity of the air.
    #[tunable(name = "windWorldEnu_m_s", unit = "m/s")]
    pub wind: Vector3<T>,
    /// Each rotor's thrust and moment, as a part of a sound one's.
    #[tunable(name = "rotorEffectiveness", start = 1.0, min = 0.0)]
    pub effectiveness: Vector4<T>,
    /// Outside force on the centre.
    #[tunable(name = "forceWorldEnu_N", unit = "N")]
    pub force: Vector3<T>,
    /// Outside moment.
    #[tunable(name = "momentBodyFlu_N_m", unit = "N.m")]
    pub moment: Vector3<T>,
    /// Added to the wind. A plant that holds this one as a part may wire it.
    #[internal(wired)]
    pub gust: Vector3<T>,
    /// How far below 1 the commands are clipped, as by a weak battery. It may be wired too.
    #[internal(wired)]
    pub sag: T,
}

/// Where the rotors are, and how they twist the body.
#[derive(Debug, Variables)]
pub struct RotorGeometry<T = f64> {
    /// Distance from the centre to each rotor.
    #[parameter(name = "armLength_m", unit = "m", start = 0.25, above = 0.0, min = 1e-3)]
    pub arm_length: T,
    /// Yaw moment of a rotor over its thrust.
    #[parameter(name = "rotorTorqueRatio_m", unit = "m", start = 0.016)]
    pub torque_ratio: T,
}

/// The body, the motors and the legs.
#[derive(Debug, Variables)]
pub struct Airframe<T = f64> {
    /// Principal moments of inertia.
    #[parameter(name = "inertia_kg_m2", unit = "kg.m2", start = [J_XY, J_XY, 0.04], above = 0.0, min = 1e-4)]
    pub inertia: Vector3<T>,
    /// Time constant of a rotor that speeds up.
    #[parameter(name = "spinUpTime_s", unit = "s", start = 0.0125, above = 0.0, min = 1e-4)]
    pub spin_up_time: T,
    /// Time constant of a rotor that slows down.
    #[parameter(name = "spinDownTime_s", unit = "s", start = 0.025, above = 0.0, min = 1e-4)]
    pub spin_down_time: T,
    /// Speed error over which one time constant blends into the other.
    #[parameter(
        name = "spinBlendWidth_rad_s",
        unit = "rad/s",
        start = 1.0,
        above = 0.0,
        min = 1e-3
    )]
    pub spin_blend_width: T,
    /// Density of the air.
    #[parameter(name = "airDensity_kg_m3", unit = "kg/m3", start = 1.225, min = 0.0)]
    pub air_density: T,
    /// Drag coefficient times area, along each body axis.
    #[parameter(name = "dragArea_m2", unit = "m2", start = [0.06, 0.08, 0.12], min = 0.0)]
    pub drag_area: Vector3<T>,
    /// Drag per speed, along each body axis.
    #[parameter(name = "linearDrag_N_s_m", unit = "N.s/m", start = [0.12, 0.12, 0.18], min = 0.0)]
    pub linear_drag: Vector3<T>,
    /// Reference area of one rotor, for rate damping.
    #[parameter(name = "referenceArea_m2", unit = "m2", start = 0.1, min = 0.0)]
    pub reference_area: T,
    /// Moment per body rate, reference area and arm length; negative damps.
    #[parameter(name = "rateDamping_N_s_m2", unit = "N.s/(m2.rad)", start = [-0.2, -0.2, -0.1])]
    pub rate_damping: Vector3<T>,
    /// Distance of each foot from the centre, forward or back.
    #[parameter(name = "legOffsetX_m", unit = "m", start = 0.17, min = 0.0)]
    pub leg_offset_x: T,
    /// Distance of each foot from the centre, left or right.
    #[parameter(name = "legOffsetY_m", unit = "m", start = 0.17, min = 0.0)]
    pub leg_offset_y: T,
    /// Distance of the feet below the centre.
    #[parameter(name = "legLength_m", unit = "m", start = 0.1, min = 0.0)]
    pub leg_length: T,
    /// Upward force on a foot per depth in the ground.
    #[parameter(name = "legStiffness_N_m", unit = "N/m", start = 3000.0, min = 0.0)]
    pub leg_stiffness: T,
    /// Upward force on a foot per speed into the ground.
    #[parameter(name = "legDamping_N_s_m", unit = "N.s/m", start = 150.0, min = 0.0)]
    pub leg_damping: T,
    /// Force against a foot per speed along the ground.
    #[parameter(name = "legFriction_N_s_m", unit = "N.s/m", start = 25.0, min = 0.0)]
    pub leg_friction: T,
}

/// The shape of the vibration. Arrays have one value for each rotor.
#[derive(Debug, Variables)]
pub struct Vibration<T = f64> {
    /// Relative strength of each rotor's vibration.
    #[parameter(start = 1.0)]
    pub scale: Vector4<T>,
    /// Phase of the tone at the rotor's own frequency.
    #[parameter(name = "rotorPhase_rad", unit = "rad", start = [0.0, FRAC_PI_2, PI, 1.5 * PI])]
    pub rotor_phase: Vector4<T>,
    /// Phase of the blade-pass tone.
    #[parameter(name = "bladePhase_rad", unit = "rad", start = [0.0, FRAC_PI_2, PI, 1.5 * PI])]
    pub blade_phase: Vector4<T>,
    /// Sign of each rotor's yaw vibration, as published.
    #[parameter(start = [1.0, 1.0, -1.0, -1.0])]
    pub spin: Vector4<T>,
    /// Lead of the accelerometer's in-plane vibration over the gyroscope's.
    #[parameter(name = "forcePhase_rad", unit = "rad", start = FRAC_PI_2)]
    pub force_phase: T,
    /// Blade-pass tone over rotor tone, in the gyroscope.
    #[parameter(name = "angularBladeRatio", start = 0.6)]
    pub gyro_blade_ratio: T,
    /// Yaw vibration over in-plane vibration, in the gyroscope.
    #[parameter(name = "angularAxialRatio", start = 0.3)]
    pub gyro_axial_ratio: T,
    /// Blade-pass tone over rotor tone, in the accelerometer.
    #[parameter(name = "forceBladeRatio", start = 0.8)]
    pub accel_blade_ratio: T,
    /// Vertical vibration over in-plane vibration, in the accelerometer.
    #[parameter(name = "forceAxialRatio", start = 1.0)]
    pub accel_axial_ratio: T,
}

/// The starting state.
#[derive(Debug, Variables)]
pub struct Initial<T = f64> {
    /// Added to the starting position (0, 0, leg length + ground clearance).
    #[parameter(name = "positionOffsetWorldEnu_m", unit = "m")]
    pub position_offset: Vector3<T>,
    /// Starting velocity in the world frame.
    #[parameter(name = "velocityWorldEnu_m_s", unit = "m/s")]
    pub velocity: Vector3<T>,
    /// Starting roll, pitch and yaw.
    #[parameter(name = "eulerRpy_rad", unit = "rad")]
    pub euler: Vector3<T>,
    /// Starting body rate.
    #[parameter(name = "angularVelocityBodyFlu_rad_s", unit = "rad/s")]
    pub body_rate: Vector3<T>,
    /// Starting rotor speeds.
    #[parameter(name = "motorOmega_rad_s", unit = "rad/s", min = 0.0)]
    pub rotor_speed: Vector4<T>,
}

/// Constants that follow from the parameters.
#[derive(Debug, Variables)]
pub struct Derived<T = f64> {
    /// One over the mass.
    #[internal]
    pub(crate) per_mass: T,
    /// One over each moment of inertia.
    #[internal]
    pub(crate) per_inertia: Vector3<T>,
    /// Mean of the inverses of a rotor's two time constants.
    #[internal]
    pub(crate) spin_mean: T,
    /// Half their difference.
    #[internal]
    pub(crate) spin_spread: T,
    /// Drag per squared speed.
    #[internal]
    pub(crate) quadratic_drag: Vector3<T>,
    /// Distance from the centre to a foot.
    #[internal]
    pub(crate) leg_reach: T,
    /// Moment per body rate.
    #[internal]
    pub(crate) rate_damping: Vector3<T>,
    /// Each rotor's vibration strength per squared speed.
    #[internal]
    pub(crate) vibration_strength: Vector4<T>,
    /// Cosine and sine of each blade phase.
    #[internal]
    pub(crate) blade_turn: [Vector4<T>; 2],
    /// Cosine and sine of the force phase.
    #[internal]
    pub(crate) force_turn: [T; 2],
}
