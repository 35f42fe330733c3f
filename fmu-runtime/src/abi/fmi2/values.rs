//! Values and their derivatives. Every variable is a scalar, so one count serves both lists.

use crate::abi::guard::guarded;
use crate::abi::pointers::{slice, slice_mut};
use crate::abi::stubs::if_empty;
use crate::abi::types::{Boolean2, References, Text};
use crate::instance::deliver;

macro_rules! accessors {
    ($($get:ident $set:ident $setter:ident $type:ty),*) => {$(
        guarded! {
            #[Anytime]
            fn $get(instance, references: References, count: usize, values: *mut $type) {
                let references = unsafe { slice(references, count, "vr") }?;
                instance.get(references, unsafe { slice_mut(values, count, "value") }?)
            }

            #[Set]
            fn $set(instance, references: References, count: usize, values: *const $type) {
                let references = unsafe { slice(references, count, "vr") }?;
                instance.$setter(references, unsafe { slice(values, count, "value") }?)
            }
        }
    )*};
}

accessors!(fmi2GetReal fmi2SetReal set f64, fmi2GetBoolean fmi2SetBoolean set_anything Boolean2);

guarded! {
    #[Differentiate]
    fn fmi2GetDirectionalDerivative(
        instance,
        unknowns: References,
        unknown_count: usize,
        knowns: References,
        known_count: usize,
        seed: *const f64,
        sensitivity: *mut f64,
    ) {
        let result = instance.directional_derivative(
            unsafe { slice(unknowns, unknown_count, "vUnknown_ref") }?,
            unsafe { slice(knowns, known_count, "vKnown_ref") }?,
            unsafe { slice(seed, known_count, "dvKnown") }?,
        )?;
        deliver(&result, unsafe { slice_mut(sensitivity, unknown_count, "dvUnknown") }?, "nUnknown")
    }

    #[Extrapolate]
    fn fmi2GetRealOutputDerivatives(
        instance,
        outputs: References,
        count: usize,
        orders: *const i32,
        values: *mut f64,
    ) {
        let result = instance.output_derivatives(
            unsafe { slice(outputs, count, "vr") }?,
            unsafe { slice(orders, count, "order") }?,
        )?;
        deliver(&result, unsafe { slice_mut(values, count, "value") }?, "nvr")
    }
}

if_empty! {
    Anytime "variables of this type" {
        fmi2GetInteger(*mut i32);
        fmi2GetString(*mut Text);
    }
    Set "variables of this type" {
        fmi2SetInteger(*const i32);
        fmi2SetString(*const Text);
    }
    Set "input derivatives" {
        fmi2SetRealInputDerivatives(*const i32, *const f64);
    }
}
