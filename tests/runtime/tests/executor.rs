//! What the CPU executor reports instead of hanging or giving a wrong result.

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind, Module};

#[device]
unsafe extern "C" {
    safe fn from_cuda_cpp(x: f32) -> f32;
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn run<F: Fn(u32) + Copy>(function: F) {
        function(thread::threadIdx_x());
    }

    #[kernel]
    pub fn catches(mut memory: SharedMemory<[u32; 2]>) {
        let mut view = block::phase(memory.fill(|_| 1));
        let change = |index, _: &mut u32| {
            assert!(index == 0, "inside a phase");
            warp::sync_mask(3);
        };
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            block::phase(view.update(change))
        }));
    }

    #[kernel]
    #[launch_bounds(64)]
    pub fn bounded(mut out: DisjointSlice<u32>) {
        if let Some(out) = out.get_mut(thread::index_1d()) {
            *out = 1;
        }
    }
}

fn run(threads: u32, function: impl Fn(u32) + Copy + 'static) -> Result<(), Error> {
    kernels::load(&Device::cpu())?.run(LaunchConfig::linear(2, threads), function)
}

#[track_caller]
fn assert_fails(result: Result<(), Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn a_barrier_that_some_threads_skip_names_the_kernel() {
    let result = run(64, |rank| (rank < 5).then(thread::sync_threads).unwrap_or_default());
    let parts = ["`executor::kernels::run`", "5 wait at sync_threads", "59 have returned"];
    assert_fails(result, ErrorKind::KernelFailed, &parts);
}

#[test]
#[allow(clippy::if_same_then_else, clippy::branches_sharing_code)]
fn two_barriers_are_not_one() {
    let result =
        run(64, |rank| if rank < 32 { thread::sync_threads() } else { thread::sync_threads() });
    assert_fails(result, ErrorKind::KernelFailed, &["32 wait at sync_threads", "executor.rs:"]);
}

#[test]
fn a_warp_operation_that_a_named_lane_misses_is_reported() {
    let result = run(32, |rank| {
        if rank > 0 {
            warp::ballot(true);
        }
        thread::sync_threads();
    });
    assert_fails(
        result,
        ErrorKind::KernelFailed,
        &["31 wait at warp::ballot_sync with mask 0xffffffff"],
    );
    assert_fails(run(2, |_| warp::sync_mask(1)), ErrorKind::KernelFailed, &["lane 1", "lacks it"]);
}

#[test]
fn a_partial_warp_votes_among_its_lanes() {
    run(40, |rank| assert_eq!(warp::ballot(true), if rank < 32 { u32::MAX } else { 0xff }))
        .unwrap();
}

#[test]
fn a_panic_stops_the_threads_that_wait_and_leaves_the_executor_usable() {
    let result = run(64, |rank| {
        assert!(rank != 40, "not forty");
        thread::sync_threads();
    });
    assert_fails(
        result,
        ErrorKind::KernelFailed,
        &["block [0, 0, 0]", "thread [40, 0, 0] panicked: not forty"],
    );
    run(64, |_| thread::sync_threads()).unwrap();
}

#[test]
fn a_thread_that_is_stopped_may_call_the_library_in_a_destructor() {
    struct AsksItsRank(u32);
    impl Drop for AsksItsRank {
        fn drop(&mut self) {
            assert_eq!(block::rank(), self.0);
        }
    }
    let result = run(2, |rank| {
        let _held = AsksItsRank(rank);
        assert!(rank == 0, "not one");
        thread::sync_threads();
    });
    assert_fails(result, ErrorKind::KernelFailed, &["not one"]);
}

#[test]
fn a_panic_inside_a_phase_cannot_be_caught() {
    let result = kernels::load(&Device::cpu()).unwrap().catches(LaunchConfig::linear(1, 2));
    assert_fails(result, ErrorKind::KernelFailed, &["thread [1, 0, 0] panicked: inside a phase"]);
}

#[test]
fn what_it_cannot_model_is_an_error() {
    // SAFETY: the instruction does nothing.
    let inline = run(1, |_| unsafe { ptx_asm!("membar.cta;", needs_cc = 5.0) });
    assert_fails(inline, ErrorKind::Unsupported, &["`executor::kernels::run`", "inline PTX"]);
    assert_fails(run(1, |_| _ = from_cuda_cpp(1.0)), ErrorKind::Unsupported, &["`from_cuda_cpp`"]);
    assert_fails(
        Module::program(&Device::cpu()).map(drop),
        ErrorKind::Unsupported,
        &["needs a GPU"],
    );
}

#[test]
fn each_block_starts_with_poisoned_shared_memory_and_a_copy_waits() {
    run(1, |_| {
        // SAFETY: there is one thread, and the executor initialises the memory.
        unsafe {
            let mut cell = shared_array!(f32, 1);
            cukiln::async_copy::cp_async_ca_4(cell.as_mut_ptr().cast(), &0x3f80_0000);
            assert!(cell.as_ptr().read().is_nan());
            cukiln::async_copy::cp_async_wait_all();
            assert_eq!(cell[0], 1.0);
        }
    })
    .unwrap();
}

#[test]
fn gpu_memory_outside_a_proper_static_is_refused() {
    static UNMARKED: ConstantMemory<u32> = ConstantMemory::new(1);
    let local = run(1, |_| _ = std::convert::identity(SharedArray::<u32, 1>::UNINIT)[0]);
    assert_fails(local, ErrorKind::KernelFailed, &["must be a `static mut`"]);
    assert_fails(run(1, |_| _ = UNMARKED.get()), ErrorKind::KernelFailed, &["#[constant]"]);
    assert_fails(Device::cpu().set_global(&UNMARKED, 2), ErrorKind::InvalidInput, &["#[constant]"]);
}

#[test]
fn launches_that_a_gpu_would_refuse_are_refused() {
    let device = Device::cpu();
    let (module, mut out) = (kernels::load(&device).unwrap(), device.zeros::<u32>(4).unwrap());
    let line = LaunchConfig::linear;
    let cases = [
        (line(1, 0), "1 to 1024 threads"),
        (line(1, 65), "allow 64 threads"),
        (LaunchConfig { block_dim: (1 << 16, 1 << 16, 1), ..line(1, 1) }, "1 to 1024 threads"),
        (LaunchConfig { grid_dim: (1, 2, 1), ..line(1, 1) }, "1-dimensional ThreadIndex"),
        (LaunchConfig { shared_mem_bytes: 1 << 20, ..line(1, 1) }, "on any GPU"),
        (LaunchConfig::for_num_elems(-1), "at most 2147483647 blocks"),
    ];
    for (config, expected) in cases {
        assert_fails(module.bounded(config, &mut out), ErrorKind::InvalidInput, &[expected]);
    }
    module.bounded(line(0, 64), &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [0; 4]);
    assert_fails(
        device.zeros::<u64>(usize::MAX / 2).map(drop),
        ErrorKind::InvalidInput,
        &["no room"],
    );
    assert_fails(out.copy_from(&[1]), ErrorKind::InvalidInput, &["1 values to a buffer of 4"]);
}
