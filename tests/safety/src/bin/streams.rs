//! Streams and threads of the host, against slow kernels. Each case gives a wrong value if a wait is
//! missing. It needs a GPU.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cukiln::cudarc::driver::{CudaContext, result};
use cukiln::half::bf16;
use cukiln::prelude::*;
use cukiln::vector::Bf16x8;
use cukiln::{Error, ErrorKind, Occupancy};

const ONE: LaunchConfig = LaunchConfig::linear(1, 1);
/// Some tens of milliseconds.
const SLOW: u32 = 10_000_000;

#[device]
static SETTING: DeviceGlobal<u32> = DeviceGlobal::UNINIT;

/// Takes a while, and gives a number that the compiler cannot know.
fn dawdle(steps: u32) -> u32 {
    (0..steps).fold(1u32, |x, _| x.wrapping_mul(x).wrapping_add(12345))
}

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[cuda_module]
mod kernels {
    use super::*;

    /// Copies any one of `input`'s elements, which are all equal.
    #[kernel]
    pub fn read_late(input: &[u32], delay: u32, mut output: DisjointSlice<u32>) {
        let value = input[dawdle(delay) as usize % input.len()];
        output.iter_mut().for_each(|(_, out)| *out = value);
    }

    #[kernel]
    pub fn count_changes(mut changes: DisjointSlice<u32>) {
        let before = *std::hint::black_box(&*SETTING);
        std::hint::black_box(dawdle(20_000));
        // SAFETY: it is a valid address.
        let after = unsafe { SETTING.as_mut_ptr().read_volatile() };
        changes.iter_mut().for_each(|(_, count)| *count += u32::from(before != after));
    }

    #[kernel]
    pub fn recurse(n: u32, mut output: DisjointSlice<u32>) {
        output.iter_mut().for_each(|(_, out)| *out = fibonacci(n));
    }

    #[kernel]
    pub fn many_registers(input: &[u32], mut output: DisjointSlice<u32>) {
        let mut state: [u32; 120] = input[..120].try_into().expect("it has that length");
        for _ in 0..input[0] + thread::threadIdx_x() {
            #[unroll]
            for i in 0..120 {
                state[i] = state[i].wrapping_mul(state[(i + 7) % 120]) ^ thread::threadIdx_x();
            }
        }
        output.iter_mut().for_each(|(_, out)| *out = state[5]);
    }
}

fn two_readers(first: &Device, second: &Device) -> Result<(), Error> {
    for (has_second_reader, is_dropped) in
        [(false, false), (false, true), (true, false), (true, true)]
    {
        let (mut input, mut slow, mut quick) =
            (second.upload(&[7; 1024])?, first.zeros(1)?, second.zeros(1)?);
        kernels::load(first)?.read_late(ONE, &input, SLOW, &mut slow)?;
        if has_second_reader {
            kernels::load(second)?.read_late(ONE, &input, 0, &mut quick)?;
        }
        if is_dropped {
            drop(input);
            input = second.zeros(1024)?;
        }
        input.copy_from(&[666; 1024])?;
        assert_eq!(slow.to_vec()?, [7], "second reader {has_second_reader}, dropped {is_dropped}");
    }
    Ok(())
}

fn two_readers_of_cudarc_slices(first: &Device, second: &Device) -> Result<(), Error> {
    let stream = second.stream().expect("it is a GPU");
    let (input, mut slow) = (stream.clone_htod(&[7u32; 1024])?, first.zeros(1)?);
    kernels::load(first)?.read_late(ONE, &input, SLOW, &mut slow)?;
    kernels::load(second)?.read_late(ONE, &input, 0, &mut second.zeros(1)?)?;
    drop(input);
    let _in_its_place = stream.clone_htod(&[666u32; 1024])?;
    assert_eq!(slow.to_vec()?, [7]);
    Ok(())
}

/// The context has no other stream, so cudarc stops tracking when this one goes.
fn passing_stream() -> Result<(), Error> {
    let stream = CudaContext::new(0)?.default_stream();
    let device = Device::from_stream(stream.clone())?;
    let (input, mut own, mut theirs) =
        (device.upload(&[7])?, device.zeros(1)?, stream.alloc_zeros::<u32>(1)?);
    kernels::load(&device.new_stream()?)?.read_late(ONE, &input, SLOW, &mut theirs)?;
    assert_eq!(stream.clone_dtoh(&theirs)?, [7]);
    kernels::load(&device.new_stream()?)?.read_late(ONE, &input, SLOW, &mut own)?;
    assert_eq!(own.to_vec()?, [7]);
    Ok(())
}

fn per_thread_stream() -> Result<(), Error> {
    let device = Device::from_stream(CudaContext::new(0)?.per_thread_stream())?;
    let (input, mut output) = (device.upload(&[7])?, device.zeros(1)?);
    kernels::load(&device)?.read_late(ONE, &input, SLOW, &mut output)?;
    assert_eq!(std::thread::spawn(move || output.to_vec()).join().expect("no panic")?, [7]);
    Ok(())
}

fn globals_hold_still(first: &Device, second: &Device) -> Result<(), Error> {
    let (module, mut changes, is_done) =
        (kernels::load(first)?, first.zeros(1)?, AtomicBool::new(false));
    std::thread::scope(|scope| {
        let setter = scope.spawn(|| {
            (1..)
                .take_while(|_| !is_done.load(Relaxed))
                .try_for_each(|value| second.set_global(&SETTING, value))
        });
        let launched = (0..2000).try_for_each(|_| {
            module.count_changes(ONE, &mut changes).and_then(|()| first.synchronize())
        });
        is_done.store(true, Relaxed);
        launched.and(setter.join().expect("no panic"))
    })?;
    assert!(second.get_global::<_, u32>(&SETTING)? > 10, "the setter hardly ran");
    assert_eq!(changes.to_vec()?, [0]);
    Ok(())
}

fn drop_on_a_new_thread(device: &Device) -> Result<(), Error> {
    const SIZE: usize = 256 << 20;
    let free = || device.synchronize().and_then(|()| Ok(result::mem_get_info()?.0));
    let before = free()?;
    for _ in 0..4 {
        let buffer = device.zeros::<u8>(SIZE)?;
        std::thread::spawn(move || drop(buffer)).join().expect("no panic");
    }
    assert!(free()? + 2 * SIZE > before);
    Ok(())
}

/// The thread has no context bound, and then another one.
fn launch_on_a_new_thread(device: &Device, _: &Device) -> Result<(), Error> {
    let (module, mut input, mut output) =
        (kernels::load(device)?, device.upload(&[1])?, device.zeros(1)?);
    module.read_late(ONE, &input, 0, &mut output)?;
    for value in [7, 8] {
        input.copy_from(&[value])?;
        let launch = || {
            let _other = (value == 8).then(|| CudaContext::new_non_primary(0, 0)).transpose()?;
            module.read_late(ONE, &input, 0, &mut output)
        };
        std::thread::scope(|scope| scope.spawn(launch).join().expect("no panic"))?;
        assert_eq!(output.to_vec()?, [value]);
    }
    Ok(())
}

fn lending(first: &Device, second: &Device) -> Result<(), Error> {
    let known = second.stream().expect("it is a GPU");
    for stream in [known, &known.fork()?] {
        let (mut input, mut output) = (first.upload(&[7, 7])?, first.zeros::<u32>(2)?);
        kernels::load(first)?.read_late(ONE, &input, SLOW, &mut output)?;
        stream.memset_zeros(&mut input.slice_mut(1..)?)?;
        assert_eq!((stream.clone_dtoh(&output)?, input.to_vec()?), (vec![7, 7], vec![7, 0]));
    }
    let mut halves = first.upload(&[bf16::ZERO; 8])?;
    known.memcpy_dtod(&known.clone_htod(&[bf16::ONE; 8])?, &mut halves)?;
    assert_eq!(known.clone_dtoh(&halves.as_vectors::<Bf16x8>()?)?, [Bf16x8([bf16::ONE; 8])]);

    let mut graph = first.capture(|device| {
        // SAFETY: the call uses only cukiln's buffer.
        Ok(unsafe { device.recorded_stream() }.expect("it is a GPU").memset_zeros(&mut halves)?)
    })?;
    assert_eq!(halves.to_vec()?, [bf16::ONE; 8]);
    graph.launch()?;
    assert_eq!(halves.to_vec()?, [bf16::ZERO; 8]);
    Ok(())
}

/// It must be the first launch. It loads an image that needs host memory for its reports, and more stack.
fn first_launch_in_cudarc_capture() -> Result<(), Error> {
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let device = Device::from_stream(stream.clone())?;
    let (module, mut output) = (kernels::load(&device)?, device.zeros::<u32>(1)?);
    // SAFETY: all work is on one stream, and the buffer outlives the graph.
    unsafe { context.disable_event_tracking() };
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    module.recurse(ONE, 10, &mut output)?;
    // SAFETY: as above.
    unsafe { context.enable_event_tracking() };
    assert_eq!(
        module.recurse(ONE, 11, &mut output).expect_err("it is unsound").kind(),
        ErrorKind::InvalidInput
    );
    let graph = stream.end_capture(CUgraphInstantiate_flags(0))?.expect("a launch was captured");
    assert_eq!(output.to_vec()?, [0]);
    graph.launch()?;
    assert_eq!(output.to_vec()?, [55]);
    Ok(())
}

fn too_many_resources(device: &Device) -> Result<(), Error> {
    let (module, input, mut output) =
        (kernels::load(device)?, device.zeros(120)?, device.zeros(1)?);
    let mut launch = |config| module.many_registers(config, &input, &mut output);
    let Occupancy { registers, max_threads, .. } = Occupancy::of(&mut launch)?;
    launch(LaunchConfig::linear(1, max_threads))?;
    let error =
        launch(LaunchConfig::linear(1, 1024)).expect_err("it has too many registers").to_string();
    assert!(
        error.contains(&format!(
            "needs {registers} registers, so a block has at most {max_threads}"
        )),
        "{error}"
    );
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    assert!(device.is_gpu(), "streams need a GPU");
    first_launch_in_cudarc_capture()?;
    passing_stream()?;
    per_thread_stream()?;
    drop_on_a_new_thread(&device)?;
    too_many_resources(&device)?;
    let streams = [device.new_stream()?, device.new_stream()?, device];
    for [first, second] in [[0, 1], [0, 2]].map(|pair| pair.map(|index| &streams[index])) {
        [
            two_readers,
            two_readers_of_cudarc_slices,
            globals_hold_still,
            launch_on_a_new_thread,
            lending,
        ]
        .iter()
        .try_for_each(|case| case(first, second))?;
    }
    Ok(())
}
