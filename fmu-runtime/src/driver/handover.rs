//! When a step hands control back to the importer at an event.

/// What the importer has asked for. With neither, every event happens inside its step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Handover {
    /// An event at a step's end waits for Event Mode.
    pub event_mode: bool,
    /// A step ends at its first event.
    pub early_return: bool,
}

/// How the last step ended, if it was at an event that the importer wants to see.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stop {
    /// The seconds that it covered, if it fell short.
    pub after: Option<f64>,
    /// If the event is still to happen, the slack of the moment at which it was found.
    pub waiting: Option<f64>,
    /// How many events in a row came too fast to be told apart.
    pub crowded: u32,
}
