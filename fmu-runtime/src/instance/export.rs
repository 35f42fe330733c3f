//! How the C entry points find a plant.
//!
//! The entry points live in this crate and each plant adds itself to a list when it is loaded. Several
//! plants can therefore be linked into one program without their `fmi3` symbols clashing.

use model_description::{Causality, Variability};
use rustc_hash::FxHashMap;

use crate::ensure;
use crate::error::{Error, Result};
use crate::instance::backend::{Backend, Host, Interface, NO_EQUATIONS, Origin};
use crate::instance::catalog::{Entry, reference_of};

/// A plant, and what its Cargo.toml says about it.
#[allow(missing_docs)]
pub struct Export {
    pub package: &'static str,
    pub description: &'static str,
    pub authors: &'static str,
    pub version: &'static str,
    pub license: &'static str,
    /// The instantiation token of an `fmi-export` model, which has its own.
    pub own_token: Option<&'static str>,
    /// The parameters that `build-fmu --tunable` named, with `;` between them.
    pub made_tunable: Option<&'static str>,
    /// What `build-fmu --start-value` gave, as `REFERENCE=NUMBER` with `;` between them.
    pub start_values: Option<&'static str>,
    /// Makes the model with its start values.
    pub create: fn(&Origin) -> Result<Box<dyn Backend>>,
}

inventory::collect!(Export);

impl Export {
    /// Every plant in this library or program.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter.into_iter()
    }

    /// Checks that a new model suits the interface, and gives it the built-in start values.
    pub(crate) fn configure(
        &self,
        mut backend: Box<dyn Backend>,
        origin: &Origin,
    ) -> Result<Box<dyn Backend>> {
        ensure!(
            origin.interface == Interface::CoSimulation || backend.capabilities().has_equations,
            "it has no Model Exchange, as {NO_EQUATIONS}"
        );
        set_start_values(&mut *backend, self.start_values.unwrap_or_default())?;
        Ok(backend)
    }

    pub(crate) fn tunables(&self) -> impl Iterator<Item = &'static str> {
        self.made_tunable.unwrap_or_default().split_terminator(';')
    }

    /// The model's variables, as this build offers them.
    pub(crate) fn catalog(&self, backend: &dyn Backend) -> Result<Vec<Entry>> {
        let mut catalog = backend.catalog()?;
        for Entry { variable, .. } in &mut catalog {
            let is_chosen = self.tunables().any(|name| name == variable.name);
            if is_chosen && variable.causality == Causality::Parameter {
                variable.variability = Some(Variability::Tunable);
            }
        }
        Ok(catalog)
    }

    pub(crate) fn model_name(&self) -> &'static str {
        self.package.strip_prefix("fmu-").unwrap_or(self.package)
    }

    /// The instantiation token. It follows from the name alone, so a rig that has it built in works
    /// with later versions.
    pub(crate) fn token(&self, interface: Interface) -> String {
        let name = self.model_name();
        let suffix = if interface == Interface::ModelExchange { "-me" } else { "" };
        let derived = || format!("{{{name}-{:08x}{suffix}}}", reference_of(name));
        self.own_token.map_or_else(derived, Into::into)
    }
}

/// Sets values that are listed as `REFERENCE=NUMBER`, with `;` between them.
pub fn set_start_values(backend: &mut dyn Backend, list: &str) -> Result {
    if list.is_empty() {
        return Ok(());
    }
    let catalog = backend.catalog()?;
    let slots =
        catalog.iter().flat_map(|entry| entry.element_references().into_iter().zip(entry.slots()));
    let slots: FxHashMap<_, _> = slots.collect();
    for item in list.split(';') {
        let parse = |(reference, value): (&str, &str)| {
            Some((*slots.get(&reference.parse().ok()?)?, value.parse().ok()?))
        };
        let (slot, value) = item
            .split_once('=')
            .and_then(parse)
            .ok_or_else(|| Error::new("a built-in start value is not the plant's"))?;
        backend.write(&Host::silent(), &[slot as u32], &[value])?;
    }
    backend.retune()
}

/// Makes this crate's library an FMU of the given [`Plant`](crate::Plant). The model takes the
/// package's name, less any `fmu-` in front. Const parameters follow the name: `export!(Pack<96>)`.
#[macro_export]
macro_rules! export {
    ($plant:ident $(<$($length:tt),+>)?) => {
        $crate::__register!(
            $crate::__private::PlantBackend::<
                $plant<f64 $($(, $length)+)?>,
                { option_env!("FMU_RUNTIME_DESCRIBE").is_some() },
            >::create,
            None
        );
    };
}

/// Makes this crate's library an FMU of a `#[derive(FmuModel)]` type, in place of
/// `fmi_export::export_fmu!`. If the type is `Clone`, the FMU can roll back.
#[cfg(feature = "fmi-export")]
#[macro_export]
macro_rules! export_fmu {
    ($model:ty) => {
        $crate::__register!(
            |origin| {
                #[allow(unused_imports)]
                use $crate::__private::fmi_export::{Cloner, Foreign, NotClone};
                Foreign::<$model>::create(origin, Cloner::<$model>::CLONE)
            },
            Some(<$model as $crate::__private::fmi_export::Model>::INSTANTIATION_TOKEN)
        );
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($create:expr, $token:expr) => {
        $crate::__private::inventory::submit! {
            $crate::__private::Export {
                package: env!("CARGO_PKG_NAME"),
                description: env!("CARGO_PKG_DESCRIPTION"),
                authors: env!("CARGO_PKG_AUTHORS"),
                version: env!("CARGO_PKG_VERSION"),
                license: env!("CARGO_PKG_LICENSE"),
                own_token: $token,
                made_tunable: option_env!("FMU_RUNTIME_TUNABLE"),
                start_values: option_env!(concat!("FMU_RUNTIME_START_VALUES_", env!("CARGO_CRATE_NAME"))),
                create: $create,
            }
        }
        $crate::__private::if_describing! {
            const _: () = {
                #[unsafe(export_name = concat!("fmuRuntimeDescriber_", env!("CARGO_CRATE_NAME")))]
                static DESCRIBER: $crate::__private::Describer = $crate::__private::DESCRIBER;
            };
        }
        // Cargo compiles a crate again when a variable that it reads has changed. Without the second,
        // it would mistake two plants of one name for each other if they share a target folder.
        const _: [Option<&str>; 2] = [
            option_env!("FMU_RUNTIME_DESCRIBE"),
            option_env!(concat!("FMU_RUNTIME_MANIFEST_", env!("CARGO_CRATE_NAME"))),
        ];
    };
}
