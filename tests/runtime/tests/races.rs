//! The CPU executor finds races and reads of unwritten memory, and finds none in right programs.

#[path = "../../../bench/safe_speed/unsafe_kernels.rs"]
mod unsafe_kernels;

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind, fence};
use unsafe_kernels::kernels as examples;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn run<F: Fn(usize, &mut DisjointSlice<u32>) + Copy>(
        function: F,
        mut data: DisjointSlice<u32>,
    ) {
        function(thread::index_1d().get(), &mut data);
    }
}

fn run(
    blocks: u32,
    threads: u32,
    function: impl Fn(usize, &mut DisjointSlice<u32>) + Copy + 'static,
) -> Result<(), Error> {
    let device = Device::cpu();
    kernels::load(&device)?.run(
        LaunchConfig::linear(blocks, threads),
        function,
        &mut device.zeros(256)?,
    )
}

/// Each of `lines` must be in the source at a place that the report names, with a thread.
#[track_caller]
fn assert_reports(result: Result<(), Error>, problem: &str, lines: &[&str]) {
    let error = result.expect_err("a fault was planted");
    let text = error.to_string();
    assert!(error.kind() == ErrorKind::KernelFailed && text.contains(problem), "{text}");
    let named = text.lines().filter(|line| line.contains("thread [")).map(|line| {
        let mut place = line.rsplit(':').skip(1);
        let (number, file) =
            (place.next().unwrap().parse::<usize>().unwrap(), place.next().unwrap());
        let is_here = file.ends_with("races.rs");
        let source = if is_here {
            include_str!("races.rs")
        } else {
            include_str!("../../../bench/safe_speed/unsafe_kernels.rs")
        };
        source.lines().nth(number - 1).unwrap()
    });
    let named: Vec<_> = named.collect();
    assert_eq!(named.len(), lines.len(), "{text}");
    assert!(
        lines.iter().all(|wanted| named.iter().any(|line| line.contains(wanted))),
        "{text}\n{named:?}"
    );
}

macro_rules! planted {
    ($($name:ident: $lines:expr, |$device:ident, $module:ident, $race:ident| $launch:expr;)*) => {$(
        #[test]
        fn $name() {
            fn launch<const $race: bool>() -> Result<(), Error> {
                let $device = Device::cpu();
                let $module = examples::load(&$device)?;
                $launch
            }
            launch::<false>().unwrap();
            assert_reports(launch::<true>(), "a race", &$lines);
        }
    )*};
}

fn floats(device: &Device, len: usize) -> DeviceBuffer<f32> {
    device.upload(&(0..len).map(|i| (i as f32 + 0.5).sin()).collect::<Vec<_>>()).unwrap()
}

fn plane(x: u32, y: u32, side: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (x, y, 1), block_dim: (side, side, 1), shared_mem_bytes: 0 }
}

planted! {
    in_a_reduction: ["WARP_SUMS[warp] = sum", "WARP_SUMS[lane]"], |device, module, RACE|
        module.sum::<RACE>(LaunchConfig::linear(2, 256), &device.filled(1, 1000)?, &mut device.zeros(1)?);
    in_a_scan: ["sums[rank] = sums[rank]", "sums[other]"], |device, module, RACE|
        module.scan_blocks::<64, RACE>(LaunchConfig::linear(2, 64), &mut device.filled(1, 100)?, &mut device.zeros(2)?);
    in_a_histogram: ["+= 1", "+= 1"], |device, module, RACE|
        module.histogram::<RACE>(LaunchConfig::linear(2, 96), &device.filled(9, 500)?, &mut device.zeros(256)?);
    in_a_transpose: ["SHARED[y][x] = value", "SHARED[x][y]"], |device, module, RACE|
        module.transpose::<20, 30, RACE>(plane(2, 2, 16), &floats(&device, 600), &mut device.zeros(600)?);
    in_a_softmax: ["OF_WARPS[warp::warp_id()", "OF_WARPS[warp]"], |device, module, RACE| {
        let config = LaunchConfig { shared_mem_bytes: 1200, ..LaunchConfig::linear(2, 128) };
        // SAFETY: the launch is as the kernel asks.
        unsafe { module.softmax::<RACE>(config, 300, &floats(&device, 600), &mut device.zeros(600)?) }
    };
    in_a_matrix_product: ["_tile[", "a_tile[step][y]"], |device, module, RACE| {
        let (a, b) = (floats(&device, 20 * 30), floats(&device, 30 * 20));
        module.sgemm::<2, RACE>(plane(2, 2, 8), (20, 20, 30), &a, &b, &mut device.zeros(400)?)
    };
}

#[allow(clippy::undocumented_unsafe_blocks)] // Many of these are wrong on purpose.
mod by_hand {
    use super::*;

    #[test]
    fn two_blocks_race_on_a_buffer_whatever_their_barriers() {
        let result = run(2, 4, |i, data| {
            *data.get_mut(thread::index_1d()).unwrap() = 1;
            thread::sync_threads();
            if i == 7 {
                *unsafe { data.get_mut_at(0) }.unwrap() = 2;
            }
        });
        let text = result.clone().unwrap_err().to_string();
        let threads = [
            "thread [0, 0, 0] of block [0, 0, 0] writes",
            "thread [3, 0, 0] of block [1, 0, 0] writes",
        ];
        assert!(
            threads.iter().all(|it| text.contains(it))
                && text.contains("element 0 of a DisjointSlice"),
            "{text}"
        );
        assert_reports(result, "a race", &["get_mut(", "get_mut_at(0)"]);
    }

    #[test]
    fn a_reference_that_is_held_across_a_barrier_is_still_watched() {
        let result = run(1, 2, |i, data| {
            let held = unsafe { data.get_unchecked_mut(5) };
            thread::sync_threads();
            *held = 1 + i as u32;
        });
        assert_reports(result, "a race", &["get_unchecked_mut(5)"; 2]);
    }

    #[test]
    fn a_read_of_unwritten_shared_memory_is_reported() {
        let result = run(1, 8, |i, _| {
            let mut bytes = unsafe { shared_array!(u8, 16) };
            bytes[i] = 0xff;
            thread::sync_threads();
            std::hint::black_box(bytes[i + 1]);
        });
        assert_reports(
            result,
            "element 8 of a shared array: nothing has written it, and thread [7, 0, 0]",
            &["bytes[i + 1]"],
        );
    }

    #[test]
    fn a_warp_barrier_orders_its_own_warp_and_a_shuffle_does_not() {
        let exchange = |threads, distance: usize, barrier: fn()| {
            run(1, threads, move |i, _| {
                let mut slots = unsafe { shared_array!(usize, 64) };
                slots[i] = i;
                barrier();
                assert_eq!(slots[i ^ distance], i ^ distance);
            })
        };
        exchange(64, 1, || warp::sync_mask(u32::MAX)).unwrap();
        let lines = ["slots[i] = i", "slots[i ^ distance]"];
        assert_reports(exchange(64, 32, || warp::sync_mask(u32::MAX)), "a race", &lines);
        assert_reports(exchange(32, 1, || _ = warp::shuffle(0, 0)), "a race", &lines);
    }

    #[test]
    fn threads_may_share_a_row_and_read_one_element() {
        run(3, 16, |i, data| unsafe {
            let (y, x, mut tile) = (i / 4 % 4, i % 4, shared_array!([u32; 5], 4));
            tile[y][x] = 1 + *data.get_mut_at(200).unwrap();
            tile[y][x] += tile[y][x];
            for distance in [2, 1] {
                thread::sync_threads();
                if x < distance {
                    tile[y][x] += tile[y][x + distance];
                }
            }
            thread::sync_threads();
            assert_eq!(tile[y][0], 8);
        })
        .unwrap();
    }

    #[test]
    fn a_write_through_a_pointer_counts_as_written() {
        run(2, 8, |i, _| unsafe {
            static mut KEYS: SharedArray<u32, 8> = SharedArray::UNINIT;
            (&raw mut KEYS).cast::<u32>().add(i % 8).write(u32::MAX);
            thread::sync_threads();
            assert_eq!(KEYS[7 - i % 8], u32::MAX);
        })
        .unwrap();
    }

    #[test]
    fn an_atomic_on_an_element_that_was_once_assigned_is_no_race() {
        use std::sync::atomic::{AtomicU32, Ordering};
        run(1, 4, |i, data| unsafe {
            let mut count = shared_array!(u32, 1);
            let addresses = [count.as_mut_ptr(), data.as_mut_ptr()];
            for round in 0..2 {
                if i == round {
                    (count[0], *data.get_unchecked_mut(0)) = (0, 0);
                }
                thread::sync_threads();
                _ = addresses
                    .map(|address| AtomicU32::from_ptr(address).fetch_add(1, Ordering::Relaxed));
                thread::sync_threads();
            }
            assert_eq!(count[0], 4);
        })
        .unwrap();
    }

    #[test]
    fn a_fence_publishes_to_the_last_block() {
        use std::sync::atomic::{AtomicU32, Ordering};
        #[device]
        static DONE: DeviceGlobal<AtomicU32> = DeviceGlobal::UNINIT;
        run(8, 1, |i, data| unsafe {
            *data.get_mut_at(i).unwrap() = 1;
            fence::threadfence();
            if DONE.fetch_add(1, Ordering::AcqRel) == 7 {
                assert_eq!((0..8).map(|at| *data.get_mut_at(at).unwrap()).sum::<u32>(), 8);
            }
        })
        .unwrap();
    }
}
