//! An atomic `f32` sum flushes subnormals in global memory, and nowhere else.

use cukiln::Error;
use cukiln::atomic::AtomicOrdering::Relaxed;
use cukiln::atomic::{BlockAtomicF32, DeviceAtomicF32, DeviceAtomicF64};
use cukiln::prelude::*;

const TINY: f32 = 1e-42;
const LEAST_NORMAL: f32 = f32::MIN_POSITIVE;

/// What is there, what is added, and the sum in global memory.
const CASES: [(f32, f32, f32); 7] = [
    (0.0, TINY, 0.0),
    (TINY, TINY, 0.0),
    (-TINY, -TINY, -0.0),
    (LEAST_NORMAL, TINY, LEAST_NORMAL),
    (TINY, LEAST_NORMAL, LEAST_NORMAL),
    (-1.5 * LEAST_NORMAL, LEAST_NORMAL, -0.0),
    (1.0, 2.0, 3.0),
];

const IN_GLOBAL_MEMORY: [&str; 3] = ["a buffer", "a buffer, for the block", "a global"];
const ELSEWHERE: [&str; 4] = ["a SharedArray", "shared_array!", "dynamic memory", "a local"];

#[device]
static SUM: DeviceGlobal<DeviceAtomicF32> = DeviceGlobal::UNINIT;

#[cuda_module]
mod kernels {
    use super::*;

    /// Gives the value before and the value after, for each place.
    ///
    /// # Safety
    ///
    /// Only one thread may run it, with 4 bytes of dynamic shared memory.
    #[kernel]
    pub unsafe fn add(
        first: f32,
        added: f32,
        buffer: &[DeviceAtomicF32],
        block_buffer: &[BlockAtomicF32],
        mut output: DisjointSlice<[[f32; 2]; 7]>,
    ) {
        static mut TILE: SharedArray<f32, 1> = SharedArray::UNINIT;
        macro_rules! add_to {
            ($cell:expr) => {{
                let cell = $cell;
                cell.store(first, Relaxed);
                [cell.fetch_add(added, Relaxed), cell.load(Relaxed)]
            }};
        }
        // SAFETY: each address holds an `f32`, and there is no other thread.
        let results = unsafe {
            [
                add_to!(&buffer[0]),
                add_to!(&block_buffer[0]),
                add_to!(&*SUM),
                add_to!(BlockAtomicF32::from_ptr((&raw mut TILE).cast())),
                add_to!(DeviceAtomicF32::from_ptr(shared_array!(f32, 1).as_mut_ptr())),
                add_to!(DeviceAtomicF32::from_ptr(DynamicSharedArray::get())),
                add_to!(&DeviceAtomicF32::new(0.0)),
            ]
        };
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = results;
        }
    }

    #[kernel]
    pub fn add_double(added: f64, sum: &[DeviceAtomicF64]) {
        sum[0].fetch_add(added, Relaxed);
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let (mut buffer, mut block_buffer) = (device.zeros::<f32>(1)?, device.zeros::<f32>(1)?);
    let mut output = device.zeros(1)?;
    let config = LaunchConfig { shared_mem_bytes: 4, ..LaunchConfig::linear(1, 1) };
    for (first, added, flushed) in CASES {
        // SAFETY: there is one thread, and it has the memory.
        unsafe { module.add(config, first, added, &mut buffer, &mut block_buffer, &mut output) }?;
        let global = IN_GLOBAL_MEMORY.map(|place| (place, flushed));
        let expected = global.into_iter().chain(ELSEWHERE.map(|place| (place, first + added)));
        for ((place, sum), got) in expected.zip(output.to_vec()?[0]) {
            let bits = |values: [f32; 2]| values.map(f32::to_bits);
            assert_eq!(bits(got), bits([first, sum]), "{first:e} + {added:e} in {place}");
        }
    }

    let mut sum = device.zeros::<f64>(1)?;
    module.add_double(LaunchConfig::linear(1, 64), f64::from_bits(3), &mut sum)?;
    assert_eq!(sum.to_vec()?[0].to_bits(), 3 * 64);
    Ok(())
}
