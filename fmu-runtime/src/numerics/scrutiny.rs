//! Searches a step's dense output for crossings that its stages did not meet.

use super::enclosure::{MOST_PIECES, Path};
use super::evaluator::{Crossing, Evaluator};
use super::root_finding::{self, CLEAR, MOST_PROBES};
use super::zero_crossings::{END, PROBE};

/// The evaluations that must be in reserve to search a step by bounds. With fewer, a parabola through
/// the samples says where to probe.
pub const SEARCH_RESERVE: f64 = 8.0 * (MOST_PIECES as f64 + MOST_PROBES as f64);

/// How closely a step had to be looked at.
#[derive(Clone, Copy, Default)]
pub struct Scrutiny {
    pub is_opaque: bool,
    /// If it was bounded, its relative error.
    pub bounded_with: Option<f64>,
}

pub fn probe_for_dips(path: &mut Path) -> Result<(), Crossing> {
    with_probe(path, root_finding::find_dip)
}

/// Finds a crossing within a step whose bounds allow one.
pub fn search(path: &mut Path, can_search: bool) -> Option<Crossing> {
    if !can_search {
        return probe_for_dips(path).err();
    }
    let [mut clear, mut crossed] = path.find_crossing([0.0, 1.0])?;
    // The next step only approaches the crossing, so a rough place will do.
    while crossed - clear > (0.03 * crossed).max(1e-3) {
        let middle = 0.5 * (clear + crossed);
        *if path.probe(middle) { &mut crossed } else { &mut clear } = middle;
    }
    Some(Crossing { fraction: crossed })
}

/// The first fraction after the step's end, and up to `reach`, at which a switch has been crossed. It
/// is `None` too if a pulse may lie before that. The sample at the end is then as the step left it.
pub fn locate_beyond_end(
    path: &mut Path,
    reach: f64,
    is_bounded: bool,
    tolerance: f64,
) -> Option<f64> {
    let mut found = path.probe(reach).then(|| {
        with_probe(path, |evaluator, probe| root_finding::locate(evaluator, probe, [1.0, reach]))
    });
    if !is_bounded {
        return found;
    }
    // A crossing that comes back before the probe, or an earlier one, may still be there.
    for _ in 0..3 {
        let piece = [1.0, found.unwrap_or(reach)];
        let enclosure = path.enclose(piece);
        let bracket = enclosure.may_dip().then(|| path.find_crossing(piece));
        match bracket.flatten().filter(|_| piece[1] - 1.0 > 1e-9) {
            Some(bracket) => found = Some(locate(path, bracket)),
            None if enclosure.hidden_error <= tolerance => return found,
            None => break,
        }
    }
    if found.is_some() {
        path.probe(1.0);
        path.evaluator.crossings.samples.swap(PROBE, END);
    }
    None
}

fn locate(path: &mut Path, [clear, crossed]: [f64; 2]) -> f64 {
    path.probe(clear);
    path.evaluator.crossings.samples.swap(PROBE, CLEAR);
    path.probe(crossed);
    with_probe(path, |evaluator, probe| root_finding::locate(evaluator, probe, [clear, crossed]))
}

fn with_probe<R>(
    path: &mut Path,
    work: impl FnOnce(&mut Evaluator, root_finding::Probe) -> R,
) -> R {
    let Path { evaluator, vectors, dense, .. } = path;
    work(evaluator, &mut |evaluator, fraction| {
        dense.interpolate(vectors, fraction);
        evaluator.take(PROBE, fraction, vectors.trial, vectors.spare);
    })
}
