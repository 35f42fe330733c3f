//! An ideal GPS, barometer and magnetometer, for an FMU that has none.

use nalgebra::Vector3;
use serde::Deserialize;

/// The ellipsoid of WGS 84.
const EQUATOR_RADIUS: f64 = 6_378_137.0;
const SQUARED_ECCENTRICITY: f64 = 6.694_379_990_14e-3;
/// The troposphere of the International Standard Atmosphere.
const SEA_LEVEL: [f64; 2] = [101_325.0, 288.15];
const LAPSE_RATE: f64 = 0.0065;
const PRESSURE_EXPONENT: f64 = 5.255_88;

/// Where the world frame is, in degrees and metres. The default is Zurich, as in PX4's simulations.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    pub latitude: f64,
    pub longitude: f64,
    pub altitude: f64,
    /// North, east and down, in microtesla.
    pub field: [f64; 3],
}

impl Default for Origin {
    fn default() -> Self {
        Self { latitude: 47.397742, longitude: 8.545594, altitude: 488.0, field: [21.5, 1.2, 43.0] }
    }
}

impl Origin {
    /// Degrees of latitude for a metre north, and of longitude for one east.
    pub fn degrees_per_metre(&self) -> [f64; 2] {
        let (sine, cosine) = self.latitude.to_radians().sin_cos();
        let squeeze = 1.0 - SQUARED_ECCENTRICITY * sine * sine;
        let across = EQUATOR_RADIUS / squeeze.sqrt();
        let along = across * (1.0 - SQUARED_ECCENTRICITY) / squeeze;
        [along + self.altitude, (across + self.altitude) * cosine]
            .map(|radius| radius.recip().to_degrees())
    }

    /// The latitude, longitude and altitude of a position that is north, east and down.
    pub fn locate(&self, position: &Vector3<f64>, [north, east]: [f64; 2]) -> [f64; 3] {
        let longitude = self.longitude + position.y * east;
        [
            self.latitude + position.x * north,
            longitude - (longitude / 360.0).round() * 360.0,
            self.altitude - position.z,
        ]
    }
}

/// The pressure and the temperature.
pub fn air_at(altitude: f64) -> [f64; 2] {
    let temperature = (SEA_LEVEL[1] - LAPSE_RATE * altitude).max(1.0);
    [SEA_LEVEL[0] * (temperature / SEA_LEVEL[1]).powf(PRESSURE_EXPONENT), temperature]
}

pub fn altitude_at(pressure: f64) -> f64 {
    SEA_LEVEL[1] / LAPSE_RATE
        * (1.0 - (pressure.max(0.0) / SEA_LEVEL[0]).powf(PRESSURE_EXPONENT.recip()))
}
