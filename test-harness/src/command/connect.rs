//! `fmu-harness connect`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use test_harness::{Blueprint, Fmu};

use super::child::Supervisor;
use super::parsers::assignment;
use super::paths::Files;
use super::start_values::StartValues;

#[derive(clap::Args)]
pub struct Connect {
    /// The FMUs. Each is named after its file, unless given as NAME=FILE
    #[arg(value_name = "FMU", required = true, value_parser = component)]
    components: Vec<(Option<String>, PathBuf)>,
    /// Let an output drive an input, as in rudder.angle_deg=auv.rudder_rad; repeatable
    #[arg(long, value_name = "OUTPUT=INPUT", value_parser = assignment)]
    connect: Vec<(String, String)>,
    #[command(flatten)]
    start_values: StartValues,
    /// The end of the system's default run [default: the latest of the FMUs']
    #[arg(long, value_name = "SECONDS")]
    stop_time: Option<f64>,
    /// Where the system goes
    #[arg(long, value_name = "FILE.ssp")]
    output_file: PathBuf,
}

fn component(text: &str) -> Result<(Option<String>, PathBuf)> {
    let named = text.split_once('=').filter(|_| !Path::new(text).exists());
    Ok(named.map_or((None, text.into()), |(name, path)| (Some(name.into()), path.into())))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

impl Connect {
    pub fn files(&self) -> Files<'_> {
        let read = self
            .components
            .iter()
            .map(|it| &it.1)
            .chain(&self.start_values.start_value_file)
            .collect();
        Files { read, written: vec![&self.output_file], ..Files::default() }
    }

    pub fn run(self, supervisor: &Supervisor) -> Result<()> {
        ensure!(
            self.output_file.extension().is_some_and(|it| it.eq_ignore_ascii_case("ssp")),
            "the output file's name must end in .ssp"
        );
        ensure!(
            self.stop_time.is_none_or(|it| it.is_finite() && it >= 0.0),
            "the stop time must be finite, and at least 0"
        );
        let mut blueprint = Blueprint::default();
        (blueprint.name, blueprint.stop_time) = (stem(&self.output_file), self.stop_time);
        blueprint.start_values = self.start_values.read()?;
        blueprint.connections =
            self.connect.iter().map(|(from, to)| (from.clone(), to.trim().into())).collect();
        let names = blueprint
            .connections
            .iter()
            .flat_map(|it| [&it.0, &it.1])
            .chain(blueprint.start_values.iter().map(|it| &it.0));
        let used: Vec<_> = names.filter_map(|it| Some(it.split_once('.')?.0)).collect();
        for (name, path) in self.components {
            // rudder-fmi2.fmu also answers to its model's name.
            let model = || {
                Some(Fmu::open(&path).ok()?.description().model_name.clone())
                    .filter(|it| used.contains(&it.as_str()))
            };
            let name =
                name.or_else(|| if used.contains(&stem(&path).as_str()) { None } else { model() });
            blueprint.components.push((name.unwrap_or_else(|| stem(&path)), path));
        }
        supervisor.save(Some(&self.output_file), blueprint.package()?);
        Ok(())
    }
}
