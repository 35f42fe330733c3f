//! Two embedded Runge-Kutta pairs.
//!
//! Both sample the end of the step, so they notice a contact that begins late in it. Neither
//! reuses a rate from the step before, since inputs change at nearly every exchange.

use std::marker::PhantomData;

use crate::{Real, Variables};

/// Evaluations in one attempt of [`Attempt::third_order`].
pub const THIRD_ORDER_COST: f64 = 3.0;
/// Evaluations in one attempt of [`Attempt::fifth_order`].
pub const FIFTH_ORDER_COST: f64 = 6.0;

/// The outcome of one inner step, for a state and for integrals that no rate depends on.
pub struct Attempt<T, S, I> {
    pub state: S,
    pub integrals: I,
    /// The estimated error, squared and summed, each value over its size plus its nominal.
    pub squared_error: f64,
    scalar: PhantomData<T>,
}

/// `start + step · Σ weight · rate`, written out so that nothing loops at run time.
macro_rules! along {
    ($start:expr, $step:expr; $($weight:expr => $rate:expr),+) => {{
        let sum = *$start;
        $(
            let weight: f64 = $weight;
            let scale = $step * weight;
            let sum = sum.zip(&$rate, &|sum, rate| sum + rate * scale);
        )+
        sum
    }};
}

impl<T: Real, S: Variables<T>, I: Variables<T>> Attempt<T, S, I> {
    /// Kutta's rule, checked against the midpoint rule.
    #[inline(always)]
    pub fn third_order(
        rates: &impl Fn(&S, T) -> (S, I),
        x: &S,
        sums: &I,
        time: f64,
        h: f64,
    ) -> Self {
        let at = |fraction: f64| T::from(time + fraction * h);
        let k1 = rates(x, at(0.0));
        let k2 = rates(&along!(x, h; 0.5 => k1.0), at(0.5));
        let k3 = rates(&along!(x, h; -1.0 => k1.0, 2.0 => k2.0), at(1.0));
        Self::join(
            finish_third(x, h, [&k1.0, &k2.0, &k3.0]),
            finish_third(sums, h, [&k1.1, &k2.1, &k3.1]),
        )
    }

    /// The fifth-order rule of Cash and Karp, checked against their fourth-order one.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn fifth_order(
        rates: &impl Fn(&S, T) -> (S, I), x: &S, sums: &I, time: f64, h: f64,
    ) -> Self {
        let at = |fraction: f64| T::from(time + fraction * h);
        let k1 = rates(x, at(0.0));
        let k2 = rates(&along!(x, h; 0.2 => k1.0), at(0.2));
        let k3 = rates(&along!(x, h; 0.075 => k1.0, 0.225 => k2.0), at(0.3));
        let k4 = rates(&along!(x, h; 0.3 => k1.0, -0.9 => k2.0, 1.2 => k3.0), at(0.6));
        let k5 = rates(&along!(x, h;
            -11.0 / 54.0 => k1.0, 2.5 => k2.0, -70.0 / 27.0 => k3.0, 35.0 / 27.0 => k4.0), at(1.0));
        let k6 = rates(&along!(x, h;
            1631.0 / 55296.0 => k1.0, 175.0 / 512.0 => k2.0, 575.0 / 13824.0 => k3.0,
            44275.0 / 110592.0 => k4.0, 253.0 / 4096.0 => k5.0), at(0.875));
        Self::join(
            finish_fifth(x, h, [&k1.0, &k3.0, &k4.0, &k5.0, &k6.0]),
            finish_fifth(sums, h, [&k1.1, &k3.1, &k4.1, &k5.1, &k6.1]),
        )
    }

    #[inline(always)]
    fn join((state, state_error): (S, f64), (integrals, integrals_error): (I, f64)) -> Self {
        Self { state, integrals, squared_error: state_error + integrals_error, scalar: PhantomData }
    }
}

#[inline(always)]
fn finish_third<T: Real, V: Variables<T>>(start: &V, h: f64, [k1, k2, k3]: [&V; 3]) -> (V, f64) {
    let sixth = h / 6.0;
    let error = k1.zip(k2, &|k1, k2| k1 - (k2 + k2)).zip(k3, &|bend, k3| (bend + k3) * sixth);
    (
        along!(start, h; 1.0 => k2).zip(&error, &|midpoint, error| midpoint + error),
        measure(start, &error),
    )
}

#[inline(always)]
#[rustfmt::skip]
fn finish_fifth<T: Real, V: Variables<T>>(start: &V, h: f64, rates: [&V; 5]) -> (V, f64) {
    let [k1, k3, k4, k5, k6] = rates;
    let end = along!(start, h;
        37.0 / 378.0 => k1, 250.0 / 621.0 => k3, 125.0 / 594.0 => k4, 512.0 / 1771.0 => k6);
    let error = along!(&k1.zip(k1, &|k1, _| k1 * (h * (-277.0 / 64512.0))), h;
        6925.0 / 370944.0 => k3, -6925.0 / 202752.0 => k4, -277.0 / 14336.0 => k5,
        277.0 / 7084.0 => k6);
    (end, measure(start, &error))
}

#[inline(always)]
fn measure<T: Real, V: Variables<T>>(start: &V, error: &V) -> f64 {
    let size = start.zip(&V::nominal(), &|x, nominal| x.abs() + nominal);
    let squares = error.zip(&size, &|error, size| (error / size).squared());
    // Two sums, so that they can share a vector register.
    let mut sums = [0.0; 2];
    squares.for_each(0, &mut |index, square| sums[index % 2] += square.value());
    sums[0] + sums[1]
}
