//! Builds plants written with `fmu-runtime` into FMUs.

mod archive;
mod cargo;
mod compile;
mod contents;
mod describer;
mod old_glibc;
mod plant;
mod progress;
mod sample;
mod scaffold;
mod sources;
mod start_values;
mod target;
mod variant;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::cargo::Build;
use crate::contents::{Descriptions, Ingredients};
use crate::plant::{Layout, Plant, Workspace};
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
    /// Also put in the plant as C99, for an importer that compiles FMUs itself
    #[arg(long, conflicts_with = "audit")]
    sources: bool,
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
    let webassembly = arguments.sources.then(Target::webassembly).transpose()?;
    let workspace = Workspace::find(arguments.manifest_path.as_deref())?;
    let flags = arguments
        .start_value
        .iter()
        .map(|flag| StartValue::parse(flag).with_context(|| format!("--start-value {flag}")));
    let start_values = flags.collect::<Result<Vec<_>>>()?;
    let plants = workspace.plants(&arguments.package)?;
    let (tunables, audit) = (&arguments.tunable, arguments.audit);
    let mut build = Build { plants: &plants, tunables, start_values: Vec::new(), audit };
    let cannot_build = |plants: &[Plant]| format!("can't build {}", progress::names(plants));

    let describers =
        compile::describers(&mut build, &start_values).with_context(|| cannot_build(&plants))?;
    // This finds an author's mistakes before the slower build.
    let descriptions =
        for_each(&plants, |at| Descriptions::new(&describers[at], &arguments.interface_type))?;
    let shipped = compile::shipped(&build, &targets).with_context(|| cannot_build(&plants))?;
    let modules = webassembly.map(|target| compile::shipped(&build, &[target])).transpose();
    let modules = modules.with_context(|| cannot_build(&plants))?;

    progress::say("Sampling", &progress::names(&plants));
    let fmus = for_each(&plants, |at| {
        let (plant, describer, descriptions, shipped) =
            (&plants[at], &describers[at], &descriptions[at], &shipped[at]);
        let asked = !arguments.layout.is_empty();
        let layouts = if asked { &arguments.layout } else { &plant.settings.layouts };
        let variants = Variant::all(&arguments.fmi_version, &arguments.interface_type, layouts);
        let module = modules.as_ref().map(|modules| &modules[at][0].library[..]);
        Ingredients { plant, describer, descriptions, shipped, module, is_audit: audit }
            .assemble(&variants)
    })?;
    // Only now, so that a failure leaves no mix of old and new FMUs.
    let folder = arguments.out_dir.clone().unwrap_or_else(|| workspace.root().join("dist"));
    for fmu in fmus.into_iter().flatten() {
        let path = folder.join(&fmu.file_name);
        archive::write(&path, &fmu.files)
            .with_context(|| format!("can't write {}", path.display()))?;
        println!("{}", path.display());
    }
    Ok(())
}

/// Does `work` for each plant's index, side by side.
fn for_each<R: Send>(plants: &[Plant], work: impl Fn(usize) -> Result<R> + Sync) -> Result<Vec<R>> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..plants.len()).map(|at| scope.spawn(move || work(at))).collect();
        let results = threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        results
            .zip(plants)
            .map(|(result, plant)| {
                result.with_context(|| format!("can't build {}", plant.package.name))
            })
            .collect()
    })
}
