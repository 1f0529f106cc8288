//! An array that only a rolled loop of constant length keeps in local memory is a cliff. One that run-time
//! data indexes is not.
// WARN: --arch sm_90
// COUNT: 6 warning: kernel
// KERNEL: indexed
// HAS: keeps an array of 256 bytes in local memory, because a loop of constant length was not unrolled
// HAS: cliff_arrays.rs:54: ... for step in 0..64 { ... help: make it a `for` loop with #[unroll] ... #[cliffs(allow(local_array))]
// KERNEL: iterated
// HAS: keeps an array of 256 bytes ... cliff_arrays.rs:64:
// KERNEL: zipped
// HAS: keeps an array of 256 bytes ... cliff_arrays.rs:74:
// KERNEL: permuted
// HAS: keeps an array of 256 bytes ... cliff_arrays.rs:85:
// KERNEL: called
// HAS: keeps an array of 256 bytes ... cliff_arrays.rs:94:
// KERNEL: huge
// HAS: keeps an array of 2048 bytes ... cliff_arrays.rs:94: ... help: no thread has that many registers
// WARN: --arch compute_80 --line-info
// COUNT: 6 warning: kernel
// HAS: cliff_arrays.rs:54:
// RUN: --arch sm_90
// KERNEL: unrolled
// LACKS: .local
// KERNEL: allowed
// HAS: ld.local
// KERNEL: stack
// HAS: ld.local
// KERNEL: table
// HAS: ld.local
// KERNEL: prefix
// HAS: ld.local
// KERNEL: compacted
// HAS: ld.local
#![allow(clippy::needless_range_loop)]

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    type Tile = [u32; 64];

    /// So long that LLVM does not unroll 64 of them unasked.
    #[inline(always)]
    fn heavy(mut x: u32, seed: u32) -> u32 {
        for round in 0..20 {
            x = (x ^ x >> 7).wrapping_mul(seed).wrapping_add(round);
        }
        x
    }

    #[kernel]
    pub fn indexed(seed: u32, mut out: DisjointSlice<u32>) {
        let mut sums: Tile = [seed; 64];
        for step in 0..64 {
            sums[step] = heavy(sums[63 - step], seed);
        }
        *out.get_mut(thread::index_1d()).unwrap() = sums[7] ^ sums[50];
    }

    #[kernel]
    pub fn iterated(seed: u32, mut out: DisjointSlice<Tile>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        let mut sums = *out;
        for sum in &mut sums {
            *sum = heavy(*sum, seed);
        }
        out[0] = sums.iter().fold(0, |all, sum| all ^ sum);
    }

    #[kernel]
    pub fn zipped(rows: &[Tile], mut out: DisjointSlice<Tile>) {
        let mut sums: Tile = [1; 64];
        for row in rows {
            for (x, sum) in row.iter().zip(&mut sums) {
                *sum = heavy(*sum, *x);
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = sums;
    }

    #[kernel]
    pub fn permuted(seed: u32, mut out: DisjointSlice<u32>) {
        const ORDER: [usize; 8] = [5, 0, 7, 2, 6, 1, 4, 3];
        let mut sums: Tile = [seed; 64];
        for step in 0..64 {
            sums[step] = heavy(sums[ORDER[step % 8]], seed);
        }
        *out.get_mut(thread::index_1d()).unwrap() = sums[7] ^ sums[50];
    }

    #[inline(never)]
    fn apart<const N: usize>(seed: u32) -> u32 {
        let mut sums = [seed; N];
        for step in 0..N {
            sums[step] = heavy(sums[N - 1 - step], seed);
        }
        sums[7] ^ sums[50]
    }

    #[kernel]
    pub fn called(seed: u32, mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = apart::<64>(seed);
    }

    #[kernel]
    pub fn huge(seed: u32, mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = apart::<512>(seed);
    }

    #[kernel]
    #[cliffs(allow(local_array))]
    pub fn allowed(seed: u32, mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = apart::<64>(seed) + {
            let mut sums: Tile = [seed; 64];
            for step in 0..64 {
                sums[step] = heavy(sums[63 - step], seed);
            }
            sums[7] ^ sums[50]
        };
    }

    /// `indexed`, as the help says to write it.
    #[kernel]
    pub fn unrolled(seed: u32, mut out: DisjointSlice<u32>) {
        let mut sums: Tile = [seed; 64];
        #[unroll]
        for step in 0..64 {
            sums[step] = heavy(sums[63 - step], seed);
        }
        *out.get_mut(thread::index_1d()).unwrap() = sums[7] ^ sums[50];
    }

    #[kernel]
    pub fn stack(children: &[[u32; 2]], mut out: DisjointSlice<u32>) {
        let (mut pending, mut depth, mut visited): (Tile, _, _) = ([0; 64], 1, 0);
        while depth > 0 {
            depth -= 1;
            visited += 1;
            for child in children[pending[depth] as usize] {
                if child != 0 {
                    pending[depth] = child;
                    depth += 1;
                }
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = visited;
    }

    /// A rolled loop fills it, but unrolling that would not help.
    #[kernel]
    pub fn table(seed: u32, mut out: DisjointSlice<u32>) {
        let mut table: Tile = [0; 64];
        for step in 0..64 {
            table[step] = heavy(step as u32, seed);
        }
        let out = out.get_mut(thread::index_1d()).unwrap();
        *out = table[*out as usize % 64];
    }

    /// Only the bounds check has a constant limit.
    #[kernel]
    pub fn prefix(seed: u32, len: usize, mut out: DisjointSlice<u32>) {
        let mut sums: Tile = [seed; 64];
        for step in 0..len {
            sums[step] = heavy(sums[63 - step], seed);
        }
        *out.get_mut(thread::index_1d()).unwrap() = sums[7] ^ sums[50];
    }

    /// The loop has a constant length, but data decides how the index advances.
    #[kernel]
    pub fn compacted(seed: u32, mut out: DisjointSlice<u32>) {
        let (mut kept, mut len): (Tile, _) = ([0; 64], 0);
        for step in 0..64 {
            let value = heavy(step, seed);
            if value % 3 == 0 {
                kept[len] = value;
                len += 1;
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = kept[7] ^ kept[20];
    }
}
