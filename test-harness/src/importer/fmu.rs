//! An FMU on disk.

use std::collections::HashMap;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::{Interface, ModelDescription, Variable, VariableType};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::api::Api;
use super::archive::{self, Unpacked};
use super::engine::{Engine, Experiment};
use super::libraries::Libraries;
use super::link::Binary;
use super::names::{self, Names};
use super::platform;
use super::reporter::Reporter;
use crate::files::glibc::Glibc;
use crate::files::text::read_xml;

/// Who integrates the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum InterfaceType {
    /// The FMU.
    CoSimulation,
    /// The harness.
    ModelExchange,
}

/// Why the harness can't run an FMU that may well be sound. Find it in an error with `downcast_ref`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub(crate) String);

/// What stands in for the library of an FMU that is made of others.
pub trait Assembly: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn components(&self) -> Vec<(&str, &Fmu)>;

    /// What its files ask for, and will not happen.
    fn notes(&self) -> &[String];

    /// The files that it was read from, beginning with the one that names the others.
    fn sources(&self) -> &[PathBuf];

    /// The fixed communication step that its files ask for.
    fn step_size(&self) -> Option<f64>;

    /// Instances with different numbers share no library.
    fn instantiate(&self, reporter: Rc<Reporter>, copy: usize) -> Result<Box<dyn Engine + '_>>;
}

/// The context of an error.
pub fn in_component(name: &str) -> String {
    format!("in the component {name}")
}

/// An unpacked FMU, or a system of FMUs that acts as one. Its library is loaded for the first
/// instance, and its temporary folder goes when it is dropped.
pub struct Fmu {
    description: ModelDescription,
    pub(super) names: Names,
    pub(super) names_in_messages: Arc<HashMap<String, String>>,
    interface_type: InterfaceType,
    folder: PathBuf,
    // Declared before the folder, because Windows can't delete a library that is loaded.
    libraries: Libraries,
    pub(crate) assembly: Option<Box<dyn Assembly>>,
    unpacked: Option<TempDir>,
}

impl Fmu {
    /// Opens an archive, or a folder that holds an unpacked one.
    #[cfg(not(feature = "full"))]
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_single(path.as_ref())
    }

    pub(crate) fn open_single(path: &Path) -> Result<Self> {
        Self::read(path, &mut Unpacked::default())
            .with_context(|| format!("can't open {}", path.display()))
    }

    pub(crate) fn read(path: &Path, so_far: &mut Unpacked) -> Result<Self> {
        let (folder, unpacked) = archive::as_folder(path, so_far)?;
        let xml = folder.join("modelDescription.xml");
        ensure!(xml.is_file(), "it has no modelDescription.xml at its root");
        let description = read_xml(&xml).and_then(|xml| match ModelDescription::from_xml(&xml) {
            Err(error @ model_description::Error::Version(_)) => {
                Err(Unsupported(error.to_string()).into())
            }
            other => Ok(other?),
        });
        Ok(Self::new(description.context("modelDescription.xml")?, folder, unpacked))
    }

    pub(crate) fn new(
        description: ModelDescription,
        folder: PathBuf,
        unpacked: Option<TempDir>,
    ) -> Self {
        let is_stepped = description.co_simulation.is_some();
        Self {
            names: Names::of(&description),
            names_in_messages: names::in_messages(&description).into(),
            interface_type: if is_stepped {
                InterfaceType::CoSimulation
            } else {
                InterfaceType::ModelExchange
            },
            description,
            folder,
            libraries: Libraries::default(),
            assembly: None,
            unpacked,
        }
    }

    /// Chooses the interface to run it by, which it must have.
    pub fn with_interface(self, interface_type: InterfaceType) -> Result<Self> {
        let chosen = Self { interface_type, libraries: Libraries::default(), ..self };
        chosen.interface()?;
        Ok(chosen)
    }

    /// The interface that it runs by.
    pub fn interface_type(&self) -> InterfaceType {
        self.interface_type
    }

    pub(crate) fn is_exchanged(&self) -> bool {
        self.interface_type == InterfaceType::ModelExchange
    }

    pub(crate) fn can_vary_step(&self) -> bool {
        self.is_exchanged()
            || self.interface().is_ok_and(|it| it.can_handle_variable_communication_step_size)
    }

    /// The communication step that it declares.
    pub(crate) fn default_step(&self) -> Option<f64> {
        let usual = self.description.default_experiment.and_then(|it| it.step_size);
        usual.or(self.interface().ok()?.fixed_internal_step_size).filter(|&step| step > 0.0)
    }

    pub(crate) fn span(&self, experiment: Experiment) -> f64 {
        experiment.span(self.description.default_experiment.unwrap_or_default())
    }

    /// Whether its folder is a temporary one, which no user changes.
    pub(crate) fn is_private(&self) -> bool {
        self.unpacked.is_some()
    }

    /// The content of modelDescription.xml.
    pub fn description(&self) -> &ModelDescription {
        &self.description
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&Variable> {
        Some(&self.description.model_variables[*self.names.by_name.get(name)?])
    }

    pub(crate) fn variable_at(&self, reference: u32) -> Option<&Variable> {
        Some(&self.description.model_variables[*self.names.by_reference.get(&reference)?])
    }

    /// Where the FMU's files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The capabilities of the interface that it runs by.
    pub fn interface(&self) -> Result<&Interface> {
        let ModelDescription { co_simulation, model_exchange, .. } = &self.description;
        let (chosen, lack) = match self.interface_type {
            _ if self.description.interface().is_none() => (
                &None,
                "Co-Simulation or Model Exchange interface, and Scheduled Execution is not supported",
            ),
            InterfaceType::CoSimulation => (co_simulation, "Co-Simulation interface"),
            InterfaceType::ModelExchange => (model_exchange, "Model Exchange interface"),
        };
        Ok(chosen.as_ref().ok_or_else(|| Unsupported(format!("this FMU has no {lack}")))?)
    }

    /// The platforms that the FMU has a folder for, such as `x86_64-linux`.
    pub fn platforms(&self) -> Vec<String> {
        if let Some(assembly) = &self.assembly {
            let mut shared =
                assembly.components().first().map_or(Vec::new(), |it| it.1.platforms());
            for (_, fmu) in assembly.components() {
                shared.retain(|platform| fmu.platforms().contains(platform));
            }
            return shared;
        }
        let folders = platform::entries(&self.folder.join("binaries"));
        folders.iter().filter_map(|it| Some(it.file_name()?.to_string_lossy().into())).collect()
    }

    /// The FMUs of a system, each with its name. A single FMU has none.
    pub fn components(&self) -> Vec<(&str, &Self)> {
        self.assembly.as_ref().map_or(Vec::new(), |assembly| assembly.components())
    }

    /// Fails with the reason if the harness can't run this FMU, or a component, here.
    pub(crate) fn require_libraries(&self) -> Result<()> {
        if self.assembly.is_none() {
            return self.library_path().map(drop);
        }
        let require =
            |(name, fmu): (_, &Self)| fmu.require_libraries().with_context(|| in_component(name));
        self.components().into_iter().try_for_each(require)
    }

    pub(crate) fn library_path(&self) -> Result<PathBuf> {
        let identifier = &self.interface()?.model_identifier;
        let mut variables = self.description.model_variables.iter();
        if let Some(clock) = variables.find(|it| it.variable_type == VariableType::Clock) {
            let reason =
                format!("this FMU has the clock {}, and clocks are not supported", clock.name);
            return Err(Unsupported(reason).into());
        }
        ensure!(!identifier.contains(['/', '\\']), "modelIdentifier {identifier:?} is a path");
        #[cfg(feature = "full")]
        if let Some(sources) = self.sources_to_compile()? {
            return sources.compiled().context("can't compile its sources");
        }
        let (suitable, platforms) =
            (platform::suitable(self.description.is_fmi2()), self.platforms());
        let platform = suitable.iter().find(|it| platforms.contains(it)).ok_or_else(|| {
            let wanted = &suitable[suitable.len() - 1];
            Unsupported(format!("this FMU has no binary for {wanted}, only for {platforms:?}"))
        })?;
        Ok(self.library_for(platform, identifier))
    }

    fn library_for(&self, platform: &str, identifier: &str) -> PathBuf {
        self.folder.join("binaries").join(platform).join(platform::library_name(identifier))
    }

    #[cfg(feature = "full")]
    fn sources_to_compile(&self) -> Result<Option<super::compilation::Sources>> {
        let interface = self.interface()?;
        let has_library =
            |platform: &String| self.library_for(platform, &interface.model_identifier).is_file();
        if platform::suitable(self.description.is_fmi2()).iter().any(has_library) {
            return Ok(None);
        }
        super::compilation::Sources::find(&self.folder, interface)
            .context("in sources/buildDescription.xml")
    }

    /// Whether it, or a component, has no library for this machine, but sources that are compiled instead.
    #[cfg(feature = "full")]
    pub fn runs_from_sources(&self) -> bool {
        match self.assembly {
            Some(_) => self.components().iter().any(|it| it.1.runs_from_sources()),
            None => matches!(self.sources_to_compile(), Ok(Some(_))),
        }
    }

    /// The oldest glibc that its libraries for Linux load on, if it has any.
    pub fn oldest_glibc(&self) -> Option<Glibc> {
        let own = platform::entries(&self.folder.join("binaries"))
            .into_iter()
            .filter_map(|it| platform::glibc_for(&it));
        own.chain(self.components().iter().filter_map(|it| it.1.oldest_glibc())).max()
    }

    /// The library, or a copy of it.
    pub(crate) fn binary(&self, copy: usize) -> Result<Binary<'_>> {
        let name =
            |path: &Path| path.strip_prefix(&self.folder).unwrap_or(path).display().to_string();
        let path = || {
            let path = self.library_path()?;
            ensure!(path.is_file(), "this FMU lacks its library {}", name(&path));
            Ok(path)
        };
        let load = |path: &Path| {
            Api::load(path, self.description.is_fmi2())
                .map_err(|error| platform::explain(error, path))
                .with_context(|| format!("can't load {}", name(path)))
        };
        let is_solitary = self.interface()?.can_be_instantiated_only_once_per_process;
        Ok(Binary {
            api: self.libraries.get(copy, is_solitary, path, load)?,
            token: &self.description.instantiation_token,
            folder: &self.folder,
            is_exchanged: self.is_exchanged(),
            names_in_messages: self.names_in_messages.clone(),
        })
    }

    pub(crate) fn unload_unused_copies(&self) {
        self.libraries.unload_unused_copies();
        self.components().iter().for_each(|it| it.1.unload_unused_copies());
    }

    /// Later instances then get libraries that are loaded anew.
    pub(crate) fn unload(&self) {
        self.libraries.unload();
        self.components().iter().for_each(|it| it.1.unload());
    }
}
