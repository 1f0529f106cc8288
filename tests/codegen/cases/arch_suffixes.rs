//! Claims and floors with `a` and `f`, and the launch attributes that an arch or a kernel must have.
// CHECK: --arch sm_90a
// HAS: clean arch_suffixes::kernels::hopper
// HAS: clean arch_suffixes::kernels::portable
// HAS: refused arch_suffixes::kernels::blackwell ... declares needs_cc 10.0f
// HAS: refused arch_suffixes::kernels::alone ... put #[cooperative_launch] after its #[kernel]
// CHECK: --arch sm_90
// HAS: refused arch_suffixes::kernels::hopper ... declares needs_cc 9.0a
// HAS: refused arch_suffixes::kernels::unclaimed ... reaches inline PTX, which needs sm_90a, but the build asks for sm_90
// HAS: declare #[needs_cc(9.0a)] to leave it out of other archs, and build for sm_90a
// CHECK: --arch sm_103a
// HAS: clean arch_suffixes::kernels::blackwell
// HAS: refused arch_suffixes::kernels::hopper
// FAIL: --arch sm_90a
// KERNEL: too_wide
// HAS: reaches `wgmma::wait_group`, which needs sm_90a, but it claims needs_cc 9.0
// KERNEL: too_early
// HAS: has #[cluster_launch], and sm_80 has no clusters

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::{grid, kernel, ptx_asm, warpgroup, wgmma};

    #[kernel]
    pub fn portable() {}

    #[kernel]
    #[needs_cc(9.0a)]
    pub fn hopper() {
        // SAFETY: it is never run.
        unsafe { wgmma::wait_group::<0>() }
    }

    #[kernel]
    #[needs_cc(10.0f)]
    #[launch_bounds(128, 1)]
    pub fn blackwell() {
        // SAFETY: it is never run.
        unsafe { warpgroup::setmaxnreg_dec::<24>() }
    }

    #[kernel]
    pub fn unclaimed() {
        // SAFETY: it is never run.
        unsafe { ptx_asm!("wgmma.fence.sync.aligned;", needs_cc = "9.0a") }
    }

    #[kernel]
    #[needs_cc(9.0)]
    pub fn too_wide() {
        // SAFETY: it is never run.
        unsafe { wgmma::wait_group::<0>() }
    }

    #[kernel]
    #[needs_cc(8.0)]
    #[cluster_launch(2, 1, 1)]
    pub fn too_early() {}

    #[kernel]
    pub fn alone() {
        grid::sync();
    }
}
