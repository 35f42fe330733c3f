//! What the derive macro records about a field.
#![allow(missing_docs, reason = "these mirror the options that the derive macro documents")]

use std::fmt;

use model_description::element_names;

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub description: &'static str,
    pub role: Role,
    pub unit: Option<&'static str>,
    pub display_unit: Option<&'static str>,
    pub unit_definition: Option<&'static str>,
    pub salt: u32,
    pub start: &'static [f64],
    pub range: Range,
    /// The `min` of a field that also declares `above`. It is published, but only `above` is enforced.
    pub advised_min: Option<f64>,
    /// Like `start`, it is empty, or has one value for all elements, or one for each.
    pub nominal: &'static [f64],
    pub discrete: bool,
    /// Whether a holder's `wire` may set it, although it is no input.
    pub wired: bool,
    pub len: usize,
    pub shape: Shape,
    pub boolean: bool,
    pub members: &'static [Field],
    pub as_parameters: bool,
    pub qualifies: bool,
    /// Whether this group is a `#[part]`.
    pub is_part: bool,
    /// Whether its type implements `Plant`, or is a `Part`.
    pub is_plant: bool,
    /// `file:line`, for the mistakes that only show across structs.
    pub location: &'static str,
}

impl Field {
    /// A group that adds nothing to its members' names.
    pub const fn flattened(members: &'static [Field], len: usize) -> Self {
        Self {
            name: "",
            description: "",
            role: Role::Group,
            unit: None,
            display_unit: None,
            unit_definition: None,
            salt: 0,
            start: &[],
            range: Range::FINITE,
            advised_min: None,
            nominal: &[],
            discrete: false,
            wired: false,
            len,
            shape: Shape::SCALAR,
            boolean: false,
            members,
            as_parameters: false,
            qualifies: false,
            is_part: false,
            is_plant: false,
            location: "",
        }
    }

    pub const fn role_suits_type(&self) -> bool {
        match self.role {
            Role::Group => self.shape.rank == 0 && (self.len == 0 || !self.members.is_empty()),
            _ => self.members.is_empty(),
        }
    }

    /// Only a `#[part]` is run. A plant in any other field would skip its `calculate` and events.
    pub const fn hides_a_plant(&self) -> bool {
        !self.is_part && (self.is_plant || any_part(self.members))
    }

    pub const fn options_suit_type(&self) -> bool {
        let has_size = self.range.is_bounded() || self.range.whole || !self.nominal.is_empty();
        !self.boolean || self.unit.is_none() && !has_size
    }

    /// The range for modelDescription.xml, whose bounds are inclusive. Every value in it is accepted.
    pub const fn published_range(&self) -> Range {
        let Range { min, min_excluded, max, whole } = self.range;
        let min = match (min_excluded, whole) {
            (false, false) => min,
            // Many XML parsers read a subnormal number as 0.
            (true, false) if min == 0.0 => f64::MIN_POSITIVE,
            (true, false) => min.next_up(),
            (false, true) => min.ceil(),
            (true, true) => min.floor() + 1.0,
        };
        let min = if let Some(advised) = self.advised_min { advised.max(min) } else { min };
        Range { min, min_excluded: false, max: if whole { max.floor() } else { max }, whole }
    }

    pub const fn nominal_is_positive(&self) -> bool {
        let mut index = 0;
        while index < self.nominal.len() && self.nominal[index] > 0.0 {
            index += 1;
        }
        index == self.nominal.len()
    }

    pub const fn start_is_in_range(&self) -> bool {
        let range = self.published_range();
        if self.start.is_empty() {
            let starts_at_zero = matches!(self.role, Role::Input | Role::Parameter | Role::Tunable);
            return !starts_at_zero || range.admits(0.0);
        }
        let mut index = 0;
        while index < self.start.len() && range.admits(self.start[index]) {
            index += 1;
        }
        index == self.start.len()
    }
}

/// The body of a `const fn` that searches fields and their members. Those can't take a closure.
macro_rules! any_field {
    ($fields:ident, $function:ident, |$field:ident| $test:expr) => {
        match $fields {
            [] => false,
            [$field, rest @ ..] => $test || $function($field.members) || $function(rest),
        }
    };
}

/// Whether any field, however deep in groups, is discrete.
pub const fn any_discrete(fields: &[Field]) -> bool {
    any_field!(fields, any_discrete, |field| field.discrete)
}

/// Whether any field, however deep in groups, is a part.
pub const fn any_part(fields: &[Field]) -> bool {
    any_field!(fields, any_part, |field| field.is_part)
}

/// Whether any field, however deep in groups, declares a bound.
pub const fn any_bounded(fields: &[Field]) -> bool {
    any_field!(fields, any_bounded, |field| field.range.is_bounded())
}

/// Whether any discrete field, however deep in groups, declares a bound.
pub const fn any_bounded_discrete(fields: &[Field]) -> bool {
    any_field!(fields, any_bounded_discrete, |field| field.discrete && field.range.is_bounded())
}

/// Whether any field, however deep in groups, is a Boolean.
pub const fn any_boolean(fields: &[Field]) -> bool {
    any_field!(fields, any_boolean, |field| field.boolean)
}

/// For each value, whether it starts where the importer says.
pub fn has_settable_start(fields: &'static [Field]) -> Vec<bool> {
    let mut settable = Vec::new();
    walk(fields, |path, _| settable.extend((0..path.field.len).map(|_| path.has_settable_start())));
    settable
}

/// The name of the value at an index, such as `body.position[2]`.
pub fn name_at(fields: &'static [Field], index: usize) -> String {
    let mut name = String::new();
    walk(fields, |path, first| {
        if (first..first + path.field.len).contains(&index) {
            name = element_names(&path.name(), path.field.shape.sizes()).swap_remove(index - first);
        }
    });
    name
}

/// Calls `visit` with each field that is no group, the groups around it, and the index of its
/// first value.
pub fn walk(fields: &'static [Field], mut visit: impl FnMut(&Path, usize)) {
    fn descend(
        fields: &'static [Field],
        parent: Option<&Path>,
        mut first: usize,
        visit: &mut dyn FnMut(&Path, usize),
    ) {
        for field in fields {
            let path = Path { field, parent };
            match field.role {
                Role::Group => descend(field.members, Some(&path), first, visit),
                _ => visit(&path, first),
            }
            first += field.len;
        }
    }
    descend(fields, None, 0, &mut visit);
}

/// A field within its groups.
pub struct Path<'a> {
    pub field: &'static Field,
    parent: Option<&'a Path<'a>>,
}

impl Path<'_> {
    pub fn name(&self) -> String {
        match self.parent.map(Path::name).unwrap_or_default() {
            prefix if prefix.is_empty() || self.field.name.is_empty() => prefix + self.field.name,
            prefix => prefix + "." + self.field.name,
        }
    }

    pub fn role(&self) -> Role {
        self.group_that(|group| group.as_parameters).map_or(self.field.role, |_| Role::Parameter)
    }

    pub fn is_in_part(&self) -> bool {
        self.group_that(|group| group.is_part).is_some()
    }

    /// Its own salt plus those of the groups around it.
    pub fn salt(&self) -> u32 {
        self.field.salt.wrapping_add(self.parent.map_or(0, Path::salt))
    }

    /// Whether it declares a start value that an importer may replace.
    pub fn has_settable_start(&self) -> bool {
        !self.field.start.is_empty() && self.role() != Role::Internal
    }

    pub fn description(&self) -> String {
        match self.group_that(|group| group.qualifies) {
            Some(group) => format!("{}: {}", group.description, self.field.description),
            None => self.field.description.to_owned(),
        }
    }

    fn group_that(&self, matches: fn(&Field) -> bool) -> Option<&'static Field> {
        let parent = self.parent?;
        if matches(parent.field) { Some(parent.field) } else { parent.group_that(matches) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Parameter,
    Tunable,
    Calculated,
    Output,
    Constant,
    Local,
    Internal,
    Group,
}

/// The sizes of up to three axes.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    rank: usize,
    sizes: [usize; 3],
}

impl Shape {
    pub const SCALAR: Self = Self { rank: 0, sizes: [0; 3] };

    /// The shape of `count` things of this shape.
    pub const fn repeated(self, count: usize) -> Self {
        assert!(self.rank < 3 && count > 0, "an array has at most three axes, and none is empty");
        Self { rank: self.rank + 1, sizes: [count, self.sizes[0], self.sizes[1]] }
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

/// The values that a variable may be set to. Displays as the rule: "above 0 and at most 1".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub min: f64,
    pub min_excluded: bool,
    pub max: f64,
    pub whole: bool,
}

impl Range {
    pub const FINITE: Self =
        Self { min: f64::MIN, min_excluded: false, max: f64::MAX, whole: false };

    pub const fn is_bounded(&self) -> bool {
        self.min > f64::MIN || self.max < f64::MAX
    }

    #[inline]
    pub const fn admits(&self, value: f64) -> bool {
        (value > self.min || value == self.min && !self.min_excluded)
            && value <= self.max
            && (!self.whole || value % 1.0 == 0.0)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.whole { "a whole number" } else { "a finite number" })?;
        if self.min > f64::MIN {
            let relation = if self.min_excluded { "above" } else { "of at least" };
            write!(formatter, " {relation} {}", self.min)?;
        }
        if self.max < f64::MAX {
            write!(formatter, " up to {}", self.max)?;
        }
        Ok(())
    }
}
