//! The solver and the events, on plants with closed forms or published values.

mod accuracy;
mod bounds;
mod equations;
mod events;
mod hidden;
mod identity;
mod implicit;
mod problems;
mod scheme;
mod sizes;
mod sparse;
mod status;
mod sticking;
mod stiff;
mod switches;
