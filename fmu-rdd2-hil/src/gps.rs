//! A satellite receiver. It takes each fix a delay before it reports it.

use fmu_rdd2::Truth;
use fmu_runtime::{Real, Result, Variables, When, ensure};
use nalgebra::Vector3;

use crate::earth::Origin;
use crate::{Faults, wander};

/// How many fixes can be on their way.
const QUEUE: usize = 4;

#[derive(Variables)]
pub struct Gps<T = f64> {
    /// Fixes in a second.
    #[parameter(
        name = "rate_Hz",
        unit = "Hz",
        start = 10.0,
        above = 0.0,
        min = 0.01,
        max = 1000.0
    )]
    rate: T,
    /// Age of a fix when it is reported; at most three periods.
    #[parameter(name = "delay_s", unit = "s", start = 0.1, min = 0.0)]
    delay: T,
    /// Standard deviation that the error of position grows to, towards east, north and up.
    #[tunable(name = "positionError_m", unit = "m", start = [1.3, 1.3, 2.0], min = 0.0)]
    position_error: Vector3<T>,
    /// Time in which that error, which starts at 0, forgets its past.
    #[tunable(name = "errorDuration_s", unit = "s", start = 3600.0, above = 0.0, min = 1e-3)]
    error_duration: T,
    /// Standard deviation of the velocity on each axis.
    #[tunable(name = "velocityNoise_m_s", unit = "m/s", start = 0.05, min = 0.0)]
    velocity_noise: T,
    /// How it goes wrong.
    #[group(flatten)]
    pub faults: Faults<T>,
    /// When the present fix was reported.
    #[output(discrete, name = "timestamp_s", unit = "s")]
    timestamp: T,
    /// Latitude of the fix.
    #[output(discrete, name = "latitude_deg", unit = "deg")]
    latitude: T,
    /// Longitude of the fix.
    #[output(discrete, name = "longitude_deg", unit = "deg")]
    longitude: T,
    /// Its height above the sea.
    #[output(discrete, name = "altitude_m", unit = "m")]
    altitude: T,
    /// Its velocity.
    #[output(discrete, name = "velocityWorldEnu_m_s", unit = "m/s")]
    velocity: Vector3<T>,
    /// 1 if there is a fix, and else 0.
    #[output(discrete)]
    valid: T,
    /// Present error of position.
    #[internal(discrete)]
    error: Vector3<T>,
    /// The position and the velocity of each fix on its way, by its number.
    #[internal(discrete)]
    queue: [[Vector3<T>; 2]; QUEUE],
    /// The numbers of the next fix to take and to report. Fix n is reported at n periods.
    #[internal(discrete)]
    next: [T; 2],
}

fn place_of<T: Real>(number: T) -> usize {
    (number.value() as i64).rem_euclid(QUEUE as i64) as usize
}

impl<T: Real> Gps<T> {
    pub fn check(&self) -> Result {
        let (delay, most) = (self.delay.value(), (QUEUE - 1) as f64 / self.rate.value());
        ensure!(
            delay <= most,
            "gps.delay_s is {delay}, but at this gps.rate_Hz must be at most {most}"
        );
        Ok(())
    }

    pub fn events(
        &mut self,
        when: &mut When<T>,
        origin: &Origin<T>,
        seed: T,
        truth: impl Fn() -> Truth<T>,
    ) {
        let (time, [taken, reported]) = (when.time(), self.next);
        let (takes, reports) =
            (when.at(taken / self.rate - self.delay), when.at(reported / self.rate));
        if when.starts() {
            let Truth { position, velocity, .. } = truth();
            self.queue = [[position, velocity]; QUEUE];
            // A little is added, so that rounding can't put the next fix at this very time.
            self.next = [time + self.delay, time].map(|it| (it * self.rate + 1e-6).floor() + 1.0);
            return self.report(T::zero(), time, origin);
        }
        if takes {
            let (truth, draws, period) =
                (truth(), self.faults.noise(seed, 0, taken), 1.0 / self.rate);
            self.error = Vector3::from_fn(|axis, _| {
                wander(
                    self.error[axis],
                    draws[axis],
                    self.position_error[axis],
                    period,
                    self.error_duration,
                )
            });
            let velocity = truth.velocity + self.faults.noise(seed, 1, taken) * self.velocity_noise;
            (self.queue[place_of(taken)], self.next[0]) =
                ([truth.position + self.error, velocity], taken + 1.0);
        }
        if reports {
            self.report(reported, time, origin);
            self.next[1] = reported + 1.0;
        }
    }

    fn report(&mut self, number: T, time: T, origin: &Origin<T>) {
        let [position, velocity] = self.queue[place_of(number)];
        if self.faults.fails() {
            ([self.latitude, self.longitude, self.altitude], self.velocity) =
                ([T::zero(); 3], Vector3::zeros());
        } else if !(self.faults.sticks() && self.valid > 0.5) {
            ([self.latitude, self.longitude, self.altitude], self.velocity) =
                (origin.locate(position), velocity);
        }
        (self.timestamp, self.valid) = (time, self.faults.validity());
    }
}
