//! A denied cliff fails the build, and leaves the kernel's other cliffs as warnings.
// FAIL: --arch sm_90
// COUNT: 3 error: kernel
// COUNT: 1 warning: kernel
// HAS: error: kernel `cliff_denied::kernels::array` keeps an array of 32 bytes ... cliff_denied.rs:28: ... #[cliffs(deny(local_array))]
// HAS: warning: kernel `cliff_denied::kernels::array` has a loop whose #[unroll] was not honoured
// HAS: error: kernel `cliff_denied::kernels::hint` has a loop whose #[unroll] ... cliff_denied.rs:16: ... #[cliffs(deny(missed_unroll))]
// HAS: error: kernel `cliff_denied::kernels::spill` spills registers ... cliff_denied.rs:45: ... #[cliffs(deny(loop_spill))]

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    #[inline(always)]
    fn chase(next: &[u32], mut node: u32) -> u32 {
        #[unroll]
        while node > 9 {
            node = next[node as usize];
        }
        node
    }

    #[kernel]
    #[cliffs(allow(loop_spill), deny(local_array))]
    pub fn array(next: &[u32], mut out: DisjointSlice<u32>) {
        let mut nodes = [thread::threadIdx_x(); 8];
        #[unroll(1)]
        for step in 0..8 {
            nodes[step] = next[nodes[7 - step] as usize];
        }
        *out.get_mut(thread::index_1d()).unwrap() = chase(next, nodes[5]);
    }

    #[kernel]
    #[cfg_attr(unix, cliffs(deny(missed_unroll)))]
    pub fn hint(next: &[u32], mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = chase(next, thread::threadIdx_x());
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    #[cliffs(deny(loop_spill))]
    pub fn spill(rows: &[[u32; 48]], mut out: DisjointSlice<[u32; 48]>) {
        let mut state = [thread::threadIdx_x(); 48];
        for row in rows {
            state.iter_mut().zip(row).for_each(|(own, factor)| *own = own.wrapping_mul(*factor));
        }
        *out.get_mut(thread::index_1d()).unwrap() = state;
    }

    #[kernel]
    #[cliffs(deny(local_array, missed_unroll, loop_spill))]
    pub fn sound(next: &[u32], mut out: DisjointSlice<u32>) {
        *out.get_mut(thread::index_1d()).unwrap() = next[0];
    }
}
