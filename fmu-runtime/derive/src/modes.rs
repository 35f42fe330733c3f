//! An enum as the type of a variable.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, DeriveInput, Error, Result};

pub fn variables(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let name = &input.ident;
    if let Some(variant) =
        data.variants.iter().find(|it| !it.fields.is_empty() || it.discriminant.is_some())
    {
        return Err(Error::new_spanned(
            variant,
            "a mode is a plain name; they are numbered in order, from 0",
        ));
    }
    let variants: Vec<_> = data.variants.iter().map(|it| &it.ident).collect();
    let (Some((last, others)), true) = (variants.split_last(), input.generics.params.is_empty())
    else {
        return Err(Error::new(
            name.span(),
            "an enum of modes has at least one, and no parameters",
        ));
    };
    let (first, names, numbers) =
        (variants[0], variants.iter().map(ToString::to_string), (0..).map(f64::from));
    Ok(quote! {
        #[automatically_derived]
        impl<T: ::fmu_runtime::Real> ::fmu_runtime::Variables<T> for #name {
            const LEN: usize = 1;
            const MODES: &'static [&'static str] = &[#(#names),*];

            #[inline]
            fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self {
                #[allow(unused_variables)]
                let number = value(first);
                #(if !<bool as ::fmu_runtime::Variables<T>>::from_fn(0, &|_| number - #numbers) {
                    return Self::#others;
                })*
                Self::#last
            }

            #[inline]
            fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
                visit(first, T::from(*self as u32 as f64));
            }

            #[inline]
            fn set(&mut self, _: usize, value: T) {
                *self = <Self as ::fmu_runtime::Variables<T>>::from_fn(0, &|_| value);
            }
        }

        #[automatically_derived]
        impl Default for #name {
            fn default() -> Self {
                Self::#first
            }
        }

        #[automatically_derived]
        impl PartialEq for #name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                *self as u32 == *other as u32
            }
        }

        #[automatically_derived]
        impl Copy for #name {}

        #[automatically_derived]
        impl Clone for #name {
            fn clone(&self) -> Self {
                *self
            }
        }
    })
}
