//! The [`Sizes`] of a plant's states: from their declarations and start values, or from a saved state.

use std::ops::Range;

use crate::numerics::{Sizes, WITHOUT_HISTORY};
use crate::plant::field::{Field, Path, walk};

/// A longer array is taken for one quantity along a grid, and its elements share a size.
const LONGEST_UNSHARED: usize = 16;

/// Each state's size, given the largest value that a range of states is known to have had.
fn build(
    fields: &'static [Field],
    count: usize,
    largest: &mut dyn FnMut(&Path, usize, Range<usize>) -> f64,
) -> Sizes {
    let mut sizes = Sizes::default();
    walk(fields, |path, first| {
        let Field { len, nominal, .. } = *path.field;
        let shared = if len > LONGEST_UNSHARED { len } else { 1 };
        for element in (0..len).step_by(shared) {
            let largest = largest(path, element, first + element..first + element + shared);
            if nominal.is_empty() {
                sizes.push_undeclared(shared, largest);
            } else {
                (element..element + shared)
                    .for_each(|at| sizes.push_declared(nominal[at % nominal.len()]));
            }
        }
    });
    // A state that is a bare number or array has no fields.
    (sizes.of_each.len()..count).for_each(|_| sizes.push_undeclared(1, 0.0));
    sizes
}

pub fn at_start(fields: &'static [Field], state: &[f64]) -> Sizes {
    build(fields, state.len(), &mut |_, _, states| {
        state[states].iter().fold(0.0, |most, it| it.abs().max(most))
    })
}

/// Part of the format of saved states.
fn record_name(path: &Path, element: usize) -> String {
    format!("size {element} of {}", path.name())
}

pub fn save(sizes: &Sizes, fields: &'static [Field], record: &mut dyn FnMut(&str, f64)) {
    build(fields, 0, &mut |path, element, states| {
        let size = sizes.of_each[states.start];
        if path.field.nominal.is_empty() && size != WITHOUT_HISTORY {
            record(&record_name(path, element), size);
        }
        size
    });
}

pub fn load(
    fields: &'static [Field],
    count: usize,
    take: &mut dyn FnMut(&str) -> Option<f64>,
) -> Sizes {
    build(fields, count, &mut |path, element, _| take(&record_name(path, element)).unwrap_or(0.0))
}
