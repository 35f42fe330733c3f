//! Tells from the notes of a step's samples whether the equations were smooth all along it.

use super::notes::{Kind, Note, Notes, USUAL_COUNT};

/// The most that a sine's angle may turn in one step, so that no period fits between two samples.
const WIDEST_TURN: f64 = 2.5;

/// The positions in [`Switches::samples`] that mean the same for every method.
pub const START: usize = 0;
pub const MIDDLE: usize = 1;
pub const END: usize = 2;
/// A sample that is looked at and then forgotten.
pub const PROBE: usize = 3;
/// The latest of the samples that have no position of their own.
pub const OTHER: usize = 4;

#[derive(Debug)]
pub struct Switches {
    pub samples: [Notes; 5],
    /// For each note at the start, the range in which its switch stays as it is: from the first
    /// number, and below the second. NaN stands for no bound.
    ranges: Vec<[f64; 2]>,
}

impl Switches {
    pub fn new() -> Self {
        let samples = std::array::from_fn(|_| Notes::with_capacity(USUAL_COUNT));
        Self { samples, ranges: Vec::with_capacity(USUAL_COUNT) }
    }

    /// Takes the sample at the start as the one that the others are held against.
    pub fn arm(&mut self) {
        self.ranges.clear();
        self.ranges.extend(self.samples[START].iter().map(|&Note { value, kind }| match kind {
            Kind::Sign if value < 0.0 => [f64::NAN, 0.0],
            Kind::Sign => [0.0, f64::NAN],
            Kind::Floor => [libm::floor(value), (libm::floor(value) + 1.0).max(value.next_up())],
            Kind::Angle => [f64::NAN; 2],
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
                Kind::Sign => 0.5 * start.abs(),
                Kind::Floor => 0.25 - 0.5 * (start - libm::floor(start) - 0.5).abs(),
                Kind::Angle => WIDEST_TURN,
            };
            let near = (middle - start).abs() + (end - start).abs() > room;
            far & !near
        })
    }

    /// The first switch that went another way in this sample than at the start.
    #[inline]
    pub fn first_flipped(&self, sample: usize) -> Option<usize> {
        let (notes, ranges) = (&self.samples[sample], &self.ranges);
        let outside =
            |(note, &[low, high]): (&Note, &[f64; 2])| note.value < low || note.value >= high;
        let flipped = notes.iter().zip(ranges).position(outside);
        flipped.or((notes.len() != ranges.len()).then(|| notes.len().min(ranges.len())))
    }

    /// Whether two samples took the same branches.
    pub fn agree(&self, one: usize, other: usize) -> bool {
        let [one, other] = [one, other].map(|sample| self.samples[sample].iter().map(Note::branch));
        one.eq(other)
    }

    /// How far a switch is from flipping in the sample `clear`, and how far past that it is in the
    /// sample `flipped`. Equal distances stand in where the notes say nothing.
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
        let notes = start.iter().zip(middle).zip(end);
        let turns = notes.filter(|((start, _), _)| start.kind == Kind::Angle).map(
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
