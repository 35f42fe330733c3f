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

/// The outcome of one inner step.
pub struct Attempt<T, S> {
    pub end: S,
    /// The estimated error, squared and summed, each value over its size plus its nominal.
    pub squared_error: f64,
    scalar: PhantomData<T>,
}

/// `start + step · Σ weight · rate`, written out so that nothing loops at run time.
macro_rules! along {
    ($start:expr, $step:expr; $($weight:expr => $rate:expr),+) => {{
        let sum = *$start;
        $(
            let scale = $step * $weight;
            let sum = sum.zip(&$rate, &|sum, rate| sum + rate * scale);
        )+
        sum
    }};
}

impl<T: Real, S: Variables<T>> Attempt<T, S> {
    /// Kutta's rule, checked against the midpoint rule.
    #[inline(always)]
    pub fn third_order(rates: &impl Fn(&S, T) -> S, x: &S, time: f64, h: f64) -> Self {
        let at = |fraction: f64| T::from(time + fraction * h);
        let k1 = rates(x, at(0.0));
        let k2 = rates(&along!(x, h; 0.5 => k1), at(0.5));
        let k3 = rates(&along!(x, h; -1.0 => k1, 2.0 => k2), at(1.0));
        let bend = along!(&k1, 1.0; -2.0 => k2, 1.0 => k3);
        let error = bend.zip(&bend, &|bend, _| bend * (h / 6.0));
        Self::measure(x, along!(x, h; 1.0 => k2).zip(&error, &|x, error| x + error), &error)
    }

    /// The fifth-order rule of Cash and Karp, checked against their fourth-order one.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn fifth_order(rates: &impl Fn(&S, T) -> S, x: &S, time: f64, h: f64) -> Self {
        let at = |fraction: f64| T::from(time + fraction * h);
        let k1 = rates(x, at(0.0));
        let k2 = rates(&along!(x, h; 0.2 => k1), at(0.2));
        let k3 = rates(&along!(x, h; 0.075 => k1, 0.225 => k2), at(0.3));
        let k4 = rates(&along!(x, h; 0.3 => k1, -0.9 => k2, 1.2 => k3), at(0.6));
        let k5 = rates(&along!(x, h;
            -11.0 / 54.0 => k1, 2.5 => k2, -70.0 / 27.0 => k3, 35.0 / 27.0 => k4), at(1.0));
        let k6 = rates(&along!(x, h;
            1631.0 / 55296.0 => k1, 175.0 / 512.0 => k2, 575.0 / 13824.0 => k3,
            44275.0 / 110592.0 => k4, 253.0 / 4096.0 => k5), at(0.875));
        let end = along!(x, h;
            37.0 / 378.0 => k1, 250.0 / 621.0 => k3, 125.0 / 594.0 => k4, 512.0 / 1771.0 => k6);
        let error = along!(&k5.zip(&k5, &|k5, _| k5 * (h * (-277.0 / 14336.0))), h;
            -277.0 / 64512.0 => k1, 6925.0 / 370944.0 => k3, -6925.0 / 202752.0 => k4,
            277.0 / 7084.0 => k6);
        Self::measure(x, end, &error)
    }

    #[inline(always)]
    fn measure(start: &S, end: S, error: &S) -> Self {
        let size = start.zip(&S::nominal(), &|x, nominal| x.abs() + nominal);
        let squares = error.zip(&size, &|error, size| (error / size).squared());
        // Two sums, so that they can share a vector register.
        let mut sums = [0.0; 2];
        squares.for_each(0, &mut |index, square| sums[index % 2] += square.value());
        Self { end, squared_error: sums[0] + sums[1], scalar: PhantomData }
    }
}
