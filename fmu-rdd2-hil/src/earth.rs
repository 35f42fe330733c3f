//! The place and the weather.

use fmu_runtime::{Real, Variables};
use nalgebra::Vector3;

use crate::{PERIOD, noise, wander};

/// The ellipsoid of WGS 84.
const EQUATOR_RADIUS: f64 = 6_378_137.0;
const SQUARED_ECCENTRICITY: f64 = 6.694_379_990_14e-3;

/// The defaults are those of Zurich, where PX4's simulations start.
#[derive(Variables)]
pub struct Origin<T = f64> {
    /// Latitude of the world frame's origin.
    #[parameter(name = "latitude_deg", unit = "deg", start = 47.397742, min = -89.0, max = 89.0)]
    latitude: T,
    /// Its longitude.
    #[parameter(name = "longitude_deg", unit = "deg", start = 8.545594, min = -180.0, max = 180.0)]
    longitude: T,
    /// Its height above the sea.
    #[parameter(name = "altitude_m", unit = "m", start = 488.0)]
    pub altitude: T,
    /// The Earth's magnetic field there; change it together with the place.
    #[parameter(name = "fieldWorldEnu_uT", unit = "uT", start = [1.2, 21.5, -43.0])]
    pub field: Vector3<T>,
}

impl<T: Real> Origin<T> {
    /// The latitude, longitude and altitude of a position nearby.
    pub fn locate(&self, position: Vector3<T>) -> [T; 3] {
        let latitude = self.latitude.to_radians();
        let flattening = 1.0 - latitude.sin().squared() * SQUARED_ECCENTRICITY;
        let across = EQUATOR_RADIUS / flattening.sqrt();
        let along = across * (1.0 - SQUARED_ECCENTRICITY) / flattening;
        let longitude = self.longitude
            + (position.x / ((across + self.altitude) * latitude.cos())).to_degrees();
        [
            self.latitude + (position.y / (along + self.altitude)).to_degrees(),
            longitude - (longitude / 360.0).round() * 360.0,
            self.altitude + position.z,
        ]
    }
}

#[derive(Variables)]
pub struct Gusts<T = f64> {
    /// Standard deviation of the wind about its mean, towards east, north and up.
    #[tunable(name = "deviationWorldEnu_m_s", unit = "m/s", min = 0.0)]
    deviation: Vector3<T>,
    /// Time in which a gust dies away.
    #[tunable(name = "duration_s", unit = "s", start = 2.0, above = 0.0, min = 1e-3)]
    duration: T,
    /// Present gust, which is added to disturbance.windWorldEnu_m_s.
    #[output(discrete, name = "velocityWorldEnu_m_s", unit = "m/s")]
    pub velocity: Vector3<T>,
}

impl<T: Real> Gusts<T> {
    pub fn update(&mut self, seed: T, sample: T) {
        let draws = noise(seed, 0, sample);
        self.velocity = Vector3::from_fn(|axis, _| {
            wander(
                self.velocity[axis],
                draws[axis],
                self.deviation[axis],
                PERIOD.into(),
                self.duration,
            )
        });
    }
}
