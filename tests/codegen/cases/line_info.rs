//! Without panic reports, line info changes no instruction, and inlined code names its callers.
// RUN: --arch sm_90
// LACKS: .loc
// KERNEL: sums
// CODE: sums
// KERNEL: gathers
// CODE: gathers

// RUN: --arch sm_90 --line-info --no-panic-reports
// HAS: .file ... line_info.rs
// HAS: .file ... /library/core/src/
// HAS: .section ... .debug_str
// KERNEL: sums
// CODE: sums
// The body of `shrink`, within its call.
// HAS: 1 30 5, function_name $L__inlined_name ... , inlined_at 1 41 43
// KERNEL: gathers
// CODE: gathers
// HAS: 1 52 13
// LACKS: 1 52 13, function_name

// RUN: --arch sm_90 --line-info
// KERNEL: gathers
// HAS: , inlined_at

use cukiln::prelude::*;

/// The checks above name its line and that of its call.
fn shrink(x: f32) -> f32 {
    x.sqrt() / x
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn sums(rows: &[f32], len: usize, mut out: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let row = &rows[index.get() * len..][..len];
        let sum: f32 = row.iter().map(|x| shrink(*x)).sum();
        if let Some(out) = out.get_mut(index) {
            *out = sum;
        }
    }

    #[kernel]
    pub fn gathers(values: &[f32], places: &[u32], mut out: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let value = values[places[index.get()] as usize];
        if let Some(out) = out.get_mut(index) {
            *out = value;
        }
    }
}
