//! How the C entry points find a plant.
//!
//! The entry points live in this crate and each plant adds itself to a list when it is loaded. Several
//! plants can therefore be linked into one program without their `fmi3` symbols clashing.

use std::path::PathBuf;

use crate::backend::{Backend, Origin};
use crate::catalog::reference_of;
use crate::error::Result;

/// A plant, and what its Cargo.toml says about it.
#[allow(missing_docs)]
pub struct Export {
    pub package: &'static str,
    pub description: &'static str,
    pub authors: &'static str,
    pub version: &'static str,
    pub license: &'static str,
    /// The token of a model that came with one.
    pub own_token: Option<&'static str>,
    /// Makes the model with its start values.
    pub create: fn(&Origin) -> Result<Box<dyn Backend>>,
}

inventory::collect!(Export);

impl Export {
    /// Every plant in this library or program.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter.into_iter()
    }

    /// The model, with the data that it was built with.
    pub(crate) fn built_in(&self) -> Result<Box<dyn Backend>> {
        (self.create)(&Origin { package: self.package, resources: PathBuf::new() })
    }

    pub(crate) fn model_name(&self) -> &'static str {
        self.package.strip_prefix("fmu-").unwrap_or(self.package)
    }

    /// Follows from the name alone, so a rig that has it built in works with later versions.
    pub(crate) fn token(&self) -> String {
        let name = self.model_name();
        self.own_token.map_or_else(|| format!("{{{name}-{:08x}}}", reference_of(name)), Into::into)
    }
}

/// Makes this crate's library an FMU of the given [`Plant`](crate::Plant). The model takes the
/// package's name, less any `fmu-` in front.
#[macro_export]
macro_rules! export {
    ($plant:ident) => {
        $crate::__register!(
            $crate::__private::Equations::<
                $crate::__private::WholeOf<$plant<$crate::__private::Watched>>,
                $crate::__private::WholeOf<$plant<$crate::__private::Slope>>,
                $crate::__private::WholeOf<$plant<$crate::__private::Trace>>,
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
                create: $create,
            }
        }
    };
}
