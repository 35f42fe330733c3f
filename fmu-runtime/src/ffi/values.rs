//! Values and their partial derivatives.

use super::Boolean;
use super::guard::guarded;
use super::pointers::{slice, slice_mut};
use crate::Result;
use crate::instance::check_count;

macro_rules! accessors {
    ($($get:ident $set:ident $setter:ident $type:ty),*) => {$(
        guarded! {
            #[Anytime]
            fn $get(instance, references: *const u32, count: usize, values: *mut $type, len: usize) {
                let references = slice(references, count, "valueReferences")?;
                instance.get(references, slice_mut(values, len, "values")?)
            }

            #[Set]
            fn $set(instance, references: *const u32, count: usize, values: *const $type, len: usize) {
                let references = slice(references, count, "valueReferences")?;
                instance.$setter(references, slice(values, len, "values")?)
            }
        }
    )*};
}

accessors!(fmi3GetFloat64 fmi3SetFloat64 set f64, fmi3GetBoolean fmi3SetBoolean set_anything Boolean);

macro_rules! derivatives {
    ($($name:ident $method:ident),*) => {$(
        guarded! {
            #[Differentiate]
            fn $name(
                instance,
                unknowns: *const u32,
                unknown_count: usize,
                knowns: *const u32,
                known_count: usize,
                seed: *const f64,
                seed_count: usize,
                sensitivity: *mut f64,
                sensitivity_count: usize,
            ) {
                let result = instance.$method(
                    slice(unknowns, unknown_count, "unknowns")?,
                    slice(knowns, known_count, "knowns")?,
                    slice(seed, seed_count, "seed")?,
                )?;
                deliver(&result, slice_mut(sensitivity, sensitivity_count, "sensitivity")?)
            }
        }
    )*};
}

derivatives!(
    fmi3GetDirectionalDerivative directional_derivative,
    fmi3GetAdjointDerivative adjoint_derivative
);

fn deliver(result: &[f64], sensitivity: &mut [f64]) -> Result {
    check_count("nSensitivity", sensitivity.len(), result.len())?;
    sensitivity.copy_from_slice(result);
    Ok(())
}
