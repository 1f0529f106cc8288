//! The intrinsics of `wgmma`, and the types that each takes. Sizes and transpositions must be constants.

use std::panic::Location;

use half::{bf16, f16};

use super::descriptor::Major;
use crate::cpu::operations::warpgroups::{self, Operand, Product};
use crate::library::fp8::{E4m3, E5m2};
use crate::library::tile::{Element, sealed::Element as _};
use crate::library::warpgroup;

/// A pointer into shared memory, and a descriptor whose address counts from there.
type Matrix = (*mut u8, u64);

pub(super) mod sealed {
    use super::{Major, Matrix};

    pub trait Sum: Copy {
        const ZERO: Self;
        const IS_INTEGER: bool;

        /// Keeps the compiler from moving a use of the registers across this.
        fn pin<const N: usize>(sums: *mut Self);

        fn plus(self, product: f64) -> Self;
    }

    /// Each method needs `N / 2` valid sums, which it adds to if `adds` is 1.
    pub trait Multiplies<B, S> {
        unsafe fn from_shared<const N: usize, MajorA: Major, MajorB: Major>(
            sums: *mut S,
            adds: u32,
            a: Matrix,
            b: Matrix,
        );

        unsafe fn from_registers<const N: usize, MajorB: Major>(
            sums: *mut S,
            adds: u32,
            a: *const u32,
            b: Matrix,
        );
    }
}

/// What an accumulator holds: `f32` or `i32`.
pub trait Sum: sealed::Sum {}

/// Says that `wgmma` multiplies an A of this type by a `B`, with sums of `S`.
///
/// For `f32` sums, both are `f16`, `bf16` or `f32`, or each is either of [`fp8`](crate::fp8)'s. Of an
/// `f32`, only the bits of a tf32 count. For `i32` sums, each is `i8` or `u8`.
#[diagnostic::on_unimplemented(
    message = "wgmma cannot multiply `{Self}` by `{B}` with sums of `{S}`"
)]
pub trait Multiplies<B, S>: sealed::Multiplies<B, S> + Element {}

#[inline(never)]
fn pin_floats(count: usize, registers: *mut f32) {
    let _ = (count, registers);
}

#[inline(never)]
pub(super) fn pin_words(count: usize, registers: *mut i32) {
    let _ = (count, registers);
}

impl Sum for f32 {}
impl Sum for i32 {}

impl sealed::Sum for f32 {
    const ZERO: Self = 0.0;
    const IS_INTEGER: bool = false;

    #[inline(always)]
    fn pin<const N: usize>(sums: *mut Self) {
        pin_floats(const { N / 2 }, sums);
    }

    fn plus(self, product: f64) -> Self {
        (f64::from(self) + product) as f32
    }
}

impl sealed::Sum for i32 {
    const ZERO: Self = 0;
    const IS_INTEGER: bool = true;

    #[inline(always)]
    fn pin<const N: usize>(sums: *mut Self) {
        pin_words(const { N / 2 }, sums);
    }

    fn plus(self, product: f64) -> Self {
        self.wrapping_add(product as i32)
    }
}

fn operand(start: *mut u8, descriptor: u64, transposed: u32) -> Operand {
    Operand { base: start.expose_provenance(), descriptor, is_transposed: transposed != 0 }
}

/// # Safety
///
/// `sums` must have `product.n / 2` values.
#[track_caller]
unsafe fn multiply_on_cpu<S: Sum>(product: Product, a: [u32; 4], sums: *mut S, adds: u32) {
    let (whole, thread) =
        (warpgroups::multiply(product, a, Location::caller()), warpgroup::rank() as usize);
    let first = (thread / 32 * 16 + thread % 32 / 4) * product.n + thread % 4 * 2;
    // SAFETY: the same contract.
    let sums = unsafe { std::slice::from_raw_parts_mut(sums, product.n / 2) };
    for (index, sum) in sums.iter_mut().enumerate() {
        let own = whole[first + index / 2 % 2 * 8 * product.n + index / 4 * 8 + index % 2];
        *sum = if adds == 0 { S::ZERO } else { *sum }.plus(own);
    }
}

macro_rules! products {
    ($($sum:ty = $a:ty, $b:ty: $shared:ident, $registers:ident;)*) => {$(
        #[inline(never)]
        #[track_caller]
        #[allow(clippy::too_many_arguments)] // An intrinsic takes only scalars.
        unsafe fn $shared(
            n: usize, transposes_a: u32, transposes_b: u32, sums: *mut $sum, adds: u32,
            a: *mut u8, of_a: u64, b: *mut u8, of_b: u64,
        ) {
            let (a, b) = (Some(operand(a, of_a, transposes_a)), operand(b, of_b, transposes_b));
            let product = Product { n, numbers: [<$a>::NUMBER, <$b>::NUMBER], a, b };
            // SAFETY: the caller vouches for the sums.
            unsafe { multiply_on_cpu(product, [0; 4], sums, adds) }
        }

        #[inline(never)]
        #[track_caller]
        unsafe fn $registers(
            n: usize, transposes_b: u32, sums: *mut $sum, adds: u32, a: *const u32, b: *mut u8, of_b: u64,
        ) {
            let b = operand(b, of_b, transposes_b);
            let product = Product { n, numbers: [<$a>::NUMBER, <$b>::NUMBER], a: None, b };
            // SAFETY: the caller vouches for the sums, and for A's four registers.
            unsafe { multiply_on_cpu(product, a.cast::<[u32; 4]>().read(), sums, adds) }
        }

        impl Multiplies<$b, $sum> for $a {}

        impl sealed::Multiplies<$b, $sum> for $a {
            #[inline(always)]
            #[track_caller]
            unsafe fn from_shared<const N: usize, MajorA: Major, MajorB: Major>(
                sums: *mut $sum, adds: u32, a: Matrix, b: Matrix,
            ) {
                // SAFETY: the same contract.
                unsafe { $shared(N, MajorA::TRANSPOSED, MajorB::TRANSPOSED, sums, adds, a.0, a.1, b.0, b.1) }
            }

            #[inline(always)]
            #[track_caller]
            unsafe fn from_registers<const N: usize, MajorB: Major>(
                sums: *mut $sum, adds: u32, a: *const u32, b: Matrix,
            ) {
                // SAFETY: the same contract.
                unsafe { $registers(N, MajorB::TRANSPOSED, sums, adds, a, b.0, b.1) }
            }
        }
    )*};
}

products! {
    f32 = f16, f16: f16_f16_shared, f16_f16_registers;
    f32 = bf16, bf16: bf16_bf16_shared, bf16_bf16_registers;
    f32 = f32, f32: tf32_tf32_shared, tf32_tf32_registers;
    f32 = E4m3, E4m3: e4m3_e4m3_shared, e4m3_e4m3_registers;
    f32 = E4m3, E5m2: e4m3_e5m2_shared, e4m3_e5m2_registers;
    f32 = E5m2, E4m3: e5m2_e4m3_shared, e5m2_e4m3_registers;
    f32 = E5m2, E5m2: e5m2_e5m2_shared, e5m2_e5m2_registers;
    i32 = i8, i8: s8_s8_shared, s8_s8_registers;
    i32 = i8, u8: s8_u8_shared, s8_u8_registers;
    i32 = u8, i8: u8_s8_shared, u8_s8_registers;
    i32 = u8, u8: u8_u8_shared, u8_u8_registers;
}

#[inline(never)]
pub(super) fn fence() {}

#[inline(never)]
pub(super) fn commit_group() {
    warpgroups::commit();
}

#[inline(never)]
#[track_caller]
pub(super) fn wait_group(pending: u32) {
    warpgroups::wait(pending, Location::caller());
}
