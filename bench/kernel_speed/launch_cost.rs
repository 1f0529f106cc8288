//! What a typed launch costs the host, against a raw `cuLaunchKernel` with the same parameters.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use cukiln::cudarc::driver::{result, sys};
use cukiln::{Device, LaunchConfig};

use crate::Result;
use crate::kernels::kernels::LoadedModule;
use crate::timing::median;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the same contract.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Few enough that the driver's queue never fills, so the host never waits for the GPU.
const BATCH: u32 = 200;

pub fn report(device: &Device, module: &LoadedModule, peer_cubin: &[u8]) -> Result {
    let stream = device.stream().ok_or("this needs a GPU")?.cu_stream();
    // SAFETY: no slice of cudarc's is used from here on. This is the default, under which each launch
    // also asks whether its stream is being captured.
    unsafe { device.stream().ok_or("this needs a GPU")?.context().enable_event_tracking() };
    // SAFETY: nvcc made the image.
    let raw = unsafe {
        result::module::get_function(
            result::module::load_data(peer_cubin.as_ptr().cast())?,
            c"idle".into(),
        )
    }?;
    let (mut input, mut output) = (device.zeros::<f32>(1)?, device.zeros::<f32>(1)?);
    let mut values = [input.as_mut_ptr().addr(), 1, output.as_mut_ptr().addr(), 1];
    let mut parameters = values.each_mut().map(|value| std::ptr::from_mut(value).cast());
    let config = LaunchConfig::linear(1, 32);
    module.idle(config, &input, &mut output)?;

    let (mut samples, mut allocations) = ([Vec::new(), Vec::new()], 0);
    for round in 0..4002 {
        device.synchronize()?;
        let (before, start) = (ALLOCATIONS.load(Relaxed), Instant::now());
        for _ in 0..BATCH {
            if round % 2 == 0 {
                module.idle(config, &input, &mut output)?;
            } else {
                // SAFETY: the kernel takes these four parameters, and does nothing.
                unsafe {
                    sys::cuLaunchKernel(
                        raw,
                        1,
                        1,
                        1,
                        32,
                        1,
                        1,
                        0,
                        stream,
                        parameters.as_mut_ptr(),
                        std::ptr::null_mut(),
                    )
                }
                .result()?;
            }
        }
        let microseconds = start.elapsed().as_secs_f64() * 1e6 / f64::from(BATCH);
        allocations += ALLOCATIONS.load(Relaxed) - before;
        samples[round % 2].push(microseconds);
    }
    let [typed, raw] = samples.map(median);
    println!(
        "A launch: {typed:.3} µs against {raw:.3} µs raw, a ratio of {:.3}, with {allocations} allocations.",
        typed / raw
    );
    Ok(())
}
