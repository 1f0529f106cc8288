//! `wgmma`, for each N, type, swizzle and transposition, with A in shared memory and in registers.

use cukiln::fp8::{E4m3, E5m2};
use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::tile::{Element, Interleaved, SharedTile, Swizzle, Swizzle32, Swizzle64, Swizzle128};
use cukiln::wgmma::{Accumulator, Fragment, Half, InFlight, Multiplies, Sum};
use cukiln::{Error, fence};

/// Fills a tile, for `wgmma` to read after a barrier.
///
/// # Safety
///
/// The block's 128 threads must call this, and nothing else may use the tile.
#[inline(always)]
unsafe fn fill<T: Element, const ROWS: usize, const COLS: usize, L: Swizzle>(
    tile: &SharedTile<T, ROWS, COLS, L>,
    value: impl Fn(usize, usize) -> T,
) {
    for index in (thread::threadIdx_x() as usize..ROWS * COLS).step_by(128) {
        cukiln::hint::unroll(1);
        // SAFETY: each thread has its own elements.
        unsafe { tile.all().set(index / COLS, index % COLS, value(index / COLS, index % COLS)) };
    }
    fence::proxy_async_shared();
}

/// A's tile has more rows than it uses, so that its panels are further apart than B's.
type Operands<A, B, const N: usize, const K: usize, L> =
    (SharedTile<A, 128, K, L>, SharedTile<B, N, K, L>);
type Transposed<T, const N: usize, const K: usize, L> =
    (Operands<T, T, N, K, L>, SharedTile<T, K, 64, L>, SharedTile<T, K, N, L>);

#[cuda_module]
mod kernels {
    use super::*;

    /// `2 × a × b`, with `a` by rows and `b` by columns.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(128)]
    pub fn twice<
        A: Multiplies<B, S>,
        B: Element,
        S: Sum,
        const N: usize,
        const K: usize,
        L: Swizzle,
    >(
        a: &[A],
        b: &[B],
        mut c: DisjointSlice<S>,
    ) {
        // SAFETY: one warpgroup runs this, with room for the tiles, and each thread has its own sums.
        unsafe {
            let (left, right) = &*DynamicSharedArray::<Operands<A, B, N, K, L>>::get();
            fill(left, |row, k| a[if row < 64 { k } else { row % 64 * K + k }]);
            fill(right, |col, k| b[col * K + k]);
            thread::sync_threads();
            let mut sums = InFlight::zeros();
            sums.mma(left.part::<64>(1).k_major(), right.all().k_major());
            let own =
                Fragment::from_fn(|at| *a.get_unchecked(at.row as usize * K + at.col as usize));
            let mut sums = sums.wait::<0>().start();
            sums.mma(own, right.all().k_major());
            let c = c.as_mut_ptr();
            sums.wait::<0>()
                .for_each(|at, sum| *c.add(at.row as usize * N + at.col as usize) = *sum);
        }
    }

    /// `row + 4 × a × b`, through each way of transposing.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(128)]
    pub fn transposed<T: Half + Multiplies<T, f32>, const N: usize, const K: usize, L: Swizzle>(
        a: &[T],
        b: &[T],
        mut c: DisjointSlice<f32>,
    ) {
        // SAFETY: as above.
        unsafe {
            let ((left, right), turned_left, turned_right) =
                &*DynamicSharedArray::<Transposed<T, N, K, L>>::get();
            fill(left, |row, k| a[row % 64 * K + k]);
            fill(right, |col, k| b[col * K + k]);
            fill(turned_left, |k, row| a[row * K + k]);
            fill(turned_right, |k, col| b[col * K + k]);
            thread::sync_threads();
            let own =
                Fragment::from_fn(|at| *a.get_unchecked(at.row as usize * K + at.col as usize));
            let (mut first, mut second) =
                (Accumulator::from_fn(|at| at.row as f32).start(), InFlight::zeros());
            first.mma(turned_left.all().mn_major(), right.all().k_major());
            first.mma(left.part::<64>(0).k_major(), turned_right.all().mn_major());
            second.mma(turned_left.all().mn_major(), turned_right.all().mn_major());
            second.mma(own, turned_right.all().mn_major());
            let c = c.as_mut_ptr();
            first
                .wait::<2>()
                .for_each(|at, sum| *c.add(at.row as usize * N + at.col as usize) = *sum);
            second
                .wait::<0>()
                .for_each(|at, sum| *c.add(at.row as usize * N + at.col as usize) += *sum);
        }
    }
}

/// Small whole numbers, whose products and sums every type holds exactly.
trait Sample: Element {
    /// A value, and what it counts as.
    fn sample(random: &mut fastrand::Rng) -> (Self, f64);
}

macro_rules! samples {
    ($($type:ty: $range:expr, $make:expr;)*) => {$(
        impl Sample for $type {
            fn sample(random: &mut fastrand::Rng) -> (Self, f64) {
                let number = random.i16($range);
                ($make(f32::from(number)), number.into())
            }
        }
    )*};
}

samples! {
    f16: -100..100, f16::from_f32;
    bf16: -100..100, bf16::from_f32;
    // The low bits would round up, and must be cut off.
    f32: -100..100, |it: f32| if it == 0.0 { it } else { f32::from_bits(it.to_bits() | 0x1fff) };
    E4m3: -5..6, E4m3::from_f32;
    E5m2: -5..6, E5m2::from_f32;
    i8: -128..128, |it: f32| it as i8;
    u8: 0..256, |it: f32| it as u8;
}

/// Random operands on the device, and their product.
type Case<A, B> = (DeviceBuffer<A>, DeviceBuffer<B>, Vec<f64>);

fn case<A: Sample, B: Sample>(device: &Device, n: usize, k: usize) -> Result<Case<A, B>, Error> {
    let mut random = fastrand::Rng::with_seed((n * k) as u64);
    let (a, left): (Vec<_>, Vec<_>) = (0..64 * k).map(|_| A::sample(&mut random)).unzip();
    let (b, right): (Vec<_>, Vec<_>) = (0..n * k).map(|_| B::sample(&mut random)).unzip();
    let dot = |index: usize| {
        left[index / n * k..][..k].iter().zip(&right[index % n * k..]).map(|(a, b)| a * b).sum()
    };
    Ok((device.upload(&a)?, device.upload(&b)?, (0..64 * n).map(dot).collect()))
}

fn config<Shared>() -> LaunchConfig {
    LaunchConfig { shared_mem_bytes: size_of::<Shared>() as u32, ..LaunchConfig::linear(1, 128) }
}

fn twice<A, B, S, const N: usize, const K: usize, L: Swizzle>(device: &Device) -> Result<(), Error>
where
    A: Sample + Multiplies<B, S>,
    B: Sample,
    S: Sum + Into<f64> + cukiln::Zeroable,
{
    let ((a, b, product), mut c) = (case::<A, B>(device, N, K)?, device.zeros::<S>(64 * N)?);
    kernels::load(device)?.twice::<A, B, S, N, K, L>(
        config::<Operands<A, B, N, K, L>>(),
        &a,
        &b,
        &mut c,
    )?;
    let is_right = c.to_vec()?.into_iter().map(S::into).eq(product.iter().map(|it| 2.0 * it));
    assert!(is_right, "{} is wrong", std::any::type_name::<Operands<A, B, N, K, L>>());
    Ok(())
}

fn transposed<T, const N: usize, const K: usize, L: Swizzle>(device: &Device) -> Result<(), Error>
where
    T: Sample + Half + Multiplies<T, f32>,
{
    let ((a, b, product), mut c) = (case::<T, T>(device, N, K)?, device.zeros::<f32>(64 * N)?);
    kernels::load(device)?.transposed::<T, N, K, L>(
        config::<Transposed<T, N, K, L>>(),
        &a,
        &b,
        &mut c,
    )?;
    let expected = product.iter().enumerate().map(|(index, it)| (index / N) as f64 + 4.0 * it);
    let is_right = c.to_vec()?.into_iter().map(f64::from).eq(expected);
    assert!(is_right, "{} is wrong", std::any::type_name::<Transposed<T, N, K, L>>());
    Ok(())
}

macro_rules! cases {
    ($device:ident: $($a:ty, $b:ty => $sum:ty, $k:literal, $swizzle:ty: $($n:literal)*;)*) => {
        $($(twice::<$a, $b, $sum, $n, $k, $swizzle>($device)?;)*)*
    };
}

pub fn check(device: &Device) -> Result<(), Error> {
    // Between them the types have each N, and each size of element has each swizzle.
    cases! { device:
        bf16, bf16 => f32, 16, Interleaved: 8 136 256;
        bf16, bf16 => f32, 32, Swizzle32: 16 152;
        f16, f16 => f32, 64, Swizzle64: 24 168;
        f16, f16 => f32, 128, Swizzle128: 40;
        f32, f32 => f32, 16, Interleaved: 56 184;
        f32, f32 => f32, 8, Swizzle32: 72 200;
        f32, f32 => f32, 16, Swizzle64: 88;
        f32, f32 => f32, 64, Swizzle128: 32;
        E4m3, E4m3 => f32, 32, Interleaved: 104 216;
        E4m3, E5m2 => f32, 32, Swizzle32: 120 232 248;
        E5m2, E4m3 => f32, 64, Swizzle64: 80;
        E5m2, E5m2 => f32, 128, Swizzle128: 48;
        i8, i8 => i32, 32, Swizzle32: 112 144 240;
        i8, u8 => i32, 32, Interleaved: 160 176 224;
        u8, i8 => i32, 32, Swizzle32: 192 208;
        u8, u8 => i32, 128, Swizzle128: 8;
    }
    transposed::<f16, 96, 32, Interleaved>(device)?;
    transposed::<bf16, 48, 32, Swizzle32>(device)?;
    transposed::<f16, 64, 32, Swizzle64>(device)?;
    transposed::<bf16, 128, 64, Swizzle128>(device)
}
