//! Numbers that record how they were computed.
//!
//! A comparison of unknown numbers has no answer, so the equations run once for each path through
//! their branches. A result depends on a comparison if its expression differs between the outcomes.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::graph::{Graph, Node};
use crate::plant::real::arithmetic::arithmetic;
use crate::plant::real::number::Extra;
use crate::plant::real::primitive::Primitive;

const MOST_COMPARISONS: usize = 200;

/// An expression, and its present value. Equal expressions get equal nodes.
#[derive(Clone, Copy, Debug)]
pub struct Trace {
    pub(super) node: usize,
    value: f64,
}

/// Why dependencies can't be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    PlainValue,
    TooManyBranches,
    Panics,
}

#[derive(Default)]
pub struct Recording {
    pub graph: Graph,
    /// Whether present values answer the comparisons, rather than the script.
    pub follows_values: bool,
    /// The answers for the first comparisons of this run. Later ones get `false`.
    pub script: Vec<bool>,
    pub comparisons: Vec<usize>,
    /// Whether no other branch has been tried yet.
    pub is_first_run: bool,
    pub runs_left: usize,
    /// How many symbols are lent.
    symbols: usize,
}

thread_local! {
    // An operator has no argument to record into, hence a thread-local. It is emptied after each
    // use, since a destructor would keep the library from being unloaded.
    static RECORDING: ManuallyDrop<RefCell<Recording>> = ManuallyDrop::default();
}

pub fn record<R>(work: impl FnOnce(&mut Recording) -> R) -> R {
    RECORDING.with(|recording| work(&mut recording.borrow_mut()))
}

fn give_up(obstacle: Obstacle) -> ! {
    resume_unwind(Box::new(obstacle))
}

/// The merged results of every path that starts with the script's answers. A path that panics, as an
/// `unwrap` of a singular matrix's inverse does, has none.
pub fn explore(
    equations: &dyn Fn() -> Vec<Trace>,
    script: Vec<bool>,
) -> Result<Option<Vec<Trace>>, Obstacle> {
    record(|it| it.runs_left.checked_sub(1).map(|left| it.runs_left = left))
        .ok_or(Obstacle::TooManyBranches)?;
    record(|it| it.script.clone_from(&script));
    let mut results = match catch_unwind(AssertUnwindSafe(equations)) {
        Ok(results) => Some(results),
        Err(panic) => {
            panic.downcast().map_or(Ok(None), |obstacle| Err::<_, Obstacle>(*obstacle))?
        }
    };
    let comparisons = record(|it| std::mem::take(&mut it.comparisons));
    for depth in (script.len()..comparisons.len()).rev() {
        record(|it| it.is_first_run = false);
        let mut flipped = script.clone();
        flipped.resize(depth, false);
        flipped.push(true);
        let Some(others) = explore(equations, flipped)? else { continue };
        let results = results.get_or_insert_with(|| others.clone());
        for (result, other) in results.iter_mut().zip(others) {
            result.node = record(|it| it.graph.choice(comparisons[depth], other.node, result.node));
        }
    }
    Ok(results)
}

impl Recording {
    fn is_constant(&self, number: Trace) -> bool {
        matches!(self.graph.nodes[number.node], Node::Constant(_))
    }

    fn answer(&mut self, comparison: usize) -> bool {
        let asked = self.comparisons.iter().position(|&earlier| earlier == comparison);
        let depth = asked.unwrap_or_else(|| {
            self.comparisons.push(comparison);
            self.comparisons.len() - 1
        });
        if depth == MOST_COMPARISONS {
            give_up(Obstacle::TooManyBranches);
        }
        self.script.get(depth) == Some(&true)
    }
}

impl Trace {
    /// The independent variable, in FMI's word the known, with this index.
    pub fn known(index: usize, value: f64) -> Self {
        Self { node: record(|it| it.graph.number(Node::Known(index))), value }
    }

    /// The result of an operation. That of two constants is a constant.
    fn join(self, name: &'static str, other: Self, value: f64) -> Self {
        record(|it| {
            let node = match it.is_constant(self) && it.is_constant(other) {
                true => Node::Constant(value.to_bits()),
                false => Node::Operation(name, self.node, other.node),
            };
            Self { node: it.graph.number(node), value }
        })
    }

    fn compare(self, name: &'static str, other: Self, holds_now: bool) -> bool {
        let comparison = self.join(name, other, 0.0);
        record(|it| match it.follows_values || it.is_constant(comparison) {
            true => holds_now,
            false => it.answer(comparison.node),
        })
    }

    fn is_below(self, other: Self) -> bool {
        self.compare("<", other, self.value < other.value)
    }

    fn plus(self, other: Self) -> Self {
        self.join("+", other, self.value + other.value)
    }

    fn minus(self, other: Self) -> Self {
        self.join("-", other, self.value - other.value)
    }

    fn times(self, other: Self) -> Self {
        self.join("*", other, self.value * other.value)
    }

    fn over(self, other: Self) -> Self {
        self.join("/", other, self.value / other.value)
    }

    fn negated(self) -> Self {
        self * -1.0
    }
}

arithmetic!(Trace);

impl Primitive for Trace {
    const TRIES_EACH_BRANCH: bool = true;
    const EXTRA: Extra = Extra::Origin;

    fn knows_values() -> bool {
        record(|it| it.follows_values)
    }

    fn lend_symbols<R>(
        count: usize,
        equations: impl FnOnce(&dyn Fn(usize, f64) -> Self) -> R,
    ) -> R {
        let first = record(|it| std::mem::replace(&mut it.symbols, count));
        record(|it| it.symbols += first);
        let result = equations(&|index, value| Self {
            node: record(|it| it.graph.number(Node::Symbol(first + index))),
            value,
        });
        record(|it| it.symbols = first);
        result
    }

    fn merge_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        if record(|it| it.follows_values) {
            return equations();
        }
        let outer =
            record(|it| (std::mem::take(&mut it.script), std::mem::take(&mut it.comparisons)));
        // Each part of a large plant has its first run for nothing.
        record(|it| it.runs_left += usize::from(it.is_first_run));
        let results = explore(equations, Vec::new());
        record(|it| (it.script, it.comparisons) = outer);
        let panicked = || resume_unwind(Box::new("every path panics"));
        results.unwrap_or_else(|obstacle| give_up(obstacle)).unwrap_or_else(panicked)
    }

    fn vanishes(self) -> bool {
        self == 0.0
    }

    fn record_position(self, _: impl Fn(f64) -> f64) {}

    fn plain(self) -> f64 {
        if record(|it| it.follows_values || it.is_constant(self)) {
            return self.value;
        }
        give_up(Obstacle::PlainValue)
    }

    fn applied(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        // On a scripted path the values may be impossible, and an author's function might panic on them.
        let is_real =
            |it: &mut Recording| it.follows_values || it.is_constant(self) && it.is_constant(other);
        let value = if record(is_real) { function(self.value, other.value) } else { 0.0 };
        self.join(name, other, value)
    }
}

impl From<f64> for Trace {
    #[inline(never)]
    fn from(value: f64) -> Self {
        let constant = Node::Constant(value.to_bits());
        Self { node: record(|it| it.graph.number(constant)), value }
    }
}

impl<Other: Into<Trace> + Copy> PartialEq<Other> for Trace {
    fn eq(&self, other: &Other) -> bool {
        let other = (*other).into();
        self.compare("==", other, self.value == other.value)
    }
}

/// Each operator is one branch, where going through `partial_cmp` would make it two.
impl<Other: Into<Trace> + Copy> PartialOrd<Other> for Trace {
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        Some(if self < other { Ordering::Less } else { (self > other).cmp(&false) })
    }

    fn lt(&self, other: &Other) -> bool {
        self.is_below((*other).into())
    }

    fn gt(&self, other: &Other) -> bool {
        (*other).into().is_below(*self)
    }

    fn le(&self, other: &Other) -> bool {
        !self.gt(other)
    }

    fn ge(&self, other: &Other) -> bool {
        !self.lt(other)
    }
}
