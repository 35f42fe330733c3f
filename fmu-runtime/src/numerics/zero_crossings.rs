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
/// A stage between the middle and the end. The third-order rule has none.
pub const LATE: usize = 4;
/// The latest of the other stages.
pub const OTHER: usize = 5;
pub const SAMPLES: usize = 6;

/// Why a step's samples may have missed something.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Suspicions {
    /// A switching function changes by much, beside its distance from its bound.
    pub is_near: bool,
    /// The argument of a function changes by so much that the function is steep.
    pub is_steep: bool,
    /// The equations take the plain value of something that changes.
    pub is_opaque: bool,
}

/// Half the distance to the nearest whole number.
#[inline]
fn floor_room(value: f64) -> f64 {
    0.25 - 0.5 * (value - libm::floor(value) - 0.5).abs()
}

#[derive(Debug)]
pub struct ZeroCrossings {
    pub samples: [Switches; SAMPLES],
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
            _ => [f64::NAN; 2],
        }));
    }

    /// What the samples at the start, the middle and the end show. It works without [`Self::arm`].
    #[inline]
    pub fn inspect(&self) -> Suspicions {
        let [start, middle, end, ..] = &self.samples;
        let is_near = middle.len() != start.len() || end.len() != start.len();
        let mut found = Suspicions { is_near, ..Suspicions::default() };
        for ((start, middle), end) in start.iter().zip(middle).zip(end) {
            let (kind, start, middle, end) = (start.kind, start.value, middle.value, end.value);
            let change = (middle - start).abs() + (end - start).abs();
            match kind {
                SwitchKind::Sign => found.is_near |= change > 0.5 * start.abs(),
                _ if change == 0.0 => {}
                SwitchKind::Floor => found.is_near |= change > floor_room(start),
                SwitchKind::Angle => found.is_near |= change > WIDEST_TURN,
                SwitchKind::Opaque => found.is_opaque = true,
                _ => {
                    found.is_steep |=
                        kind.is_steep(start.min(middle).min(end), start.max(middle).max(end), 1.0)
                }
            }
        }
        found
    }

    /// Whether each switching function that is near its bound runs along a straight line, and so
    /// can't have crossed and come back. `fractions` says where each sample was taken.
    pub fn are_straight(&self, fractions: &[f64; SAMPLES]) -> bool {
        let [start, middle, end, _, late, _] = &self.samples;
        let is_aligned = [middle, end, late].iter().all(|sample| sample.len() == start.len());
        is_aligned
            && start.iter().enumerate().all(|(at, &Switch { value: start, kind })| {
                let rise = end[at].value - start;
                let bend = |sample: usize| {
                    (self.samples[sample][at].value - start - fractions[sample] * rise).abs()
                };
                let bend = bend(MIDDLE).max(bend(LATE));
                let change = rise.abs() + bend;
                match kind {
                    SwitchKind::Sign if change <= 0.25 * start.abs() => true,
                    SwitchKind::Floor if change <= 0.5 * floor_room(start) => true,
                    SwitchKind::Sign | SwitchKind::Floor => bend <= 0.03 * rise.abs(),
                    _ => true,
                }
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
