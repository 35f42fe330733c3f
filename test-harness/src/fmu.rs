//! An FMU on disk.

use std::env::consts;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use model_description::{Interface, ModelDescription, VariableType};
use tempfile::TempDir;

use crate::instance::Api;
use crate::table::read_text;
use crate::{Instance, Logging, archive};

/// An unpacked FMU. Its library is loaded for the first instance, and its temporary folder goes
/// when it is dropped.
pub struct Fmu {
    description: ModelDescription,
    folder: PathBuf,
    // Declared before the folder, because Windows can't delete a library that is loaded.
    api: OnceLock<Api>,
    _unpacked: Option<TempDir>,
}

impl Fmu {
    /// Opens an archive, or a folder that holds an unpacked one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path).with_context(|| format!("can't open {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let (mut folder, mut unpacked) = (std::path::absolute(path)?, None);
        if !path.is_dir() {
            let temporary = unpacked.insert(TempDir::with_prefix("fmu-")?);
            archive::unpack(path, temporary.path())?;
            folder = temporary.path().to_owned();
        }
        let xml = folder.join("modelDescription.xml");
        ensure!(xml.is_file(), "it has no modelDescription.xml at its root");
        let description = read_text(&xml).and_then(|xml| Ok(ModelDescription::from_xml(&xml)?));
        let description = description.context("modelDescription.xml")?;
        Ok(Self { description, folder, api: OnceLock::new(), _unpacked: unpacked })
    }

    /// The content of modelDescription.xml.
    pub fn description(&self) -> &ModelDescription {
        &self.description
    }

    /// Where the FMU's files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The co-simulation capabilities.
    pub fn interface(&self) -> Result<&Interface> {
        let interface = self.description.co_simulation.as_ref();
        interface.context("this FMU has no Co-Simulation interface, and only that is supported")
    }

    /// The platforms that the FMU has a folder for, such as `x86_64-linux`.
    pub fn platforms(&self) -> Vec<String> {
        let folders = fs::read_dir(self.folder.join("binaries")).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            folders.map(|it| it.file_name().to_string_lossy().into()).collect();
        names.sort();
        names
    }

    /// A new instance that logs nothing.
    pub fn instantiate(&self) -> Result<Instance<'_>> {
        Instance::new(self, Logging::default())
    }

    /// Fails with the reason if the harness can't run this FMU here.
    pub(crate) fn library_path(&self) -> Result<PathBuf> {
        let identifier = &self.interface()?.model_identifier;
        let mut variables = self.description.model_variables.iter();
        if let Some(clock) = variables.find(|it| it.variable_type == VariableType::Clock) {
            anyhow::bail!("this FMU has the clock {}, and clocks are not supported", clock.name);
        }
        ensure!(!identifier.contains(['/', '\\']), "modelIdentifier {identifier:?} is a path");
        let architecture = consts::ARCH.replace("arm", "aarch32");
        let platform = format!("{architecture}-{}", consts::OS.replace("macos", "darwin"));
        let platforms = self.platforms();
        ensure!(
            platforms.contains(&platform),
            "this FMU has no binary for {platform}, only for {platforms:?}"
        );
        Ok(self
            .folder
            .join("binaries")
            .join(platform)
            .join(format!("{identifier}{}", consts::DLL_SUFFIX)))
    }

    pub(crate) fn api(&self) -> Result<&Api> {
        if let Some(api) = self.api.get() {
            return Ok(api);
        }
        let path = self.library_path()?;
        let name = path.strip_prefix(&self.folder)?.display();
        ensure!(path.is_file(), "this FMU lacks its library {name}");
        let api = Api::load(&path).with_context(|| format!("can't load {name}"))?;
        Ok(self.api.get_or_init(|| api))
    }
}
