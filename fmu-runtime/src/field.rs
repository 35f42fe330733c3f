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
    pub start: &'static [f64],
    pub range: Range,
    /// Empty, one for all, or one for each element; as is `start`.
    pub nominal: &'static [f64],
    pub discrete: bool,
    pub len: usize,
    pub shape: Shape,
    pub boolean: bool,
    pub members: &'static [Field],
    pub as_parameters: bool,
    pub qualifies: bool,
    /// `file:line`, for the mistakes that only show across structs.
    pub location: &'static str,
}

impl Field {
    pub const fn role_suits_type(&self) -> bool {
        match self.role {
            Role::Group => self.shape.rank == 0 && !self.members.is_empty(),
            _ => self.members.is_empty(),
        }
    }

    pub const fn nominal_is_positive(&self) -> bool {
        let mut index = 0;
        while index < self.nominal.len() && self.nominal[index] > 0.0 {
            index += 1;
        }
        index == self.nominal.len()
    }

    pub const fn start_is_in_range(&self) -> bool {
        if self.start.is_empty() {
            let starts_at_zero = matches!(self.role, Role::Input | Role::Parameter | Role::Tunable);
            return !starts_at_zero || self.range.admits(0.0);
        }
        let mut index = 0;
        while index < self.start.len() && self.range.admits(self.start[index]) {
            index += 1;
        }
        index == self.start.len()
    }
}

/// Whether any field, however deep in groups, is discrete.
pub const fn any_discrete(fields: &[Field]) -> bool {
    match fields {
        [] => false,
        [first, rest @ ..] => first.discrete || any_discrete(first.members) || any_discrete(rest),
    }
}

/// Whether any field, however deep in groups, declares a bound.
pub const fn any_bounded(fields: &[Field]) -> bool {
    match fields {
        [] => false,
        [first, rest @ ..] => {
            first.range.is_bounded() || any_bounded(first.members) || any_bounded(rest)
        }
    }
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

/// Keeps text that only the description needs out of shipped libraries.
pub const fn if_describing(text: &'static str) -> &'static str {
    if cfg!(feature = "describe") { text } else { "" }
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
