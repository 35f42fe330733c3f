//! Interval arithmetic with slopes, which bounds a quantity over a piece of a step.
//!
//! A piece runs from −1 to 1. A quantity has a range and a range of slopes there. Each tightens the
//! other by the mean value theorem, and slopes of one sign prove that the quantity is monotonic.

use super::switch::SwitchKind;

/// A range overstates what it bounds, so it may be this much wider than samples before it is steep.
const LENIENCY: f64 = 3.0;

/// What is known of a quantity over a piece of a step.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// Its value in the middle of the piece.
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// Its slope in the middle. Nowhere is the slope further from that than `slope_spread`.
    slope: f64,
    slope_spread: f64,
    /// How much of it comes from functions that are too steep for the step's samples to show.
    pub(crate) hidden: f64,
    /// How far rounding and the states' own errors may have put it off.
    pub(crate) noise: f64,
}

/// An operand, the result's slope by it in the middle, and how far that slope strays in the piece.
type Operand = (Interval, f64, f64);

/// A product in which 0 times anything is 0, so that an infinite slope spoils only what it acts on.
#[inline]
pub fn chain(slope: f64, change: f64) -> f64 {
    if change == 0.0 || slope == 0.0 { 0.0 } else { slope * change }
}

impl From<f64> for Interval {
    fn from(value: f64) -> Self {
        Self {
            value,
            low: value,
            high: value,
            slope: 0.0,
            slope_spread: 0.0,
            hidden: 0.0,
            noise: 0.0,
        }
    }
}

impl Interval {
    /// The polynomial with these coefficients, from the constant one up.
    pub(crate) fn polynomial([value, slope, second, third, fourth]: [f64; 5], noise: f64) -> Self {
        let odd = slope.abs() + third.abs();
        let low = value - odd + second.min(0.0) + fourth.min(0.0);
        let high = value + odd + second.max(0.0) + fourth.max(0.0);
        let slope_spread = 2.0 * second.abs() + 3.0 * third.abs() + 4.0 * fourth.abs();
        Self { value, low, high, slope, slope_spread, hidden: 0.0, noise }
    }

    #[inline]
    fn result(value: f64, [low, high]: [f64; 2], operands: [Operand; 2]) -> Self {
        let mut result = Self { noise: f64::EPSILON * value.abs(), ..value.into() };
        for (operand, by_it, spread) in operands {
            let steepest = by_it.abs() + spread;
            result.slope += chain(by_it, operand.slope);
            result.slope_spread +=
                chain(spread, operand.slope.abs()) + chain(steepest, operand.slope_spread);
            result.hidden += chain(steepest, operand.hidden);
            // Where a function turns, as a square does at 0, its operand's noise has no effect.
            result.noise += chain((by_it.abs() - spread).max(0.0), operand.noise);
        }
        // `max` and `min` drop a NaN, which says nothing.
        let radius = result.slope.abs() + result.slope_spread;
        (result.low, result.high) = (low.max(value - radius), high.min(value + radius));
        result.hidden = result.hidden.min(result.high - result.low);
        result.noise = if result.noise.is_finite() { result.noise } else { 0.0 };
        result
    }

    fn radius(&self) -> f64 {
        (self.high - self.value).max(self.value - self.low)
    }

    #[inline(never)]
    pub(crate) fn plus(self, other: Self) -> Self {
        let range = [self.low + other.low, self.high + other.high];
        Self::result(self.value + other.value, range, [(self, 1.0, 0.0), (other, 1.0, 0.0)])
    }

    #[inline(never)]
    pub(crate) fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    #[inline(never)]
    pub(crate) fn negated(self) -> Self {
        Self { value: -self.value, low: -self.high, high: -self.low, slope: -self.slope, ..self }
    }

    #[inline(never)]
    pub(crate) fn times(self, other: Self) -> Self {
        let corners = [self.low, self.high].map(|it| [chain(it, other.low), chain(it, other.high)]);
        let corners = corners.as_flattened().iter().copied();
        let low = corners.clone().fold(f64::INFINITY, f64::min);
        let is_square = [self.value, self.low, self.high] == [other.value, other.low, other.high];
        let range =
            [if is_square { low.max(0.0) } else { low }, corners.fold(f64::NEG_INFINITY, f64::max)];
        let operands = [(self, other.value, other.radius()), (other, self.value, self.radius())];
        Self::result(self.value * other.value, range, operands)
    }

    #[inline(never)]
    pub(crate) fn reciprocal(self) -> Self {
        let value = 1.0 / self.value;
        let (range, spread) = if self.low > 0.0 || self.high < 0.0 {
            let range = [1.0 / self.high, 1.0 / self.low];
            (range, (range[0] * range[0] - range[1] * range[1]).abs())
        } else {
            ([f64::NEG_INFINITY, f64::INFINITY], f64::INFINITY)
        };
        Self::result(value, range, [(self, -value * value, spread), (0.0.into(), 0.0, 0.0)])
    }

    /// A function of two quantities, from its values and slopes at the ends of their ranges, in the
    /// middle and at 0. That bounds it if its slope has no extreme anywhere else, which holds for
    /// each function of [`Real`](crate::Real) over a range that is not steep.
    #[inline(never)]
    pub(crate) fn mapped(
        self,
        other: Self,
        function: &dyn Fn(f64, f64) -> f64,
        slopes: &dyn Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        let (value, middle) = (function(self.value, other.value), slopes(self.value, other.value));
        let (middle, mut range) = ([middle.0, middle.1], [value; 2]);
        let mut extremes = middle.map(|slope| [slope; 2]);
        for x in self.corners() {
            for y in other.corners() {
                let (found, (by_x, by_y)) = (function(x, y), slopes(x, y));
                range = [range[0].min(found), range[1].max(found)];
                for ([least, most], slope) in extremes.iter_mut().zip([by_x, by_y]) {
                    (*least, *most) = (least.min(slope), most.max(slope));
                }
            }
        }
        let operand = |index: usize, operand: Self| {
            let [least, most] = extremes[index];
            // A function that turns has its extreme between the corners, where only slopes bound it.
            let turns = least < 0.0 && most > 0.0 && operand.low < operand.high;
            ((operand, middle[index], (most - middle[index]).max(middle[index] - least)), turns)
        };
        let ((first, first_turns), (second, second_turns)) = (operand(0, self), operand(1, other));
        let range =
            if first_turns || second_turns { [f64::NEG_INFINITY, f64::INFINITY] } else { range };
        Self::result(value, range, [first, second])
    }

    fn corners(&self) -> impl Iterator<Item = f64> {
        let count = if self.low < self.high {
            3 + usize::from(self.low < 0.0 && self.high > 0.0)
        } else {
            1
        };
        [self.value, self.low, self.high, 0.0].into_iter().take(count)
    }

    /// A function that never falls, for a switching function. Only its range and the sign of its
    /// slope are right.
    pub(crate) fn rising(self, function: &dyn Fn(f64) -> f64) -> Self {
        let [value, low, high] = [self.value, self.low, self.high].map(function);
        Self { value, low, high, noise: function(self.value + self.noise) - value, ..self }
    }

    /// Marks all of a function's result as hidden, if that function is steep over this argument.
    #[inline(never)]
    pub(crate) fn hidden_if_steep(self, argument: Self, kind: SwitchKind) -> Self {
        let is_noise = argument.high - argument.low <= 4.0 * argument.noise;
        if is_noise || !kind.is_steep(argument.low, argument.high, LENIENCY) {
            return self;
        }
        // Corners say nothing of a sine over so wide an angle.
        let whole = match kind {
            SwitchKind::Angle => Self { low: -1.0, high: 1.0, slope_spread: f64::INFINITY, ..self },
            _ => self,
        };
        Self { hidden: whole.high - whole.low, ..whole }
    }

    /// How far a switching function may go past a bound and come back within the piece, over its noise.
    pub(crate) fn possible_dip(&self, kind: SwitchKind) -> f64 {
        let floor = libm::floor(self.value);
        let depth = match kind {
            _ if self.slope.abs() > self.slope_spread => return 0.0,
            SwitchKind::Sign if self.value < 0.0 => self.high,
            SwitchKind::Sign => -self.low,
            SwitchKind::Floor => (floor - self.low).max(self.high - (floor + 1.0)),
            _ => 0.0,
        };
        if depth > 0.0 { depth / self.noise } else { 0.0 }
    }
}
