//! A struct's generic parameters: its number type, and any constants after that.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, GenericParam, Ident, Result, TypeParam};

pub struct Generics<'a> {
    pub name: &'a Ident,
    pub number: &'a TypeParam,
    constants: Vec<(&'a Ident, &'a syn::Type)>,
}

impl<'a> Generics<'a> {
    pub fn of(input: &'a DeriveInput) -> Result<Self> {
        let (name, parameters) = (&input.ident, &input.generics.params);
        let constants: Vec<_> =
            input.generics.const_params().map(|it| (&it.ident, &it.ty)).collect();
        match parameters.first() {
            Some(GenericParam::Type(number)) if parameters.len() == 1 + constants.len() => {
                Ok(Self { name, number, constants })
            }
            _ => Err(Error::new(
                name.span(),
                format!("declare this as `struct {name}<T>`, where `T` stands for f64"),
            )),
        }
    }

    pub fn t(&self) -> &'a Ident {
        &self.number.ident
    }

    pub fn has_constants(&self) -> bool {
        !self.constants.is_empty()
    }

    /// What follows `impl`.
    pub fn declared(&self) -> TokenStream {
        let (t, bounds) = (self.t(), &self.number.bounds);
        let constants = self.constants.iter().map(|(name, ty)| quote!(const #name: #ty));
        quote!(<#t: ::fmu_runtime::Real + #bounds #(, #constants)*>)
    }

    /// What follows the name of a type, for this number type.
    pub fn arguments(&self, number: impl ToTokens) -> TokenStream {
        let constants = self.constants.iter().map(|it| it.0);
        quote!(<#number #(, #constants)*>)
    }

    /// The struct's type, with this number type.
    pub fn in_type(&self, number: impl ToTokens) -> TokenStream {
        let (name, arguments) = (self.name, self.arguments(number));
        quote!(#name #arguments)
    }
}
