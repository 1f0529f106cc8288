//! Launches on a program's own cudarc stream and slices, and replays the launches from a graph.

use cukiln::ErrorKind;
use cukiln::cudarc::driver::CudaContext;
use cukiln::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn accumulate(input: &[u32], mut totals: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(total) = totals.get_mut(index) {
            *total += input[i];
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    // cudarc panics where there is no driver. Asking cukiln first gives an error instead.
    Device::gpu(0)?;
    assert!(Device::from_env()?.is_gpu(), "cudarc needs a GPU");
    let context = CudaContext::new(0)?;
    // SAFETY: all work is on one stream. cudarc's events cannot be captured in a graph.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let device = Device::from_stream(stream.clone())?;
    let module = kernels::load(&device)?;
    let config = LaunchConfig::for_num_elems(4);

    let input = stream.clone_htod(&[1u32, 2, 3, 4])?;
    let mut totals = stream.alloc_zeros::<u32>(4)?;
    // The first launch, which loads the image, is inside the capture.
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    module.accumulate(config, &input, &mut totals)?;
    module.accumulate(config, &input.slice(2..), &mut totals.slice_mut(..2))?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags)?.expect("two launches were captured");
    assert_eq!(stream.clone_dtoh(&totals)?, [0; 4]);
    for _ in 0..10 {
        graph.launch()?;
    }
    module.accumulate(config, &input, &mut totals)?;
    device.synchronize()?;
    assert_eq!(stream.clone_dtoh(&totals)?, [41, 62, 33, 44]);

    let on_the_cpu = Device::cpu().upload(&[0u32; 4])?;
    assert_eq!(
        module.accumulate(config, &on_the_cpu, &mut totals).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    println!("a graph of two launches replayed on {device}");
    Ok(())
}
