//! Lanes that give `ldmatrix` no row may pass any address, though sm_75 needs a valid one in each.
// RUN: --arch sm_75
// KERNEL: rows
// HAS: shfl.sync.idx ... ldmatrix.sync.aligned.m8n8.x1 ... shfl.sync.idx ... ldmatrix.sync.aligned.m8n8.x2
// COUNT: 2 shfl
// RUN: --arch sm_80
// KERNEL: rows
// COUNT: 3 ldmatrix
// LACKS: shfl

use cukiln::prelude::*;
use cukiln::wmma;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub unsafe fn rows(rows: [*const u32; 3], out: *mut (u32, [u32; 2], [u32; 4])) {
        let [a, b, c] = rows;
        // SAFETY: it never runs.
        unsafe { out.write((wmma::ldmatrix_x1(a), wmma::ldmatrix_x2_trans(b), wmma::ldmatrix_x4(c))) };
    }
}
