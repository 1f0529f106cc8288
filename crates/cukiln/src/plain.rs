//! Marker traits for the types that device memory may hold.

use std::sync::atomic::{
    AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16, AtomicU32,
    AtomicU64, AtomicUsize,
};

/// Plain data for which all zero bytes are a value.
///
/// # Safety
///
/// All zero bytes must be a valid value, and the type must hold no reference, function pointer or
/// owned resource.
#[diagnostic::on_unimplemented(
    note = "`device.filled(value, len)` makes a buffer of any `Copy` type, another crate's too",
    note = "for your own struct of numbers, write `unsafe impl cukiln::Zeroable for {Self} {{}}`"
)]
pub unsafe trait Zeroable: 'static {}

/// An atomic, which a kernel may take in place of the number that a buffer holds.
///
/// # Safety
///
/// The type must have the size and alignment of `Value`, and the same valid bit patterns.
pub unsafe trait Atomic: Sync {
    /// The number inside.
    type Value: Copy;
}

/// Says that the host reads and writes a global of this type as a `V`.
///
/// A `Copy` type stands for itself, an atomic for its number, and an array of atomics for an array
/// of numbers.
///
/// # Safety
///
/// `V` must have the layout of `Self`, and the same valid bit patterns.
pub unsafe trait HostValue<V: Copy> {}

// SAFETY: it is the same type.
unsafe impl<T: Copy> HostValue<T> for T {}

macro_rules! zeroable {
    ($($type:ty),*) => {$(
        // SAFETY: zero is a value of every number, of `bool` and of `char`.
        unsafe impl Zeroable for $type {}
    )*};
}

zeroable!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
zeroable!((), bool, char, f32, f64, half::f16, half::bf16);

// SAFETY: an array is its elements.
unsafe impl<T: Zeroable, const N: usize> Zeroable for [T; N] {}

macro_rules! zeroable_tuples {
    ($(($($field:ident),*))*) => {$(
        // SAFETY: a tuple is its fields and padding.
        unsafe impl<$($field: Zeroable),*> Zeroable for ($($field,)*) {}
    )*};
}

zeroable_tuples!((A)(A, B)(A, B, C)(A, B, C, D));

/// Implements the traits for types that are a number's bits in an atomic of the same layout.
macro_rules! atomics {
    ($($atomic:ident($value:ty)),*) => {$(
        // SAFETY: it holds only a number.
        unsafe impl $crate::Zeroable for $atomic {}

        // SAFETY: on the 64-bit hosts that CUDA has, an atomic is laid out as its number.
        unsafe impl $crate::Atomic for $atomic {
            type Value = $value;
        }

        // SAFETY: as for `Atomic`.
        unsafe impl $crate::HostValue<$value> for $atomic {}

        // SAFETY: as for `Atomic`, element by element.
        unsafe impl<const N: usize> $crate::HostValue<[$value; N]> for [$atomic; N] {}
    )*};
}
pub(crate) use atomics;

atomics!(AtomicU8(u8), AtomicU16(u16), AtomicU32(u32), AtomicU64(u64), AtomicUsize(usize));
atomics!(AtomicI8(i8), AtomicI16(i16), AtomicI32(i32), AtomicI64(i64), AtomicIsize(isize));
