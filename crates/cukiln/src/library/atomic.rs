//! The atomics that `core` lacks: floats, and those that are atomic only within a block.
//!
//! `core`'s own atomics work in kernels, with their orderings, across the whole device.
//!
//! An `f32` sum in a buffer or a global takes subnormal inputs and results as zero, as the hardware
//! does. One in shared memory keeps them, and so does every `f64` sum.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

/// `core`'s orderings, under cuda-oxide's name.
pub use std::sync::atomic::Ordering as AtomicOrdering;

use super::fence::{threadfence, threadfence_block};
use crate::cpu;

/// `core`'s type, under cuda-oxide's name.
pub type DeviceAtomicU32 = AtomicU32;
/// `core`'s type, under cuda-oxide's name.
pub type DeviceAtomicI32 = AtomicI32;
/// `core`'s type, under cuda-oxide's name.
pub type DeviceAtomicU64 = AtomicU64;
/// `core`'s type, under cuda-oxide's name.
pub type DeviceAtomicI64 = AtomicI64;

/// The catalog's LLVM IR switches on these discriminants, so their order must not change.
#[derive(Clone, Copy)]
#[repr(u32)]
enum Operation {
    Swap,
    Add,
    And,
    Or,
    Xor,
    UnsignedMin,
    UnsignedMax,
    SignedMin,
    SignedMax,
}

/// Runs a relaxed atomic operation between the fences that `order` calls for.
#[inline(always)]
fn fenced<T>(order: AtomicOrdering, fence: impl Fn(), relaxed: impl FnOnce() -> T) -> T {
    if matches!(order, Release | AcqRel | SeqCst) {
        fence();
    }
    let result = relaxed();
    if matches!(order, Acquire | AcqRel | SeqCst) {
        fence();
    }
    result
}

/// As `atom.add.f32`, which in global memory alone flushes subnormal inputs and results to zero.
fn sum_f32(cell: &AtomicU32, a: f32, b: f32) -> f32 {
    let flush = |x: f32| {
        let is_flushed = x.is_subnormal() && cpu::is_global_memory(cell.as_ptr().addr());
        if is_flushed { 0f32.copysign(x) } else { x }
    };
    flush(flush(a) + flush(b))
}

fn sum_f64(_: &AtomicU64, a: f64, b: f64) -> f64 {
    a + b
}

macro_rules! intrinsics {
    ($cell:ident($bits:ty, $signed:ty, $float:ty):
     $modify:ident, $exchange_if:ident, $sum:ident, $device_add:ident, $block_add:ident) => {
        #[inline(never)]
        fn $modify(cell: &$cell, value: $bits, operation: Operation) -> $bits {
            cell.update(Relaxed, Relaxed, |old| match operation {
                Operation::Swap => value,
                Operation::Add => old.wrapping_add(value),
                Operation::And => old & value,
                Operation::Or => old | value,
                Operation::Xor => old ^ value,
                Operation::UnsignedMin => old.min(value),
                Operation::UnsignedMax => old.max(value),
                Operation::SignedMin => (old as $signed).min(value as $signed) as $bits,
                Operation::SignedMax => (old as $signed).max(value as $signed) as $bits,
            })
        }

        #[inline(never)]
        fn $exchange_if(cell: &$cell, current: $bits, new: $bits) -> $bits {
            cell.compare_exchange(current, new, Relaxed, Relaxed).unwrap_or_else(|old| old)
        }

        #[inline(never)]
        fn $device_add(cell: &$cell, value: $float) -> $float {
            let add = |old| $sum(cell, <$float>::from_bits(old), value).to_bits();
            <$float>::from_bits(cell.update(Relaxed, Relaxed, add))
        }

        #[inline(never)]
        fn $block_add(cell: &$cell, value: $float) -> $float {
            $device_add(cell, value)
        }
    };
}

intrinsics!(AtomicU32(u32, i32, f32): block_modify_32, block_exchange_if_32, sum_f32, device_add_f32, block_add_f32);
intrinsics!(AtomicU64(u64, i64, f64): block_modify_64, block_exchange_if_64, sum_f64, device_add_f64, block_add_f64);

macro_rules! atomic_cell {
    ($doc:expr, $name:ident($value:ty) in $cell:ident($bits:ty), $fence:ident) => {
        #[doc = $doc]
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct $name($cell);

        crate::plain::atomics!($name($value));

        impl $name {
            /// An atomic that holds `value`.
            pub const fn new(value: $value) -> Self {
                Self($cell::new(<$bits>::from_ne_bytes(value.to_ne_bytes())))
            }

            /// The atomic at `address`.
            ///
            /// # Safety
            ///
            /// `address` must be aligned and valid for `'a`, and every access that could race with
            /// this one must be atomic, in a scope that covers both threads.
            #[inline(always)]
            pub const unsafe fn from_ptr<'a>(address: *mut $value) -> &'a Self {
                // SAFETY: the layouts are equal, and the caller vouches for the rest.
                unsafe { &*address.cast() }
            }

            /// The value.
            #[inline(always)]
            pub fn load(&self, order: AtomicOrdering) -> $value {
                <$value>::from_ne_bytes(
                    fenced(order, $fence, || self.0.load(Relaxed)).to_ne_bytes(),
                )
            }

            /// Sets the value.
            #[inline(always)]
            pub fn store(&self, value: $value, order: AtomicOrdering) {
                let bits = <$bits>::from_ne_bytes(value.to_ne_bytes());
                fenced(order, $fence, || self.0.store(bits, Relaxed));
            }
        }
    };
}

macro_rules! float_atomics {
    ($($name:ident($value:ty) in $cell:ident($bits:ty), $scope:literal, $fence:ident, $add:ident;)*) => {$(
        atomic_cell!(
            concat!("An `", stringify!($value), "` that is atomic across the ", $scope, "."),
            $name($value) in $cell($bits), $fence
        );

        impl $name {
            /// Adds `value`, and returns the value before.
            #[inline(always)]
            pub fn fetch_add(&self, value: $value, order: AtomicOrdering) -> $value {
                fenced(order, $fence, || $add(&self.0, value))
            }

            /// Subtracts `value`, and returns the value before.
            #[inline(always)]
            pub fn fetch_sub(&self, value: $value, order: AtomicOrdering) -> $value {
                self.fetch_add(-value, order)
            }
        }
    )*};
}

float_atomics! {
    DeviceAtomicF32(f32) in AtomicU32(u32), "device", threadfence, device_add_f32;
    DeviceAtomicF64(f64) in AtomicU64(u64), "device", threadfence, device_add_f64;
    BlockAtomicF32(f32) in AtomicU32(u32), "block", threadfence_block, block_add_f32;
    BlockAtomicF64(f64) in AtomicU64(u64), "block", threadfence_block, block_add_f64;
}

macro_rules! block_atomics {
    ($($name:ident($value:ty) in $cell:ident($bits:ty), $modify:ident, $exchange_if:ident, $min:ident, $max:ident;)*) => {$(
        atomic_cell!(
            concat!("A `", stringify!($value), "` that is atomic across the block."),
            $name($value) in $cell($bits), threadfence_block
        );

        impl $name {
            block_atomics!(@modify $value, $bits, $modify:
                swap = Swap "`value`", fetch_add = Add "the wrapping sum",
                fetch_and = And "the bitwise and", fetch_or = Or "the bitwise or",
                fetch_xor = Xor "the bitwise xor", fetch_min = $min "the lesser value",
                fetch_max = $max "the greater value");

            /// Stores the wrapping difference, and returns the value before.
            #[inline(always)]
            pub fn fetch_sub(&self, value: $value, order: AtomicOrdering) -> $value {
                self.fetch_add(value.wrapping_neg(), order)
            }

            /// Stores `new` if the value is `current`. Returns the value before, as `Ok` if it did.
            #[inline(always)]
            pub fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: AtomicOrdering,
                failure: AtomicOrdering,
            ) -> Result<$value, $value> {
                let exchange = || $exchange_if(&self.0, current as $bits, new as $bits) as $value;
                let old = fenced(success, threadfence_block, exchange);
                if old == current { Ok(old) } else { Err(fenced(failure, threadfence_block, || old)) }
            }
        }
    )*};
    (@modify $value:ty, $bits:ty, $modify:ident: $($method:ident = $operation:ident $doc:literal),*) => {$(
        #[doc = concat!("Stores ", $doc, ", and returns the value before.")]
        #[inline(always)]
        pub fn $method(&self, value: $value, order: AtomicOrdering) -> $value {
            let modify = || $modify(&self.0, value as $bits, Operation::$operation);
            fenced(order, threadfence_block, modify) as $value
        }
    )*};
}

block_atomics! {
    BlockAtomicU32(u32) in AtomicU32(u32), block_modify_32, block_exchange_if_32, UnsignedMin, UnsignedMax;
    BlockAtomicI32(i32) in AtomicU32(u32), block_modify_32, block_exchange_if_32, SignedMin, SignedMax;
    BlockAtomicU64(u64) in AtomicU64(u64), block_modify_64, block_exchange_if_64, UnsignedMin, UnsignedMax;
    BlockAtomicI64(i64) in AtomicU64(u64), block_modify_64, block_exchange_if_64, SignedMin, SignedMax;
}
