//! Tells whoever ran the equations that one had no root. Its NaN alone would not, as a `max` or an `if` drops that.

use std::cell::Cell;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::numerics::newton::Unsolved;
use crate::plant::field::{Field, name_at, walk};

const MOST_NAMED: usize = 5;

/// Whose equations they are.
#[derive(Clone, Copy)]
pub enum Place {
    Call(&'static Location<'static>),
    /// The fields of a plant.
    Algebraic(&'static [Field]),
    /// The fields of a state.
    Steady(&'static [Field]),
}

/// While no equation has ever failed, a look at the thread's flag can be saved.
static HAS_ANY_FAILED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_PENDING: Cell<bool> = const { Cell::new(false) };
    static LAST: Cell<Option<(Place, Unsolved)>> = const { Cell::new(None) };
}

#[cold]
pub fn fail(place: Place, reason: Unsolved) {
    HAS_ANY_FAILED.store(true, Ordering::Relaxed);
    // What follows from a NaN fails too, and is not the cause.
    if !IS_PENDING.replace(true) {
        LAST.set(Some((place, reason)));
    }
}

/// Whether an equation has had no root since the last call.
#[inline]
pub fn has_failed() -> bool {
    HAS_ANY_FAILED.load(Ordering::Relaxed) && IS_PENDING.take()
}

/// Runs equations at points that are only tried, whose failures don't count.
#[inline]
pub fn tentatively<R>(equations: impl FnOnce() -> R) -> R {
    let earlier = has_failed().then(|| LAST.get()).flatten();
    let result = equations();
    has_failed();
    earlier.into_iter().for_each(|(place, reason)| fail(place, reason));
    result
}

#[inline]
pub fn forget_failure() {
    if HAS_ANY_FAILED.load(Ordering::Relaxed) {
        IS_PENDING.set(false);
        LAST.set(None);
    }
}

/// Fails if an equation has had no root since [`forget_failure`].
#[inline]
pub fn refuse_failure(time: f64) -> Result {
    match has_failed().then(last_failure).flatten() {
        Some(sentence) => Err(Error::new(format_args!("at t = {time}, {sentence}"))),
        None => Ok(()),
    }
}

#[cold]
pub fn last_failure() -> Option<String> {
    Some(match LAST.take()? {
        (Place::Call(at), Unsolved::NoRoot) => {
            format!("the `solve` at {}:{} finds no root", at.file(), at.line())
        }
        (Place::Call(at), Unsolved::Singular(index)) => {
            format!(
                "the `solve` at {}:{} is singular: its equations leave unknown number {} open",
                at.file(),
                at.line(),
                index + 1
            )
        }
        (Place::Algebraic(fields), reason) => {
            let unknowns = || fields.iter().filter(|field| field.algebraic);
            let mut each = unknowns().flat_map(|field| (0..field.len).map(move |at| (field, at)));
            let (field, at) =
                each.nth(if let Unsolved::Singular(index) = reason { index } else { 0 })?;
            let names: Vec<_> = unknowns().map(|it| format!("`{}`", it.name)).collect();
            match reason {
                Unsolved::NoRoot => format!(
                    "no root was found for the `residuals` of {} at {}",
                    names.join(", "),
                    field.location
                ),
                Unsolved::Singular(_) => {
                    let name = name_at(std::slice::from_ref(field), at);
                    format!(
                        "the `residuals` are singular: they leave `{name}` at {} open",
                        field.location
                    )
                }
            }
        }
        (Place::Steady(fields), reason) => {
            let mut steady = Vec::new();
            walk(fields, |path, first| {
                steady.extend((first..first + path.field.len).filter(|_| path.is_steady()))
            });
            let name = |&index| format!("`{}`", name_at(fields, index));
            match reason {
                Unsolved::Singular(index) => {
                    format!(
                        "there is no single steady start: the rates leave {} open",
                        name(&steady[index])
                    )
                }
                Unsolved::NoRoot => format!(
                    "no steady start was found for {}{}; give a nearer guess as `start`, or mark fewer states",
                    steady.iter().take(MOST_NAMED).map(name).collect::<Vec<_>>().join(", "),
                    if steady.len() > MOST_NAMED { " and others" } else { "" }
                ),
            }
        }
    })
}
