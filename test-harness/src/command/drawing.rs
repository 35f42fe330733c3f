//! The samples of a plot, as they come.

use anyhow::Result;
use test_harness::{Column, Series, plot};

/// Past this many rows, the plot of a run without an end keeps every other one.
const MOST_ROWS: usize = 1 << 16;

pub struct Drawing {
    series: Series,
    is_endless: bool,
    seen: u64,
    /// One row in so many is kept.
    thinning: u64,
}

impl Drawing {
    pub fn new(columns: Vec<Column>, is_endless: bool) -> Self {
        Self { series: Series { times: Vec::new(), columns }, is_endless, seen: 0, thinning: 1 }
    }

    /// The time comes first.
    pub fn add(&mut self, mut numbers: impl Iterator<Item = f64>) {
        if let Some(time) = numbers.next().filter(|_| self.seen.is_multiple_of(self.thinning)) {
            self.series.push(time, numbers);
        }
        self.seen += 1;
        if self.is_endless && self.series.times.len() > MOST_ROWS {
            let lists = self
                .series
                .columns
                .iter_mut()
                .map(|it| &mut it.values)
                .chain([&mut self.series.times]);
            lists.for_each(|list| *list = list.iter().copied().step_by(2).collect());
            self.thinning *= 2;
        }
    }

    pub fn svg(&self) -> Result<String> {
        plot(&self.series, None)
    }
}
