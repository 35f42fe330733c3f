//! Values and their derivatives.

use crate::abi::guard::guarded;
use crate::abi::pointers::{slice, slice_mut};
use crate::abi::types::Boolean;
use crate::instance::deliver;

macro_rules! accessors {
    ($($get:ident $set:ident $setter:ident $type:ty),*) => {$(
        guarded! {
            #[Anytime]
            fn $get(instance, references: *const u32, count: usize, values: *mut $type, len: usize) {
                let references = unsafe { slice(references, count, "valueReferences") }?;
                instance.get(references, unsafe { slice_mut(values, len, "values") }?)
            }

            #[Set]
            fn $set(instance, references: *const u32, count: usize, values: *const $type, len: usize) {
                let references = unsafe { slice(references, count, "valueReferences") }?;
                instance.$setter(references, unsafe { slice(values, len, "values") }?)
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
                    unsafe { slice(unknowns, unknown_count, "unknowns") }?,
                    unsafe { slice(knowns, known_count, "knowns") }?,
                    unsafe { slice(seed, seed_count, "seed") }?,
                )?;
                let sensitivity = unsafe { slice_mut(sensitivity, sensitivity_count, "sensitivity") }?;
                deliver(&result, sensitivity, "nSensitivity")
            }
        }
    )*};
}

derivatives!(
    fmi3GetDirectionalDerivative directional_derivative,
    fmi3GetAdjointDerivative adjoint_derivative
);

guarded! {
    #[Extrapolate]
    fn fmi3GetOutputDerivatives(
        instance,
        outputs: *const u32,
        count: usize,
        orders: *const i32,
        values: *mut f64,
        len: usize,
    ) {
        let result = instance.output_derivatives(
            unsafe { slice(outputs, count, "valueReferences") }?,
            unsafe { slice(orders, count, "orders") }?,
        )?;
        deliver(&result, unsafe { slice_mut(values, len, "values") }?, "nValues")
    }
}
