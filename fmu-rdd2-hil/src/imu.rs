//! A gyroscope and an accelerometer. Each reports its mean over the last communication step.
//!
//! The mean of white noise shrinks with the root of the step, and a random walk grows with it. Both
//! are drawn once a step and scaled so, which gives them the same density at any step.

use fmu_rdd2::Inertial;
use fmu_runtime::{Real, Variables, When};
use nalgebra::Vector3;

use crate::Faults;

const WHITE: u64 = 0;
const WALK: u64 = 1;

#[derive(Variables)]
pub struct Imu<T = f64> {
    /// Values are in rad/s.
    #[group(start(density = 6.632e-5, drift = 1e-5, range = 34.9))]
    pub gyroscope: Triad<T>,
    /// Values are in m/s2.
    #[group(start(density = 6.865e-4, drift = 1e-4, range = 156.9))]
    pub accelerometer: Triad<T>,
}

/// One sensor of three axes. Its parameters are in the unit of its output.
#[derive(Variables)]
pub struct Triad<T = f64> {
    /// White noise, as its Allan deviation at 1 s.
    #[tunable(name = "noiseDensity", min = 0.0)]
    density: T,
    /// Offset of each axis.
    #[tunable]
    bias: Vector3<T>,
    /// How far the offset wanders in 1 s; it goes with the root of the time.
    #[tunable(name = "biasDrift", min = 0.0)]
    drift: T,
    /// Largest size that an axis reports.
    #[parameter(min = 0.0)]
    range: T,
    /// How it goes wrong.
    #[group(flatten)]
    pub faults: Faults<T>,
    /// What it reports while it sticks.
    #[internal(discrete)]
    stuck: Vector3<T>,
}

#[derive(Variables)]
pub struct Drift<T = f64> {
    /// Length of the last step; 0 before the first.
    #[internal(nominal = 1.0)]
    noisy_step: T,
    /// How many steps there have been.
    #[internal(nominal = 1.0)]
    noisy_steps: T,
    /// How far the offsets of the gyroscope and the accelerometer have wandered.
    #[internal(nominal = 1.0)]
    walks: [Vector3<T>; 2],
    /// That, and the white noise of the last step.
    #[internal(nominal = 1.0)]
    errors: [Vector3<T>; 2],
}

/// What the IMU reports.
#[derive(Variables)]
pub struct ImuOutputs<T = f64> {
    /// Sensed angular velocity, as the mean over the last step.
    #[output(name = "gyroscope.angularVelocityBodyFlu_rad_s", unit = "rad/s")]
    pub gyro: Vector3<T>,
    /// 1 if the gyroscope works, and else 0.
    #[output(name = "gyroscope.valid")]
    pub gyro_valid: T,
    /// Sensed specific force, as the mean over the last step.
    #[output(name = "accelerometer.specificForceBodyFlu_m_s2", unit = "m/s2")]
    pub accel: Vector3<T>,
    /// 1 if the accelerometer works, and else 0.
    #[output(name = "accelerometer.valid")]
    pub accel_valid: T,
}

impl<T: Real> Drift<T> {
    #[inline]
    pub fn rates() -> Self {
        Self { noisy_step: T::one(), ..Self::default() }
    }

    pub fn begin_step(&mut self) {
        self.noisy_step = T::zero();
    }
}

impl<T: Real> Imu<T> {
    pub fn end_step(&self, drift: &mut Drift<T>, seed: T) {
        if drift.noisy_step > 0.0 {
            drift.noisy_steps += 1.0;
            let root = drift.noisy_step.sqrt();
            for (index, triad) in [&self.gyroscope, &self.accelerometer].into_iter().enumerate() {
                let draw = |use_number| triad.faults.noise(seed, use_number, drift.noisy_steps);
                drift.walks[index] += draw(WALK) * (triad.drift * root);
                drift.errors[index] = drift.walks[index] + draw(WHITE) * (triad.density / root);
            }
        }
    }

    pub fn events(
        &mut self,
        when: &mut When<T>,
        drift: &Drift<T>,
        truth: impl Fn() -> Inertial<T>,
    ) {
        let Self { gyroscope, accelerometer } = self;
        if when.starts() | when.becomes(gyroscope.faults.sticks()) {
            gyroscope.stuck = gyroscope.measure(truth().gyro + drift.errors[0]);
        }
        if when.starts() | when.becomes(accelerometer.faults.sticks()) {
            accelerometer.stuck = accelerometer.measure(truth().accel + drift.errors[1]);
        }
    }

    pub fn outputs(&self, truth: &Inertial<T>, drift: &Drift<T>) -> ImuOutputs<T> {
        let report = |triad: &Triad<T>, value| {
            triad
                .measure(value)
                .zip_map(&triad.stuck, |now, stuck| triad.faults.choose(now, T::zero(), stuck))
        };
        ImuOutputs {
            gyro: report(&self.gyroscope, truth.gyro + drift.errors[0]),
            gyro_valid: self.gyroscope.faults.validity(),
            accel: report(&self.accelerometer, truth.accel + drift.errors[1]),
            accel_valid: self.accelerometer.faults.validity(),
        }
    }
}

impl<T: Real> Triad<T> {
    fn measure(&self, noisy: Vector3<T>) -> Vector3<T> {
        (noisy + self.bias).map(|axis| axis.clamp(-self.range, self.range))
    }
}
