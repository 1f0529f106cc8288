//! The address of a static that stands for GPU memory is the address of its contents.

use cukiln::Error;
use cukiln::prelude::*;

#[constant]
static WEIGHTS: ConstantMemory<[u32; 2]> = ConstantMemory::new([3, 5]);
#[device]
static TOTAL: DeviceGlobal<u32> = DeviceGlobal::new(100);

const THREADS: usize = 64;

/// Generic code sees only the pointer.
unsafe fn element<Array, T>(array: *mut Array, index: usize) -> *mut T {
    // SAFETY: the caller keeps to the array.
    unsafe { array.cast::<T>().add(index) }
}

#[cuda_module]
mod kernels {
    use super::*;

    /// Each thread reads what the thread at the other end of its block wrote.
    #[kernel]
    pub fn mirror(mut output: DisjointSlice<[u32; 4]>) {
        static mut CAST_FIRST: SharedArray<u32, THREADS> = SharedArray::UNINIT;
        static mut INDEXED_FIRST: SharedArray<u32, THREADS, 1024> = SharedArray::UNINIT;
        static mut ONLY_CAST: SharedArray<u32, THREADS> = SharedArray::UNINIT;
        let (own, value) = (thread::threadIdx_x() as usize, thread::index_1d().get() as u32);
        let other = THREADS - 1 - own;
        // SAFETY: each thread writes its own elements, and reads others' after the barrier.
        let seen = unsafe {
            (&raw mut CAST_FIRST).cast::<u32>().add(own).write(value);
            INDEXED_FIRST[own] = 2 * value;
            element::<_, u32>(&raw mut ONLY_CAST, own).write(3 * value);
            thread::sync_threads();
            [
                CAST_FIRST[other],
                element::<_, u32>(&raw mut INDEXED_FIRST, other).read(),
                element::<_, u32>(&raw mut ONLY_CAST, other).read(),
                (std::hint::black_box(&raw mut INDEXED_FIRST).addr() % 1024) as u32,
            ]
        };
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = seen;
        }
    }

    /// # Safety
    ///
    /// Only one thread may run it.
    #[kernel]
    pub unsafe fn add_weight() {
        // SAFETY: both statics have these types, and there is no other thread.
        unsafe {
            let weight = (&raw const WEIGHTS).cast::<u32>().add(1).read();
            *(&raw const TOTAL).cast::<u32>().cast_mut() += weight;
        }
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let mut output = device.zeros::<[u32; 4]>(3 * THREADS)?;
    module.mirror(LaunchConfig::linear(3, THREADS as u32), &mut output)?;
    let mirrored = (0..3 * THREADS).map(|i| (i ^ (THREADS - 1)) as u32);
    assert_eq!(output.to_vec()?, mirrored.map(|i| [i, 2 * i, 3 * i, 0]).collect::<Vec<_>>());

    // SAFETY: there is one thread.
    let add_weight = || unsafe { module.add_weight(LaunchConfig::linear(1, 1)) };
    assert_eq!(device.get_global::<_, u32>(&TOTAL)?, 100);
    add_weight()?;
    device.set_global(&WEIGHTS, [0, 20])?;
    add_weight()?;
    assert_eq!(device.get_global::<_, u32>(&TOTAL)?, 125);
    assert_eq!(Device::cpu().get_global::<_, u32>(&TOTAL)?, 100, "each device has its own");
    Ok(())
}
