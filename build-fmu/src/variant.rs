//! The kinds of archive that one plant can be built into.

use crate::plant::Layout;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Version {
    /// FMI 2.0: NAME-fmi2.fmu
    #[value(name = "2", alias = "2.0")]
    Two,
    /// FMI 3.0
    #[value(name = "3", alias = "3.0")]
    Three,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    /// Co-Simulation, in which the FMU integrates
    #[value(name = "cs")]
    CoSimulation,
    /// Model Exchange, in which the importer does: NAME-me.fmu
    #[value(name = "me")]
    ModelExchange,
}

/// An archive has one interface, since some masters would choose between two without a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variant {
    pub version: Version,
    pub interface: Interface,
    pub layout: Layout,
}

impl Variant {
    /// Each combination once. FMI 2 has no arrays, so it takes scalars whatever the layout.
    pub fn all(versions: &[Version], interfaces: &[Interface], layouts: &[Layout]) -> Vec<Self> {
        let mut variants = Vec::new();
        for &version in versions {
            for &interface in interfaces {
                for &layout in layouts {
                    let layout = if version == Version::Two { Layout::Scalars } else { layout };
                    let variant = Self { version, interface, layout };
                    if !variants.contains(&variant) {
                        variants.push(variant);
                    }
                }
            }
        }
        variants
    }

    pub fn file_name(self, model: &str, is_audit: bool) -> String {
        let layout = if self.layout == Layout::Arrays { "-arrays" } else { "" };
        let version = if self.version == Version::Two { "-fmi2" } else { "" };
        let interface = if self.interface == Interface::ModelExchange { "-me" } else { "" };
        let audit = if is_audit { "-audit" } else { "" };
        format!("{model}{layout}{version}{interface}{audit}.fmu")
    }

    pub fn title(self) -> String {
        let version = if self.version == Version::Two { "2.0" } else { "3.0" };
        match self.interface {
            Interface::CoSimulation => format!("FMI {version} Co-Simulation"),
            Interface::ModelExchange => format!("FMI {version} Model Exchange"),
        }
    }

    /// The folder under `binaries/`, given the name that FMI 3 has for the platform.
    pub fn platform_folder(self, platform: &str) -> &str {
        match (self.version, platform) {
            (Version::Two, "x86_64-linux") => "linux64",
            (Version::Two, "x86-linux") => "linux32",
            (Version::Two, "x86_64-windows") => "win64",
            (Version::Two, "x86-windows") => "win32",
            (Version::Two, "x86_64-darwin") => "darwin64",
            _ => platform,
        }
    }
}
