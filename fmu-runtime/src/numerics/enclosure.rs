//! Bounds the equations over a step's dense output, to find what its samples have missed.
//!
//! Samples say nothing of what lies between them. A steep function may put a pulse there, and a
//! switching function may cross 0 and come back. Interval arithmetic rules both out, or shows where.

use super::dense_output::DenseOutput;
use super::evaluator::Evaluator;
use super::interval::Interval;
use super::step_vectors::Vectors;
use super::zero_crossings::PROBE;

/// A near miss takes about two pieces for each halving. More than this only overstatement causes.
pub const MOST_PIECES: usize = 160;

/// What bounds show of one piece of a step.
pub struct Enclosure {
    /// How far a pulse between the samples could put a state off, relative to its size.
    pub hidden_error: f64,
    /// How far a switching function could go past 0 and come back, over that function's own error.
    pub possible_dip: f64,
}

impl Enclosure {
    pub fn may_dip(&self) -> bool {
        self.possible_dip > 1.0
    }
}

/// A step that was just tried.
pub struct Path<'a, 'b> {
    pub evaluator: &'a mut Evaluator<'b>,
    pub vectors: &'a mut Vectors<'b>,
    pub dense: DenseOutput,
    /// The relative error of the states along it.
    pub error: f64,
}

impl Path<'_, '_> {
    /// Evaluates the system at a fraction of the step. Says whether a switch has been crossed there.
    pub fn probe(&mut self, fraction: f64) -> bool {
        self.dense.interpolate(self.vectors, fraction);
        self.evaluator.take(PROBE, fraction, self.vectors.trial, self.vectors.spare);
        self.evaluator.crossings.first_crossed(PROBE).is_some()
    }

    pub fn enclose(&mut self, piece @ [from, to]: [f64; 2]) -> Enclosure {
        let Self { evaluator, vectors, dense, error } = self;
        let seconds = (to - from) * evaluator.step;
        let middle = evaluator.time + 0.5 * (from + to) * evaluator.step;
        let time = Interval::polynomial(
            [middle, 0.5 * seconds, 0.0, 0.0, 0.0],
            f64::EPSILON * middle.abs(),
        );
        let state =
            |index: usize| dense.bound(vectors, index, piece, *error / vectors.scales[index]);
        let mut hidden_error = 0.0_f64;
        evaluator.evaluations += 1;
        let possible_dip = evaluator.system.bound(time, &state, &mut |index, rate| {
            hidden_error = hidden_error.max(rate.hidden * seconds * vectors.scales[index]);
        });
        Enclosure { hidden_error, possible_dip }
    }

    /// Looks for a crossing inside a piece whose bounds allow one, by halving it.
    /// Returns a fraction before the crossing, and one past it.
    pub fn find_crossing(&mut self, piece: [f64; 2]) -> Option<[f64; 2]> {
        // The widest pieces come first, so that the probes are spread evenly if they run out.
        let (mut pieces, mut count) = ([piece; MOST_PIECES + 2], 1);
        for next in 0.. {
            let &[from, to] = pieces[..count].get(next).filter(|_| count <= MOST_PIECES)?;
            if next > 0 && !self.enclose([from, to]).may_dip() {
                continue;
            }
            let middle = 0.5 * (from + to);
            if self.probe(middle) {
                return Some([from, middle]);
            }
            if to - from > 1e-13 {
                pieces[count..count + 2].copy_from_slice(&[[from, middle], [middle, to]]);
                count += 2;
            }
        }
        None
    }
}
