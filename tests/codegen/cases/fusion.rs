//! Products and sums fuse by the crate that defines the code. `exact` does not depend on cukiln.

use std::ops::{Add, Mul};

use cukiln::prelude::*;
use exact::{Affine, Terms};

fn generic<T: Mul<Output = T> + Add<Output = T>>(a: T, b: T, c: T) -> T {
    a * b + c
}

#[unsafe(no_mangle)]
extern "C" fn own_affine(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

struct Own([f32; 3]);

impl Terms for Own {
    fn terms(self) -> [f32; 3] {
        self.0
    }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn own(x: [f32; 10], mut out: DisjointSlice<[f32; 3]>) {
        let dot = [x[6], x[7]].into_iter().zip([x[8], x[9]]).map(|(a, b)| a * b).sum();
        *out.get_mut(thread::index_1d()).unwrap() =
            [generic(x[0], x[1], x[2]), own_affine(x[3], x[4], x[5]), dot];
    }

    #[kernel]
    pub fn theirs(x: [f32; 13], mut out: DisjointSlice<[f32; 4]>) {
        *out.get_mut(thread::index_1d()).unwrap() = [
            Own([x[0], x[1], x[2]]).evaluate(),
            x[3].affine(x[4], x[5]),
            exact::exact_affine(x[6], x[7], x[8]),
            exact::dot([x[9], x[10]], [x[11], x[12]]),
        ];
    }

    // Both halves call the same functions of `core`.
    #[kernel]
    pub fn mixed(x: [f64; 5], mut out: DisjointSlice<[f64; 2]>) {
        *out.get_mut(thread::index_1d()).unwrap() =
            [generic(x[0], x[1], x[2]), exact::product_error(x[3], x[4])];
    }
}

// RUN: --arch sm_80
// KERNEL: own
// FFMA: 3
// KERNEL: theirs
// HAS: mul.rn.f32 ... add.rn.f32
// FFMA: 0
// KERNEL: mixed
// COUNT: 1 fma.rn.f64
// LACKS: mul.f64
// RUN: --arch sm_80 --line-info
// KERNEL: mixed
// COUNT: 1 fma.rn.f64
// RUN: --arch sm_80 --fuse other --fuse exact
// KERNEL: theirs
// FFMA: 4
// RUN: --arch sm_80 --fuse *
// KERNEL: theirs
// FFMA: 4
// RUN: --arch sm_80 --fuse * --no-fma
// LACKS: fma.rn
// KERNEL: own
// FFMA: 0
