//! Flies an FMU under flight firmware. This is for `fmu-harness bridge`, and is no stable API.

mod ardupilot;
mod betaflight;
mod board;
mod earth;
mod flight;
mod hil_messages;
mod limits;
mod link;
mod logbook;
mod map;
mod plan;
mod protocol;
mod px4;
mod px4_rhythm;
mod sensed;
mod sensors;

pub use self::flight::Flight;
pub use self::limits::Limit;
pub use self::logbook::Logbook;
pub use self::plan::Bridge;
pub use self::protocol::Protocol;
