//! The derive macro of `fmu-runtime`, which re-exports and documents it.
#![forbid(unsafe_code)]

mod assembly;
mod expand;
mod field;
mod generics;
mod modes;

/// Declares each field of a struct as a variable.
#[proc_macro_derive(
    Variables,
    attributes(
        input, parameter, tunable, calculated, output, constant, local, internal, algebraic, group,
        part
    )
)]
pub fn derive_variables(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    let expanded = match &input.data {
        syn::Data::Enum(data) => modes::variables(&input, data),
        _ => expand::variables(&input),
    };
    expanded.unwrap_or_else(|error| expand::refusal(&input, error)).into()
}

/// Its input in the build that `build-fmu` asks for the description, and nothing in any other.
#[doc(hidden)]
#[proc_macro]
pub fn if_describing(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    if std::env::var_os("FMU_RUNTIME_DESCRIBE").is_some() { input } else { Default::default() }
}
