//! Zero-crossing detection: compares the switching functions of a step's samples with those at its
//! start.

use super::switch::{Switch, SwitchKind, Switches, USUAL_COUNT};

/// The most that a sine's angle may turn in one step, so that no period fits between two samples.
const WIDEST_TURN: f64 = 2.5;

/// The positions in [`ZeroCrossings::samples`] that mean the same for every method.
pub const START: usize = 0;
pub const MIDDLE: usize = 1;
pub const END: usize = 2;
/// A sample that is overwritten by the next.
pub const PROBE: usize = 3;
/// The latest stage that is neither the middle nor the end.
pub const OTHER: usize = 4;

#[derive(Debug)]
pub struct ZeroCrossings {
    pub samples: [Switches; 5],
    /// For each switch at the start, the range `low..high` in which it keeps its branch. NaN stands
    /// for no bound.
    ranges: Vec<[f64; 2]>,
}

impl ZeroCrossings {
    pub fn new() -> Self {
        let samples = std::array::from_fn(|_| Switches::with_capacity(USUAL_COUNT));
        Self { samples, ranges: Vec::with_capacity(USUAL_COUNT) }
    }

    /// Makes the sample at the start the reference for the others.
    pub fn arm(&mut self) {
        self.ranges.clear();
        self.ranges.extend(self.samples[START].iter().map(|&Switch { value, kind }| match kind {
            SwitchKind::Sign if value < 0.0 => [f64::NAN, 0.0],
            SwitchKind::Sign => [0.0, f64::NAN],
            SwitchKind::Floor => {
                [libm::floor(value), (libm::floor(value) + 1.0).max(value.next_up())]
            }
            SwitchKind::Angle => [f64::NAN; 2],
        }));
    }

    /// Whether all three samples are so far from every switch that no closer look is needed. It
    /// works without [`Self::arm`].
    #[inline]
    pub fn are_far(&self) -> bool {
        let [start, middle, end, ..] = &self.samples;
        if middle.len() != start.len() || end.len() != start.len() {
            return false;
        }
        start.iter().zip(middle).zip(end).fold(true, |far, ((start, middle), end)| {
            let (kind, start, middle, end) = (start.kind, start.value, middle.value, end.value);
            let room = match kind {
                SwitchKind::Sign => 0.5 * start.abs(),
                SwitchKind::Floor => 0.25 - 0.5 * (start - libm::floor(start) - 0.5).abs(),
                SwitchKind::Angle => WIDEST_TURN,
            };
            let near = (middle - start).abs() + (end - start).abs() > room;
            far & !near
        })
    }

    /// The first switch that went another way in this sample than at the start.
    #[inline]
    pub fn first_crossed(&self, sample: usize) -> Option<usize> {
        let (switches, ranges) = (&self.samples[sample], &self.ranges);
        let outside = |(switch, &[low, high]): (&Switch, &[f64; 2])| {
            switch.value < low || switch.value >= high
        };
        let flipped = switches.iter().zip(ranges).position(outside);
        flipped.or((switches.len() != ranges.len()).then(|| switches.len().min(ranges.len())))
    }

    /// Whether two samples took the same branches.
    pub fn agree(&self, one: usize, other: usize) -> bool {
        let [one, other] =
            [one, other].map(|sample| self.samples[sample].iter().map(Switch::branch));
        one.eq(other)
    }

    /// How far a switching function is from its bound in the sample `clear`, and how far past it in
    /// the sample `flipped`. If that is not known, the two are equal, which makes root finding
    /// bisect.
    pub fn distances(&self, switch: usize, clear: usize, flipped: usize) -> [f64; 2] {
        let known = || {
            let [before, after] = [clear, flipped].map(|at| self.samples[at].get(switch));
            let (before, after, &[low, high]) =
                (before?.value, after?.value, self.ranges.get(switch)?);
            let bound = if after < low { low } else { high };
            let distances = [(before - bound).abs(), (after - bound).abs()];
            (distances[0] + distances[1]).is_normal().then_some(distances)
        };
        known().unwrap_or([1.0; 2])
    }

    /// The share of the step in which no sine would have turned too far. It may be above 1.
    pub fn share_for_turns(&self) -> f64 {
        let [start, middle, end, ..] = &self.samples;
        let switches = start.iter().zip(middle).zip(end);
        let turns = switches.filter(|((start, _), _)| start.kind == SwitchKind::Angle).map(
            |((start, middle), end)| {
                (middle.value - start.value).abs() + (end.value - middle.value).abs()
            },
        );
        WIDEST_TURN / turns.fold(0.0, f64::max)
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// How far a switch is from its lower and its upper bound in a sample; NaN if it has none.
    #[inline]
    pub fn clearances(&self, switch: usize, sample: usize) -> [f64; 2] {
        let (value, [low, high]) = (self.samples[sample][switch].value, self.ranges[switch]);
        [value - low, high - value]
    }
}
