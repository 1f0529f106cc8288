//! Launch bounds cap the registers, here at 32, and the image shows that the rest was spilled.
// RUN: --arch sm_90
// SPILLS: yes

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn crowded(rows: &[[u32; 48]], mut out: DisjointSlice<[u32; 48]>) {
        let mut state = [thread::threadIdx_x(); 48];
        for row in rows {
            for (own, factor) in state.iter_mut().zip(row) {
                *own = own.wrapping_mul(*factor);
            }
        }
        *out.get_mut(thread::index_1d()).unwrap() = state;
    }
}
