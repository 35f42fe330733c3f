//! Making and freeing an instance, for every interface.

use std::path::PathBuf;
use std::ptr::null_mut;

use super::guard::{contain, silence_panics};
use super::pointers::text;
use super::types::{Handle, Text};
use crate::audit::{CREATE_MODEL, CreationRecorder, Recorder};
use crate::driver::EventHandling;
use crate::error::Rule;
use crate::error::{Error, Result, demand};
use crate::instance::Instance;
use crate::instance::backend::{Host, Interface, Origin};
use crate::instance::export::Export;
use crate::instance::log::{Category, Log};

/// What an importer asks for.
pub struct Request {
    pub name: Text,
    pub token: Text,
    /// The resource path or location as it was given, and the folder that it names.
    pub location: Text,
    pub resources: PathBuf,
    pub interface: Interface,
    pub event_handling: EventHandling,
}

/// A new instance, or NULL with the reason in the log.
pub unsafe fn instantiate(
    function: &'static str,
    log: Log,
    request: impl FnOnce() -> Result<Request>,
) -> Handle {
    silence_panics();
    let mut recorder = CreationRecorder::new(function, &log);
    let instance = contain(|| {
        let Request { name, token, location, resources, interface, event_handling } = request()?;
        recorder.asked_for(unsafe { text(location, "") }.ok().as_deref(), &resources)?;
        demand!(
            Instantiation,
            !unsafe { text(name, "instanceName") }?.trim().is_empty(),
            "instanceName is blank"
        );
        let export = export_for(&unsafe { text(token, "instantiationToken") }?, interface)
            .map_err(|error| error.breaking(Rule::Instantiation))?;
        let origin = Origin { package: export.package, interface, resources };
        let instance = Box::new(Instance::new(
            export,
            origin,
            CREATE_MODEL,
            Host::new(log.clone(), event_handling),
        )?);
        recorder.made(&instance)?;
        Ok(instance)
    });
    match instance {
        Ok(instance) => Box::into_raw(instance).cast(),
        Err(error) => {
            recorder.refused(&error);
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

pub unsafe fn free(function: &'static str, instance: Handle) {
    if !instance.is_null()
        && let Some(recorder) = Recorder::of(instance.addr(), function)
    {
        // A model's destructor may panic, and there is no status to report that with.
        let _ = contain(|| {
            let instance = unsafe { Box::from_raw(instance.cast::<Instance>()) };
            recorder.frees(&instance);
            Ok(())
        });
    }
}
