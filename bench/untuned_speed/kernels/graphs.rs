//! Sparse products and graph search, over rows in compressed form.

use std::ops::Range;

use cukiln::parts::PerWarp;
use cukiln::prelude::*;

cukiln::launchers!();

fn row(starts: &[u32], index: usize) -> Range<usize> {
    starts[index] as usize..starts[index + 1] as usize
}

#[kernel]
pub fn sparse_mat_vec(
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    mut y: DisjointChunks<f32, PerWarp>,
) {
    for mut out in y.iter_mut() {
        let range = row(starts, out.index());
        let entries = columns[range.clone()].iter().zip(&values[range]);
        let own = entries.skip(warp::lane_id() as usize).step_by(32);
        let sum = warp::reduce(
            own.map(|(column, value)| value * x[*column as usize]).sum::<f32>(),
            |a, b| a + b,
        );
        out.iter_mut().for_each(|(_, out)| *out = sum);
    }
}

/// The dense matrix and the result have 32 columns.
#[kernel]
pub fn sparse_mat_mat(
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    dense: &[f32],
    mut result: DisjointSlice<f32>,
) {
    let index = thread::index_1d();
    let (own_row, col) = (index.get() / 32, index.get() % 32);
    if let Some(out) = result.get_mut(index) {
        *out = row(starts, own_row)
            .map(|at| values[at] * dense[columns[at] as usize * 32 + col])
            .sum();
    }
}

/// One bottom-up step: each unvisited vertex looks for a parent in the frontier, which has a bit for each.
#[kernel]
pub fn breadth_first(
    starts: &[u32],
    neighbours: &[u32],
    frontier: &[u32],
    mut parents: DisjointSlice<u32>,
) {
    let is_in_frontier = |vertex: u32| frontier[vertex as usize / 32] >> (vertex % 32) & 1 == 1;
    for (vertex, parent) in parents.iter_mut() {
        if !is_in_frontier(vertex as u32) {
            let found =
                neighbours[row(starts, vertex)].iter().copied().find(|it| is_in_frontier(*it));
            *parent = found.unwrap_or(u32::MAX);
        }
    }
}

/// For each vertex, how many neighbours it shares with the next. Each list is sorted.
#[kernel]
pub fn common_neighbours(starts: &[u32], neighbours: &[u32], mut counts: DisjointSlice<u32>) {
    let vertices = counts.len();
    for (vertex, out) in counts.iter_mut() {
        let mut left = neighbours[row(starts, vertex)].iter().peekable();
        let mut right = neighbours[row(starts, (vertex + 1) % vertices)].iter().peekable();
        let mut count = 0;
        while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
            match a.cmp(b) {
                std::cmp::Ordering::Less => _ = left.next(),
                std::cmp::Ordering::Greater => _ = right.next(),
                std::cmp::Ordering::Equal => {
                    count += 1;
                    left.next();
                    right.next();
                }
            }
        }
        *out = count;
    }
}
