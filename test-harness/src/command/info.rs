//! `fmu-harness info`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use test_harness::model_description::{
    Causality, Dimension, Interface, ModelDescription, Variable,
};
use test_harness::{Fmu, matches_pattern};

use super::child::Supervisor;

#[derive(clap::Args)]
pub struct Info {
    /// The FMU, a folder with an unpacked one, or a system in a .ssp or .ssd file
    pub fmu: PathBuf,
    /// Show only names that contain this text, or fit this pattern with * and ?; repeatable
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Show only this causality, such as input, output or parameter; repeatable
    #[arg(long, value_parser = causality)]
    causality: Vec<Causality>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn causality(text: &str) -> Result<Causality> {
    text.parse().ok().context(
        "expected input, output, parameter, calculatedParameter, structuralParameter, local \
         or independent",
    )
}

#[derive(Serialize)]
struct Summary<'a> {
    model_name: &'a str,
    description: Option<&'a str>,
    fmi_version: &'a str,
    generation_tool: Option<&'a str>,
    instantiation_token: &'a str,
    interfaces: Vec<&'static str>,
    capabilities: Vec<&'static str>,
    platforms: Vec<String>,
    oldest_glibc: Option<String>,
    has_sources: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    components: Vec<&'a str>,
    start_time: Option<f64>,
    stop_time: Option<f64>,
    step_size: Option<f64>,
    tolerance: Option<f64>,
    variables: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    value_reference: u32,
    r#type: String,
    shape: Vec<u64>,
    causality: String,
    variability: String,
    start: Vec<&'a str>,
    min: Option<&'a str>,
    max: Option<&'a str>,
    unit: Option<&'a str>,
    description: Option<&'a str>,
}

impl Info {
    pub fn run(self, supervisor: &Supervisor) -> Result<()> {
        let fmu = Fmu::open(&self.fmu)?;
        let summary = Summary::of(&fmu, &|variable| self.shows(variable));
        if self.json {
            return supervisor.save_json(None, &summary);
        }
        Ok(summary.print(&mut io::BufWriter::new(supervisor.rows(None)))?)
    }

    fn shows(&self, variable: &Variable) -> bool {
        let name = variable.name.to_lowercase();
        let fits = |filter: String| name.contains(&filter) || matches_pattern(&name, &filter);
        (self.filter.is_empty() || self.filter.iter().any(|filter| fits(filter.to_lowercase())))
            && (self.causality.is_empty() || self.causality.contains(&variable.causality))
    }
}

/// What `info --json` prints.
pub fn describe(fmu: &Fmu) -> Result<String> {
    Ok(serde_json::to_string(&Summary::of(fmu, &|_| true))?)
}

fn those_that_hold<const N: usize>(flags: [(&'static str, bool); N]) -> Vec<&'static str> {
    flags.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect()
}

fn capabilities(interface: &Interface) -> Vec<&'static str> {
    those_that_hold([
        (
            "canHandleVariableCommunicationStepSize",
            interface.can_handle_variable_communication_step_size,
        ),
        ("canGetAndSetFMUState", interface.can_get_and_set_fmu_state),
        ("canSerializeFMUState", interface.can_serialize_fmu_state),
        ("providesDirectionalDerivatives", interface.provides_directional_derivatives),
        ("providesAdjointDerivatives", interface.provides_adjoint_derivatives),
        ("hasEventMode", interface.has_event_mode),
        ("needsExecutionTool", interface.needs_execution_tool),
        (
            "canBeInstantiatedOnlyOncePerProcess",
            interface.can_be_instantiated_only_once_per_process,
        ),
    ])
}

impl<'a> Row<'a> {
    fn of(variable: &'a Variable, model: &'a ModelDescription, sizes: &HashMap<u32, u64>) -> Self {
        let size = |it: &Dimension| {
            it.start.or_else(|| sizes.get(&it.value_reference?).copied()).unwrap_or(0)
        };
        Self {
            name: &variable.name,
            value_reference: variable.reference_in_calls(),
            r#type: variable.variable_type.to_string(),
            shape: variable.dimensions.iter().map(size).collect(),
            causality: variable.causality.to_string(),
            variability: variable.variability().to_string(),
            start: variable.start_values(),
            min: variable.min.as_deref(),
            max: variable.max.as_deref(),
            unit: model.unit_of(variable),
            description: variable.description.as_deref(),
        }
    }

    fn cells(&self) -> [String; 7] {
        let shape = if self.shape.is_empty() { String::new() } else { format!("{:?}", self.shape) };
        let mut start = self.start.join(" ");
        if let Some((cut, _)) = start.char_indices().nth(24) {
            start.replace_range(cut.., "…");
        }
        let (unit, description) =
            (self.unit.unwrap_or_default(), self.description.unwrap_or_default());
        let kind = format!("{}{shape}", self.r#type);
        [self.name, &kind, &self.causality, &self.variability, &start, unit, description]
            .map(printable)
    }
}

/// An FMU's text may not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl<'a> Summary<'a> {
    fn of(fmu: &'a Fmu, is_shown: &dyn Fn(&Variable) -> bool) -> Self {
        let model = fmu.description();
        let experiment = model.default_experiment.unwrap_or_default();
        let shown = model.model_variables.iter().filter(|variable| is_shown(variable));
        let size_of = |it: &Variable| Some((it.value_reference, it.start.as_ref()?.parse().ok()?));
        let sizes = model.model_variables.iter().filter_map(size_of).collect();
        Self {
            model_name: &model.model_name,
            description: model.description.as_deref(),
            fmi_version: &model.fmi_version,
            generation_tool: model.generation_tool.as_deref(),
            instantiation_token: &model.instantiation_token,
            interfaces: those_that_hold([
                ("CoSimulation", model.co_simulation.is_some()),
                ("ModelExchange", model.model_exchange.is_some()),
                ("ScheduledExecution", model.scheduled_execution.is_some()),
            ]),
            capabilities: model.interface().map(capabilities).unwrap_or_default(),
            platforms: fmu.platforms(),
            oldest_glibc: fmu.oldest_glibc().map(|it| it.to_string()),
            has_sources: fmu.folder().join("sources").is_dir(),
            components: fmu.components().iter().map(|it| it.0).collect(),
            start_time: experiment.start_time,
            stop_time: experiment.stop_time,
            step_size: experiment.step_size,
            tolerance: experiment.tolerance,
            variables: shown.map(|variable| Row::of(variable, model, &sizes)).collect(),
        }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let experiment = [
            ("start", self.start_time),
            ("stop", self.stop_time),
            ("step", self.step_size),
            ("tolerance", self.tolerance),
        ];
        let experiment =
            experiment.iter().filter_map(|(name, value)| Some(format!("{name} {:?}", (*value)?)));
        let platforms =
            self.platforms.iter().map(String::as_str).chain(self.has_sources.then_some("sources"));
        for (label, text) in [
            ("model", self.model_name),
            ("description", self.description.unwrap_or_default()),
            ("FMI version", self.fmi_version),
            ("made by", self.generation_tool.unwrap_or_default()),
            ("interfaces", &self.interfaces.join(", ")),
            ("capabilities", &self.capabilities.join(", ")),
            ("platforms", &platforms.collect::<Vec<_>>().join(", ")),
            ("experiment", &experiment.collect::<Vec<_>>().join(", ")),
        ] {
            writeln!(out, "{label:13} {}", printable(text))?;
        }
        if let Some(glibc) = &self.oldest_glibc {
            writeln!(out, "{:13} {glibc} or later", "glibc")?;
        }
        if !self.components.is_empty() {
            writeln!(out, "{:13} {}", "components", printable(&self.components.join(", ")))?;
        }
        let titles = ["name", "type", "causality", "variability", "start", "unit", "description"];
        let rows: Vec<_> = [titles.map(printable)]
            .into_iter()
            .chain(self.variables.iter().map(Row::cells))
            .collect();
        let widths: [usize; 7] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80)
        });
        writeln!(out)?;
        rows.iter().try_for_each(|row| {
            let line: String =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            writeln!(out, "{}", line.trim_end())
        })
    }
}
