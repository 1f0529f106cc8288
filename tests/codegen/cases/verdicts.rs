//! The arch check prunes tuning candidates, warns of divergent barriers, and says what only the
//! assembler can know.
// CHECK: --arch sm_75 --no-toolkit
// HAS: clean verdicts::kernels::tuned<256, 4, 1024>
// HAS: refused verdicts::kernels::tuned<256, 8, 1024>
// HAS: refused verdicts::kernels::tuned<256, 2, 10000>
// HAS: refused verdicts::kernels::tuned<256, 1, 16384>
// HAS: caveat verdicts::kernels::early_return
// HAS: caveat verdicts::kernels::loop_on_loaded_count
// HAS: clean verdicts::kernels::uniform_branch
// HAS: clean verdicts::kernels::false_floor
// KERNEL: tuned<256, 8, 1024>
// HAS: launch bounds of 8 blocks of 256 threads ... sm_75 holds 4
// KERNEL: early_return
// HAS: has a barrier under a branch that depends on the thread

// CHECK: --arch sm_75
// HAS: refused verdicts::kernels::false_floor
// HAS: clean verdicts::kernels::uniform_branch
// KERNEL: false_floor
// HAS: rejected by the assembler ... sm_80

// A claim covers what the kernel asks of the hardware too.
// CHECK: --arch sm_90 --needs-cc 7.5 --no-toolkit
// HAS: refused verdicts::kernels::tuned<256, 8, 1024>

// CHECK: --arch sm_90
// HAS: clean verdicts::kernels::false_floor
// HAS: clean verdicts::kernels::tuned<256, 2, 10000>
// HAS: clean verdicts::kernels::tuned<256, 8, 1024>
// COUNT: 1 refused

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    /// A bounds check is a branch on the thread too, but its other way traps.
    #[kernel]
    #[launch_bounds(THREADS, BLOCKS)]
    pub fn tuned<const THREADS: u32, const BLOCKS: u32, const TILE: usize>(input: &[u32], mut out: DisjointSlice<u32>) {
        // SAFETY: it never runs.
        let mut tile = unsafe { shared_array!(u32, TILE) };
        let rank = thread::threadIdx_x() as usize;
        tile[rank] = input[rank];
        thread::sync_threads();
        if let Some(out) = out.get_mut(thread::index_1d()) {
            *out = tile[rank ^ 1];
        }
    }

    #[kernel]
    pub fn early_return(len: usize) {
        if thread::index_1d().in_bounds(len) {
            thread::sync_threads();
        }
    }

    #[kernel]
    pub fn loop_on_loaded_count(counts: &[u32]) {
        for _ in 0..counts[thread::threadIdx_x() as usize] {
            thread::sync_threads();
        }
    }

    #[kernel]
    pub fn uniform_branch(counts: &[u32], mut out: DisjointSlice<u32>) {
        for step in 0..counts[thread::blockIdx_x() as usize] {
            if let Some(out) = out.get_mut(thread::index_1d()) {
                *out += step;
            }
            thread::sync_threads();
        }
    }

    #[kernel]
    pub fn false_floor() {
        // SAFETY: there is nothing to wait for.
        unsafe { ptx_asm!("cp.async.wait_all;", needs_cc = 7.5, ptx_version = 7.0) };
    }
}

pub fn candidates(module: &kernels::LoadedModule, input: &DeviceBuffer<u32>, out: &mut DeviceBuffer<u32>) -> Result<(), cukiln::Error> {
    let config = LaunchConfig::linear(1, 256);
    module.tuned::<256, 4, 1024>(config, input, out)?;
    module.tuned::<256, 8, 1024>(config, input, out)?;
    module.tuned::<256, 2, 10000>(config, input, out)?;
    module.tuned::<256, 1, 16384>(config, input, out)
}
