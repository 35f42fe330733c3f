//! The two builds of each plant: one that describes it, and one for each platform that ships.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use test_harness::Glibc;

use crate::cargo::{Build, Purpose};
use crate::describer::Describer;
use crate::plant::Layout;
use crate::start_values::{self, StartValue};
use crate::target::Target;
use crate::variant::Interface;
use crate::{old_glibc, progress};

pub struct Shipped {
    pub platform: String,
    pub extension: &'static str,
    pub library: Vec<u8>,
}

/// Builds each plant so that it can describe itself, and settles the build's start values.
pub fn describers(build: &mut Build, start_values: &[StartValue]) -> Result<Vec<Describer>> {
    progress::say("Describing", &progress::names(build.plants));
    let run = |build: &Build| -> Result<Vec<Describer>> {
        let paths = build.run(&Target::host()?, Purpose::Describing)?;
        build
            .plants
            .iter()
            .zip(paths)
            .map(|(plant, path)| Describer::load(&path, plant.package))
            .collect()
    };
    let describers = run(build)?;
    if start_values.is_empty() {
        return Ok(describers);
    }
    let resolve = |describer: &Describer| {
        let scalars = describer.describe(Interface::CoSimulation, Layout::Scalars)?;
        start_values::resolve(start_values, &scalars.description)
    };
    build.start_values = describers.iter().map(resolve).collect::<Result<_>>()?;
    start_values::refuse_unused(start_values)?;
    run(build)
}

/// For each plant, its library for each target.
pub fn shipped(build: &Build, targets: &[Target]) -> Result<Vec<Vec<Shipped>>> {
    let mut shipped: Vec<_> = build.plants.iter().map(|_| Vec::new()).collect();
    for target in targets {
        progress::say(
            "Optimising",
            &format!("{} for {}", progress::names(build.plants), target.platform),
        );
        let paths: Vec<PathBuf> = build.run(target, Purpose::Shipping)?;
        for ((libraries, path), plant) in shipped.iter_mut().zip(paths).zip(build.plants) {
            let (platform, extension) = (target.platform.clone(), target.library_extension());
            let mut library = fs::read(path)?;
            if target.links_to_own_glibc() {
                old_glibc::untie(&mut library)?;
            }
            if let Some((glibc, symbols)) =
                Glibc::needed_by(&library).filter(|it| it.0 > Glibc::OLDEST)
            {
                eprintln!(
                    "warning: {} needs glibc {glibc} or later, for {}; with --target it needs only {}",
                    plant.package.name,
                    symbols.join(", "),
                    Glibc::OLDEST
                );
            }
            libraries.push(Shipped { platform, extension, library });
        }
    }
    Ok(shipped)
}
