//! Builds plants written with `fmu-runtime` into FMUs.

mod archive;
mod compile;
mod contents;
mod library;
mod plant;
mod sample;
mod scaffold;
mod start_values;
mod target;
mod variant;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Parser, Subcommand};

use crate::plant::{Layout, Workspace};
use crate::start_values::StartValue;
use crate::target::Target;
use crate::variant::{Interface, Variant, Version};

/// Builds the plants of the Cargo project here into FMUs.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Where the FMUs go [default: dist, beside the workspace's Cargo.toml]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// The Cargo.toml of the plant or its workspace
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Build only this plant; repeatable
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// The version of FMI; repeatable
    #[arg(long, value_name = "VERSION", default_value = "3")]
    fmi_version: Vec<Version>,
    /// Who integrates the plant; repeatable
    #[arg(long, value_name = "TYPE", default_value = "cs", ignore_case = true)]
    interface_type: Vec<Interface>,
    /// Let this parameter change while the plant runs, as an optimiser needs; repeatable
    #[arg(long, value_name = "NAME")]
    tunable: Vec<String>,
    /// Build in another default, for each plant that has the name; an array as "1 2 3"; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    start_value: Vec<String>,
    /// Write NAME-audit.fmu, which watches its importer and misbehaves on request
    #[arg(long)]
    audit: bool,
    /// How arrays appear; repeatable [default: the plant's own choice, or scalars]
    #[arg(long)]
    layout: Vec<Layout>,
    /// Put in a portable library for this Rust target; repeatable [default: this machine only]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Make a plant crate, a damped spring to start from, in the folder NAME
    New { name: PathBuf },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match &arguments.command {
        Some(Command::New { name }) => scaffold::create(name),
        None => build(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn build(arguments: &Arguments) -> Result<()> {
    let targets = Target::ready(&arguments.target)?;
    let workspace = Workspace::find(arguments.manifest_path.as_deref())?;
    let flags = arguments
        .start_value
        .iter()
        .map(|flag| StartValue::parse(flag).with_context(|| format!("--start-value {flag}")));
    let start_values = flags.collect::<Result<Vec<_>>>()?;
    let changes = compile::Changes {
        tunables: &arguments.tunable,
        start_values: &start_values,
        audit: arguments.audit,
    };
    let mut fmus = Vec::new();
    for plant in workspace.plants(&arguments.package)? {
        let context = || format!("can't build {}", plant.package.name);
        let libraries = compile::libraries(&plant, &targets, &changes).with_context(context)?;
        let asked = !arguments.layout.is_empty();
        let layouts = if asked { &arguments.layout } else { &plant.settings.layouts };
        let variants = Variant::all(&arguments.fmi_version, &arguments.interface_type, layouts);
        fmus.extend(contents::assemble(&plant, &libraries, &variants).with_context(context)?);
    }
    if let Some(unused) = start_values.iter().find(|it| !it.is_used.get()) {
        bail!("no plant here has a variable {:?}; `fmu-harness info` lists an FMU's", unused.name);
    }
    // Only now, so that a failure leaves no mix of old and new FMUs.
    let folder = arguments.out_dir.clone().unwrap_or_else(|| workspace.root().join("dist"));
    for fmu in fmus {
        let path = folder.join(&fmu.file_name);
        archive::write(&path, &fmu.files)
            .with_context(|| format!("can't write {}", path.display()))?;
        println!("{}", path.display());
    }
    Ok(())
}
