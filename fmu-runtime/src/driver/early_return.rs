//! Early return and Event Mode: when a step hands control back to the importer at an event.

/// What the importer has asked for. With neither, every event happens inside its step.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventHandling {
    /// An event at a step's end waits for Event Mode.
    pub event_mode: bool,
    /// A step ends at its first event.
    pub early_return: bool,
}

/// How the last step ended, if it was at an event that the importer wants to see.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventStop {
    /// The seconds that it covered, if it fell short.
    pub after: Option<f64>,
    /// If the event waits for Event Mode, the clock tolerance with which it was found.
    pub waiting: Option<f64>,
    /// How many events in a row came too fast to be told apart.
    pub crowded: u32,
}
