//! Which of an FMU's variables are the vehicle's signals, and which the firmware's outputs drive.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::earth::Origin;
use super::link::Output;
use super::protocol::Protocol;
use crate::files::text::read_text;
use crate::files::value::Value;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::selection::Selection;
use crate::studies::columns::is_drivable;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Map {
    pub world: World,
    pub body: Body,
    pub signals: BTreeMap<String, Names>,
    channels: BTreeMap<String, Channel>,
    #[serde(default)]
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum World {
    #[serde(alias = "enu")]
    Enu,
    #[serde(alias = "ned")]
    Ned,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Body {
    #[serde(alias = "flu")]
    Flu,
    #[serde(alias = "frd")]
    Frd,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a variable's name, or a list of names")]
pub enum Names {
    One(String),
    Each(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Channel {
    output: Index,
    range: Option<[f64; 2]>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number from 0, or one for each of ardupilot, px4 and betaflight"
)]
enum Index {
    Always(usize),
    ByProtocol(BTreeMap<String, usize>),
}

impl Map {
    pub fn read(path: &Path) -> Result<Self> {
        let map: Self = toml::from_str(&read_text(path)?)?;
        let Origin { latitude, longitude, altitude, field } = map.origin;
        let is_finite = field.iter().chain([&altitude]).all(|it| it.is_finite());
        ensure!(
            latitude.abs() <= 89.0 && longitude.abs() <= 180.0 && is_finite,
            "the origin must be a place on Earth, and no pole"
        );
        Ok(map)
    }

    /// That of the RDD2, with the sensors of rdd2-hil.fmu if the FMU has them.
    pub fn default_for(fmu: &Fmu) -> Result<Self> {
        let mut map: Self = toml::from_str(include_str!("../../../maps/rdd2.toml"))?;
        if fmu.variable("gps.valid").is_some() {
            let sensors: BTreeMap<String, BTreeMap<_, _>> =
                toml::from_str(include_str!("../../../maps/rdd2-hil.toml"))?;
            map.signals.extend(sensors.into_values().flatten());
        }
        Ok(map)
    }
}

impl Names {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Each(names) => names,
        }
    }
}

/// The inputs that the firmware drives.
pub struct Channels<'f> {
    pub selection: Selection<'f>,
    /// For each, the firmware's output, the range, and the place in the selection.
    routes: Vec<(usize, [f64; 2], usize)>,
}

impl<'f> Channels<'f> {
    pub fn new(map: &Map, protocol: Protocol, catalog: &Catalog<'f>) -> Result<Self> {
        let (mut signals, mut routes) = (Vec::new(), Vec::new());
        for (name, Channel { output, range }) in &map.channels {
            let mut add = || {
                let found = catalog.signals_matching(name)?;
                let is_one = found.len() == 1 && found[0].elements.len() == 1;
                ensure!(
                    is_one
                        && is_drivable(found[0].variable)
                        && found[0].variable.variable_type.is_float(),
                    "it must be one float that is an input or is tunable"
                );
                let index = match output {
                    Index::Always(index) => *index,
                    Index::ByProtocol(each) => *each
                        .get(protocol.name())
                        .with_context(|| format!("it has no output for {}", protocol.name()))?,
                };
                ensure!(
                    index < protocol.outputs(),
                    "{} has outputs 0 to {}, and not {index}",
                    protocol.name(),
                    protocol.outputs() - 1
                );
                ensure!(
                    range.iter().flatten().all(|it| it.is_finite()),
                    "its range must be finite"
                );
                signals.extend(found);
                routes.push((index, range.unwrap_or([0.0, 1.0])));
                Ok(())
            };
            add().with_context(|| format!("the channel {name}"))?;
        }
        ensure!(!routes.is_empty(), "it has no channel");
        let selection = catalog.selection(signals);
        let routes = routes
            .into_iter()
            .zip(selection.places())
            .map(|((index, range), it)| (index, range, it.1))
            .collect();
        Ok(Self { selection, routes })
    }

    /// A range with both signs moves both ways, and rests in its middle.
    pub fn follow(&mut self, outputs: &[Output]) {
        for &(index, [low, high], place) in &self.routes {
            let is_two_way = low * high < 0.0;
            let fraction = match outputs.get(index).unwrap_or(&Output::Off) {
                Output::Off => {
                    if is_two_way {
                        0.5
                    } else {
                        0.0
                    }
                }
                Output::Signed(value) if is_two_way => 0.5 * (value + 1.0),
                Output::Signed(value) | Output::Fraction(value) => *value,
            };
            self.selection.values[place] =
                Value::Float(low + fraction.clamp(0.0, 1.0) * (high - low));
        }
    }
}
