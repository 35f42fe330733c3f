//! The links that the bridge speaks.

/// Whose link to speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Protocol {
    /// JSON over UDP 9002, in lockstep
    ArduPilot,
    /// MAVLink over TCP 4560, in lockstep
    Px4,
    /// The SITL target's UDP 9002, in real time
    Betaflight,
}

impl Protocol {
    pub(super) fn name(self) -> &'static str {
        ["ardupilot", "px4", "betaflight"][self as usize]
    }

    pub(super) fn outputs(self) -> usize {
        [32, 16, 4][self as usize]
    }

    pub(super) fn port(self) -> u16 {
        [9002, 4560, 9002][self as usize]
    }

    /// ArduPilot's is only for until it has said its own.
    pub(super) fn step(self) -> f64 {
        [0.0025, 0.004, 0.002][self as usize]
    }
}
