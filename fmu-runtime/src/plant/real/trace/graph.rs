//! Expressions, numbered so that equal ones get equal numbers.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u64),
    Known(usize),
    /// The unknown of an equation that is being solved.
    Symbol(usize),
    Operation(&'static str, usize, usize),
    Choice {
        comparison: usize,
        yes: usize,
        no: usize,
    },
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    numbers: FxHashMap<Node, usize>,
}

impl Graph {
    pub fn number(&mut self, node: Node) -> usize {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// `if comparison { yes } else { no }`, with the oldest comparison outermost, as in an ordered
    /// decision diagram. Equal results then get equal nodes, whichever comparison ran first.
    pub fn choice(&mut self, comparison: usize, yes: usize, no: usize) -> usize {
        if yes == no {
            return yes;
        }
        let node = Node::Choice { comparison, yes, no };
        let outermost = [yes, no].into_iter().filter_map(|branch| match self.nodes[branch] {
            Node::Choice { comparison, .. } => Some(comparison),
            _ => None,
        });
        let Some(older) = outermost.min().filter(|&older| older < comparison) else {
            return self.number(node);
        };
        if let Some(&reordered) = self.numbers.get(&node) {
            return reordered;
        }
        let (yes, no) = (self.outcomes(yes, older), self.outcomes(no, older));
        let [yes, no] = [0, 1].map(|outcome| self.choice(comparison, yes[outcome], no[outcome]));
        let reordered = self.choice(older, yes, no);
        self.numbers.insert(node, reordered);
        reordered
    }

    /// What an expression is if `asked` holds, and if it does not.
    fn outcomes(&self, expression: usize, asked: usize) -> [usize; 2] {
        match self.nodes[expression] {
            Node::Choice { comparison, yes, no } if comparison == asked => [yes, no],
            _ => [expression; 2],
        }
    }

    pub fn knowns_of(&self, expression: usize) -> Vec<usize> {
        let (mut knowns, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![expression]);
        while let Some(number) = pending.pop() {
            match self.nodes[number] {
                _ if !seen.insert(number) => {}
                Node::Constant(_) | Node::Symbol(_) => {}
                Node::Known(index) => knowns.push(index),
                Node::Operation(_, left, right) => pending.extend([left, right]),
                Node::Choice { comparison, yes, no } => pending.extend([comparison, yes, no]),
            }
        }
        knowns.sort_unstable();
        knowns
    }
}
