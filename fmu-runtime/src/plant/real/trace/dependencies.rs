//! Runs traced equations, and reads their dependencies off the graph.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::number::{Obstacle, Trace, explore, record};

type Equations<'a> = &'a dyn Fn() -> Vec<Trace>;

/// For each result, the [`Trace::known`] indices that it can depend on, whichever branches it takes.
pub fn dependencies(equations: Equations, most_runs: usize) -> Result<Vec<Vec<usize>>, Obstacle> {
    record(|it| (it.runs_left, it.is_first_run) = (most_runs, true));
    let results = explore(equations, Vec::new());
    let graph = record(std::mem::take).graph;
    let results = results?.ok_or(Obstacle::Panics)?;
    Ok(results.into_iter().map(|result| graph.knowns_of(result.node)).collect())
}

/// The same for the branches that the knowns' present values lead to.
pub fn present_dependencies(equations: Equations) -> Vec<Vec<usize>> {
    record(|it| it.follows_values = true);
    let results = catch_unwind(AssertUnwindSafe(equations));
    let graph = record(std::mem::take).graph;
    let results = results.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    results.into_iter().map(|result| graph.knowns_of(result.node)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plant::real::number::Real;

    fn knowns<const N: usize>() -> [Trace; N] {
        std::array::from_fn(|index| Trace::known(index, 1.0))
    }

    fn found(equations: Equations) -> Result<Vec<Vec<usize>>, Obstacle> {
        dependencies(equations, 1000)
    }

    #[test]
    fn a_result_depends_on_both_branches_and_their_condition_only_if_they_differ() {
        let equations = || {
            let [a, b, c, d] = knowns();
            let (chosen, unaffected) = if a < 0.0 { (b, d * 2.0) } else { (c.sin(), d * 2.0) };
            vec![chosen, unaffected, f64::from(b > c).into()]
        };
        assert_eq!(found(&equations).unwrap(), [vec![0, 1, 2], vec![3], vec![1, 2]]);
        assert_eq!(present_dependencies(&equations), [vec![2], vec![3], vec![]]);
    }

    #[test]
    fn a_question_that_two_results_share_does_not_tie_them_together() {
        let equations = || {
            let [a, b, shared] = knowns();
            [a, b].map(|own| f64::from(own < 0.0 && shared < 0.0).into()).into()
        };
        assert_eq!(found(&equations).unwrap(), [[0, 2], [1, 2]]);
    }

    #[test]
    fn a_way_that_panics_adds_nothing() {
        let equations = || {
            let [a, b] = knowns();
            assert!(a > 0.0);
            vec![b]
        };
        assert_eq!(found(&equations).unwrap(), [[1]]);
    }

    #[test]
    fn nothing_is_claimed_about_a_plain_value_or_an_open_loop() {
        assert_eq!(found(&|| vec![knowns::<1>()[0].number().into()]), Err(Obstacle::PlainValue));
        let halve_until_small = || {
            let [mut x] = knowns();
            while x >= 1.0 {
                x /= 2.0;
            }
            vec![x]
        };
        assert_eq!(found(&halve_until_small), Err(Obstacle::TooManyBranches));
    }
}
