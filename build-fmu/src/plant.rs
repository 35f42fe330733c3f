//! Finds the plants of a Cargo workspace, and their `[package.metadata.fmu]`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};
use serde::Deserialize;

/// How arrays appear in the description.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// One variable for each element, which every importer can drive: NAME.fmu
    Scalars,
    /// One variable with dimensions for each array: NAME-arrays.fmu
    Arrays,
}

/// `[package.metadata.fmu]`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub layouts: Vec<Layout>,
    /// Groups of variables to publish as terminals.
    pub terminals: Vec<String>,
    /// The variables that the sample run records. By default, the outputs.
    pub plot: Vec<String>,
    pub sample: Vec<InputChange>,
}

/// Inputs that the sample run sets at a time, and then holds.
#[derive(Deserialize)]
pub struct InputChange {
    pub time: f64,
    #[serde(flatten)]
    pub inputs: BTreeMap<String, serde_json::Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { layouts: vec![Layout::Scalars], terminals: vec![], plot: vec![], sample: vec![] }
    }
}

pub struct Plant<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub settings: Settings,
}

pub struct Workspace(Metadata);

impl Workspace {
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        let mut command = MetadataCommand::new();
        if let Some(manifest) = manifest {
            command.manifest_path(manifest);
        }
        Ok(Self(command.exec()?))
    }

    pub fn root(&self) -> &Path {
        self.0.workspace_root.as_std_path()
    }

    pub fn target_directory(&self) -> &Path {
        self.0.target_directory.as_std_path()
    }

    /// Every package, in the workspace or not, that could hold an `export!`.
    pub fn users_of_the_runtime(&self) -> impl Iterator<Item = &Package> {
        self.0.packages.iter().filter(|package| uses_the_runtime(package))
    }

    /// The named plants, or else those that a plain `cargo build` would build here.
    pub fn plants(&self, names: &[String]) -> Result<Vec<Plant<'_>>> {
        let mut packages = self.0.workspace_packages();
        packages.retain(|package| is_plant(package));
        let known: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
        for name in names {
            ensure!(known.contains(&name.as_str()), "no plant {name:?} here; there are {known:?}");
        }
        packages.retain(|package| match names {
            [] => self.0.workspace_default_members.contains(&package.id),
            _ => names.contains(&package.name),
        });
        ensure!(
            !packages.is_empty(),
            "no plant here: a plant is a cdylib that depends on fmu-runtime, such as \
             `build-fmu new NAME` makes"
        );
        packages.into_iter().map(|package| self.plant(package)).collect()
    }

    fn plant<'a>(&'a self, package: &'a Package) -> Result<Plant<'a>> {
        let settings = Option::<Settings>::deserialize(&package.metadata["fmu"])
            .with_context(|| format!("[package.metadata.fmu] in {}", package.manifest_path))?;
        Ok(Plant { workspace: self, package, settings: settings.unwrap_or_default() })
    }
}

impl Plant<'_> {
    pub fn folder(&self) -> &Path {
        self.package.manifest_path.parent().expect("a manifest is in a folder").as_std_path()
    }

    /// Each crate that the plant's library may hold code from, by name and version.
    pub fn linked_crates(&self) -> Vec<&Package> {
        let metadata = &self.workspace.0;
        let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
        let (mut found, mut pending) = (BTreeMap::new(), vec![&self.package.id]);
        while let Some(id) = pending.pop() {
            for dependency in
                nodes.clone().filter(|node| node.id == *id).flat_map(|node| &node.deps)
            {
                let package = &metadata[&dependency.pkg];
                let linked =
                    dependency.dep_kinds.iter().any(|it| it.kind == DependencyKind::Normal)
                        && !package.targets.iter().any(|target| target.is_proc_macro());
                if linked && found.insert((&package.name, &package.version), package).is_none() {
                    pending.push(&dependency.pkg);
                }
            }
        }
        found.into_values().collect()
    }
}

fn is_plant(package: &Package) -> bool {
    package.targets.iter().any(|target| target.is_cdylib()) && uses_the_runtime(package)
}

fn uses_the_runtime(package: &Package) -> bool {
    package.dependencies.iter().any(|dependency| dependency.name == "fmu-runtime")
}

/// The name of the package's library crate, as `CARGO_CRATE_NAME` has it.
pub fn library_name(package: &Package) -> String {
    let library = package.targets.iter().find(|it| it.is_cdylib() || it.is_rlib() || it.is_lib());
    library.map_or(&*package.name, |target| &target.name).replace('-', "_")
}
