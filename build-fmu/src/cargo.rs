//! Runs cargo, with the settings that make a library fast, small and reproducible.
//!
//! One run of cargo builds all the plants, and so builds them side by side.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

use crate::plant::{Plant, library_name};
use crate::start_values::{self, Resolved};
use crate::target::{System, Target};

const RELEASE_PROFILE: [(&str, &str); 6] = [
    // The solver is compiled into each plant's own crate, so optimising across crates gains nothing.
    ("LTO", "false"),
    ("OPT_LEVEL", "3"),
    ("CODEGEN_UNITS", "1"),
    ("STRIP", "symbols"),
    ("DEBUG", "false"),
    // With `abort`, a panic in a plant would take its host down.
    ("PANIC", "unwind"),
];

/// No step runs any of their code, so they are not worth the time that optimising takes.
const UNOPTIMISED_CRATES: [&str; 4] = ["model-description", "quick-xml", "serde", "serde_core"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A quick build, with the code that writes the description.
    Describing,
    Shipping,
}

/// The plants to build, and what the command line changes in them.
pub struct Build<'a> {
    pub plants: &'a [Plant<'a>],
    pub tunables: &'a [String],
    /// For each plant. It may be empty.
    pub start_values: Vec<Resolved>,
    pub audit: bool,
}

impl Build<'_> {
    /// Each plant's library. The next run of cargo may replace these files.
    pub fn run(&self, target: &Target, purpose: Purpose) -> Result<Vec<PathBuf>> {
        let output = self.command(target, purpose)?.output().context("can't run cargo")?;
        ensure!(output.status.success(), "cargo failed for {}; see above", target.platform);
        let artifacts: Vec<_> = Message::parse_stream(output.stdout.as_slice())
            .filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
                _ => None,
            })
            .collect();
        let library = |plant: &Plant| {
            let own = artifacts.iter().filter(|it| it.package_id == plant.package.id);
            own.flat_map(|artifact| &artifact.filenames)
                .find(|file| file.extension() == Some(target.library_extension()))
                .map(Into::into)
                .context("cargo made no shared library")
        };
        self.plants.iter().map(library).collect()
    }

    fn command(&self, target: &Target, purpose: Purpose) -> Result<Command> {
        let (workspace, mut command) = (self.plants[0].workspace, cargo_for(target));
        command.args(["--lib", "--release", "--message-format=json-render-diagnostics"]);
        command.args(self.plants.iter().map(|plant| format!("--package={}", plant.package.id)));
        command.args(self.audit.then_some("--features=fmu-runtime/audit"));
        command.args(target.links_to_own_glibc().then_some("--features=fmu-runtime/old-glibc"));
        command.arg("--manifest-path").arg(workspace.root().join("Cargo.toml"));
        // A library's file name has no hash, so another build, as by `cargo package`, may replace it.
        command.arg("--target-dir").arg(workspace.target_directory().join("fmu"));
        // This gives a plant's files a hash after all. Without it, the describing build and the
        // shipping one would overwrite each other, and both be compiled anew each time.
        command.env("__CARGO_DEFAULT_LIB_METADATA", "fmu");
        for (setting, value) in RELEASE_PROFILE {
            command.env(format!("CARGO_PROFILE_RELEASE_{setting}"), value);
        }
        let mut unoptimised = Vec::from(UNOPTIMISED_CRATES);
        command.env_remove("FMU_RUNTIME_DESCRIBE");

        // `export!` reads these variables. So only plants differ between builds, and the runtime and
        // all other dependencies are compiled once.
        for package in workspace.users_of_the_runtime() {
            command.env(
                format!("FMU_RUNTIME_MANIFEST_{}", library_name(package)),
                &package.manifest_path,
            );
            unoptimised.extend((purpose == Purpose::Describing).then_some(package.name.as_str()));
        }
        command.envs((purpose == Purpose::Describing).then_some(("FMU_RUNTIME_DESCRIBE", "1")));
        command.env("FMU_RUNTIME_TUNABLE", self.tunables.join(";"));
        for (plant, values) in self.plants.iter().zip(&self.start_values) {
            let name = format!("FMU_RUNTIME_START_VALUES_{}", library_name(plant.package));
            command.env(name, start_values::encode(values));
        }
        command.args(
            unoptimised
                .iter()
                .map(|name| format!("--config=profile.release.package.{name}.opt-level=0")),
        );
        add_rustflags(&mut command, rustflags(target))?;
        Ok(command)
    }
}

fn cargo_for(target: &Target) -> Command {
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut command =
        Command::new(if target.links_with_zig { "cargo-zigbuild".into() } else { cargo });
    command.arg(if target.links_with_zig { "zigbuild" } else { "build" }).stderr(Stdio::inherit());
    command.args(target.argument().map(|triple| format!("--target={triple}")));
    if let Some(triple) = target.triple.as_ref().filter(|_| target.links_with_zig) {
        // cargo-zigbuild yields to this, which conda sets, and the old glibc would be lost.
        command
            .env_remove(format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase().replace('-', "_")));
    }
    command
}

fn rustflags(target: &Target) -> Vec<String> {
    // The panic locations of dependencies would otherwise carry this machine's folders.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = cargo_home.map(|home| format!("--remap-path-prefix={}=cargo", home.display()));
    let mut flags = Vec::from_iter(remap);
    flags.extend(linker_flags(target).iter().map(|flag| format!("-Clink-arg={flag}")));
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

fn linker_flags(target: &Target) -> &'static [&'static str] {
    match target.system {
        // These three keep the time of the build, or its folder, out of the library.
        System::Windows if is_msvc(target) => &["/Brepro"],
        System::Windows if !target.links_with_zig => &["-Wl,--no-insert-timestamp"],
        System::Darwin => &["-Wl,-install_name,@rpath/fmu.dylib"],
        // Before glibc 2.34, the functions of threads are there.
        System::Linux if target.links_to_own_glibc() => {
            &["-Wl,--push-state,--no-as-needed,-l:libpthread.so.0,--pop-state"]
        }
        // The C around the plant runs its constructors, and gives it a stack to suit its size.
        System::WebAssembly => &["--export=__wasm_call_ctors", "-zstack-size=1024"],
        _ => &[],
    }
}

fn is_msvc(target: &Target) -> bool {
    target.triple.as_ref().map_or(cfg!(target_env = "msvc"), |triple| triple.ends_with("msvc"))
}
