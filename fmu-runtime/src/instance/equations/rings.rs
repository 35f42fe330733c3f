//! Reads the delays of states that earlier releases saved. Each kept its points in a ring of its own.

use rustc_hash::FxHashMap;

use crate::instance::catalog::Entry;
use crate::plant::queues::Point;

const RING_LEN: usize = 512;

/// The points of each such delay, with the slot that names its queue. It takes their records.
pub fn take(catalog: &[Entry], records: &mut FxHashMap<u32, f64>) -> Vec<(usize, Vec<Point>)> {
    let mut points_of = |queue: &Entry| {
        let delay = queue.variable.name.strip_suffix("queue").filter(|_| queue.internal)?;
        let keys =
            |name: &str, shape: &[usize]| queue.references_of(&format!("{delay}{name}"), shape);
        let oldest = records.remove(&keys("oldest", &[])[0])? as usize % RING_LEN;
        let pending = *records.get(&keys("pending", &[])[0])? as usize;
        let ring = keys("ring", &[RING_LEN, 3]).into_iter().map(|key| records.remove(&key));
        let ring = ring.collect::<Option<Vec<_>>>()?;
        let points = ring.as_chunks().0.iter().cycle().skip(oldest).take(pending.min(RING_LEN));
        Some((queue.slot, points.copied().collect()))
    };
    catalog.iter().filter_map(&mut points_of).collect()
}
