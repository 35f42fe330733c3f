//! Rust targets: their FMI platform names, and the tools that link for them.

use std::env::consts;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use test_harness::Glibc;

const WEBASSEMBLY: &str = "wasm32-unknown-unknown";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    Windows,
    Darwin,
    /// The way to C sources.
    WebAssembly,
}

pub struct Target {
    /// `None` for a plain build for this machine, which needs only Rust.
    pub triple: Option<String>,
    pub system: System,
    /// The folder under `binaries/`.
    pub platform: String,
    pub links_with_zig: bool,
}

impl Target {
    pub fn host() -> Result<Self> {
        Self::of(consts::ARCH, &consts::OS.replace("macos", "darwin"))
    }

    pub fn webassembly() -> Result<Self> {
        require_standard_library(WEBASSEMBLY)
            .context("--sources needs Rust's WebAssembly target")?;
        let (triple, platform) = (Some(WEBASSEMBLY.into()), "C sources".into());
        Ok(Self { triple, system: System::WebAssembly, platform, links_with_zig: false })
    }

    /// Whether it is linked against this machine's glibc, which may be newer than the importer's.
    pub fn links_to_own_glibc(&self) -> bool {
        self.triple.is_none()
            && cfg!(all(target_os = "linux", target_env = "gnu", target_endian = "little"))
    }

    /// Checks that every target can be built before any is. With none named, it is this machine.
    pub fn ready(triples: &[String]) -> Result<Vec<Self>> {
        let mut targets: Vec<Self> = Vec::new();
        for triple in triples {
            let target =
                Self::named(triple).with_context(|| format!("can't build for {triple}"))?;
            match targets.iter().find(|other| other.platform == target.platform) {
                None => targets.push(target),
                Some(other) if other.triple == target.triple => {}
                Some(_) => bail!("{triple} is a second target for {}; give one", target.platform),
            }
        }
        Ok(if targets.is_empty() { vec![Self::host()?] } else { targets })
    }

    fn named(triple: &str) -> Result<Self> {
        let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
        ensure!(!system.contains("musl"), "a musl target makes no shared library; use -gnu");
        let target = Self::of(architecture, system)?;
        require_standard_library(triple)?;
        let links_with_zig = match target.system {
            System::Linux | System::WebAssembly => true,
            System::Darwin => !cfg!(target_os = "macos"),
            System::Windows if cfg!(windows) => false,
            System::Windows if triple.ends_with("msvc") => {
                bail!("its linker runs only on Windows; use {architecture}-pc-windows-gnu")
            }
            System::Windows => !runs(&format!("{architecture}-w64-mingw32-gcc"), &["--version"]),
        };
        ensure!(
            !links_with_zig || runs("cargo-zigbuild", &["zig", "cc", "--", "--version"]),
            "it needs cargo-zigbuild and Zig; install them with \
             `pip install cargo-zigbuild ziglang`"
        );
        Ok(Self { triple: Some(triple.to_owned()), links_with_zig, ..target })
    }

    fn of(architecture: &str, system: &str) -> Result<Self> {
        let architecture = match architecture {
            "x86_64" | "aarch64" | "x86" => architecture,
            "i686" => "x86",
            "arm" | "armv7" => "aarch32",
            _ => {
                bail!("expected a triple for x86_64 or aarch64, such as aarch64-unknown-linux-gnu")
            }
        };
        let systems =
            [("linux", System::Linux), ("windows", System::Windows), ("darwin", System::Darwin)];
        let (name, system) = systems
            .into_iter()
            .find(|(name, _)| system.contains(name))
            .context("FMI knows only Linux, Windows and macOS")?;
        let platform = format!("{architecture}-{name}");
        Ok(Self { triple: None, system, platform, links_with_zig: false })
    }

    /// The value for `--target`. cargo-zigbuild takes the glibc version as a suffix.
    pub fn argument(&self) -> Option<String> {
        let triple = self.triple.clone()?;
        Some(if self.system == System::Linux {
            format!("{triple}.{}", Glibc::OLDEST)
        } else {
            triple
        })
    }

    pub fn library_extension(&self) -> &'static str {
        match self.system {
            System::Linux => "so",
            System::Windows => "dll",
            System::Darwin => "dylib",
            System::WebAssembly => "wasm",
        }
    }
}

fn require_standard_library(triple: &str) -> Result<()> {
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let answer =
        Command::new(rustc).args(["--print", "target-libdir", "--target", triple]).output();
    let answer = answer.context("can't run rustc; install Rust from https://rustup.rs")?;
    ensure!(answer.status.success(), "Rust has no such target; see `rustc --print target-list`");
    let installed = Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir();
    ensure!(installed, "the target is not installed; install it with `rustup target add {triple}`");
    Ok(())
}

fn runs(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}
