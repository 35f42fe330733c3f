//! Lists a struct's parts for the runtime.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Ident, Result, TypeParam};

use crate::field::Field;

pub fn of(name: &Ident, parameter: &TypeParam, fields: &[Field]) -> Result<TokenStream> {
    let (t, bounds) = (&parameter.ident, &parameter.bounds);
    let header = quote! {
        #[automatically_derived]
        impl<#t: ::fmu_runtime::Real + #bounds> ::fmu_runtime::__private::Assembly for #name<#t>
    };
    let in_each_type = ["Switching", "Dual", "Interval", "Tagged", "Trace"].map(|number| {
        let (alias, number) = (format_ident!("In{number}"), format_ident!("{number}"));
        let private = quote!(::fmu_runtime::__private);
        quote!(type #alias = #private::FlattenedOf<#name<#private::#number>>;)
    });
    let numbers = quote!(type Number = #t; #(#in_each_type)*);
    let parts: Vec<_> = fields.iter().filter(|field| field.is_part()).collect();
    if parts.is_empty() {
        return Ok(quote! {
            #header {
                #numbers
                type Flattened = Self;
                type PartStates = ();
                type PartOutputs = ();
            }
        });
    }
    if bounds.is_empty() {
        let message = format!("a plant with parts is declared as `{name}<{t}: Real = f64>`");
        return Err(Error::new(t.span(), message));
    }

    let (count, indices) = (parts.len(), 0..parts.len());
    let idents: Vec<_> = parts.iter().map(|part| &part.ident).collect();
    let names = parts
        .iter()
        .map(|part| if part.name.is_empty() { part.ident.to_string() } else { part.name.clone() });
    let held = |part: &&Field| {
        let ty = &part.ty;
        quote!(<#ty as ::fmu_runtime::__private::WithParts>)
    };
    let held: Vec<_> = parts.iter().map(held).collect();
    let groups: Vec<_> = parts.iter().map(|part| group_like(part)).collect();
    Ok(quote! {
        #[allow(missing_docs)]
        const _: () = {
            #[derive(::fmu_runtime::Variables)]
            pub struct __PartStates<#t: #bounds> { #(#groups #idents: #held::State),* }

            #[derive(::fmu_runtime::Variables)]
            pub struct __PartOutputs<#t: #bounds> { #(#groups #idents: #held::Outputs),* }

            #header {
                #numbers
                type Flattened = ::fmu_runtime::__private::Flattened<Self>;
                type PartStates = __PartStates<#t>;
                type PartOutputs = __PartOutputs<#t>;

                const PART_COUNT: usize = #count;
                const INNER_STEP_OF_PARTS: f64 = f64::INFINITY #(.min(#held::LONGEST_INNER_STEP))*;

                #[inline]
                fn part(
                    &mut self,
                    index: usize,
                ) -> (&'static str, &mut dyn ::fmu_runtime::__private::AnyPart<#t>) {
                    match index {
                        #(#indices => (#names, &mut self.#idents),)*
                        _ => unreachable!(),
                    }
                }

                #[inline]
                fn load_parts(&mut self, states: &__PartStates<#t>, time: #t) {
                    #(#held::load(&mut self.#idents, &states.#idents, time);)*
                }

                #[inline]
                fn part_states(&self) -> __PartStates<#t> {
                    __PartStates { #(#idents: #held::all_states(&self.#idents)),* }
                }

                #[inline]
                fn part_rates(&self) -> __PartStates<#t> {
                    __PartStates { #(#idents: #held::all_rates(&self.#idents)),* }
                }

                #[inline]
                fn part_outputs(&self) -> __PartOutputs<#t> {
                    __PartOutputs { #(#idents: #held::all_outputs(&self.#idents)),* }
                }
            }
        };
    })
}

/// The attributes of a group that names and describes its members as the part does.
fn group_like(part: &Field) -> TokenStream {
    let Field { name, description, salt, .. } = part;
    let name = if name.is_empty() { quote!(flatten) } else { quote!(name = #name) };
    let qualifies = part.qualifies.then(|| quote!(qualifies));
    quote! {
        #[doc = #description]
        #[group(#name, salt = #salt, #qualifies)]
    }
}
