//! Calls every intrinsic that `tests/hopper` does not. Each result is held to a value worked out on
//! the host, so the same program proves the CPU executor in CI and the lowerings on a GPU.
// RUN: --arch sm_90
// USES-EVERY-INTRINSIC: common

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use cukiln::atomic::*;
use cukiln::half::slice::HalfFloatSliceExt;
use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::vector::U32x4;
use cukiln::{Error, async_copy, bf16x2, f16x2, fence, float, wmma};

const ALL: u32 = u32::MAX;
const WARP: LaunchConfig = LaunchConfig::linear(1, 32);

#[constant]
static WEIGHTS: ConstantMemory<[u32; 2]> = ConstantMemory::new([2, 3]);
#[device]
static CALLS: DeviceGlobal<AtomicU64> = DeviceGlobal::UNINIT;

type Unary = (fn(f32) -> f32, f64);

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[heap]
    pub fn sum_on_heap(mut output: DisjointSlice<usize>) {
        for (index, out) in output.iter_mut() {
            let numbers: Vec<_> = (0..=index).collect();
            *out = numbers.iter().sum();
            println!("thread {index} has {} numbers", numbers.len());
        }
    }

    /// One result a thread, from a closure that gets the thread's index.
    #[kernel]
    pub fn each<T: Copy, F: Fn(u32) -> T + Copy>(function: F, mut output: DisjointSlice<T>) {
        let index = thread::index_1d();
        let value = function(index.get() as u32);
        if let Some(out) = output.get_mut(index) {
            *out = value;
        }
    }

    #[kernel]
    pub fn coordinates(seen: &[AtomicU32]) {
        use thread::*;
        let rank = threadIdx_x() + blockDim_x() * (threadIdx_y() + blockDim_y() * threadIdx_z());
        let block = blockIdx_x() + gridDim_x() * (blockIdx_y() + gridDim_y() * blockIdx_z());
        let index = block * blockDim_x() * blockDim_y() * blockDim_z() + rank;
        seen[index as usize]
            .fetch_add(gridDim_z() << 16 | warp::warp_id() << 8 | warp::lane_id(), Relaxed);
    }

    #[kernel]
    pub fn float_atomics(singles: &[DeviceAtomicF32], doubles: &[DeviceAtomicF64]) {
        singles[0].fetch_add(0.5, Relaxed);
        doubles[0].fetch_sub(0.25, AcqRel);
    }

    #[kernel]
    pub fn copies(input: &[U32x4], mut output: DisjointSlice<[u32; 11]>) {
        static mut SLOTS: SharedArray<[U32x4; 3], 32> = SharedArray::UNINIT;
        let index = thread::index_1d();
        let from = std::ptr::from_ref(&input[index.get()]).cast();
        // SAFETY: each thread has its own aligned slots, and reads them after the wait.
        let slots = unsafe {
            let to = SharedArray::as_raw_mut_ptr(&raw mut SLOTS).add(index.get()).cast::<u32>();
            async_copy::cp_async_cg_16(to, from);
            async_copy::cp_async_ca_16(to.add(4), from);
            async_copy::cp_async_commit_group();
            async_copy::cp_async_ca_8(to.add(8), from);
            async_copy::cp_async_wait_group(0);
            async_copy::cp_async_ca_4(to.add(10), from);
            async_copy::cp_async_wait_all();
            to.cast::<[u32; 11]>().read()
        };
        *output.get_mut(index).unwrap() = slots;
    }
}

/// Runs `function` on each thread of `config` and returns the results.
fn run<T: Copy + 'static>(
    device: &Device,
    config: LaunchConfig,
    blank: T,
    function: impl Fn(u32) -> T + Copy + 'static,
) -> Result<Vec<T>, Error> {
    let mut output =
        device.upload(&vec![blank; (config.grid_dim.0 * config.block_dim.0) as usize])?;
    kernels::load(device)?.each(config, function, &mut output)?;
    output.to_vec()
}

/// Holds each lane's result to `expected`.
#[track_caller]
fn per_lane<T: Copy + PartialEq + std::fmt::Debug + 'static>(
    device: &Device,
    function: impl Fn(u32) -> T + Copy + 'static,
    expected: impl Fn(u32) -> T,
) {
    let results = run(device, WARP, expected(31), function).unwrap();
    assert_eq!(results, (0..32).map(expected).collect::<Vec<_>>());
}

fn indices(device: &Device) -> Result<(), Error> {
    let config = LaunchConfig { grid_dim: (2, 3, 4), block_dim: (5, 3, 4), shared_mem_bytes: 0 };
    let mut seen = device.zeros::<u32>(24 * 60)?;
    kernels::load(device)?.coordinates(config, &mut seen)?;
    let expected =
        (0..24 * 60).map(|index| (4 << 16) | ((index % 60 / 32) << 8) | (index % 60 % 32));
    assert_eq!(seen.to_vec()?, expected.collect::<Vec<_>>());
    per_lane(
        device,
        |_| thread::index_2d::<20>().map(|index| index.get()),
        |lane| (lane < 20).then_some(lane as usize),
    );
    Ok(())
}

fn warps(device: &Device) {
    per_lane(
        device,
        |lane| {
            [
                warp::shuffle(lane * 3, 37),
                warp::shuffle_xor(lane, 5),
                warp::shuffle_down(lane, 4),
                warp::shuffle_up(lane, 4),
            ]
        },
        |lane| {
            [
                15,
                lane ^ 5,
                if lane < 28 { lane + 4 } else { lane },
                if lane < 4 { lane } else { lane - 4 },
            ]
        },
    );
    per_lane(
        device,
        |lane| warp::shuffle_xor_f64(f64::from(lane) / 3.0, 1),
        |lane| f64::from(lane ^ 1) / 3.0,
    );
    per_lane(
        device,
        |lane| {
            (
                warp::ballot(lane % 3 == 0),
                [
                    warp::all(lane < 32),
                    warp::all(lane > 0),
                    warp::any(lane == 9),
                    warp::any(lane > 40),
                ],
            )
        },
        |_| (0x4924_9249, [true, false, true, false]),
    );
    per_lane(
        device,
        |lane| {
            let wide = u64::from(lane / 16) << 40;
            let any = [warp::match_any_sync(ALL, lane % 2), warp::match_any_i64_sync(ALL, wide)];
            (
                any,
                [warp::match_all_sync(ALL, 7), warp::match_all_i64_sync(ALL, wide)],
                warp::active_mask() >> lane & 1,
            )
        },
        |lane| ([0x5555_5555 << (lane % 2), 0xffff << (lane / 16 * 16)], [ALL, 0], 1),
    );
    // Each half of the warp reduces on its own.
    per_lane(
        device,
        |lane| {
            let (half, signed) = (0xffff << (lane / 16 * 16), lane as i32 - 20);
            warp::sync_mask(half);
            let bits = [
                warp::redux_sync_and(half, lane),
                warp::redux_sync_or(half, lane),
                warp::redux_sync_xor(half, 1 << lane),
            ];
            let unsigned = [
                warp::redux_sync_add(half, lane),
                warp::redux_sync_min_u32(half, signed as u32),
                warp::redux_sync_max_u32(half, signed as u32),
            ];
            (
                bits,
                unsigned,
                [warp::redux_sync_min_i32(half, signed), warp::redux_sync_max_i32(half, signed)],
            )
        },
        |lane| match lane {
            ..16 => ([0, 15, 0xffff], [120, -20i32 as u32, -5i32 as u32], [-20, -5]),
            _ => ([16, 31, 0xffff_0000], [376, 0, ALL], [-4, 11]),
        },
    );
}

fn shared_memory(device: &Device) -> Result<(), Error> {
    // The build cannot prove that all threads name one source, so this is checked as it runs.
    per_lane(device, |lane| block::broadcast(lane, std::hint::black_box(5)), |_| 5);
    // Two arrays of one type, chosen in a branch.
    per_lane(
        device,
        |lane| {
            static mut EVEN: SharedArray<u32, 16> = SharedArray::UNINIT;
            static mut ODD: SharedArray<u32, 16> = SharedArray::UNINIT;
            // SAFETY: each thread writes its own element, and reads another's after the barrier.
            unsafe {
                let pick = |even| {
                    SharedArray::as_raw_mut_ptr(if even { &raw mut EVEN } else { &raw mut ODD })
                };
                pick(lane % 2 == 0).add(lane as usize / 2).write(lane);
                thread::sync_threads();
                pick(lane % 2 == 1).add(15 - lane as usize / 2).read()
            }
        },
        |lane| 31 - lane,
    );
    let config = LaunchConfig { shared_mem_bytes: 256, ..WARP };
    // SAFETY: as above, within the 256 bytes.
    let rotated = run(device, config, 0, |lane| unsafe {
        DynamicSharedArray::<u32>::offset(128).add(lane as usize).write(lane);
        thread::sync_threads();
        DynamicSharedArray::<u32>::get().add(32 + (lane as usize + 1) % 32).read()
    });
    assert_eq!(rotated?, (0..32).map(|lane| (lane + 1) % 32).collect::<Vec<_>>());

    let input: Vec<_> =
        (0..32).map(|lane| U32x4([lane, lane + 100, lane + 200, lane + 300])).collect();
    let mut output = device.zeros::<[u32; 11]>(32)?;
    kernels::load(device)?.copies(WARP, &device.upload(&input)?, &mut output)?;
    let expected =
        input.iter().map(|U32x4(words)| [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 0].map(|word| words[word]));
    assert_eq!(output.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

fn atomics(device: &Device) -> Result<(), Error> {
    let (mut singles, mut doubles) = (device.zeros::<f32>(1)?, device.zeros::<f64>(1)?);
    kernels::load(device)?.float_atomics(
        LaunchConfig::linear(4, 64),
        &mut singles,
        &mut doubles,
    )?;
    assert_eq!((singles.to_vec()?, doubles.to_vec()?), (vec![128.0], vec![-64.0]));

    let local = |lane| {
        let (wide, narrow) = (AtomicU64::new(1), BlockAtomicU32::new(1));
        wide.fetch_add(2, Relaxed);
        narrow.fetch_add(lane, Relaxed);
        (wide.load(Relaxed), narrow.compare_exchange(1, 9, Relaxed, Relaxed).is_ok())
    };
    per_lane(device, local, |lane| (3, lane == 0));

    let contend = |lane: u32| {
        static mut CELLS: SharedArray<u64, 32> = SharedArray::UNINIT;
        // SAFETY: the cells are zeroed before the barrier, and used only atomically after it.
        let (sum, least, bits, most, once, single, double) = unsafe {
            CELLS[lane as usize] = 0;
            let cell = |index| SharedArray::as_raw_mut_ptr(&raw mut CELLS).add(index);
            (
                BlockAtomicU32::from_ptr(cell(0).cast()),
                BlockAtomicI32::from_ptr(cell(1).cast()),
                BlockAtomicU64::from_ptr(cell(2)),
                BlockAtomicI64::from_ptr(cell(3).cast()),
                BlockAtomicU32::from_ptr(cell(4).cast()),
                BlockAtomicF32::from_ptr(cell(5).cast()),
                BlockAtomicF64::from_ptr(cell(6).cast()),
            )
        };
        thread::sync_threads();
        sum.fetch_sub(lane, Release);
        least.fetch_min(5 - lane as i32, Relaxed);
        bits.fetch_xor(1 << (2 * lane), SeqCst);
        most.fetch_max(i64::from(lane) - 9, Acquire);
        single.fetch_add(1.5, Relaxed);
        double.fetch_add(0.5, Relaxed);
        let winners =
            warp::ballot(once.compare_exchange(0, lane + 1, AcqRel, Acquire).is_ok()).count_ones();
        fence::threadfence_system();
        thread::sync_threads();
        let is_untouched = most.compare_exchange(-1, 0, Relaxed, Relaxed) == Err(22);
        (
            sum.load(Acquire),
            least.load(Relaxed),
            bits.load(Relaxed),
            is_untouched,
            winners,
            single.load(Relaxed),
            double.load(Relaxed),
        )
    };
    per_lane(device, contend, |_| {
        (496u32.wrapping_neg(), -26, 0x5555_5555_5555_5555, true, 1, 48.0, 16.0)
    });
    Ok(())
}

fn globals(device: &Device) -> Result<(), Error> {
    let weigh = |lane| {
        CALLS.fetch_add(1, SeqCst);
        lane * WEIGHTS[lane as usize % 2]
    };
    per_lane(device, weigh, |lane| lane * (2 + lane % 2));
    assert_eq!(device.get_global(&CALLS)?, 32);
    device.set_global(&WEIGHTS, [10, 11])?;
    device.set_global(&CALLS, 100)?;
    per_lane(device, weigh, |lane| lane * (10 + lane % 2));
    per_lane(device, |_| CALLS.load(Acquire), |_| 132);
    Ok(())
}

/// `sqrt` and division are exact, subnormals included.
fn exact_maths(device: &Device) -> Result<(), Error> {
    let compute = |index: u32| {
        let mut random = fastrand::Rng::with_seed(index.into());
        // Every fourth number is subnormal; none is a NaN, whose payload may differ.
        let shift = if index.is_multiple_of(4) { 12 } else { 2 };
        let [a, b] = [(); 2].map(|()| f32::from_bits(random.u32(..) >> shift | 1));
        let [c, d] = [(); 2].map(|()| f64::from_bits(random.u64(..) >> shift | 1));
        ([a.sqrt(), a / b, b.recip()].map(f32::to_bits), [c.sqrt(), c / d].map(f64::to_bits))
    };
    let results = run(device, LaunchConfig::linear(64, 256), compute(0), compute)?;
    assert!(results.into_iter().eq((0..64 * 256).map(compute)));
    Ok(())
}

/// Casts between floats and 128-bit integers saturate, as on the host.
fn wide_casts(device: &Device) {
    let cast = |lane: u32| {
        let edges = [f64::NAN, f64::INFINITY, -1e300, 2f64.powi(127), -0.5, 2f64.powi(64)];
        let x = edges.get(lane as usize).copied().unwrap_or((-23.0f64).powi(lane as i32 - 2));
        let (unsigned, signed) = ([x as u128, x as f32 as u128], [x as i128, x as f32 as i128]);
        (unsigned, signed, unsigned[0] as f32, signed[0] as f64)
    };
    per_lane(device, cast, cast);
}

fn approximate_maths(device: &Device) -> Result<(), Error> {
    let results = run(device, WARP, [0.0; 16], |lane| {
        use float::*;
        let x = (lane + 1) as f32 / 11.0;
        [
            sin_approx_f32(x),
            sin_approx_ftz_f32(x),
            cos_approx_f32(x),
            cos_approx_ftz_f32(x),
            ex2_approx_f32(x),
            ex2_approx_ftz_f32(x),
            lg2_approx_f32(x),
            lg2_approx_ftz_f32(x),
            sqrt_approx_f32(x),
            sqrt_approx_ftz_f32(x),
            rsqrt_approx_f32(x),
            rsqrt_approx_ftz_f32(x),
            rcp_approx_f32(x),
            rcp_approx_ftz_f32(x),
            tanh_approx_f32(x),
            div_approx_f32(3.0, x),
        ]
    })?;
    let pairs: [fn(f32) -> f32; 7] =
        [f32::sin, f32::cos, f32::exp2, f32::log2, f32::sqrt, |x| 1.0 / x.sqrt(), f32::recip];
    let others: [Unary; 2] = [(f32::tanh, 1e-3), (|x| 3.0 / x, 1e-5)];
    let references: Vec<Unary> =
        pairs.into_iter().flat_map(|exact| [(exact, 1e-5); 2]).chain(others).collect();
    for (lane, results) in results.into_iter().enumerate() {
        for (index, (result, (exact, tolerance))) in
            results.into_iter().zip(&references).enumerate()
        {
            let exact = exact((lane + 1) as f32 / 11.0);
            assert!(
                f64::from((result - exact).abs()) <= *tolerance,
                "function {index}: {result}, not {exact}"
            );
        }
    }
    Ok(())
}

/// libdevice's functions on a GPU, and the host's on the CPU executor.
fn special_functions(device: &Device) {
    let round_trips = |lane| {
        let p = f64::from(lane + 1) / 33.0;
        let gamma = float::lgamma_f32(5.0).exp();
        [float::normcdf_f64(float::normcdfinv_f64(p)) / p, f64::from(gamma) / 24.0]
            .map(|ratio| (ratio - 1.0).abs() < 1e-5)
    };
    per_lane(device, round_trips, |_| [true; 2]);
    per_lane(device, |lane| float::frexp_f32((1u64 << lane) as f32), |lane| (0.5, lane as i32 + 1));
}

fn halves(device: &Device) {
    macro_rules! check_packed {
        ($half:ident, $module:ident: $($binary:ident),*; $fma:ident) => {
            per_lane(
                device,
                |lane| {
                    let pair = |low: f32, high: f32| $module::pack($half::from_f32(low), $half::from_f32(high));
                    let (a, b) = (pair(lane as f32, -2.0), pair(3.0, lane as f32));
                    let results = [$($module::$binary(a, b),)* $module::$fma(a, b, a)];
                    results.map(|pair| <[$half; 2]>::from($module::unpack(pair)).map($half::to_f32))
                },
                |lane| {
                    let x = lane as f32;
                    [[x + 3.0, x - 2.0], [x - 3.0, -2.0 - x], [3.0 * x, -2.0 * x], [x.min(3.0), -2.0], [x.max(3.0), x], [4.0 * x, -2.0 * x - 2.0]]
                },
            );
        };
    }
    check_packed!(f16, f16x2: add_f16x2, sub_f16x2, mul_f16x2, min_f16x2, max_f16x2; fma_f16x2);
    check_packed!(bf16, bf16x2: add_bf16x2, sub_bf16x2, mul_bf16x2, min_bf16x2, max_bf16x2; fma_bf16x2);
    // These round, so they show that the GPU's conversions match the crate's own.
    let scalar = |lane: u32| {
        let x = lane as f32 / 7.0;
        let mut divisor = [f16::ZERO];
        divisor.convert_from_f64_slice(&[3.0]);
        (
            (f16::from_f64(x.into()) / divisor[0]).to_f64().to_bits(),
            (bf16::from_f32(x) * bf16::PI).to_bits(),
        )
    };
    per_lane(device, scalar, scalar);
}

fn matrices(device: &Device) {
    // Element (row, col) of matrix m is 64 m + 8 row + col.
    per_lane(
        device,
        |lane| {
            static mut ROWS: SharedArray<[u16; 8], 32> = SharedArray::UNINIT;
            // SAFETY: the whole warp is here, and every row is written before the barrier.
            unsafe {
                ROWS[lane as usize] = std::array::from_fn(|col| 8 * lane as u16 + col as u16);
                thread::sync_threads();
                let row = (&raw const ROWS[lane as usize]).cast();
                let plain =
                    (wmma::ldmatrix_x1(row), wmma::ldmatrix_x2(row), wmma::ldmatrix_x4(row));
                [
                    plain,
                    (
                        wmma::ldmatrix_x1_trans(row),
                        wmma::ldmatrix_x2_trans(row),
                        wmma::ldmatrix_x4_trans(row),
                    ),
                ]
            }
        },
        |lane| {
            [(8 * (lane / 4) + 2 * (lane % 4), 1), (16 * (lane % 4) + lane / 4, 8)].map(
                |(first, step)| {
                    let all: [u32; 4] = std::array::from_fn(|matrix| {
                        (64 * matrix as u32 + first) * 0x10001 + (step << 16)
                    });
                    (all[0], [all[0], all[1]], all)
                },
            )
        },
    );
    let a = |row: u32, k: u32| ((3 * row + k) % 7) as f32 - 3.0;
    let b = |k: u32, col: u32| ((k + 5 * col) % 9) as f32 - 4.0;
    per_lane(
        device,
        move |lane| {
            let (group, k) = (lane / 4, lane % 4 * 2);
            let a = [(0, 0), (8, 0), (0, 8), (8, 8)]
                .map(|(down, on)| [a(group + down, k + on), a(group + down, k + on + 1)]);
            let b = [0, 8].map(|on| [b(k + on, group), b(k + on + 1, group)]);
            let half = |[low, high]: [f32; 2]| f16x2::pack(f16::from_f32(low), f16::from_f32(high));
            let brain =
                |[low, high]: [f32; 2]| bf16x2::pack(bf16::from_f32(low), bf16::from_f32(high));
            // SAFETY: the whole warp is here.
            unsafe {
                [
                    wmma::mma_m16n8k8_f32_f16([1.0; 4], [half(a[0]), half(a[1])], [half(b[0])]),
                    wmma::mma_m16n8k16_f32_f16([1.0; 4], a.map(half), b.map(half)),
                    wmma::mma_m16n8k16_f32_bf16([1.0; 4], a.map(brain), b.map(brain)),
                ]
            }
        },
        |lane| {
            let places = [(0, 0), (0, 1), (8, 0), (8, 1)]
                .map(|(down, on)| (lane / 4 + down, lane % 4 * 2 + on));
            [8, 16, 16].map(|depth| {
                places
                    .map(|(row, col)| 1.0 + (0..depth).map(|k| a(row, k) * b(k, col)).sum::<f32>())
            })
        },
    );
}

fn escapes(device: &Device) {
    let reverse_and_double = |lane: u32| {
        std::hint::spin_loop();
        if lane == 3 {
            gpu_printf!("lane {lane} prints {:.2}, {} and {:x}: 100%\n", 0.5f32, -7i8, 255u64);
            gpu_printf!(
                "{} {} {} {}\n",
                lane > 2,
                lane > 3,
                char::from_u32(0xe6 + lane).unwrap_or('?'),
                "{%s}"
            );
        }
        if !arch::is_gpu() {
            return (lane.reverse_bits(), 2 * lane + 1);
        }
        let (reversed, mut sum): (u32, u32);
        sum = lane + 1;
        // SAFETY: it only computes its outputs.
        unsafe {
            ptx_asm!("add.u32 %1, %1, %2; mov.u32 %0, %%laneid; brev.b32 %0, %0;", out("=r") reversed, inout("+r") sum, in("r") lane, needs_cc = 5.0);
        }
        (reversed, std::hint::black_box(sum))
    };
    per_lane(device, reverse_and_double, |lane| (lane.reverse_bits(), 2 * lane + 1));
}

/// The device runtime: the heap and `println!`.
fn runtime(device: &Device) -> Result<(), Error> {
    let mut output = device.zeros(3)?;
    kernels::load(device)?.sum_on_heap(LaunchConfig::linear(1, 3), &mut output)?;
    assert_eq!(output.to_vec()?, [0, 1, 3]);
    Ok(())
}

/// 1 + 2⁻¹² squared needs 25 bits, so only a fused multiply-add keeps its last one.
fn contraction(device: &Device) -> Result<bool, Error> {
    let (x, y) = (1.0 + 2f32.powi(-12), -1.0 - 2f32.powi(-11));
    let result = run(device, WARP, f32::NAN, move |_| x * x + y)?[0];
    assert!([0.0, 2f32.powi(-24)].contains(&result));
    Ok(result != 0.0)
}

/// Public, so that the codegen case, which builds this file as a library, has the instances.
pub fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    indices(&device)?;
    warps(&device);
    shared_memory(&device)?;
    atomics(&device)?;
    globals(&device)?;
    exact_maths(&device)?;
    wide_casts(&device);
    approximate_maths(&device)?;
    special_functions(&device);
    halves(&device);
    matrices(&device);
    escapes(&device);
    runtime(&device)?;
    let fused = if contraction(&device)? { "fuses" } else { "rounds" };
    println!("every intrinsic is right on {device}, which {fused} a product in a sum");
    Ok(())
}
