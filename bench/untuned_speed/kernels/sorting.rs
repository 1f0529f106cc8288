//! Sorting and searching.

use cukiln::parts::PerBlock;
use cukiln::prelude::*;

cukiln::launchers!();

/// Sorts each 1,024 keys, with a block of 512 threads.
#[kernel]
pub fn bitonic_sort(keys: &[u32], mut sorted: DisjointChunks<u32, PerBlock>) {
    let Some(mut out) = sorted.iter_mut().next() else { return };
    let (keys, own) = (&keys[out.index() * 1024..][..1024], thread::threadIdx_x() as usize);
    // SAFETY: in each step each thread has its own pair, and a barrier lies between steps.
    let mut tile = unsafe { shared_array!(u32, 1024) };
    for index in [own, own + 512] {
        tile[index] = keys[index];
    }
    for size in (1..=10).map(|power| 1usize << power) {
        let mut stride = size / 2;
        while stride > 0 {
            thread::sync_threads();
            let low = 2 * own - (own & (stride - 1));
            let (a, b) = (tile[low], tile[low + stride]);
            if (a > b) == (low & size == 0) {
                (tile[low], tile[low + stride]) = (b, a);
            }
            stride /= 2;
        }
    }
    thread::sync_threads();
    out.iter_mut().for_each(|(index, out)| *out = tile[index]);
}

/// The eight least of each column of a matrix with 64 rows, in order.
#[kernel]
pub fn least_eight(matrix: &[f32], mut least: DisjointSlice<[f32; 8]>) {
    let (index, cols) = (thread::index_1d(), least.len());
    let col = index.get();
    let Some(out) = least.get_mut(index) else { return };
    let mut best = [f32::MAX; 8];
    for row in matrix.chunks_exact(cols) {
        let mut value = row[col];
        for kept in &mut best {
            if value < *kept {
                std::mem::swap(kept, &mut value);
            }
        }
    }
    *out = best;
}

#[kernel]
pub fn binary_search(sorted: &[u32], queries: &[u32], mut places: DisjointSlice<u32>) {
    for (index, out) in places.iter_mut() {
        *out = sorted.partition_point(|key| *key < queries[index]) as u32;
    }
}
