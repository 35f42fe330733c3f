//! The shapes of arrays.
#![allow(missing_docs, reason = "only the derive macro's output uses these")]

/// The sizes of up to three axes.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) rank: usize,
    sizes: [usize; 3],
}

impl Shape {
    pub const SCALAR: Self = Self { rank: 0, sizes: [0; 3] };

    /// The shape of `count` things of this shape.
    pub const fn repeated(self, count: usize) -> Self {
        assert!(self.rank < 3 && count > 0, "an array has at most three axes, and none is empty");
        Self { rank: self.rank + 1, sizes: [count, self.sizes[0], self.sizes[1]] }
    }

    pub const fn count(&self) -> usize {
        let [first, second, third] = self.sizes;
        [1, first, first * second, first * second * third][self.rank]
    }

    /// Such as `[2,1]`, counted from 1. A scalar has none.
    pub fn subscript(&self, element: usize) -> String {
        let index = |axis: usize| {
            (element / self.sizes()[axis + 1..].iter().product::<usize>() % self.sizes[axis] + 1)
                .to_string()
        };
        if self.rank == 0 {
            String::new()
        } else {
            format!("[{}]", (0..self.rank).map(index).collect::<Vec<_>>().join(","))
        }
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}
