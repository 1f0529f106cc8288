//! The assembler's error is traced to the kernel and to the line of the inline PTX.
// FAIL: --arch sm_90
// COUNT: 0 innocent
// KERNEL: typo
// HAS: was rejected by the assembler: ... '.alligned' ... asm_typo.rs:15:14 ... ptx_asm!("bar.sync.alligned 0;" ... = help:
// CHECK: --arch sm_90
// HAS: clean asm_typo::kernels::innocent ... refused asm_typo::kernels::typo

use cukiln::prelude::*;

/// A kernel reaches it through a call that is not inlined.
#[inline(never)]
fn wait() {
    // SAFETY: it never runs.
    unsafe { ptx_asm!("bar.sync.alligned 0;", needs_cc = 7.0) }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn innocent() {
        thread::sync_threads();
    }

    #[kernel]
    pub fn typo() {
        wait();
    }
}
