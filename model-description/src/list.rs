//! Serde for a `Vec` that sits in a wrapper element, with tags that may carry a type.

use std::{fmt, marker::PhantomData};

use serde::de::{self, EnumAccess, VariantAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Category, TypeDefinition, Unit, Variable, VariableType};

pub trait Element: Sized {
    fn tag(&self) -> &'static str;

    /// `None` if an element of this kind can't have the tag.
    fn with_tag(self, tag: &str) -> Option<Self> {
        (self.tag() == tag).then_some(self)
    }
}

/// The name of a [`VariableType`] with a suffix, as a `&'static str`.
macro_rules! tag_of {
    ($type:expr, $suffix:literal) => {
        tag_of!($type, $suffix, Float32 Float64 Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64
            Boolean String Binary Enumeration Clock)
    };
    ($type:expr, $suffix:literal, $($name:ident)*) => {
        match $type {
            $(VariableType::$name => concat!(stringify!($name), $suffix)),*
        }
    };
}

impl Element for Unit {
    fn tag(&self) -> &'static str {
        "Unit"
    }
}

impl Element for Category {
    fn tag(&self) -> &'static str {
        "Category"
    }
}

impl Element for Variable {
    fn tag(&self) -> &'static str {
        tag_of!(self.variable_type, "")
    }

    fn with_tag(self, tag: &str) -> Option<Self> {
        Some(Self { variable_type: tag.parse().ok()?, ..self })
    }
}

impl Element for TypeDefinition {
    fn tag(&self) -> &'static str {
        tag_of!(self.variable_type, "Type")
    }

    fn with_tag(self, tag: &str) -> Option<Self> {
        Some(Self { variable_type: tag.strip_suffix("Type")?.parse().ok()?, ..self })
    }
}

#[derive(Serialize, Deserialize)]
struct Wrapper<T> {
    #[serde(rename = "$value", default = "Vec::new")]
    elements: Vec<T>,
}

/// quick-xml maps a tag to an enum variant, so this poses as one.
struct Tagged<T>(T);

impl<T: Element + Serialize> Serialize for Tagged<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_variant("Tagged", 0, self.0.tag(), self.0)
    }
}

/// A vendor's element, whose prefix has a dot after it by now, is `None`.
impl<'de, T: Element + Deserialize<'de>> Deserialize<'de> for Tagged<Option<T>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_enum("Tagged", &[], TagVisitor(PhantomData))
    }
}

struct TagVisitor<T>(PhantomData<T>);

impl<'de, T: Element + Deserialize<'de>> de::Visitor<'de> for TagVisitor<T> {
    type Value = Tagged<Option<T>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an element")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Self::Value, A::Error> {
        let (tag, content) = access.variant::<String>()?;
        if tag.contains('.') {
            return content.newtype_variant::<de::IgnoredAny>().map(|_| Tagged(None));
        }
        let element = content.newtype_variant::<T>()?.with_tag(&tag);
        element
            .map(Some)
            .map(Tagged)
            .ok_or_else(|| de::Error::custom(format!("unexpected element <{tag}>")))
    }
}

pub fn serialize<T: Element + Serialize, S: Serializer>(
    list: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    Wrapper { elements: list.iter().map(Tagged).collect() }.serialize(serializer)
}

pub fn deserialize<'de, T: Element + Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let wrapper = Wrapper::<Tagged<Option<T>>>::deserialize(deserializer)?;
    Ok(wrapper.elements.into_iter().filter_map(|tagged| tagged.0).collect())
}
