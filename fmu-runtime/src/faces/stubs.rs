//! The functions that the standard wants present, for features that these FMUs lack.

use crate::duty::Duty;
use crate::error::{Error, Result, demand};

pub fn refuse(lack: &str) -> Result {
    Err(Error::new(format_args!("not supported: this FMU has no {lack}"))
        .breaking(Duty::Unsupported))
}

/// Importers call the accessors of every type, with empty lists for the types not in use.
pub fn accept_if_empty(count: usize, lack: &str) -> Result {
    demand!(
        WrongType,
        count == 0,
        "this FMU has no {lack}, but the count of value references is {count}"
    );
    Ok(())
}

/// Defines functions that always fail, given what is lacking and their arguments' types.
macro_rules! refused {
    ($($lack:literal { $($name:ident($($ignored:ty),*);)* })*) => {$($(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            instance: $crate::faces::types::Handle $(, _: $ignored)*
        ) -> $crate::faces::types::Status {
            let (call, work) = ($crate::instance::Call::Anytime, $crate::faces::stubs::refuse);
            unsafe { $crate::faces::guard::guard(instance, stringify!($name), call, |_| work($lack)) }
        }
    )*)*};
}

/// Defines functions that take only an empty list of value references, which comes before the
/// arguments that are given here.
macro_rules! if_empty {
    ($($call:ident $lack:literal { $($name:ident($($ignored:ty),*);)* })*) => {$($(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            instance: $crate::faces::types::Handle,
            _: $crate::faces::types::References,
            count: usize
            $(, _: $ignored)*
        ) -> $crate::faces::types::Status {
            let call = $crate::instance::Call::$call;
            let work = |_: &mut _| $crate::faces::stubs::accept_if_empty(count, $lack);
            unsafe { $crate::faces::guard::guard(instance, stringify!($name), call, work) }
        }
    )*)*};
}

pub(super) use {if_empty, refused};
