//! What an outside solver sets and reads.

use crate::abi::guard::guarded;
use crate::abi::pointers::{slice, slice_mut};
use crate::instance::catalog::Section;

guarded! {
    #[Integrate]
    fn fmi2SetTime | fmi3SetTime(instance, time: f64) {
        instance.set_time(time)
    }

    #[Integrate]
    fn fmi2SetContinuousStates | fmi3SetContinuousStates(instance, states: *const f64, count: usize) {
        instance.set_states(unsafe { slice(states, count, "continuousStates") }?)
    }

    #[ReadVector]
    fn fmi2GetContinuousStates | fmi3GetContinuousStates(instance, states: *mut f64, count: usize) {
        instance.get_vector(Section::State, unsafe { slice_mut(states, count, "continuousStates") }?)
    }

    #[ReadVector]
    fn fmi2GetDerivatives | fmi3GetContinuousStateDerivatives(instance, rates: *mut f64, count: usize) {
        instance.get_vector(Section::Rates, unsafe { slice_mut(rates, count, "derivatives") }?)
    }

    #[ReadVector]
    fn fmi2GetEventIndicators | fmi3GetEventIndicators(instance, values: *mut f64, count: usize) {
        let values = unsafe { slice_mut(values, count, "eventIndicators") }?;
        instance.get_vector(Section::Indicators, values)
    }

    #[ReadVector]
    fn fmi2GetNominalsOfContinuousStates | fmi3GetNominalsOfContinuousStates(
        instance,
        nominals: *mut f64,
        count: usize,
    ) {
        instance.get_nominals(unsafe { slice_mut(nominals, count, "nominals") }?)
    }
}
