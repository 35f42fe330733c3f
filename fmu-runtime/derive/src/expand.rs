//! Writes the trait implementations for a struct of declared fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, Ident, Result};

use crate::assembly;
use crate::field::Field;
use crate::generics::Generics;

pub fn variables(input: &DeriveInput) -> Result<TokenStream> {
    let declared = Generics::of(input)?;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "this must be a struct or an enum"));
    };
    let (t, generics) = (declared.t(), declared.declared());
    let (own, plain) = (declared.in_type(t), declared.in_type(quote!(f64)));
    let fields = data.fields.iter().map(|field| Field::parse(field, t));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    refuse_duplicates(&fields)?;
    let assembly = assembly::of(&declared, &fields)?;

    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let traits: Vec<_> = fields.iter().map(|field| as_variables(field, t)).collect();
    let offsets: Vec<_> = (0..=fields.len())
        .map(|count| {
            let earlier = &traits[..count];
            quote!((0 #(+ #earlier::LEN)*))
        })
        .collect();
    let (len, ends) = (&offsets[fields.len()], &offsets[1..]);
    // With const parameters, a field can be checked only once those are known.
    let is_checked_late = declared.has_constants();
    let declarations = fields.iter().map(|field| {
        let (declaration, checks) =
            (declaration(field, t), is_checked_late.then(|| checks(field, &declaration(field, t))));
        quote!({ #checks #declaration })
    });
    let starts = fields.iter().map(|field| start(field, t));
    let checks = fields.iter().enumerate().filter(|_| !is_checked_late).map(|(index, field)| {
        let checks =
            checks(field, &quote!(<#plain as ::fmu_runtime::Variables<f64>>::FIELDS[#index]));
        quote_spanned!(field.ident.span()=> const _: () = { #checks };)
    });

    Ok(quote! {
        #[automatically_derived]
        #[allow(clippy::unnecessary_cast, unused_braces, unused_parens, unused_variables)]
        impl #generics ::fmu_runtime::Variables<#t> for #own {
            const LEN: usize = #len;
            const FIELDS: &'static [::fmu_runtime::__private::Field] = &[#(#declarations),*];
            const IS_PLANT: bool = {
                #[allow(unused_imports)]
                use ::fmu_runtime::__private::NotPlant as _;
                ::fmu_runtime::__private::IsPlant::<#plain>::ANSWER
            };

            #[inline(always)]
            fn from_fn(first: usize, value: &impl Fn(usize) -> #t) -> Self {
                Self { #(#idents: #traits::from_fn(first + #offsets, value)),* }
            }

            #[inline(always)]
            fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, #t)) {
                #(#traits::for_each(&self.#idents, first + #offsets, visit);)*
            }

            #[inline(always)]
            fn set(&mut self, index: usize, value: #t) {
                #(if index < #ends {
                    return #traits::set(&mut self.#idents, index - #offsets, value);
                })*
            }

            #[inline(always)]
            fn value_at(&self, index: usize) -> #t {
                #(if index < #ends {
                    return #traits::value_at(&self.#idents, index - #offsets);
                })*
                #t::from(0.0)
            }
        }

        #[automatically_derived]
        #[allow(clippy::unnecessary_cast, unused_parens)]
        impl #generics Default for #own {
            #[inline]
            fn default() -> Self {
                Self { #(#idents: #starts),* }
            }
        }

        #[automatically_derived]
        impl #generics Copy for #own {}

        #[automatically_derived]
        impl #generics Clone for #own {
            fn clone(&self) -> Self {
                *self
            }
        }

        #assembly
        #(#checks)*
    })
}

/// The error, and empty implementations that keep each use of the struct from adding its own.
pub fn refusal(input: &DeriveInput, error: Error) -> TokenStream {
    let error = error.into_compile_error();
    let Ok(declared) = Generics::of(input) else { return error };
    let (t, generics, assembly) =
        (declared.t(), declared.declared(), assembly::of(&declared, &[]).ok());
    let own = declared.in_type(t);
    quote! {
        #error
        impl #generics ::fmu_runtime::Variables<#t> for #own {
            const LEN: usize = 0;
            fn from_fn(_: usize, _: &impl Fn(usize) -> #t) -> Self { unreachable!() }
            fn for_each(&self, _: usize, _: &mut impl FnMut(usize, #t)) {}
            fn set(&mut self, _: usize, _: #t) {}
        }
        impl #generics Default for #own { fn default() -> Self { unreachable!() } }
        impl #generics Clone for #own { fn clone(&self) -> Self { unreachable!() } }
        impl #generics Copy for #own {}
        #assembly
    }
}

fn refuse_duplicates(fields: &[Field]) -> Result<()> {
    for (index, field) in fields.iter().enumerate().filter(|(_, field)| !field.name.is_empty()) {
        if let Some(first) = fields[..index].iter().find(|other| other.name == field.name) {
            let message = format!("duplicate name `{}`: `{}` has it too", field.name, first.ident);
            return Err(Error::new(field.ident.span(), message));
        }
    }
    Ok(())
}

/// Carries the span of the field's type, so that an unsupported type is reported there.
fn as_variables(field: &Field, t: &Ident) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as ::fmu_runtime::Variables<#t>>)
}

fn number_or(number: Option<&Expr>, fallback: TokenStream) -> TokenStream {
    number.map_or(fallback, |number| quote!((#number) as f64))
}

fn declaration(field: &Field, t: &Ident) -> TokenStream {
    let Field {
        name,
        description,
        start,
        nominal,
        discrete,
        wired,
        algebraic,
        whole,
        as_parameters,
        qualifies,
        ..
    } = field;
    let variables = as_variables(field, t);
    let (role, salt) = (if field.is_group() { "group" } else { &field.role }, field.salt);
    let role = format_ident!("{}{}", role[..1].to_uppercase(), role[1..]);
    let [unit, display_unit, definition] =
        [&field.unit, &field.display_unit, &field.unit_definition]
            .map(|text| text.as_ref().map_or(quote!(None), |text| quote!(Some(#text))));
    let min = number_or(field.above.as_ref().or(field.min.as_ref()), quote!(f64::MIN));
    let (min_excluded, is_part) = (field.above.is_some(), field.is_part());
    // A part passes this on to its states alone.
    let steady = field.steady && !is_part;
    let advised_min = field.above.as_ref().and(field.min.as_ref());
    let advised_min = advised_min.map_or(quote!(None), |min| quote!(Some((#min) as f64)));
    let max = number_or(field.max.as_ref(), quote!(f64::MAX));
    let location = quote_spanned!(field.ident.span()=> concat!(file!(), ":", line!()));
    quote! {
        ::fmu_runtime::__private::Field {
            name: #name,
            description: #description,
            role: ::fmu_runtime::__private::Role::#role,
            unit: #unit,
            display_unit: #display_unit,
            unit_definition: #definition,
            salt: #salt,
            start: &[#(#start),*],
            range: ::fmu_runtime::__private::Range {
                min: #min, min_excluded: #min_excluded, max: #max, whole: #whole,
            },
            advised_min: #advised_min,
            nominal: &[#(#nominal),*],
            discrete: #discrete,
            wired: #wired,
            algebraic: #algebraic,
            steady: #steady,
            modes: #variables::MODES,
            len: #variables::LEN,
            shape: #variables::SHAPE,
            boolean: #variables::BOOLEAN,
            members: #variables::FIELDS,
            as_parameters: #as_parameters,
            qualifies: #qualifies,
            is_part: #is_part,
            is_plant: #variables::IS_PLANT,
            location: #location,
        }.with_range_of_modes()
    }
}

fn start(field: &Field, t: &Ident) -> TokenStream {
    match field.start.as_slice() {
        _ if field.is_group() => start_of_group(field, t),
        [] => filled(field, t, &[quote!(0.0)]),
        values => filled(field, t, values),
    }
}

/// Each group of an array gets its own default, and then the start values that its holder gives it.
fn start_of_group(field: &Field, t: &Ident) -> TokenStream {
    let (ty, (item, axes)) = (&field.ty, field.item_and_axes());
    let default = (0..axes).fold(
        quote!(<#item as Default>::default()),
        |inner, _| quote!(::core::array::from_fn(|_| #inner)),
    );
    let mut groups = quote!(::core::slice::from_mut(&mut whole));
    (0..axes).for_each(|_| groups.extend(quote!(.as_flattened_mut())));
    let starts = field.member_starts.iter().map(|(member, values)| {
        let name = member.to_string().replace(' ', "");
        quote!(::fmu_runtime::__private::set_start::<#t, _>(&mut group.#member, [index, count], &[#(#values),*], #name);)
    });
    if field.member_starts.is_empty() {
        return default;
    }
    quote!({
        let mut whole: #ty = #default;
        let groups = #groups;
        let count = groups.len();
        for (index, group) in groups.iter_mut().enumerate() {
            #(#starts)*
        }
        whole
    })
}

/// The field's value, given one number for all its elements or one for each.
fn filled(field: &Field, t: &Ident, values: &[TokenStream]) -> TokenStream {
    let (variables, by_index) = (as_variables(field, t), values_by_index(t, values));
    quote!(#variables::from_fn(0, &#by_index))
}

fn values_by_index(t: &Ident, values: &[TokenStream]) -> TokenStream {
    match values {
        [each] => quote!(|_| #t::from(#each)),
        all => quote!(|index| #t::from([#(#all),*][index])),
    }
}

/// The mistakes that only show once constants and types are known.
fn checks(field: &Field, declaration: &TokenStream) -> TokenStream {
    let name = &field.ident;
    let kind = format!("`{name}`: a struct takes #[group], and nothing else does");
    let part = format!("`{name}`: a plant inside another takes #[part] and the type `Part<…>`");
    let options = format!(
        "`{name}`: a Boolean has no unit, range or nominal value, and neither it nor an enum can be algebraic"
    );
    let count = format!("`{name}`: give one start value, or one for each element");
    let range = format!("`{name}`: the start value is outside the declared range");
    let nominal = format!("`{name}`: the nominal value must be above 0");
    let nominals = format!("`{name}`: give one nominal value, or one for each element");
    quote_spanned! {name.span()=>
        {
            let field = &#declaration;
            assert!(field.role_suits_type(), #kind);
            assert!(field.options_suit_type(), #options);
            assert!(!field.hides_a_plant(), #part);
            assert!(field.start.len() <= 1 || field.start.len() == field.len, #count);
            assert!(field.start_is_in_range(), #range);
            assert!(field.nominal.len() <= 1 || field.nominal.len() == field.len, #nominals);
            assert!(field.nominal_is_positive(), #nominal);
        }
    }
}
