//! The functions that the standard wants present, for features that these FMUs lack.

use crate::error::Rule;
use crate::error::{Error, Result, demand};

pub fn refuse(lack: &str) -> Result {
    Err(Error::new(format_args!("not supported: this FMU has no {lack}"))
        .breaking(Rule::Unsupported))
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
            instance: $crate::abi::types::Handle $(, _: $ignored)*
        ) -> $crate::abi::types::Status {
            let (call, work) = ($crate::instance::Call::Anytime, $crate::abi::stubs::refuse);
            unsafe { $crate::abi::guard::guard(instance, stringify!($name), call, |_| work($lack)) }
        }
    )*)*};
}

/// Defines functions that take only an empty list of value references, which comes before the
/// arguments that are given here.
macro_rules! if_empty {
    ($($call:ident $lack:literal { $($name:ident($($ignored:ty),*);)* })*) => {$($(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            instance: $crate::abi::types::Handle,
            _: $crate::abi::types::References,
            count: usize
            $(, _: $ignored)*
        ) -> $crate::abi::types::Status {
            let call = $crate::instance::Call::$call;
            let work = |_: &mut _| $crate::abi::stubs::accept_if_empty(count, $lack);
            unsafe { $crate::abi::guard::guard(instance, stringify!($name), call, work) }
        }
    )*)*};
}

pub(super) use {if_empty, refused};
