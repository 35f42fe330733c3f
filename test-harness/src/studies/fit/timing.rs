//! How a log's inputs relate to the times of its rows. A log does not say, and half a row of delay
//! is enough to bias a fit, so the data decide.

use model_description::{Causality, Unknown};
use serde::{Deserialize, Serialize};

use crate::files::series::Series;
use crate::importer::catalog::Catalog;
use crate::studies::schedule::Reading;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Timing {
    /// Each value holds until the next row, as a command does.
    Held,
    /// They move in straight lines between rows.
    Ramped,
    /// Each value is the one since the row before, as a rig records an input.
    HeldBefore,
    /// They are held, and each row's outputs are from before its inputs took effect.
    HeldAfterOutputs,
}

impl Timing {
    /// Those that can give other results than `Held`.
    pub fn others(has_feedthrough: bool) -> impl Iterator<Item = Self> {
        [Self::Ramped, Self::HeldBefore]
            .into_iter()
            .chain(has_feedthrough.then_some(Self::HeldAfterOutputs))
    }

    /// `moment` is a time too short to matter, or 0 if no output follows an input at once. The standard
    /// allows no get straight after a set, so an input that its row's outputs show comes that much early.
    pub fn reading(self, moment: f64) -> Reading {
        let delay = match self {
            Self::Held => -moment,
            Self::Ramped => 0.0,
            Self::HeldBefore | Self::HeldAfterOutputs => moment,
        };
        Reading { ramps: self == Self::Ramped, is_a_row_late: self == Self::HeldBefore, delay }
    }

    pub fn note(self) -> Option<String> {
        let manner = match self {
            Self::Held => return None,
            Self::Ramped => "move in straight lines between rows",
            Self::HeldBefore => "hold from the row before their own",
            Self::HeldAfterOutputs => "take effect only after their row's outputs",
        };
        Some(format!("the log fits best if its inputs {manner}, so it was read that way"))
    }
}

/// Whether any of the signals may follow from an input at once.
pub fn has_feedthrough(measured: &Series, catalog: &Catalog) -> bool {
    let fmu = catalog.fmu;
    let is_input =
        |&known: &u32| fmu.variable_at(known).is_none_or(|it| it.causality == Causality::Input);
    let is_apart =
        |it: &&Unknown| it.dependencies.as_ref().is_some_and(|list| !list.iter().any(is_input));
    let apart: Vec<_> = fmu
        .description()
        .model_structure
        .outputs
        .iter()
        .filter(is_apart)
        .map(|it| it.value_reference)
        .collect();
    measured
        .columns
        .iter()
        .flat_map(|it| catalog.find(&it.name))
        .any(|it| !apart.contains(&it.variable.value_reference))
}
