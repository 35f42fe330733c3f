//! Numbers that record how they were computed, to find a plant's dependencies.
//!
//! A comparison has no answer here, so the equations run once for each way through their branches.
//! A result depends on a comparison if its expression differs between the two outcomes.

mod graph;

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use num_traits::{One, Zero};

use self::graph::{Graph, Node};
use super::number::Real;

const MOST_RUNS: usize = 20_000;
const MOST_COMPARISONS: usize = 200;

/// An expression. Equal expressions get equal numbers.
#[derive(Clone, Copy, Debug)]
pub struct Trace(usize);

#[derive(Default)]
struct Recording {
    graph: Graph,
    /// The answers for the first comparisons of this run. Later ones get `false`.
    script: Vec<bool>,
    comparisons: Vec<usize>,
}

thread_local! {
    // Operators take no context. Only `build-fmu` gets here, never an importer.
    static RECORDING: RefCell<Recording> = RefCell::default();
}

/// For each result of `equations`, the [`Trace::known`] indices that it can depend on.
/// `None` if the equations branch too much, or look at a plain value.
pub fn dependencies(equations: &dyn Fn() -> Vec<Trace>) -> Option<Vec<Vec<usize>>> {
    let results = explore(equations, Vec::new(), &mut 0);
    let graph = RECORDING.take().graph;
    Some(results?.into_iter().map(|result| graph.knowns_of(result.0)).collect())
}

fn explore(
    equations: &dyn Fn() -> Vec<Trace>,
    script: Vec<bool>,
    runs: &mut usize,
) -> Option<Vec<Trace>> {
    *runs += 1;
    if *runs > MOST_RUNS {
        return None;
    }
    RECORDING.with_borrow_mut(|it| it.script.clone_from(&script));
    let mut results = catch_unwind(AssertUnwindSafe(equations)).ok()?;
    let comparisons = RECORDING.with_borrow_mut(|it| std::mem::take(&mut it.comparisons));
    for depth in (script.len()..comparisons.len()).rev() {
        let mut flipped = script.clone();
        flipped.resize(depth, false);
        flipped.push(true);
        for (result, other) in results.iter_mut().zip(explore(equations, flipped, runs)?) {
            result.0 = RECORDING
                .with_borrow_mut(|it| it.graph.choice(comparisons[depth], other.0, result.0));
        }
    }
    Some(results)
}

fn give_up() -> ! {
    resume_unwind(Box::new(()))
}

impl Recording {
    fn answer(&mut self, comparison: usize) -> bool {
        let asked = self.comparisons.iter().position(|&earlier| earlier == comparison);
        let depth = asked.unwrap_or_else(|| {
            self.comparisons.push(comparison);
            self.comparisons.len() - 1
        });
        if depth == MOST_COMPARISONS {
            give_up();
        }
        self.script.get(depth) == Some(&true)
    }
}

impl Trace {
    /// The known with this index.
    pub fn known(index: usize) -> Self {
        Self::of(Node::Known(index))
    }

    #[inline(never)]
    fn of(node: Node) -> Self {
        Self(RECORDING.with_borrow_mut(|it| it.graph.number(node)))
    }

    #[inline(never)]
    fn join(self, name: &'static str, other: Self) -> Self {
        Self::of(Node::Operation(name, self.0, other.0))
    }

    #[inline(never)]
    fn compare(self, name: &'static str, other: Self, constants: fn(&f64, &f64) -> bool) -> bool {
        let comparison = self.join(name, other);
        RECORDING.with_borrow_mut(|it| match (it.graph.nodes[self.0], it.graph.nodes[other.0]) {
            (Node::Constant(a), Node::Constant(b)) => {
                constants(&f64::from_bits(a), &f64::from_bits(b))
            }
            _ => it.answer(comparison.0),
        })
    }
}

impl Real for Trace {
    fn value(self) -> f64 {
        give_up()
    }

    fn apply2(
        self,
        other: Self,
        name: &'static str,
        _: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        self.join(name, other)
    }
}

impl From<f64> for Trace {
    #[inline(never)]
    fn from(constant: f64) -> Self {
        Self::of(Node::Constant(constant.to_bits()))
    }
}

impl Zero for Trace {
    fn zero() -> Self {
        0.0.into()
    }

    fn is_zero(&self) -> bool {
        *self == 0.0
    }
}

impl One for Trace {
    fn one() -> Self {
        1.0.into()
    }
}

impl Neg for Trace {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $assigning:ident $assigning_method:ident),*) => {$(
        impl<Other: Into<Trace>> $operator<Other> for Trace {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                // Out of line, and without the name among its arguments, each use is a few bytes.
                #[inline(never)]
                fn join(left: Trace, right: Trace) -> Trace {
                    left.join(stringify!($method), right)
                }
                join(self, other.into())
            }
        }

        impl $assigning for Trace {
            fn $assigning_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

arithmetic!(
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign, Div div DivAssign div_assign
);

impl<Other: Into<Trace> + Copy> PartialEq<Other> for Trace {
    fn eq(&self, other: &Other) -> bool {
        self.compare("==", (*other).into(), f64::eq)
    }
}

/// Each operator is one question, where `partial_cmp` would make it two.
impl<Other: Into<Trace> + Copy> PartialOrd<Other> for Trace {
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        Some(if self < other { Ordering::Less } else { (self > other).cmp(&false) })
    }

    fn lt(&self, other: &Other) -> bool {
        self.compare("<", (*other).into(), f64::lt)
    }

    fn gt(&self, other: &Other) -> bool {
        (*other).into().compare("<", *self, f64::lt)
    }

    fn le(&self, other: &Other) -> bool {
        !self.gt(other)
    }

    fn ge(&self, other: &Other) -> bool {
        !self.lt(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_depends_on_both_branches_and_their_condition_only_if_they_differ() {
        let found = dependencies(&|| {
            let [a, b, c, d] = [0, 1, 2, 3].map(Trace::known);
            let (chosen, unaffected) = if a < 0.0 { (b, d * 2.0) } else { (c.sin(), d * 2.0) };
            vec![chosen, unaffected, f64::from(b > c).into()]
        });
        let mut found = found.unwrap();
        found.iter_mut().for_each(|knowns| knowns.sort());
        assert_eq!(found, [vec![0, 1, 2], vec![3], vec![1, 2]]);
    }

    #[test]
    fn a_question_that_two_results_share_does_not_tie_them_together() {
        let found = dependencies(&|| {
            let [a, b, shared] = [0, 1, 2].map(Trace::known);
            [a, b].map(|own| f64::from(own < 0.0 && shared < 0.0).into()).into()
        });
        let mut found = found.unwrap();
        found.iter_mut().for_each(|knowns| knowns.sort());
        assert_eq!(found, [[0, 2], [1, 2]]);
    }

    #[test]
    fn nothing_is_claimed_about_a_plain_value_or_an_open_loop() {
        assert_eq!(dependencies(&|| vec![Trace::known(0).value().into()]), None);
        let halve_until_small = || {
            let mut x = Trace::known(0);
            while x >= 1.0 {
                x = x / 2.0;
            }
            vec![x]
        };
        assert_eq!(dependencies(&halve_until_small), None);
    }
}
