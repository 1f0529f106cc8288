//! The first kernel of docs/hopper.md.

use cukiln::half::bf16;
use cukiln::pipeline::Pipeline;
use cukiln::prelude::*;
use cukiln::tile::SharedTile;
use cukiln::tma::{Tensor, TensorMap};
use cukiln::warpgroup;
use cukiln::wgmma::InFlight;

type A = SharedTile<bf16, 64, 64>;
type B = SharedTile<bf16, 128, 64>;
type Shared = Pipeline<(A, B), 3>;

#[cuda_module]
mod kernels {
    use super::*;

    /// # Safety
    ///
    /// It needs one block of 160 threads, with room for `Shared`.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(160)]
    pub unsafe fn product(a: &TensorMap<A>, b: &TensorMap<B>, k: i32, mut c: DisjointSlice<f32>) {
        // SAFETY: each end of the pipeline is taken once, after the barrier, and each thread has its own sums.
        unsafe {
            let pipeline = &*DynamicSharedArray::<Shared>::get();
            if thread::threadIdx_x() == 0 {
                pipeline.init(4);
            }
            thread::sync_threads();
            if warpgroup::id() == 0 {
                let (mut consumer, mut sums) = (pipeline.consumer(), InFlight::zeros());
                for _ in (0..k).step_by(64) {
                    let (left, right) = consumer.wait();
                    sums.mma(left.all().k_major(), right.all().k_major());
                    cukiln::wgmma::wait_group::<0>();
                    consumer.release();
                }
                let mut sums = sums.wait::<0>();
                sums.for_each(|at, sum| {
                    *c.get_mut_at((128 * at.row + at.col) as usize).unwrap() = *sum
                });
            } else if warp::elect() {
                let mut producer = pipeline.producer();
                for first in (0..k).step_by(64) {
                    let ((left, right), full) = producer.acquire(A::BYTES + B::BYTES);
                    a.load([0, first], left.all(), full);
                    b.load([0, first], right.all(), full);
                }
            }
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let (device, k) = (Device::from_env()?, 200);
    let (a, b) = (device.filled(bf16::ONE, 64 * k)?, device.filled(bf16::ONE, 128 * k)?);
    let mut c = device.zeros(64 * 128)?;
    let shared_mem_bytes = size_of::<Shared>() as u32;
    let config = LaunchConfig { shared_mem_bytes, ..LaunchConfig::linear(1, 160) };
    let (a, b) = (Tensor::new(&a, [64, k]), Tensor::new(&b, [128, k]));
    // SAFETY: that is the launch that it needs.
    unsafe { kernels::load(&device)?.product(config, a, b, k as i32, &mut c) }?;
    assert_eq!(c.to_vec()?, [200.0; 64 * 128]);
    Ok(())
}
