//! `float`'s special functions are libdevice's, inlined, and can be checked without it.
// RUN: --arch sm_80
// HAS: rsqrt.approx.f32
// LACKS: call
// CHECK: --arch sm_80 --no-toolkit
// HAS: clean special_functions::kernels::special

use cukiln::float::{erfinv_f32, rsqrt_f32};
use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn special(x: f32, mut out: DisjointSlice<[f32; 2]>) {
        *out.get_mut(thread::index_1d()).unwrap() = [rsqrt_f32(x), erfinv_f32(x)];
    }
}
