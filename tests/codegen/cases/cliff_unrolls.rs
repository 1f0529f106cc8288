//! `#[unroll]` that is not honoured is a cliff, at the attribute's own line.
// WARN: --arch sm_80 --line-info
// COUNT: 7 #[unroll] was not honoured
// HAS: cliff_unrolls.rs:47:11
// WARN: --arch sm_90
// COUNT: 7 #[unroll] was not honoured
// LACKS: kernels::allowed
// LACKS: kernels::honoured
// KERNEL: short
// HAS: has a loop whose #[unroll] was not honoured ... cliff_unrolls.rs:47:11 ... #[unroll] ... ^^^^^^
// HAS: help: give the loop a constant length ... #[cliffs(allow(missed_unroll))]
// KERNEL: checked
// HAS: cliff_unrolls.rs:56:
// KERNEL: skipping
// HAS: cliff_unrolls.rs:65:
// KERNEL: searching
// HAS: cliff_unrolls.rs:77:
// KERNEL: breaking
// HAS: cliff_unrolls.rs:86:
// KERNEL: outer
// HAS: cliff_unrolls.rs:98:
// KERNEL: called
// HAS: cliff_unrolls.rs:33: ... cukiln::hint::unroll(0);
// KERNEL: folding
// HAS: its closure has no loop around it ... cliff_unrolls.rs:115: ... help: write the loop with `for`
// BEFORE-LLVM: 23
// KERNEL: counted
// HAS: has a loop whose #[unroll(4)] was not honoured ... cliff_unrolls.rs:123:

fn sum_of(values: &[u32], len: usize) -> u32 {
    let mut sum = 0u32;
    for value in &values[..len] {
        cukiln::hint::unroll(0);
        sum = sum.rotate_left(1) ^ value;
    }
    sum
}

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    /// LLVM unrolls this by a count of its own, which is not what was asked.
    #[kernel]
    pub fn short(len: u32, mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        for step in 0..len {
            *out = out.rotate_left(1) ^ step;
        }
    }

    #[kernel]
    pub fn checked(values: &[u32], len: usize, mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        for step in 0..len {
            *out = out.rotate_left(1) ^ values[step * 3];
        }
    }

    #[kernel]
    pub fn skipping(values: &[u32], mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        for value in values {
            if value % 3 == 0 {
                continue;
            }
            *out = values[(*out ^ value) as usize];
        }
    }

    #[kernel]
    pub fn searching(next: &[u32], mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        while *out > 9 {
            *out = next[*out as usize];
        }
    }

    #[kernel]
    pub fn breaking(next: &[u32], mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        loop {
            *out = next[*out as usize];
            if *out < 9 {
                break;
            }
        }
    }

    #[kernel]
    pub fn outer(rows: &[[u32; 4]], mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        #[unroll]
        for row in rows {
            #[unroll]
            for value in row {
                *out = out.rotate_left(1) ^ value;
            }
        }
    }

    #[kernel]
    pub fn called(values: &[u32], len: usize, mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = super::sum_of(values, len);
    }

    #[kernel]
    pub fn folding(values: &[u32], mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = values.iter().fold(0, |sum, value| {
            cukiln::hint::unroll(4);
            sum.rotate_left(1) ^ value
        });
    }

    /// Before LLVM 23, a loop with a barrier gets no second loop for the iterations that are left over.
    #[kernel]
    pub fn counted(len: u32) {
        #[unroll(4)]
        for _ in 0..len {
            thread::sync_threads();
        }
    }

    #[kernel]
    #[cliffs(allow(missed_unroll))]
    pub fn allowed(values: &[u32], len: usize, mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = super::sum_of(values, len);
    }

    #[kernel]
    pub fn honoured(values: &[u32], len: u32, mut out: DisjointSlice<u32>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        // A length that is a constant only after inlining.
        *out = super::sum_of(values, 12);
        #[unroll(4)]
        for step in 0..len {
            *out = out.rotate_left(1) ^ step;
        }
        #[unroll(1)]
        for step in 0..8 {
            *out = out.rotate_left(2) ^ step;
        }
        for _ in 0..len {
            #[unroll]
            for row in 0..6 {
                #[unroll]
                for column in 0..row {
                    *out = out.rotate_left(3) ^ values[row * 6 + column];
                }
            }
        }
        #[unroll]
        for step in 0..16 {
            if values[step] == *out {
                break;
            }
            *out = out.rotate_left(5) + 1;
        }
    }
}
