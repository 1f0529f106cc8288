//! A cluster's size is in the image. With a dependent launch, a slice may change until the wait.
// RUN: --arch sm_90
// KERNEL: clustered
// HAS: .reqnctapercluster 2, 1, 4
// KERNEL: dependent
// HAS: griddepcontrol.wait ... ld.global
// LACKS: ld.global.nc
// KERNEL: ordinary
// HAS: ld.global.nc

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::{DisjointSlice, grid, kernel};

    #[kernel]
    #[cluster_launch(2, 1, 2 + 2)]
    pub fn clustered() {}

    /// # Safety
    ///
    /// It waits before it uses a buffer.
    #[kernel]
    #[dependent_launch]
    pub unsafe fn dependent(input: &[u32], mut output: DisjointSlice<u32>) {
        grid::wait_for_prerequisites();
        output.iter_mut().for_each(|(_, out)| *out = input[0]);
    }

    #[kernel]
    pub fn ordinary(input: &[u32], mut output: DisjointSlice<u32>) {
        output.iter_mut().for_each(|(_, out)| *out = input[0]);
    }
}
