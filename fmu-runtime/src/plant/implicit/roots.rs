//! Solves equations in any number type.
//!
//! The search itself runs on plain values, and records nothing. What the type carries besides is then
//! found at the root: slopes and bounds by the implicit function theorem, and origins from the residuals.

use super::failure::{Place, fail, has_failed, tentatively};
use super::room::Room;
use crate::numerics::newton::{Unsolved, differences, root_of_system};
use crate::numerics::one_equation::{root_between, root_near};
use crate::plant::real::{Extra, Real};

/// A slope so large that those by everything else vanish beside it.
const SEED: f64 = (1_u128 << 100) as f64;

/// Writes the residuals for given unknowns.
pub trait Equations<T>: Fn(&[T], &mut [T]) {}

impl<T, F: Fn(&[T], &mut [T])> Equations<T> for F {}

impl<T: Real> Room<'_, T> {
    /// Replaces the guesses by a root, or by NaN. A bracket is for one unknown.
    #[inline]
    pub fn solve(&mut self, place: Place, bracket: Option<[T; 2]>, equations: &impl Equations<T>) {
        let mut origin = T::zero();
        if !T::has_values() {
            origin = joined(self.unknowns.iter().chain(bracket.iter().flatten()));
        } else if let Err(reason) = T::unwatched(|| tentatively(|| self.search(bracket, equations)))
        {
            fail(place, reason);
            return self.unknowns.fill(f64::NAN.into());
        }
        self.go_to_root();
        match T::CARRIES {
            Extra::Origin => return self.find_origins(origin, equations),
            Extra::Nothing => {}
            Extra::Slope | Extra::Bounds => {
                T::unwatched(|| tentatively(|| self.follow_residuals(equations)))
            }
        }
        // The switches in the equations count as they stand at the root.
        equations(self.unknowns, self.residuals);
    }

    #[inline]
    fn go_to_root(&mut self) {
        self.unknowns
            .iter_mut()
            .zip(&*self.root)
            .for_each(|(unknown, &root)| *unknown = root.into());
    }

    #[inline]
    fn search(
        &mut self,
        bracket: Option<[T; 2]>,
        equations: &impl Equations<T>,
    ) -> Result<(), Unsolved> {
        let Self { unknowns, residuals, root, vectors, matrix } = self;
        root.iter_mut().zip(&**unknowns).for_each(|(root, guess)| *root = guess.number());
        let [root] = root else {
            return root_of_system(root, vectors, matrix, &mut |at, values| {
                plainly(equations, [unknowns, residuals], at, values)
            });
        };
        let residual = |at: f64| {
            let mut value = [0.0];
            plainly(equations, [&mut [T::zero()], &mut [T::zero()]], &[at], &mut value);
            value[0]
        };
        *root = match bracket {
            Some(ends) => root_between(ends.map(T::number), residual)?,
            None => root_near(*root, residual)?,
        };
        Ok(())
    }

    /// With the root held, the residuals change by what else they depend on. The unknowns undo that.
    fn follow_residuals(&mut self, equations: &impl Equations<T>) {
        let count = self.root.len();
        equations(self.unknowns, self.residuals);
        let (centre, column) = self.vectors[..2 * count].split_at_mut(count);
        let is_exact = T::CARRIES == Extra::Slope;
        centre
            .iter_mut()
            .zip(&*self.residuals)
            .for_each(|(kept, it)| *kept = if is_exact { it.carried_slope() } else { it.number() });
        if !is_exact {
            let residuals = &mut |at: &[f64], values: &mut [f64]| {
                plainly(equations, [self.unknowns, self.residuals], at, values)
            };
            differences(&mut self.matrix, self.root, centre, 1e-2, residuals);
        } else if centre.iter().all(|&slope| slope == 0.0) {
            return;
        }
        for index in (0..count).filter(|_| is_exact) {
            self.unknowns[index] = T::with_slope(self.root[index], SEED);
            equations(self.unknowns, self.residuals);
            let slopes = self
                .residuals
                .iter()
                .zip(&*centre)
                .map(|(it, held)| (it.carried_slope() - held) / SEED);
            self.matrix
                .column(index)
                .iter_mut()
                .zip(slopes)
                .for_each(|(entry, slope)| *entry = slope);
            self.unknowns[index] = self.root[index].into();
        }
        let is_regular = self.matrix.factor().is_ok();
        self.unknowns.iter_mut().zip(&*self.root).for_each(|(it, &root)| {
            *it = T::with_slope(root, if is_regular { 0.0 } else { f64::NAN })
        });
        if !is_regular {
            return;
        }
        equations(self.unknowns, self.residuals);
        for (index, &residual) in self.residuals.iter().enumerate() {
            column.iter_mut().enumerate().for_each(|(at, it)| *it = f64::from(at == index));
            self.matrix.solve(column);
            let change = residual - residual.number();
            self.unknowns
                .iter_mut()
                .zip(&*column)
                .filter(|it| *it.1 != 0.0)
                .for_each(|(unknown, &by)| *unknown -= change * by);
        }
    }

    /// Each unknown comes from all that any residual comes from.
    fn find_origins(&mut self, of_guesses: T, equations: &impl Equations<T>) {
        let Self { unknowns, residuals, root, .. } = self;
        T::with_symbols(root.len(), |symbol| {
            unknowns
                .iter_mut()
                .enumerate()
                .for_each(|(index, it)| *it = symbol(index, root[index]));
            if !T::EXPLORES_BRANCHES {
                return T::unwatched(|| equations(unknowns, residuals));
            }
            let merged = T::explore_branches(&|| {
                let mut each = residuals.to_vec();
                equations(unknowns, &mut each);
                each
            });
            residuals.copy_from_slice(&merged);
        });
        let origin = joined([&of_guesses].into_iter().chain(&**residuals));
        unknowns
            .iter_mut()
            .enumerate()
            .for_each(|(index, it)| *it = coming_from(origin, index, root[index]));
    }
}

/// The residuals as plain values, or NaN if an equation within them has no root.
#[inline]
fn plainly<T: Real>(
    equations: &impl Equations<T>,
    [unknowns, residuals]: [&mut [T]; 2],
    at: &[f64],
    values: &mut [f64],
) {
    unknowns.iter_mut().zip(at).for_each(|(unknown, &value)| *unknown = value.into());
    equations(unknowns, residuals);
    let has_failed = has_failed();
    values
        .iter_mut()
        .zip(residuals)
        .for_each(|(value, it)| *value = if has_failed { f64::NAN } else { it.number() });
}

/// A number whose origin is all of theirs.
pub fn joined<'a, T: Real>(numbers: impl IntoIterator<Item = &'a T>) -> T {
    numbers
        .into_iter()
        .fold(T::zero(), |all, &it| all.builtin2(it, "and", |_, _| 0.0, |_, _| (0.0, 0.0)))
}

/// One of several values with the same origin.
pub fn coming_from<T: Real>(origin: T, index: usize, value: f64) -> T {
    origin.builtin2((index as f64).into(), "result", |_, _| value, |_, _| (0.0, 0.0))
}
