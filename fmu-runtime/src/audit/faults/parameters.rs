//! The `audit.` parameters.

use fmu_runtime_derive::Variables;

#[derive(Variables)]
pub struct Parameters<T = f64> {
    /// The faults to inject.
    #[group]
    pub audit: Faults<T>,
}

#[derive(Variables)]
pub struct Faults<T = f64> {
    /// How long after the start time the FMU does what the other audit parameters ask.
    #[parameter(unit = "s", start = 1.0, above = 0.0)]
    pub time: T,
    /// Return Warning once.
    #[parameter]
    pub warning: bool,
    /// Return Discard once, for a step or for the derivatives.
    #[parameter]
    pub discard: bool,
    /// Return Error.
    #[parameter]
    pub error: bool,
    /// Return Fatal.
    #[parameter]
    pub fatal: bool,
    /// Ask to end the simulation.
    #[parameter]
    pub end: bool,
    /// End a step early without an event, if the importer allows that.
    #[parameter(name = "earlyReturn")]
    pub early_return: bool,
    /// Raise 50 events close together, of three rounds each, if the importer uses Event Mode.
    #[parameter(name = "eventStorm")]
    pub event_storm: bool,
    /// Log warnings with percent signs, references, line breaks, UTF-8 and 100 kB of text.
    #[parameter(name = "awkwardLog")]
    pub awkward_log: bool,
    /// Refuse a step of another size than the first.
    #[parameter(name = "fixedStep")]
    pub fixed_step: bool,
    /// Refuse a second instance in this process.
    #[parameter(name = "oneInstance")]
    pub one_instance: bool,
}
