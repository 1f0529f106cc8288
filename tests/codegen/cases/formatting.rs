//! Formatting takes no function's address, so that one kernel's floats cost the others nothing, and it
//! leaves a kernel fit for the largest block. With line info off, a panic formats nothing.
// RUN: --arch sm_90 --line-info
// LACKS: .callprototype
// KERNEL: indexes
// HAS: .maxnreg 64
// KERNEL: bounded
// LACKS: .maxnreg
// RUN: --arch sm_90
// LACKS: .callprototype
// LACKS: cukiln_panic_mailbox
// KERNEL: indexes
// LACKS: call
// LACKS: .maxnreg
// KERNEL: prints
// HAS: .maxnreg 64

#[cukiln::cuda_module]
pub mod kernels {
    #[cukiln::kernel]
    pub fn indexes(input: &[f32], index: usize) {
        assert!(input[index] > 0.0, "{} is too small", input[index]);
    }

    #[cukiln::kernel]
    #[launch_bounds(128)]
    pub fn bounded(input: &[u32], index: usize) {
        assert_ne!(input[index], 0);
    }

    #[cukiln::kernel]
    pub fn prints(x: u32) {
        println!("{x}");
    }
}
