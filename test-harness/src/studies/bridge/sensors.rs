//! Reads the signals that a map names, and makes up those that it lacks.

use anyhow::{Context, Result, bail, ensure};
use model_description::Variability;
use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::earth::{Origin, air_at};
use super::map::{Body, Map, World};
use super::sensed::{Fix, Reading, Sensed, enu_from_ned, flu_from_frd};
use crate::files::units::Conversion;
use crate::importer::catalog::Catalog;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

const GRAVITY: f64 = 9.80665;
/// Fixes in a second, of a GPS that has no timestamp.
const GPS_RATE: f64 = 10.0;

/// Declares what a map may name, each with its number of values and its unit.
macro_rules! keys {
    ($($key:ident $name:literal $count:literal $unit:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Key { $($key),* }
        const KEYS: &[(&str, usize, &str)] = &[$(($name, $count, $unit)),*];
    };
}

keys! {
    Position "position" 3 "m",
    Velocity "velocity" 3 "m/s",
    BodyVelocity "body_velocity" 3 "m/s",
    Attitude "quaternion" 4 "",
    Euler "euler" 3 "rad",
    Gyro "gyro" 3 "rad/s",
    GyroValid "gyro_valid" 1 "",
    Accel "accel" 3 "m/s2",
    AccelValid "accel_valid" 1 "",
    Field "magnetic_field" 3 "T",
    FieldValid "magnetic_field_valid" 1 "",
    Pressure "pressure" 1 "Pa",
    Temperature "temperature" 1 "K",
    PressureValid "pressure_valid" 1 "",
    GpsTime "gps_time" 1 "s",
    GpsLatitude "gps_latitude" 1 "deg",
    GpsLongitude "gps_longitude" 1 "deg",
    GpsAltitude "gps_altitude" 1 "m",
    GpsVelocity "gps_velocity" 3 "m/s",
    GpsValid "gps_valid" 1 "",
    Voltage "voltage" 1 "V",
    Current "current" 1 "A",
}

pub struct Sensors<'f> {
    pub sensed: Sensed,
    selection: Selection<'f>,
    /// For each value, its place in the selection and the way to its unit.
    sources: Vec<(usize, Conversion)>,
    /// For each key that the map has, where its values start among those.
    starts: [Option<usize>; KEYS.len()],
    values: Vec<f64>,
    are_sampled: [bool; 2],
    frames: (World, Body),
    origin: (Origin, [f64; 2]),
}

impl<'f> Sensors<'f> {
    pub fn new(map: &Map, catalog: &Catalog<'f>) -> Result<Self> {
        let description = catalog.fmu.description();
        let (mut signals, mut conversions, mut starts) =
            (Vec::new(), Vec::new(), [None; KEYS.len()]);
        for (name, names) in &map.signals {
            let known = || KEYS.iter().map(|it| it.0).collect::<Vec<_>>().join(", ");
            let key = KEYS
                .iter()
                .position(|it| it.0 == name)
                .with_context(|| format!("{name} is no signal; there are {}", known()))?;
            let ((_, count, unit), first) = (KEYS[key], conversions.len());
            let mut add = || {
                for signal in names
                    .all()
                    .iter()
                    .map(|it| catalog.signals_matching(it))
                    .collect::<Result<Vec<_>>>()?
                    .concat()
                {
                    let conversion = Conversion::for_variable(
                        [None, Some(unit).filter(|it| !it.is_empty())],
                        signal.variable,
                        description,
                    )?;
                    conversions.extend(signal.elements.iter().map(|_| conversion));
                    signals.push(signal);
                }
                ensure!(
                    conversions.len() - first == count,
                    "it needs {count} values, not {}",
                    conversions.len() - first
                );
                Ok(())
            };
            add().with_context(|| format!("the signal {name}"))?;
            starts[key] = Some(first);
        }
        let has = |key: &Key| starts[*key as usize].is_some();
        let name = |key: &Key| KEYS[*key as usize].0;
        for choices in [
            &[Key::Position][..],
            &[Key::Velocity, Key::BodyVelocity],
            &[Key::Attitude, Key::Euler],
            &[Key::Gyro],
        ] {
            ensure!(
                choices.iter().filter(|it| has(it)).count() == 1,
                "it needs one signal {}",
                choices.iter().map(name).collect::<Vec<_>>().join(" or ")
            );
        }
        for together in [
            &[Key::GpsLatitude, Key::GpsLongitude, Key::GpsAltitude][..],
            &[Key::Voltage, Key::Current],
        ] {
            if let (Some(given), Some(lacking)) =
                (together.iter().find(|it| has(it)), together.iter().find(|it| !has(it)))
            {
                bail!("with the signal {} it needs {} too", name(given), name(lacking));
            }
        }
        let selection = catalog.selection(signals);
        let is_sampled = |key| {
            starts[key as usize]
                .is_some_and(|at| selection.places()[at].0.variability() != Variability::Continuous)
        };
        Ok(Self {
            are_sampled: [Key::Field, Key::Pressure].map(is_sampled),
            sensed: Sensed::default(),
            sources: selection.places().into_iter().map(|it| it.1).zip(conversions).collect(),
            selection,
            starts,
            values: Vec::new(),
            frames: (map.world, map.body),
            origin: (map.origin.clone(), map.origin.degrees_per_metre()),
        })
    }

    /// Whether the barometer or the magnetometer is the bridge's own, and so free of noise.
    pub fn are_ideal(&self) -> bool {
        [Key::Pressure, Key::Field].iter().any(|&key| self.starts[key as usize].is_none())
    }

    fn get<const N: usize>(&self, key: Key) -> Option<[f64; N]> {
        self.values[self.starts[key as usize]?..].first_chunk().copied()
    }

    pub fn read(&mut self, instance: &mut Instance) -> Result<()> {
        instance.read(&mut self.selection)?;
        let number = |&(place, conversion): &(usize, Conversion)| {
            conversion.apply(self.selection.values[place].number().unwrap_or(f64::NAN))
        };
        self.values.clear();
        self.values.extend(self.sources.iter().map(number));
        if let Some(at) = self.values.iter().position(|it| !it.is_finite()) {
            bail!(
                "{} is no finite number at t = {}, so it can't go to the firmware",
                self.selection.element_names()[at],
                instance.time()
            );
        }
        self.sensed = self.sense(instance.time())?;
        Ok(())
    }

    fn sense(&self, time: f64) -> Result<Sensed> {
        let (is_enu, is_flu) = (self.frames.0 == World::Enu, self.frames.1 == Body::Flu);
        let in_world = |key| {
            self.get(key).map(
                |[x, y, z]| if is_enu { Vector3::new(y, x, -z) } else { Vector3::new(x, y, z) },
            )
        };
        let in_body = |key| {
            self.get(key).map(
                |[x, y, z]| if is_flu { Vector3::new(x, -y, -z) } else { Vector3::new(x, y, z) },
            )
        };
        let scalar = |key| self.get(key).map(|[value]| value);
        let is_valid = |key| scalar(key) != Some(0.0);

        let from_euler = || {
            self.get(Key::Euler)
                .map(|[roll, pitch, yaw]| UnitQuaternion::from_euler_angles(roll, pitch, yaw))
        };
        let own = self
            .get(Key::Attitude)
            .and_then(|[w, x, y, z]| UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.0));
        let mut attitude = own
            .or_else(from_euler)
            .with_context(|| format!("the quaternion is 0 at t = {time}"))?;
        attitude = if is_enu { enu_from_ned().inverse() * attitude } else { attitude };
        attitude = if is_flu { attitude * flu_from_frd() } else { attitude };
        let position = in_world(Key::Position).unwrap_or_default();
        let velocity = in_world(Key::Velocity)
            .or_else(|| Some(attitude * in_body(Key::BodyVelocity)?))
            .unwrap_or_default();
        let place = self.origin.0.locate(&position, self.origin.1);

        let from_velocity = || {
            let step = time - self.sensed.time;
            let acceleration = if step > 0.0 {
                (velocity - self.sensed.velocity) / step
            } else {
                Vector3::zeros()
            };
            attitude.inverse() * (acceleration - Vector3::z() * GRAVITY)
        };
        let field = in_body(Key::Field)
            .unwrap_or_else(|| attitude.inverse() * Vector3::from(self.origin.0.field) * 1e-6);
        let [pressure, temperature] = air_at(place[2]);
        let own_place = || {
            Some([scalar(Key::GpsLatitude)?, scalar(Key::GpsLongitude)?, scalar(Key::GpsAltitude)?])
        };
        let fix = Fix {
            time: scalar(Key::GpsTime).unwrap_or((time * GPS_RATE + 1e-6).floor()),
            place: own_place().unwrap_or(place),
            velocity: in_world(Key::GpsVelocity).unwrap_or(velocity),
        };
        Ok(Sensed {
            time,
            position,
            place,
            velocity,
            attitude,
            gyro: Reading {
                value: in_body(Key::Gyro).unwrap_or_default(),
                is_valid: is_valid(Key::GyroValid),
            },
            accel: Reading {
                value: in_body(Key::Accel).unwrap_or_else(from_velocity),
                is_valid: is_valid(Key::AccelValid),
            },
            field: Reading { value: field, is_valid: is_valid(Key::FieldValid) },
            air: Reading {
                value: [
                    scalar(Key::Pressure).unwrap_or(pressure),
                    scalar(Key::Temperature).unwrap_or(temperature),
                ],
                is_valid: is_valid(Key::PressureValid),
            },
            gps: Reading { value: fix, is_valid: is_valid(Key::GpsValid) },
            are_sampled: self.are_sampled,
            battery: scalar(Key::Voltage).zip(scalar(Key::Current)).map(Into::into),
        })
    }
}
