//! Lists a struct's parts for the runtime.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Result, Type, TypeArray};

use crate::field::Field;
use crate::generics::Generics;

pub fn of(generics: &Generics, fields: &[Field]) -> Result<TokenStream> {
    let (name, t, declared) = (generics.name, generics.t(), generics.declared());
    let (own, arguments) = (generics.in_type(t), generics.arguments(t));
    let header = quote! {
        #[automatically_derived]
        impl #declared ::fmu_runtime::__private::Assembly for #own
    };
    let in_each_type = ["Switching", "Dual", "Interval", "Tagged", "Trace"].map(|number| {
        let (alias, number) = (format_ident!("In{number}"), format_ident!("{number}"));
        let private = quote!(::fmu_runtime::__private);
        let in_number = generics.in_type(quote!(#private::#number));
        quote!(type #alias = #private::FlattenedOf<#in_number>;)
    });
    let numbers = quote!(type Number = #t; #(#in_each_type)*);
    let parts: Vec<_> = fields.iter().filter(|field| field.is_part()).collect();
    if parts.is_empty() {
        // Algebraic unknowns are found where parts are wired.
        let has_unknowns = fields.iter().any(|field| field.algebraic);
        let flattened = if has_unknowns {
            quote!(::fmu_runtime::__private::Flattened<Self>)
        } else {
            quote!(Self)
        };
        return Ok(quote! {
            #header {
                #numbers
                type Flattened = #flattened;
                type PartStates = ();
                type PartOutputs = ();
            }
        });
    }
    if generics.number.bounds.is_empty() {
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
    let [states, outputs] = [quote!(State), quote!(Outputs)]
        .map(|kind| parts.iter().map(|part| variables_of(&part.ty, &kind)).collect::<Vec<_>>());
    let of_states = parts.iter().map(|part| group_like(part, part.steady));
    let of_outputs = parts.iter().map(|part| group_like(part, false));
    Ok(quote! {
        #[allow(missing_docs)]
        const _: () = {
            #[derive(::fmu_runtime::Variables)]
            pub struct __PartStates #declared { #(#of_states #idents: #states),* }

            #[derive(::fmu_runtime::Variables)]
            pub struct __PartOutputs #declared { #(#of_outputs #idents: #outputs),* }

            #header {
                #numbers
                type Flattened = ::fmu_runtime::__private::Flattened<Self>;
                type PartStates = __PartStates #arguments;
                type PartOutputs = __PartOutputs #arguments;

                const PART_COUNT: usize = #count;
                const INNER_STEP_OF_PARTS: f64 = f64::INFINITY #(.min(#held::LONGEST_INNER_STEP))*;

                #[inline]
                fn constraints_of_parts() -> usize {
                    0 #(+ #held::constraint_count())*
                }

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
                fn load_parts(&mut self, states: &__PartStates #arguments, time: #t) {
                    #(#held::load(&mut self.#idents, &states.#idents, time);)*
                }

                #[inline]
                fn part_states(&self) -> __PartStates #arguments {
                    __PartStates { #(#idents: #held::all_states(&self.#idents)),* }
                }

                #[inline]
                fn part_rates(&self) -> __PartStates #arguments {
                    __PartStates { #(#idents: #held::all_rates(&self.#idents)),* }
                }

                #[inline]
                fn part_outputs(&self) -> __PartOutputs #arguments {
                    __PartOutputs { #(#idents: #held::all_outputs(&self.#idents)),* }
                }
            }
        };
    })
}

/// A part's state or outputs. An array is spelled out, since a long one has no `Default`.
fn variables_of(part: &Type, kind: &TokenStream) -> TokenStream {
    let Type::Array(TypeArray { elem, len, .. }) = part else {
        return quote!(<#part as ::fmu_runtime::__private::WithParts>::#kind);
    };
    let item = variables_of(elem, kind);
    quote!([#item; #len])
}

/// The attributes of a group that names and describes its members as the part does.
fn group_like(part: &Field, is_steady: bool) -> TokenStream {
    let Field { name, description, salt, .. } = part;
    let name = if name.is_empty() { quote!(flatten) } else { quote!(name = #name) };
    let (qualifies, steady) =
        (part.qualifies.then(|| quote!(qualifies,)), is_steady.then(|| quote!(steady)));
    quote! {
        #[doc = #description]
        #[group(#name, salt = #salt, #qualifies #steady)]
    }
}
