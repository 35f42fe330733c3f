//! The structured naming convention for array elements.

/// The names of an array's elements in row-major order, with indices from 1: `m[1,1]`, `m[1,2]`,
/// and `der(x[1])` for `der(x)`. An empty shape gives the name itself.
pub fn element_names(name: &str, shape: &[usize]) -> Vec<String> {
    if shape.is_empty() {
        return vec![name.to_owned()];
    }
    let (stem, closing) = split_closing(name);
    let mut names = vec![stem.to_owned()];
    for (axis, &size) in shape.iter().enumerate() {
        let separator = if axis == 0 { '[' } else { ',' };
        let extend = |name: String| (1..=size).map(move |i| format!("{name}{separator}{i}"));
        names = names.into_iter().flat_map(extend).collect();
    }
    names.into_iter().map(|name| name + "]" + closing).collect()
}

/// The array that an element's name points into: `m` for `m[1,2]`, `der(x)` for `der(x[1])`.
pub fn array_name(element: &str) -> Option<String> {
    let (stem, closing) = split_closing(element);
    let (array, _) = stem.strip_suffix(']')?.rsplit_once('[')?;
    Some(format!("{array}{closing}"))
}

fn split_closing(name: &str) -> (&str, &str) {
    match name.strip_suffix(')') {
        Some(stem) if name.starts_with("der(") => (stem, ")"),
        _ => (name, ""),
    }
}
