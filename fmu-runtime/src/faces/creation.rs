//! Making and freeing an instance, for every interface.

use std::path::PathBuf;
use std::ptr::null_mut;

use super::guard::{contain, silence_panics};
use super::pointers::text;
use super::types::{Handle, Text};
use crate::backend::{Host, Interface, Origin};
use crate::driver::Handover;
use crate::ensure;
use crate::error::{Error, Result};
use crate::export::Export;
use crate::instance::Instance;
use crate::log::{Category, Log};

/// What an importer asks for.
pub struct Request {
    pub name: Text,
    pub token: Text,
    pub resources: PathBuf,
    pub interface: Interface,
    pub handover: Handover,
}

/// A new instance, or NULL with the reason in the log.
pub unsafe fn instantiate(
    function: &str,
    log: Log,
    request: impl FnOnce() -> Result<Request>,
) -> Handle {
    silence_panics();
    let instance = contain(|| {
        let Request { name, token, resources, interface, handover } = request()?;
        ensure!(!unsafe { text(name, "instanceName") }?.trim().is_empty(), "instanceName is blank");
        let export = export_for(&unsafe { text(token, "instantiationToken") }?, interface)?;
        let origin = Origin { package: export.package, interface, resources };
        Instance::new(export, origin, Host::new(log.clone(), handover))
    });
    match instance {
        Ok(instance) => Box::into_raw(Box::new(instance)).cast(),
        Err(error) => {
            log.write(Category::Errors, format_args!("{function}: {error}"));
            null_mut()
        }
    }
}

/// One library serves both interfaces, and the token tells which archive it came in.
fn export_for(token: &str, interface: Interface) -> Result<&'static Export> {
    let with_token = |interface| Export::all().find(|export| export.token(interface) == token);
    with_token(interface).ok_or_else(|| {
        let interfaces = [Interface::CoSimulation, Interface::ModelExchange];
        if let Some(other) = interfaces.into_iter().find(|&it| with_token(it).is_some()) {
            return Error::new(format_args!("this FMU is for {other} only"));
        }
        let expected: Vec<_> = Export::all().map(|export| export.token(interface)).collect();
        let expected = expected.join(" or ");
        Error::new(format_args!("instantiationToken is {token:?}, but must be {expected}"))
    })
}

pub unsafe fn free(instance: Handle) {
    if !instance.is_null() {
        // A model's destructor may panic, and there is no status to report that with.
        let _ = contain(|| {
            drop(unsafe { Box::from_raw(instance.cast::<Instance>()) });
            Ok(())
        });
    }
}
