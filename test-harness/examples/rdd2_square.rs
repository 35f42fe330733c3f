//! The RDD2 takes off, flies a 4 m square and lands. Usage: `rdd2_square [FMU [PLOT.svg]]`.

mod common;

use anyhow::{Context, ensure};
use nalgebra::{Matrix3, Matrix4, Vector3, Vector4};
use test_harness::{Instance, Result, Series};

const STEP: f64 = 0.005;
const SECONDS_PER_LEG: f64 = 4.0;
/// The last is a little under the ground, so that the feet do touch.
const WAYPOINTS: [[f64; 3]; 7] = [
    [0.0, 0.0, 0.1],
    [0.0, 0.0, 2.0],
    [4.0, 0.0, 2.0],
    [4.0, 4.0, 2.0],
    [0.0, 4.0, 2.0],
    [0.0, 0.0, 2.0],
    [0.0, 0.0, 0.05],
];

/// The position, velocity and acceleration to have, until the flight is over.
fn plan(time: f64) -> Option<[Vector3<f64>; 3]> {
    let (leg, part) = ((time / SECONDS_PER_LEG) as usize, (time / SECONDS_PER_LEG).fract());
    let from = Vector3::from(*WAYPOINTS.get(leg)?);
    let way = Vector3::from(*WAYPOINTS.get(leg + 1)?) - from;
    let (turn, pace) = (std::f64::consts::TAU * part, std::f64::consts::TAU / SECONDS_PER_LEG);
    let way = way / std::f64::consts::TAU;
    Some([
        from + way * (turn - turn.sin()),
        way * pace * (1.0 - turn.cos()),
        way * pace * pace * turn.sin(),
    ])
}

struct Pilot {
    mass: f64,
    gravity: f64,
    inertia: Vector3<f64>,
    full_thrust: f64,
    mixer: Matrix4<f64>,
}

impl Pilot {
    fn for_vehicle(rdd2: &mut Instance) -> Result<Self> {
        let effectiveness = Matrix4::from_row_slice(&rdd2.get("rotorEffectiveness")?);
        Ok(Self {
            mass: rdd2.get("vehicleMass_kg")?[0],
            gravity: rdd2.get("gravity_m_s2")?[0],
            inertia: Vector3::from_vec(rdd2.get("airframe.inertia_kg_m2")?),
            full_thrust: rdd2.get("thrustCoefficient_N_s2")?[0] * rdd2.get("omegaMax")?[0].powi(2),
            mixer: effectiveness.try_inverse().context("the rotors can't steer")?,
        })
    }

    /// Position error sets the force to have, and the body turns its thrust towards that.
    fn commands(
        &self,
        [position, velocity, acceleration]: [Vector3<f64>; 3],
        sensed: &[f64],
    ) -> Vector4<f64> {
        let vector = |first: usize| Vector3::from_row_slice(&sensed[first..first + 3]);
        let (rate, rotation) = (vector(6), Matrix3::from_row_slice(&sensed[9..]));
        let correction = 6.0 * (position - vector(0)) + 4.0 * (velocity - vector(3));
        let force = rotation.transpose()
            * (acceleration + correction + Vector3::z() * self.gravity)
            * self.mass;
        let turn = Vector3::z().cross(&force.normalize())
            - Vector3::z() * rotation.m21.atan2(rotation.m11);
        let moment = self.inertia.component_mul(&(150.0 * turn - 20.0 * rate));
        let thrusts = self.mixer * Vector4::new(force.z, moment.x, moment.y, moment.z);
        thrusts.map(|thrust| (thrust.max(0.0) / self.full_thrust).sqrt())
    }
}

fn main() -> Result<()> {
    let fmu = common::open("dist/rdd2.fmu")?;
    let mut rdd2 = fmu.instantiate()?;
    rdd2.initialize()?;
    let pilot = Pilot::for_vehicle(&mut rdd2)?;
    let mut sensed = rdd2.select(&[
        "truth.positionWorldEnu_m",
        "truth.velocityWorldEnu_m_s",
        "imu.angularVelocityBodyFlu_rad_s",
        "truth.rotationWorldBody",
    ])?;
    let mut recorded = rdd2.select(&["truth.positionWorldEnu_m", "truth.eulerRpy_rad"])?;
    let (mut series, mut worst) = (Series::for_selection(&recorded, &fmu), 0.0_f64);

    while rdd2.time() < 26.0 {
        rdd2.read(&mut sensed)?;
        rdd2.read(&mut recorded)?;
        series.push(rdd2.time(), recorded.numbers());
        let (sensed, mut commands) = (Vec::from_iter(sensed.numbers()), Vector4::zeros());
        if let Some(wanted) = plan(rdd2.time()) {
            worst = worst.max((wanted[0] - Vector3::from_row_slice(&sensed[..3])).norm());
            commands = pilot.commands(wanted, &sensed);
        }
        rdd2.set("commands.motor", commands.as_slice())?;
        rdd2.step(STEP)?;
    }

    let miss = (Vector3::from_vec(rdd2.get("truth.positionWorldEnu_m")?)
        - Vector3::from(WAYPOINTS[0]))
    .norm();
    println!("at most {worst:.3} m off the plan; at rest {miss:.3} m from the start");
    ensure!(worst < 0.3 && miss < 0.02, "it strays");
    common::draw(&series)
}
