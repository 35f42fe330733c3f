//! What an author builds a plant from: parts, unknowns, modes, blocks, tables and nalgebra.

mod algebra;
mod blocks;
mod modes;
mod parts;
mod starts;
mod strings;
mod tables;
mod unknowns;
