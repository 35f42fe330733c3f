//! The derive macro of `fmu-runtime`, which re-exports and documents it.
#![forbid(unsafe_code)]

mod assembly;
mod expand;
mod field;

/// Declares each field of a struct as a variable.
#[proc_macro_derive(
    Variables,
    attributes(
        input, parameter, tunable, calculated, output, constant, local, internal, group, part
    )
)]
pub fn derive_variables(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    expand::variables(&input).unwrap_or_else(|error| expand::refusal(&input, error)).into()
}
