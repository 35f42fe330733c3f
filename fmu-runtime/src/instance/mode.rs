//! The co-simulation state machine: which call is allowed when.

use std::fmt;

use crate::ensure;
use crate::error::Result;

/// The numbers are part of the saved-state format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Instantiated = 1,
    Initialization = 2,
    Step = 4,
    Terminated = 8,
}

impl Mode {
    pub const ALL: [Self; 4] =
        [Self::Instantiated, Self::Initialization, Self::Step, Self::Terminated];
}

/// The kinds of call that differ in when they are allowed.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    /// Getters, logging, reset and the FMU-state functions.
    Anytime,
    EnterInitialization,
    ExitInitialization,
    Set,
    DoStep,
    Terminate,
    Differentiate,
}

impl Call {
    #[inline]
    pub fn check_allowed_in(self, mode: Mode) -> Result {
        use Mode::{Initialization, Instantiated, Step, Terminated};
        let allowed: &[Mode] = match self {
            Self::Anytime => return Ok(()),
            Self::EnterInitialization => &[Instantiated],
            Self::ExitInitialization => &[Initialization],
            Self::Set => &[Instantiated, Initialization, Step],
            Self::DoStep | Self::Terminate => &[Step],
            Self::Differentiate => &[Initialization, Step, Terminated],
        };
        let bits = allowed.iter().fold(0, |bits, &mode| bits | mode as u8);
        ensure!(bits & mode as u8 != 0, "not allowed {mode}");
        Ok(())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Instantiated => "in the state Instantiated",
            Self::Initialization => "in Initialization Mode",
            Self::Step => "in Step Mode",
            Self::Terminated => {
                "in the state Terminated, which only fmi3Reset and fmi3SetFMUState leave"
            }
        })
    }
}
