//! Reads one field's declaration, and refuses the mistakes that show in its text.

use model_description_units::{Definition, UnitError};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{
    Error, Expr, ExprAssign, ExprLit, Ident, Lit, LitInt, LitStr, Meta, Result, Token, Type,
};

const ROLES: [&str; 11] = [
    "input",
    "parameter",
    "tunable",
    "calculated",
    "output",
    "constant",
    "local",
    "internal",
    "algebraic",
    "group",
    "part",
];
const FOREIGN_TYPES: [&str; 16] = [
    "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f32",
    "f64", "char", "String",
];
const UNSIZED_TYPES: [&str; 7] =
    ["Vec", "VecDeque", "Box", "Option", "HashMap", "DVector", "DMatrix"];

pub struct Field {
    pub ident: Ident,
    pub ty: Type,
    pub role: String,
    /// Empty for a flattened group.
    pub name: String,
    pub description: String,
    pub unit: Option<LitStr>,
    pub display_unit: Option<LitStr>,
    pub unit_definition: Option<LitStr>,
    pub salt: u32,
    /// For a group: members, and the start values that replace theirs.
    pub member_starts: Vec<(TokenStream, Vec<TokenStream>)>,
    /// Row-major; one value stands for every element.
    pub start: Vec<TokenStream>,
    pub min: Option<Expr>,
    pub above: Option<Expr>,
    pub max: Option<Expr>,
    pub whole: bool,
    pub nominal: Vec<TokenStream>,
    pub discrete: bool,
    pub wired: bool,
    pub algebraic: bool,
    pub steady: bool,
    pub as_parameters: bool,
    pub qualifies: bool,
}

impl Field {
    pub fn parse(field: &syn::Field, scalar: &Ident) -> Result<Self> {
        let ident =
            field.ident.clone().ok_or_else(|| Error::new_spanned(field, "name this field"))?;
        refuse_foreign_type(&field.ty, &ident, scalar)?;
        let mut roles = field.attrs.iter().filter_map(|attribute| {
            Some((ROLES.into_iter().find(|role| attribute.path().is_ident(role))?, attribute))
        });
        let (Some((role, attribute)), None) = (roles.next(), roles.next()) else {
            let message = format!("give `{ident}` exactly one of #[{}]", ROLES.join("], #["));
            return Err(Error::new(ident.span(), message));
        };
        let mut parsed = Self {
            name: ident.to_string().trim_start_matches("r#").to_owned(),
            ident,
            ty: field.ty.clone(),
            role: if role == "algebraic" { "local" } else { role }.to_owned(),
            algebraic: role == "algebraic",
            steady: false,
            description: first_doc_paragraph(field),
            unit: None,
            display_unit: None,
            unit_definition: None,
            salt: 0,
            member_starts: Vec::new(),
            start: Vec::new(),
            min: None,
            above: None,
            max: None,
            whole: false,
            nominal: Vec::new(),
            discrete: false,
            wired: false,
            as_parameters: false,
            qualifies: false,
        };
        if !matches!(attribute.meta, Meta::Path(_)) {
            attribute.parse_nested_meta(|option| parsed.read_option(&option))?;
        }
        parsed.check_units()?;
        let (item, axes) = parsed.item_and_axes();
        if parsed.name.is_empty() && axes > 0 {
            return Err(Error::new_spanned(
                &field.ty,
                "an array needs its name, so can't be flattened",
            ));
        }
        if parsed.is_part() && last_name(item).is_none_or(|name| name != "Part") {
            let (ident, ty) = (&parsed.ident, item.to_token_stream().to_string().replace(' ', ""));
            let advice = if axes == 0 {
                format!("write `{ident}: Part<{ty}>`")
            } else {
                format!("write `Part<{ty}>`")
            };
            return Err(Error::new_spanned(item, advice));
        }
        if parsed.description.is_empty() {
            let message = format!("describe `{}` in a /// comment", parsed.ident);
            return Err(Error::new(parsed.ident.span(), message));
        }
        Ok(parsed)
    }

    pub fn is_group(&self) -> bool {
        self.role == "group" || self.is_part()
    }

    pub fn is_part(&self) -> bool {
        self.role == "part"
    }

    /// The type within any arrays, and how many of those there are.
    pub fn item_and_axes(&self) -> (&Type, usize) {
        let (mut item, mut axes) = (&self.ty, 0);
        while let Type::Array(array) = item {
            (item, axes) = (&array.elem, axes + 1);
        }
        (item, axes)
    }

    fn check_units(&self) -> Result<()> {
        let definition = self.unit_definition.as_ref().map(LitStr::value);
        let parse = |text: &LitStr| {
            Definition::parse(&text.value(), definition.as_deref().as_slice())
                .map_err(|error| Error::new(text.span(), error))
        };
        let unit = self.unit.as_ref().map(|unit| parse(unit).map(|it| (unit, it))).transpose()?;
        let Some(display) = &self.display_unit else { return Ok(()) };
        let (name, unit) =
            unit.ok_or_else(|| Error::new(display.span(), "a display unit needs a `unit`"))?;
        if parse(display)?.exponents != unit.exponents {
            return Err(Error::new(
                display.span(),
                UnitError::cannot_display(&name.value(), &display.value()),
            ));
        }
        Ok(())
    }

    fn read_member_starts(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let list;
        syn::parenthesized!(list in option.input);
        for start in list.parse_terminated(Expr::parse, Token![,])? {
            let Expr::Assign(ExprAssign { left, right, .. }) = start else {
                return Err(Error::new_spanned(start, "write `member = value`"));
            };
            self.member_starts.push((left.to_token_stream(), elements(&right)));
        }
        Ok(())
    }

    fn read_option(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let key = option.path.to_token_stream().to_string();
        match (self.is_group(), key.as_str()) {
            (_, "name") => self.name = structured_name(&option.value()?.parse()?)?,
            (true, "flatten") => self.name.clear(),
            (_, "salt") => self.salt = option.value()?.parse::<LitInt>()?.base10_parse()?,
            (true, "start") => self.read_member_starts(option)?,
            (true, "as_parameters") if !self.is_part() => self.as_parameters = true,
            (true, "steady") => self.steady = true,
            (true, "qualifies") => self.qualifies = true,
            (true, _) => {
                let message = "expected name, flatten, qualifies, start, steady, salt or a group's as_parameters";
                return Err(option.error(message));
            }
            (_, "unit") => self.unit = Some(option.value()?.parse()?),
            (_, "display_unit") => self.display_unit = Some(option.value()?.parse()?),
            (_, "define") => self.unit_definition = Some(option.value()?.parse()?),
            (_, "start") => self.start = elements(&option.value()?.parse()?),
            (_, "min") => self.min = Some(option.value()?.parse()?),
            (_, "above") => self.above = Some(option.value()?.parse()?),
            (_, "max") => self.max = Some(option.value()?.parse()?),
            (_, "whole") => self.whole = true,
            (_, "nominal") => self.nominal = elements(&option.value()?.parse()?),
            (_, "steady") if !self.algebraic => self.steady = true,
            (_, "output") if self.algebraic => self.role = "output".into(),
            (_, "wired") if self.role == "internal" => self.wired = true,
            (_, "discrete")
                if !self.algebraic
                    && ["output", "local", "internal"].contains(&self.role.as_str()) =>
            {
                self.discrete = true;
            }
            (_, "discrete") => {
                return Err(option.error("only an output, a local or an internal can be discrete"));
            }
            _ => {
                let message = "expected name, unit, display_unit, define, start, min, above, max, \
                               whole, nominal, discrete, steady or salt";
                return Err(option.error(message));
            }
        }
        Ok(())
    }
}

/// The trait bound would refuse these too, but once for each generated method.
fn refuse_foreign_type(ty: &Type, field: &Ident, scalar: &Ident) -> Result<()> {
    match ty {
        Type::Array(array) => refuse_foreign_type(&array.elem, field, scalar),
        Type::Path(named) if FOREIGN_TYPES.iter().any(|name| named.path.is_ident(name)) => {
            let message = format!(
                "`{field}` must be `{scalar}` (a Float64), `bool`, or a fixed-size array or \
                 matrix of them; for a count, use `{scalar}` with the `whole` option"
            );
            Err(Error::new_spanned(ty, message))
        }
        _ if last_name(ty).is_some_and(|name| UNSIZED_TYPES.iter().any(|it| name == it)) => {
            let message = format!("`{field}` can't be an FMU variable; use a fixed-size array");
            Err(Error::new_spanned(ty, message))
        }
        _ => Ok(()),
    }
}

fn last_name(ty: &Type) -> Option<&Ident> {
    let Type::Path(named) = ty else { return None };
    Some(&named.path.segments.last()?.ident)
}

fn structured_name(name: &LitStr) -> Result<String> {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| !c.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if name.value().split('.').all(is_identifier) {
        Ok(name.value())
    } else {
        Err(Error::new(name.span(), "a name is ASCII identifiers joined by dots"))
    }
}

fn elements(start: &Expr) -> Vec<TokenStream> {
    match start {
        Expr::Array(array) => array.elems.iter().flat_map(elements).collect(),
        Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => vec![quote!(#flag as u8 as f64)],
        Expr::Path(named) if named.path.segments.len() > 1 && is_variant(named) => {
            vec![quote!(#named as u32 as f64)]
        }
        number => vec![quote!((#number) as f64)],
    }
}

/// A constant's name is all capitals, and a mode's is not.
fn is_variant(named: &syn::ExprPath) -> bool {
    let is_constant = |name: String| name.len() > 1 && name == name.to_uppercase();
    named.path.segments.last().is_some_and(|it| !is_constant(it.ident.to_string()))
}

fn first_doc_paragraph(field: &syn::Field) -> String {
    let lines = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let texts = lines.filter_map(|line| match &line.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    });
    let paragraph = texts.take_while(|text| !text.is_empty()).collect::<Vec<_>>().join(" ");
    paragraph.trim_end_matches('.').to_owned()
}
