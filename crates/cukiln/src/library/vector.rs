//! Values of 16 bytes, which a thread loads or stores with one instruction.
//!
//! Any `Copy` type with `#[repr(align(16))]` does the same.

use cudarc::driver::{DeviceRepr, ValidAsZeroBits};

use crate::Zeroable;

/// Elements that fill 16 bytes, aligned to 16.
///
/// # Safety
///
/// The type must be laid out as an array of `Element`.
pub unsafe trait Vector: Copy {
    /// The type of one lane.
    type Element: Copy;
}

macro_rules! vectors {
    ($($name:ident: [$element:ty; $lanes:literal];)*) => {$(
        #[doc = concat!("`[", stringify!($element), "; ", $lanes, "]`, aligned to 16 bytes.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align(16))]
        pub struct $name(pub [$element; $lanes]);

        // SAFETY: it is `repr(C)` around that array, with no padding.
        unsafe impl Vector for $name {
            type Element = $element;
        }

        // SAFETY: it holds only numbers.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl ValidAsZeroBits for $name {}
        // SAFETY: as above.
        unsafe impl DeviceRepr for $name {}
    )*};
}

vectors! {
    F32x4: [f32; 4];
    F64x2: [f64; 2];
    U32x4: [u32; 4];
    I32x4: [i32; 4];
    U8x16: [u8; 16];
    F16x8: [half::f16; 8];
    Bf16x8: [half::bf16; 8];
}

/// The whole vectors in `elements`, or `None` if it does not start at a multiple of 16 bytes.
///
/// A [`DeviceBuffer`](crate::DeviceBuffer) always does.
#[inline(always)]
pub fn as_vectors<V: Vector>(elements: &[V::Element]) -> Option<&[V]> {
    let start = elements.as_ptr().cast::<V>();
    let len = elements.len() / (size_of::<V>() / size_of::<V::Element>());
    // SAFETY: the start is aligned, and `len` vectors are that many whole groups of elements.
    if start.is_aligned() { Some(unsafe { std::slice::from_raw_parts(start, len) }) } else { None }
}

/// [`as_vectors`] for elements that a thread owns, such as [its chunk](crate::parts::DisjointChunk).
#[inline(always)]
pub fn as_vectors_mut<V: Vector>(elements: &mut [V::Element]) -> Option<&mut [V]> {
    let len = as_vectors::<V>(elements)?.len();
    // SAFETY: as in `as_vectors`, and the elements stay borrowed.
    Some(unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), len) })
}
