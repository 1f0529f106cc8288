//! Addresses and their checks, which codegen shortens. See `tests/codegen` for the capitals.
// RUN: --arch sm_90

use cukiln::prelude::*;

use self::kernels::WIDTH;

fn stir(state: u32, value: &u32) -> u32 {
    state.rotate_left(5) ^ value
}

/// Runs of words, of which one starts off a multiple of 16 bytes.
pub fn of_row(left: &[u32], right: &[u32], index: usize) -> [u32; 4] {
    let (left, right) = (&left[12 * index..][..12], &right.as_chunks::<8>().0[index]);
    std::array::from_fn(|at| left[at] ^ left[at + 5].rotate_left(7) ^ right[7 - at] >> 1)
}

pub fn of_column(table: &[u32], ids: &[u32], column: usize) -> u32 {
    ids.iter().map(|id| &table[*id as usize * WIDTH + column]).fold(0, stir)
}

/// Its division keeps it from being unrolled.
pub fn of_run(input: &[u32], first: u32, count: u32) -> u32 {
    let mut state = 1;
    for value in &input[first as usize..][..count as usize] {
        if value.is_multiple_of(3) {
            state = stir(state / (value | 1), value);
        }
    }
    state
}

pub fn first_even(input: &[u32], start: u32, end: u32) -> u32 {
    input[start as usize..end as usize].iter().copied().find(|it| it % 4 == 0).unwrap_or(1)
}

pub fn of_strides(input: &[[u32; 3]], first: usize, step: usize) -> u32 {
    let own = input.iter().enumerate().skip(first).step_by(step);
    own.fold(0, |state, (at, it)| stir(state / (it[0] | 1), &it[1]).wrapping_add(at as u32))
}

/// It asks how much remains once, between two loops.
pub fn after_skips(input: &[u32], most: usize) -> u32 {
    let mut rest = input.iter();
    while rest.next().is_some_and(|it| it % 8 != 0) {}
    let is_long = rest.len() > most;
    input.iter().fold(1, |state, it| if is_long { stir(state / (it | 1), it) } else { state + 1 })
}

/// The lower index of a thread's pair in a butterfly.
pub fn lower(own: usize, span: usize) -> usize {
    2 * own - own % span
}

#[cuda_module]
pub mod kernels {
    use super::*;

    pub const WIDTH: usize = 24;

    // KERNEL: rows
    // HAS: ld.global.nc.v4
    // HAS: st.global.v4
    #[kernel]
    pub fn rows(left: &[u32], right: &[u32], mut output: DisjointSlice<[u32; 4]>) {
        output.iter_mut().for_each(|(index, out)| *out = of_row(left, right, index));
    }

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Window {
        pub start: usize,
        pub rows: usize,
    }

    /// Its first reads come before any test of the launch, where nothing is known of their alignment.
    ///
    /// # Safety
    ///
    /// `left` must have four words, and `right` one at the window's start.
    #[kernel]
    pub unsafe fn leading(
        left: &[u32],
        right: &[u32],
        window: Window,
        mut output: DisjointSlice<[u32; 4]>,
    ) {
        // SAFETY: the caller has said so.
        let (first, salt) =
            unsafe { (*left.as_ptr().cast::<[u32; 4]>(), *right.as_ptr().add(window.start)) };
        for (index, out) in output.iter_mut() {
            let row = of_row(left, right, index % window.rows);
            *out = std::array::from_fn(|at| row[at] ^ first[at] ^ salt);
        }
    }

    #[kernel]
    pub fn skips(input: &[u32], mut output: DisjointSlice<u32>) {
        *output.get_mut(thread::index_1d()).unwrap() =
            after_skips(input, 7 * thread::threadIdx_x() as usize);
    }

    // KERNEL: columns
    // HAS: max.u32
    #[kernel]
    pub fn columns(table: &[u32], ids: &[u32], mut output: DisjointSlice<u32>) {
        let column = thread::threadIdx_x() as usize;
        *output.get_mut(thread::index_1d()).unwrap() = of_column(table, ids, column);
    }

    // KERNEL: runs
    // LACKS: setp.eq.b64
    // LACKS: setp.ne.b64
    #[kernel]
    pub fn runs(input: &[u32], first: u32, mut output: DisjointSlice<u32>) {
        let count = thread::threadIdx_x();
        *output.get_mut(thread::index_1d()).unwrap() = of_run(input, first, count);
    }

    // KERNEL: finds
    // LACKS: setp.eq.b64
    // LACKS: setp.ne.b64
    #[kernel]
    pub fn finds(input: &[u32], bounds: &[u32], mut output: DisjointSlice<u32>) {
        let own = thread::threadIdx_x() as usize;
        *output.get_mut(thread::index_1d()).unwrap() =
            first_even(input, bounds[own], bounds[own + 1]);
    }

    // The loop compares two addresses, and divides nothing by the element's size.
    // KERNEL: strides
    // COUNT: 1 -6148914691236517205
    #[kernel]
    pub fn strides(input: &[[u32; 3]], step: usize, mut output: DisjointSlice<u32>) {
        let first = thread::threadIdx_x() as usize;
        *output.get_mut(thread::index_1d()).unwrap() = of_strides(input, first, step);
    }

    // No thread below 32 fails a check of the first three spans, and thread 31 fails that of the last.
    // KERNEL: butterflies
    // HAS: ld.shared.v2
    // LACKS: , 60;
    // LACKS: , 47;
    // HAS: , 59;
    #[kernel]
    pub fn butterflies(goes_on: bool, mut output: DisjointSlice<u32>) {
        let (own, out) =
            (thread::threadIdx_x() as usize, output.get_mut(thread::index_1d()).unwrap());
        // SAFETY: in each step each thread has its own pair, and a barrier lies between steps.
        let mut tile = unsafe { shared_array!(u32, 64) };
        (tile[own], tile[own + 32]) = (own as u32, 100 + own as u32);
        for span in [4, 1, 16] {
            thread::sync_threads();
            let low = lower(own, span);
            (tile[low], tile[low + span]) = (3 * tile[low + span], tile[low] ^ 5);
        }
        thread::sync_threads();
        *out = tile[own];
        if goes_on {
            *out = tile[lower(own, 4) + 5];
        }
    }
}

// RUN: --arch sm_90 --disable small_launches --disable loaded_indices --disable counted_walks --disable remaining_lengths --disable thread_checks --disable aligned_shared
// KERNEL: rows
// LACKS: .v4
// KERNEL: columns
// LACKS: max.u32 ... max.u32
// KERNEL: runs
// HAS: setp.eq.b64
// KERNEL: finds
// HAS: setp.eq.b64
// KERNEL: strides
// COUNT: 2 -6148914691236517205
// KERNEL: butterflies
// LACKS: ld.shared.v2
// HAS: , 60; ... , 47;
