//! The solver and the events, on plants with closed forms or published values.

mod accuracy;
mod equations;
mod events;
mod problems;
mod scheme;
mod sparse;
mod status;
mod stiff;
mod switches;
