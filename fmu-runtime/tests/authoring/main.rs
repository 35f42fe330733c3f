//! What an author builds a plant from: parts, blocks, tables and nalgebra.

mod algebra;
mod blocks;
mod parts;
mod tables;
