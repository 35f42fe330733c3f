//! The order in which components step, from their declared dependencies.

use std::collections::{HashMap, HashSet};

use model_description::{Causality, Unknown};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::description::Origin;
use super::layout::Layout;
use super::terminals::Pin;
use super::wiring::Wire;

pub struct Order {
    pub stages: Vec<Stage>,
    /// For each wire, whether a step's outputs must already have its value from the step's end.
    pub feeds_through: Vec<bool>,
    /// For each wire, whether a state may follow from it.
    pub is_integrated: Vec<bool>,
    /// The wires whose source steps no earlier than their target.
    pub backward: Vec<usize>,
}

/// Components that step one after another, and again if values go back and forth between them.
pub struct Stage {
    pub components: Vec<usize>,
    /// The wires that feed through to a component that has stepped before their source.
    pub torn: Vec<usize>,
    /// How many rounds it takes every declared chain of outputs to get through, if none is a loop.
    pub rounds: usize,
    pub algebraic_loop: Option<Loop>,
}

pub struct Loop {
    /// Its wires, as `a.y → b.u, b.y → a.u`.
    pub name: String,
    /// False if it is only there because an FMU does not say what an output depends on.
    pub is_declared: bool,
}

/// What one component declares, by position among its variables. `None` means on everything.
struct Dependencies {
    of_outputs: HashMap<usize, Option<HashSet<usize>>>,
    of_rates: Vec<Option<HashSet<usize>>>,
}

pub fn order(layout: &Layout, origins: &[Origin], wires: &[Wire]) -> Order {
    let dependencies: Vec<_> =
        layout.components.iter().map(|it| Dependencies::of(it.1.description())).collect();
    let place = |pin: Pin| match origins[pin.reference] {
        Origin::Component(component, position) => Some((component, position)),
        _ => None,
    };
    let ends: Vec<_> = wires.iter().map(|wire| place(wire.from).zip(place(wire.to))).collect();
    let mut leaving = vec![Vec::new(); dependencies.len()];
    for (index, wire) in wires.iter().enumerate() {
        place(wire.from)
            .into_iter()
            .for_each(|(component, position)| leaving[component].push((index, position)));
    }

    // Each pair is a wire, and one that follows from it at once.
    let (mut feeds_through, mut possible, mut declared) =
        (vec![false; wires.len()], Vec::new(), Vec::new());
    let mut is_integrated = vec![false; wires.len()];
    let mut is_declared_to_feed = vec![false; wires.len()];
    for (index, (_, (component, input))) in
        ends.iter().enumerate().filter_map(|it| Some((it.0, (*it.1)?)))
    {
        let own = &dependencies[component];
        for &(next, output) in &leaving[component] {
            let Some(list) = own.of_outputs.get(&output).filter(|list| names(list, input)) else {
                continue;
            };
            feeds_through[index] = true;
            possible.push((index, next));
            declared.extend(list.as_ref().map(|_| (index, next)));
        }
        let has_rate = own.of_rates.iter().any(|it| names(it, input));
        // An input that no state integrates has no use for the value from the step's start.
        feeds_through[index] |= own.of_outputs.values().any(|it| names(it, input)) && !has_rate;
        is_declared_to_feed[index] =
            own.of_outputs.values().flatten().any(|it| it.contains(&input));
        is_integrated[index] =
            has_rate || !feeds_through[index] || own.of_outputs.values().any(Option::is_none);
    }
    let looped = |edges: &[(usize, usize)]| -> HashSet<_> {
        let circles = clusters(&Vec::from_iter(0..wires.len()), edges).into_iter();
        circles.filter(|it| it.len() > 1 || edges.contains(&(it[0], it[0]))).flatten().collect()
    };
    let (in_loop, in_declared_loop) = (looped(&possible), looped(&declared));

    let links = |keep: &dyn Fn(usize) -> bool| -> Vec<_> {
        let kept = ends.iter().enumerate().filter(|it| keep(it.0));
        kept.filter_map(|(_, ends)| ends.map(|(from, to)| (from.0, to.0))).collect()
    };
    let (all, direct) = (links(&|_| true), links(&|wire| feeds_through[wire]));
    let outer = clusters(&Vec::from_iter(0..dependencies.len()), &all);
    let groups: Vec<_> = outer.iter().flat_map(|cluster| clusters(cluster, &direct)).collect();
    let ranks: HashMap<_, _> = groups.iter().flatten().copied().zip(0..).collect();
    let is_backward =
        |wire: &usize| ends[*wire].is_some_and(|(from, to)| ranks[&from.0] >= ranks[&to.0]);
    let backward: Vec<_> = (0..wires.len()).filter(is_backward).collect();
    let stage = |components: Vec<usize>| {
        let enters = |wire: &usize| ends[*wire].is_some_and(|(_, to)| components.contains(&to.0));
        let circle: Vec<_> =
            (0..wires.len()).filter(|wire| in_loop.contains(wire)).filter(enters).collect();
        let algebraic_loop = (!circle.is_empty()).then(|| Loop {
            name: circle
                .iter()
                .map(|&wire| wires[wire].names.join(" → "))
                .collect::<Vec<_>>()
                .join(", "),
            is_declared: circle.iter().any(|wire| in_declared_loop.contains(wire)),
        });
        let torn: Vec<_> =
            backward.iter().copied().filter(|&wire| feeds_through[wire]).filter(enters).collect();
        let known: Vec<_> =
            torn.iter().copied().filter(|&wire| is_declared_to_feed[wire]).collect();
        Stage { rounds: 1 + most_in_a_chain(&known, &declared), torn, components, algebraic_loop }
    };
    Order {
        stages: groups.into_iter().map(stage).collect(),
        feeds_through,
        is_integrated,
        backward,
    }
}

/// The most of these wires that one value passes at once. Each pair of `links` is a wire and one that follows from it.
fn most_in_a_chain(wires: &[usize], links: &[(usize, usize)]) -> usize {
    let mut depths: HashMap<_, _> = wires.iter().map(|&wire| (wire, 1)).collect();
    let mut waiting = wires.to_vec();
    while let Some(wire) = waiting.pop() {
        for &(_, next) in links.iter().filter(|it| it.0 == wire) {
            let depth = (depths[&wire] + usize::from(wires.contains(&next))).min(wires.len());
            if depths.get(&next).is_none_or(|&known| known < depth) {
                depths.insert(next, depth);
                waiting.push(next);
            }
        }
    }
    depths.into_values().max().unwrap_or(0)
}

impl Dependencies {
    fn of(description: &model_description::ModelDescription) -> Self {
        let variables = description.model_variables.iter().enumerate();
        let positions: HashMap<_, _> =
            variables.clone().map(|(at, it)| (it.value_reference, at)).collect();
        let list = |unknown: &Unknown| {
            let references = unknown.dependencies.as_ref()?.iter();
            Some(references.filter_map(|it| positions.get(it).copied()).collect())
        };
        let structure = &description.model_structure;
        let mut of_outputs: HashMap<_, _> = variables
            .filter(|it| it.1.causality == Causality::Output)
            .map(|it| (it.0, None))
            .collect();
        of_outputs.extend(
            structure
                .outputs
                .iter()
                .filter_map(|it| Some((*positions.get(&it.value_reference)?, list(it)))),
        );
        Self {
            of_outputs,
            of_rates: structure.continuous_state_derivatives.iter().map(list).collect(),
        }
    }
}

fn names(list: &Option<HashSet<usize>>, input: usize) -> bool {
    list.as_ref().is_none_or(|list| list.contains(&input))
}

/// The nodes that can all reach each other, cluster by cluster, with sources first.
fn clusters(nodes: &[usize], edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<usize, ()>::default();
    let indices: HashMap<_, _> = nodes.iter().map(|&node| (node, graph.add_node(node))).collect();
    graph.extend_with_edges(
        edges.iter().filter_map(|(from, to)| Some((*indices.get(from)?, *indices.get(to)?))),
    );
    let sorted = |cluster: Vec<_>| {
        let mut nodes: Vec<_> = cluster.into_iter().map(|index| graph[index]).collect();
        nodes.sort_unstable();
        nodes
    };
    kosaraju_scc(&graph).into_iter().rev().map(sorted).collect()
}
