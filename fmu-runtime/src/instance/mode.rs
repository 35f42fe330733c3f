//! The state machine of every interface: which call is allowed when.

use std::fmt;

use crate::error::{Result, demand};
use crate::instance::backend::Interface;

/// The numbers are part of the saved-state format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Instantiated = 1,
    Initialization = 2,
    Step = 4,
    Terminated = 8,
    Event = 16,
    Continuous = 32,
}
use Mode::{Continuous, Event, Initialization, Instantiated, Step, Terminated};

impl Mode {
    pub const ALL: [Self; 6] = [Instantiated, Initialization, Step, Terminated, Event, Continuous];

    /// Whether it lies between initialization and termination.
    pub fn is_running(self) -> bool {
        matches!(self, Step | Event | Continuous)
    }
}

/// The kinds of call that differ in when they are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Getters, logging, reset and the FMU-state functions.
    Anytime,
    EnterInitialization,
    ExitInitialization,
    Set,
    Differentiate,
    Terminate,
    EnterEvent,
    Evaluate,
    Update,
    EnterStep,
    DoStep,
    Extrapolate,
    EnterContinuous,
    /// The getters of whole vectors: states, rates, indicators and nominal values.
    ReadVector,
    /// An outside solver sets time or the state.
    Integrate,
    CompleteStep,
}

impl Call {
    /// The interface that has the call, if only one has, and the modes that allow it.
    #[inline]
    const fn rule(self) -> (Option<Interface>, &'static [Mode]) {
        let (both, stepped) = (None, Some(Interface::CoSimulation));
        let exchanged = Some(Interface::ModelExchange);
        match self {
            Self::Anytime => (both, &Mode::ALL),
            Self::EnterInitialization => (both, &[Instantiated]),
            Self::ExitInitialization => (both, &[Initialization]),
            Self::Set => (both, &[Instantiated, Initialization, Step, Event, Continuous]),
            Self::Differentiate => (both, &[Initialization, Step, Event, Continuous, Terminated]),
            Self::Terminate | Self::EnterEvent => (both, &[Step, Event, Continuous]),
            Self::Evaluate | Self::Update => (both, &[Event]),
            Self::EnterStep => (stepped, &[Event]),
            Self::DoStep => (stepped, &[Step]),
            Self::Extrapolate => (stepped, &Mode::ALL),
            Self::EnterContinuous => (exchanged, &[Event]),
            Self::ReadVector => (exchanged, &Mode::ALL),
            Self::Integrate => (exchanged, &[Event, Continuous]),
            Self::CompleteStep => (exchanged, &[Continuous]),
        }
    }

    #[inline]
    pub fn check_allowed(self, interface: Interface, mode: Mode) -> Result {
        let (owner, modes) = self.rule();
        if let Some(owner) = owner {
            demand!(
                Unsupported,
                interface == owner,
                "not supported: this FMU has no {owner} interface"
            );
        }
        let bits = modes.iter().fold(0, |bits, &mode| bits | mode as u8);
        let is_allowed = modes.len() == Mode::ALL.len() || bits & mode as u8 != 0;
        demand!(WrongState, is_allowed, "not allowed {mode}");
        Ok(())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Instantiated => "in the state Instantiated",
            Initialization => "in Initialization Mode",
            Step => "in Step Mode",
            Event => "in Event Mode",
            Continuous => "in Continuous-Time Mode",
            Terminated => "in the state Terminated, which only a reset or an FMU state leaves",
        })
    }
}
