//! Runs cargo, with the settings that make a library fast, small and reproducible.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use model_description::ModelDescription;

use crate::library::Library;
use crate::plant::{Layout, Plant};
use crate::start_values::{self, Resolved, StartValue};
use crate::target::{System, Target};
use crate::variant::Interface;

const RELEASE_PROFILE: [(&str, &str); 6] = [
    // The plant alone is told otherwise, so that all plants share one build of their dependencies.
    ("LTO", "off"),
    ("OPT_LEVEL", "3"),
    ("CODEGEN_UNITS", "1"),
    ("STRIP", "symbols"),
    ("DEBUG", "false"),
    // With `abort`, a panic in a plant would take its host down.
    ("PANIC", "unwind"),
];

/// From this many states on, the solver works in wide registers, which is a quarter faster with
/// link-time optimisation. A smaller plant gains little by it, and builds in a third of the time.
const FEWEST_STATES_FOR_LTO: u64 = 8;

/// Their code runs once or never.
const SMALL_CRATES: [&str; 2] = ["model-description", "quick-xml"];

pub struct Libraries {
    /// A quick build for this machine, with the code that writes the description.
    pub describing: PathBuf,
    /// One for the sample run: the shipped one, if this machine can load it.
    pub runnable: PathBuf,
    pub shipped: Vec<Shipped>,
    pub is_audit: bool,
}

pub struct Shipped {
    pub platform: String,
    pub extension: &'static str,
    pub path: PathBuf,
}

/// What the command line changes in a plant.
pub struct Changes<'a> {
    pub tunables: &'a [String],
    pub start_values: &'a [StartValue],
    pub audit: bool,
}

pub fn libraries(plant: &Plant, targets: &[Target], changes: &Changes) -> Result<Libraries> {
    let host = [Target::host()?];
    let build_describing = |values: &Resolved| {
        let mut command = cargo_rustc(plant, &host[0], changes, values);
        command.arg("--features=fmu-runtime/describe");
        command.env("CARGO_PROFILE_DEV_PANIC", "unwind").env("CARGO_PROFILE_DEV_DEBUG", "false");
        run(command, plant, &host[0], false)
    };
    let (mut describing, mut values) = (build_describing(&Vec::new())?, Vec::new());
    if !changes.start_values.is_empty() {
        // A library may stay loaded under its name, so the one that is about to be replaced is copied.
        let copy =
            tempfile::Builder::new().suffix(env::consts::DLL_SUFFIX).tempfile()?.into_temp_path();
        std::fs::copy(&describing, &copy)?;
        values =
            start_values::resolve(changes.start_values, &describe(plant, &copy, Layout::Scalars)?)?;
        describing = build_describing(&values)?;
        start_values::confirm(&values, &describe(plant, &describing, Layout::Scalars)?)?;
    }
    let lto = count_states(plant, &describing)? >= FEWEST_STATES_FOR_LTO;

    let ship = |target: &Target| {
        let (platform, extension) = (target.platform.clone(), target.library_extension());
        let command = optimising(cargo_rustc(plant, target, changes, &values), target)?;
        Ok(Shipped { platform, extension, path: run(command, plant, target, lto)? })
    };
    let targets = if targets.is_empty() { &host } else { targets };
    let shipped = targets.iter().map(ship).collect::<Result<Vec<_>>>()?;
    let native = shipped.iter().find(|library| library.platform == host[0].platform);
    let runnable = native.map_or(&describing, |library| &library.path).clone();
    Ok(Libraries { describing, runnable, shipped, is_audit: changes.audit })
}

fn describe(plant: &Plant, library: &Path, layout: Layout) -> Result<ModelDescription> {
    let xml =
        Library::load(library)?.describe(&plant.package.name, Interface::CoSimulation, layout)?;
    Ok(ModelDescription::from_xml(&xml)?)
}

fn count_states(plant: &Plant, describing: &Path) -> Result<u64> {
    let variables = describe(plant, describing, Layout::Arrays)?.model_variables;
    let rates = variables.iter().filter(|variable| variable.derivative.is_some());
    Ok(rates.map(|rate| rate.dimensions.iter().filter_map(|it| it.start).product::<u64>()).sum())
}

fn cargo_rustc(plant: &Plant, target: &Target, changes: &Changes, values: &Resolved) -> Command {
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut command =
        Command::new(if target.links_with_zig { "cargo-zigbuild".into() } else { cargo });
    if let Some(triple) = target.triple.as_ref().filter(|_| target.links_with_zig) {
        // cargo-zigbuild yields to this, which conda sets, and the old glibc would be lost.
        command
            .env_remove(format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase().replace('-', "_")));
    }
    // There is no link-time optimisation for a crate that is also built as an rlib.
    command.args(["rustc", "--lib", "--crate-type=cdylib"]);
    command.args(changes.audit.then_some("--features=fmu-runtime/audit"));
    command.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    command.arg("--manifest-path").arg(&plant.package.manifest_path);
    // A library's file name has no hash, so another build, as by `cargo package`, may replace it.
    command.arg("--target-dir").arg(plant.workspace.target_directory().join("fmu"));
    // This gives a plant's files a hash after all. Without it, a plant that is also another's part
    // overwrites that build, and both are compiled anew each time.
    command.env("__CARGO_DEFAULT_LIB_METADATA", "fmu");
    // `export!` reads these, so a change rebuilds only the plant.
    command.env("FMU_RUNTIME_TUNABLE", changes.tunables.join(";"));
    command.env("FMU_RUNTIME_START_VALUES", start_values::encode(values));
    command
}

fn optimising(mut command: Command, target: &Target) -> Result<Command> {
    command.arg("--release");
    command.args(target.argument().map(|triple| format!("--target={triple}")));
    for (setting, value) in RELEASE_PROFILE {
        command.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
    }
    for name in SMALL_CRATES {
        command.arg(format!("--config=profile.release.package.{name}.opt-level='z'"));
    }
    add_rustflags(&mut command, rustflags(target))?;
    Ok(command)
}

fn run(mut command: Command, plant: &Plant, target: &Target, lto: bool) -> Result<PathBuf> {
    // Without a flag that names the folder, cargo takes the library of another plant of this name
    // as fresh, if the two share a target folder.
    command.arg("--").arg(format!("--remap-path-prefix={}=.", plant.workspace.root().display()));
    command.args(lto.then_some("-Clto=fat"));
    command.args(linker_flag(target).map(|flag| format!("-Clink-arg={flag}")));
    let output = command.output().context("can't run cargo")?;
    ensure!(output.status.success(), "cargo failed for {}; see above", target.platform);
    Message::parse_stream(output.stdout.as_slice())
        .flat_map(|message| match message {
            Ok(Message::CompilerArtifact(it)) if it.package_id == plant.package.id => it.filenames,
            _ => Vec::new(),
        })
        .find(|file| file.extension() == Some(target.library_extension()))
        .map(Into::into)
        .context("cargo made no shared library")
}

fn rustflags(target: &Target) -> Vec<String> {
    // The panic locations of dependencies would otherwise carry this machine's folders.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = cargo_home.map(|home| format!("--remap-path-prefix={}=cargo", home.display()));
    let mut flags = Vec::from_iter(remap);
    // Link-time optimisation needs this in every crate.
    flags.push("-Cembed-bitcode=yes".into());
    if is_msvc(target) {
        flags.push("-Ctarget-feature=+crt-static".into());
    }
    flags
}

/// Adds to the user's flags. Those in the environment hide any from a configuration file.
fn add_rustflags(command: &mut Command, flags: Vec<String>) -> Result<()> {
    let spaced = || Ok(env::var("RUSTFLAGS")?.split_whitespace().collect::<Vec<_>>().join("\x1f"));
    match env::var("CARGO_ENCODED_RUSTFLAGS").or_else(|_| -> Result<_, env::VarError> { spaced() })
    {
        Ok(own) => {
            let all = format!("{own}\x1f{}", flags.join("\x1f"));
            command.env("CARGO_ENCODED_RUSTFLAGS", all.trim_start_matches('\x1f'))
        }
        Err(_) => {
            command.arg(format!("--config=build.rustflags={}", toml::Value::try_from(flags)?))
        }
    };
    Ok(())
}

/// Keeps the time of the build, or its folder, out of the library.
fn linker_flag(target: &Target) -> Option<&'static str> {
    match target.system {
        System::Windows if is_msvc(target) => Some("/Brepro"),
        System::Windows if !target.links_with_zig => Some("-Wl,--no-insert-timestamp"),
        System::Darwin => Some("-Wl,-install_name,@rpath/fmu.dylib"),
        _ => None,
    }
}

fn is_msvc(target: &Target) -> bool {
    target.triple.as_ref().map_or(cfg!(target_env = "msvc"), |triple| triple.ends_with("msvc"))
}
