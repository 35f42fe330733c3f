//! What follows from the pattern of a sparse Jacobian alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The order in which to eliminate the states, each with the later ones that it is then coupled
/// to. Taking the least coupled state first keeps the factors sparse.
pub fn elimination_order(rows: &[Vec<usize>]) -> Vec<(usize, Vec<usize>)> {
    let mut coupled = columns_of(rows);
    for (state, others) in coupled.iter_mut().enumerate() {
        join(others, &rows[state], [state; 2]);
    }
    let by_count = |(state, others): (usize, &Vec<usize>)| Reverse((others.len(), state));
    let mut queue: BinaryHeap<_> = coupled.iter().enumerate().map(by_count).collect();
    let (mut order, mut is_done) = (Vec::with_capacity(rows.len()), vec![false; rows.len()]);
    while let Some(Reverse((count, state))) = queue.pop() {
        if is_done[state] || count != coupled[state].len() {
            continue;
        }
        let others = std::mem::take(&mut coupled[state]);
        for &other in &others {
            join(&mut coupled[other], &others, [state, other]);
            queue.push(by_count((other, &coupled[other])));
        }
        is_done[state] = true;
        order.push((state, others));
    }
    order
}

/// A group for each state, such that no rate depends on two of a group. One evaluation then gives
/// the slopes by all the states of a group.
pub fn group_of_each(rows: &[Vec<usize>]) -> Vec<usize> {
    let (mut groups, mut barred_for) = (Vec::<usize>::new(), vec![usize::MAX; rows.len() + 1]);
    for (state, rates) in columns_of(rows).into_iter().enumerate() {
        for &earlier in
            rates.iter().flat_map(|&rate| rows[rate].iter().take_while(|&&it| it < state))
        {
            barred_for[groups[earlier]] = state;
        }
        groups.push(barred_for.iter().take_while(|&&barred| barred == state).count());
    }
    groups
}

fn columns_of(rows: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut columns = vec![Vec::new(); rows.len()];
    for (rate, states) in rows.iter().enumerate() {
        states.iter().for_each(|&state| columns[state].push(rate));
    }
    columns
}

/// Adds one sorted set to another, and takes two members out.
fn join(set: &mut Vec<usize>, more: &[usize], without: [usize; 2]) {
    set.extend(more);
    // The stable sort merges two sorted runs in one pass.
    set.sort();
    set.dedup();
    set.retain(|member| !without.contains(member));
}
