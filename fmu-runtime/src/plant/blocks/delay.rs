//! A transport delay with a bound on its error.
//!
//! A curve through the last few recorded points predicts the input. Whenever the input strays from
//! it by the allowed error, an event records a new point. The output is the same curve, later. So a
//! steady input takes no memory, and a jump comes out as a jump, at its exact time.

use fmu_runtime_derive::Variables;

use crate::plant::equations::Plant;
use crate::plant::real::Real;
use crate::plant::when::When;

const MOST_POINTS: usize = 512;
const SMALLEST_SCALE: f64 = 1e-3;

/// Passes its input on after a fixed time. Until then it gives the input's first value.
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct Delay<T = f64> {
    /// Signal to delay.
    #[input]
    pub input: T,
    /// How long it is delayed.
    #[parameter(unit = "s", start = 0.1, min = 0.0)]
    pub time: T,
    /// Largest error, relative to the largest input so far.
    #[parameter(start = 1e-5, min = 1e-9)]
    pub tolerance: T,
    /// Recorded points that are on their way.
    #[local(discrete)]
    pending: T,
    /// Where the oldest of them is in the ring.
    #[internal(discrete)]
    oldest: T,
    /// Time and value of each point, and 1 if the input jumped there.
    #[internal(discrete)]
    ring: [[T; 3]; MOST_POINTS],
    /// Size of the largest input so far.
    #[internal(discrete)]
    scale: T,
    /// What the input is expected to do.
    #[group]
    entering: Curve<T>,
    /// What the output does.
    #[group]
    leaving: Curve<T>,
}

/// The output of a [`Delay`].
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct Delayed<T = f64> {
    /// The input as it was.
    #[local]
    pub output: T,
}

/// The cubic through the last four points, in Newton's form, with the newest first.
#[derive(Debug, Variables)]
struct Curve<T> {
    /// Times of the points.
    #[internal(discrete)]
    times: [T; 4],
    /// Divided differences of their values.
    #[internal(discrete)]
    differences: [T; 4],
    /// Points since the last jump, up to four.
    #[internal(discrete)]
    count: T,
}

impl<T: Real> Curve<T> {
    #[inline]
    fn at(&self, time: T) -> T {
        let terms = self.differences.iter().zip(&self.times).rev();
        terms.fold(T::zero(), |sum, (&difference, &earlier)| sum * (time - earlier) + difference)
    }

    fn add(&mut self, [time, value, jumped]: [T; 3]) {
        let earlier = if jumped.is_zero() { self.count.value() as usize } else { 0 }.min(3);
        let mut next =
            Self { times: [time; 4], count: ((earlier + 1) as f64).into(), ..Self::default() };
        next.differences[0] = value;
        for order in 0..earlier {
            let change = next.differences[order] - self.differences[order];
            next.differences[order + 1] = change / (time - self.times[order]);
            next.times[order + 1] = self.times[order];
        }
        *self = next;
    }
}

impl<T: Real> Delay<T> {
    #[inline]
    fn place_in_ring(&self, after_oldest: T) -> usize {
        (self.oldest + after_oldest).value() as usize % MOST_POINTS
    }

    fn record(&mut self, point: [T; 3]) {
        self.entering.add(point);
        self.ring[self.place_in_ring(self.pending)] = point;
        self.pending += T::one();
        self.scale = self.scale.max(point[1].abs());
    }

    fn release(&mut self) {
        self.leaving.add(self.ring[self.place_in_ring(T::zero())]);
        self.oldest = (self.place_in_ring(T::one()) as f64).into();
        self.pending -= T::one();
    }
}

impl<T: Real> Plant<T> for Delay<T> {
    type State = ();
    type Outputs = Delayed<T>;

    fn rates(&self, _: &(), _: T) {}

    #[inline]
    fn outputs(&self, _: &(), time: T) -> Delayed<T> {
        Delayed { output: self.leaving.at(time - self.time) }
    }

    #[inline]
    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        let now = when.time();
        if when.starts() {
            self.scale = self.input.abs().max(SMALLEST_SCALE);
            self.entering.add([now, self.input, T::one()]);
            self.leaving = self.entering;
        }
        let (error, allowed) = (self.input - self.entering.at(now), self.tolerance * self.scale);
        // These test a level and not an edge, since an earlier event may have made the input jump.
        if when.is_below(allowed - error) | when.is_below(allowed + error) && error.abs() >= allowed
        {
            if self.pending >= MOST_POINTS as f64 {
                return when.fail(
                    "a delay has 512 points on their way and can hold no more; raise its \
                     tolerance, or chain several shorter delays",
                );
            }
            let jumped = error.abs() > allowed * 1.01 || now <= self.entering.times[0];
            self.record([now, self.input, f64::from(jumped).into()]);
        }
        let is_waiting = self.pending.value() > 0.0;
        let oldest = self.ring[self.place_in_ring(T::zero())][0];
        if when.has_come(if is_waiting { oldest + self.time } else { f64::INFINITY.into() }) {
            self.release();
        }
    }
}
