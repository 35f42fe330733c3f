//! The points that are on their way through a plant's [delays](crate::blocks::Delay).
//!
//! How many there are follows from parameters and inputs, so they can't be fields of the plant.

use std::collections::VecDeque;

/// The time and the value of a point, and 1 if the input jumped there.
pub type Point = [f64; 3];

/// A queue starts with room for at most so many points.
const MOST_RESERVED: usize = 1_000_000;

/// A queue for each delay, under the hash of its name.
#[derive(Debug, Default)]
pub struct Queues(Vec<(u32, VecDeque<Point>)>);

impl Clone for Queues {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps the spare room, so that a step after a rollback need not allocate.
    fn clone_from(&mut self, source: &Self) {
        self.0.resize_with(source.0.len(), Default::default);
        for ((name, points), (source_name, source)) in self.0.iter_mut().zip(&source.0) {
            points.clear();
            points.reserve_exact(source.capacity());
            points.extend(source);
            *name = *source_name;
        }
    }
}

impl Queues {
    /// The queue of this name, which is empty at first.
    pub fn of(&mut self, name: u32) -> &mut VecDeque<Point> {
        let at = self.0.iter().position(|it| it.0 == name).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push((name, VecDeque::new()));
        }
        &mut self.0[at].1
    }

    /// Empties a queue, and makes room in it.
    pub fn start(&mut self, name: u32, room: f64) -> &mut VecDeque<Point> {
        let queue = self.of(name);
        *queue = VecDeque::with_capacity((room as usize).min(MOST_RESERVED));
        queue
    }

    /// For each queue its name, its room, its length and its points. Part of the format of saved states.
    pub fn to_numbers(&self) -> impl Iterator<Item = f64> {
        self.0.iter().flat_map(|(name, points)| {
            let head = [f64::from(*name), points.capacity() as f64, points.len() as f64];
            head.into_iter().chain(points.iter().flatten().copied())
        })
    }

    /// `None` if they are not such a list.
    pub fn from_numbers(numbers: &[f64]) -> Option<Self> {
        let (mut queues, (mut rest, &[])) = (Self::default(), numbers.as_chunks::<3>()) else {
            return None;
        };
        while let Some(&[name, room, length]) = rest.split_off_first() {
            queues.start(name as u32, room).extend(rest.split_off(..length as usize)?);
        }
        Some(queues)
    }
}
