//! Values that equations give only implicitly: roots, and the results of outside functions.

mod failure;
mod outside;
mod room;
mod roots;
mod solve;

pub use failure::{Place, forget_failure, has_failed, last_failure, refuse_failure};
pub use outside::{outside, outside_with_slopes};
pub use room::{MOST_UNKNOWNS, with_room};
pub use solve::{solve, solve_between};
