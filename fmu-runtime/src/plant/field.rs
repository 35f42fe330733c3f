//! What the derive macro records about a field.
#![allow(missing_docs, reason = "these mirror the options that the derive macro documents")]

pub use super::range::Range;
pub use super::shape::Shape;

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
    /// Whether the plant's residuals determine it.
    pub algebraic: bool,
    /// Whether its rate is 0 at the start. On a group it holds for all members.
    pub steady: bool,
    /// The names of an enum's variants, which count from 0.
    pub modes: &'static [&'static str],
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
            algebraic: false,
            steady: false,
            modes: &[],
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

    /// Gives an enum the range of its variants.
    pub const fn with_range_of_modes(self) -> Self {
        let range = Range {
            min: 0.0,
            min_excluded: false,
            max: self.modes.len() as f64 - 1.0,
            whole: true,
        };
        if self.modes.is_empty() { self } else { Self { range, ..self } }
    }

    /// Whether it is a Boolean or an enum, which equations can only branch on.
    pub const fn is_choice(&self) -> bool {
        self.boolean || !self.modes.is_empty()
    }

    pub const fn role_suits_type(&self) -> bool {
        match self.role {
            Role::Group => self.len == 0 || !self.members.is_empty(),
            _ => self.members.is_empty() && self.len == self.shape.count(),
        }
    }

    /// Only a `#[part]` is run. A plant in any other field would skip its `calculate` and events.
    pub const fn hides_a_plant(&self) -> bool {
        !self.is_part && (self.is_plant || any_part(self.members) || any_algebraic(self.members))
    }

    pub const fn options_suit_type(&self) -> bool {
        let has_size = self.range.is_bounded() || self.range.whole || !self.nominal.is_empty();
        !self.is_choice() || self.unit.is_none() && !(has_size && self.boolean) && !self.algebraic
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
    any_field!(fields, any_bounded_discrete, |field| field.discrete
        && field.range.is_bounded()
        && field.modes.is_empty())
}

/// Whether any field, however deep in groups, is a Boolean or an enum.
pub const fn any_choice(fields: &[Field]) -> bool {
    any_field!(fields, any_choice, |field| field.is_choice())
}

/// Whether any field, however deep in groups, is an algebraic unknown.
pub const fn any_algebraic(fields: &[Field]) -> bool {
    any_field!(fields, any_algebraic, |field| field.algebraic)
}

/// Whether any field, however deep in groups, starts steady.
pub const fn any_steady(fields: &[Field]) -> bool {
    any_field!(fields, any_steady, |field| field.steady)
}

/// Whether any field, however deep in groups, is an array of parts.
pub const fn any_array_of_parts(fields: &[Field]) -> bool {
    any_field!(fields, any_array_of_parts, |field| field.is_part && field.shape.rank > 0)
}

/// How many algebraic unknowns there are, not counting those of parts.
pub const fn count_unknowns(fields: &[Field]) -> usize {
    match fields {
        [] => 0,
        [field, rest @ ..] => (if field.algebraic { field.len } else { 0 }) + count_unknowns(rest),
    }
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
            name = path.name() + &path.field.shape.subscript(index - first);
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
            if field.role == Role::Group {
                let count = field.shape.count();
                for element in 0..count {
                    descend(
                        field.members,
                        Some(&Path { field, element, parent }),
                        first + element * (field.len / count),
                        visit,
                    );
                }
            } else {
                visit(&Path { field, element: 0, parent }, first);
            }
            first += field.len;
        }
    }
    descend(fields, None, 0, &mut visit);
}

/// A field within its groups.
pub struct Path<'a> {
    pub field: &'static Field,
    /// Which one of an array of groups.
    element: usize,
    parent: Option<&'a Path<'a>>,
}

impl Path<'_> {
    pub fn name(&self) -> String {
        let name = match self.parent.map(Path::name).unwrap_or_default() {
            prefix if prefix.is_empty() || self.field.name.is_empty() => prefix + self.field.name,
            prefix => prefix + "." + self.field.name,
        };
        if self.field.role == Role::Group {
            name + &self.field.shape.subscript(self.element)
        } else {
            name
        }
    }

    pub fn is_steady(&self) -> bool {
        (self.field.steady || self.group_that(|group| group.steady).is_some())
            && self.role() != Role::Parameter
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
        !self.field.start.is_empty() && self.role() != Role::Internal && !self.is_steady()
    }

    pub fn description(&self) -> String {
        let text = match self.group_that(|group| group.qualifies) {
            Some(group) => format!("{}: {}", group.description, self.field.description),
            None => self.field.description.to_owned(),
        };
        let modes: Vec<_> = self
            .field
            .modes
            .iter()
            .enumerate()
            .map(|(number, name)| format!("{number} = {name}"))
            .collect();
        if modes.is_empty() { text } else { format!("{text} ({})", modes.join(", ")) }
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
