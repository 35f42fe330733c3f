//! The RDD2 as a part, with all that flight firmware needs around it. It starts at rest on its legs.
#![forbid(unsafe_code)]

mod battery;
mod earth;
mod gps;
mod imu;
mod sampled;

use fmu_rdd2::Rdd2;
use fmu_runtime::blocks::gaussian;
use fmu_runtime::{Experiment, Part, Plant, Real, Result, Variables, When, WorkLimit, select};
use nalgebra::Vector3;

use crate::battery::Battery;
use crate::earth::{Gusts, Origin};
use crate::gps::Gps;
use crate::imu::{Drift, Imu, ImuOutputs};
use crate::sampled::{Barometer, Magnetometer};

/// Time between the samples of the barometer and the magnetometer, and the updates of gusts and battery.
const PERIOD: f64 = 0.02;

/// The vehicle, and what is around it.
#[derive(Variables)]
pub struct Rdd2Hil<T: Real = f64> {
    /// The vehicle. Its variables keep their names.
    #[part(flatten, start(start_at_rest = true))]
    pub vehicle: Part<Rdd2<T>>,
    /// Picks the noise of every sensor, and the gusts.
    #[parameter(start = 1.0, whole, min = 0.0, max = 9e15)]
    pub seed: T,
    /// Where on Earth the world frame is.
    #[group]
    origin: Origin<T>,
    /// Random wind.
    #[group]
    gusts: Gusts<T>,
    /// The gyroscope and the accelerometer.
    #[group(flatten)]
    imu: Imu<T>,
    /// The barometer.
    #[group]
    barometer: Barometer<T>,
    /// The magnetometer.
    #[group]
    magnetometer: Magnetometer<T>,
    /// The satellite receiver.
    #[group]
    gps: Gps<T>,
    /// The battery.
    #[group]
    battery: Battery<T>,
    /// Meeting the ground faster than this is a crash.
    #[parameter(name = "crashSpeed_m_s", unit = "m/s", start = 3.0, min = 0.0)]
    pub crash_speed: T,
    /// Whether it has met the ground too fast, or tilted by over 60 degrees. It stays true.
    #[output(discrete)]
    pub crashed: bool,
}

/// What is integrated beside the vehicle.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Charge taken from the battery.
    #[output(name = "battery.usedCharge_A_h", unit = "A.h", nominal = 1.0)]
    pub used_charge: T,
    /// What the IMU's noise needs.
    #[group(flatten)]
    drift: Drift<T>,
}

/// A sensor's two ways to go wrong.
#[derive(Variables)]
struct Faults<T = f64> {
    /// 0: it works. 1: it fails, is not valid and reports 0. 2: it sticks at its last value.
    #[tunable(whole, min = 0.0, max = 2.0)]
    fault: T,
    /// Keeps this sensor's noise apart from the others'.
    #[internal]
    channel: T,
}

impl<T: Real> Faults<T> {
    /// 1 or 0. It is no Boolean, since each of those doubles the work of finding the dependencies.
    fn validity(&self) -> T {
        self.choose(T::one(), T::zero(), T::one())
    }

    fn choose(&self, working: T, failed: T, stuck: T) -> T {
        select(self.fault - 0.5, working, select(self.fault - 1.5, failed, stuck))
    }

    fn fails(&self) -> bool {
        self.validity() < 0.5
    }

    fn sticks(&self) -> bool {
        self.fault > 1.5
    }

    /// Three independent standard normal values for a sample. Each `use_number` has its own.
    fn noise(&self, seed: T, use_number: u64, sample: T) -> Vector3<T> {
        noise(seed, self.channel.value() as u64 + use_number, sample)
    }
}

fn noise<T: Real>(seed: T, channel: u64, sample: T) -> Vector3<T> {
    let (seed, sample) = (seed.value() as u64, Real::round(sample.value()) as i64 as u64);
    Vector3::from_fn(|axis, _| gaussian([seed, 3 * channel + axis as u64, sample]).into())
}

/// One period of noise that forgets its past in `memory` seconds, and settles at that deviation.
fn wander<T: Real>(value: T, draw: T, deviation: T, period: T, memory: T) -> T {
    let kept = (-period / memory).exp();
    value * kept + draw * deviation * (1.0 - kept.squared()).sqrt()
}

impl<T: Real> Plant<T> for Rdd2Hil<T> {
    type State = State<T>;
    type Outputs = ImuOutputs<T>;

    const EXPERIMENT: Experiment = Experiment { stop_time: 4.0, step: 0.004, tolerance: 1e-6 };
    const LONGEST_STEP: f64 = 3600.0;
    const WORK_LIMIT: WorkLimit = WorkLimit { per_second: 600e3, reserve: 1000.0 };

    fn calculate(&mut self) {
        let sensors = [
            &mut self.imu.gyroscope.faults,
            &mut self.imu.accelerometer.faults,
            &mut self.barometer.faults,
            &mut self.magnetometer.faults,
            &mut self.gps.faults,
        ];
        sensors
            .into_iter()
            .zip([10.0, 20.0, 30.0, 40.0, 50.0])
            .for_each(|(it, channel)| it.channel = channel.into());
    }

    #[inline]
    fn wire(&mut self, _state: &State<T>, _time: T) {
        self.vehicle.disturbance.gust = self.gusts.velocity;
        self.vehicle.disturbance.sag = self.battery.sag;
    }

    fn check(&self) -> Result {
        self.gps.check()
    }

    #[inline]
    fn rates(&self, _state: &State<T>, _time: T) -> State<T> {
        State { used_charge: self.battery.current / 3600.0, drift: Drift::rates() }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        let (body, time) = (self.vehicle.state.motion.body, when.time());
        if when.starts() | when.every(PERIOD.into()) {
            let (truth, sample) = (self.vehicle.outputs().truth, time / PERIOD);
            self.barometer.sample(self.origin.altitude + truth.position.z, self.seed, sample);
            self.magnetometer.sample(
                truth.rotation.transpose() * self.origin.field,
                self.seed,
                sample,
            );
            self.gusts.update(self.seed, sample);
            self.battery.update(&self.vehicle, &body.rotor_speed, state.used_charge);
        }
        self.gps.events(when, &self.origin, self.seed, || self.vehicle.outputs().truth);
        self.imu.events(when, &state.drift, || self.vehicle.outputs().imu_mean);

        // The up axis, and the lowest foot or the top of an upturned vehicle.
        let [w, x, y, z] = body.attitude.into();
        let up = Vector3::new(
            (x * z - w * y) * 2.0,
            (y * z + w * x) * 2.0,
            (w * w - x * x) - (y * y - z * z),
        );
        let legs = &self.vehicle.airframe;
        let touches = || {
            let spread =
                T::unwatched(|| up.x.abs() * legs.leg_offset_x + up.y.abs() * legs.leg_offset_y);
            body.position.z < spread + up.z * legs.leg_length || body.position.z < 0.0
        };
        if when.becomes(
            (body.velocity.dot(&body.velocity) > self.crash_speed.squared() || up.z < 0.5)
                && touches(),
        ) {
            self.crashed = true;
        }
    }

    fn outputs(&self, state: &State<T>, _time: T) -> ImuOutputs<T> {
        self.imu.outputs(&self.vehicle.outputs().imu_mean, &state.drift)
    }

    fn before_step(&self, state: &mut State<T>) {
        state.drift.begin_step();
    }

    fn after_step(&self, state: &mut State<T>) {
        self.imu.end_step(&mut state.drift, self.seed);
    }
}

fmu_runtime::export!(Rdd2Hil);
