//! A transport delay with a bound on its error.
//!
//! A curve through the last few recorded points predicts the input. Whenever the input strays from
//! it by the allowed error, an event records a new point. The output is the same curve, later. So a
//! steady input takes no memory, and a jump comes out as a jump, at its exact time.

use std::collections::VecDeque;

use fmu_runtime_derive::Variables;

use crate::plant::equations::Plant;
use crate::plant::queues::Point;
use crate::plant::real::Real;
use crate::plant::when::When;

/// A delay's queue starts with room for so many points for each second of its time, and this many more.
const POINTS_PER_SECOND: f64 = 2e4;
const SPARE_POINTS: f64 = 512.0;
/// It grows up to this, which takes 240 MB.
const MOST_POINTS: usize = 10_000_000;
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
    /// Hash of its full name, under which the run keeps those points.
    #[internal]
    queue: T,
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
        let earlier = if jumped.is_zero() { self.count.number() as usize } else { 0 }.min(3);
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
    fn queue<'a>(&self, when: &'a mut When<T>) -> Option<&'a mut VecDeque<Point>> {
        Some(when.queues.as_mut()?.of(self.queue.number() as u32))
    }

    fn start(&mut self, when: &mut When<T>) {
        self.scale = self.input.abs().max(SMALLEST_SCALE);
        self.entering.add([when.time(), self.input, T::one()]);
        self.leaving = self.entering;
        if let Some(queues) = &mut when.queues {
            queues.start(
                self.queue.number() as u32,
                SPARE_POINTS + POINTS_PER_SECOND * self.time.number(),
            );
        }
    }

    fn record(&mut self, point: [T; 3], when: &mut When<T>) {
        let Some(queue) = self.queue(when).filter(|queue| queue.len() < MOST_POINTS) else {
            return when.fail("a delay has ten million points on their way and can hold no more; raise its tolerance");
        };
        queue.push_back(point.map(T::number));
        self.pending = (queue.len() as f64).into();
        self.entering.add(point);
        self.scale = self.scale.max(point[1].abs());
    }

    fn release(&mut self, when: &mut When<T>) {
        if let Some(point) = self.queue(when).and_then(VecDeque::pop_front) {
            self.leaving.add(point.map(T::from));
            self.pending -= T::one();
        }
    }
}

impl<T: Real> Plant<T> for Delay<T> {
    type State = ();
    type Outputs = Delayed<T>;

    fn set_name_hash(&mut self, hash: u32) {
        self.queue = f64::from(hash).into();
    }

    #[inline]
    fn outputs(&self, _: &(), time: T) -> Delayed<T> {
        Delayed { output: self.leaving.at(time - self.time) }
    }

    #[inline]
    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        let now = when.time();
        if when.starts() {
            self.start(when);
        }
        let (error, allowed) = (self.input - self.entering.at(now), self.tolerance * self.scale);
        // These test a level and not an edge, since an earlier event may have made the input jump.
        if when.is_below(allowed - error) | when.is_below(allowed + error) && error.abs() >= allowed
        {
            let jumped = error.abs() > allowed * 1.01 || now <= self.entering.times[0];
            self.record([now, self.input, f64::from(jumped).into()], when);
        }
        let oldest = self
            .queue(when)
            .and_then(|queue| queue.front())
            .map_or(f64::INFINITY, |point| point[0]);
        if when.has_come(self.time + oldest) {
            self.release(when);
        }
    }
}
