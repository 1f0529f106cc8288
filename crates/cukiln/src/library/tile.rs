//! Matrices in shared memory, laid out as the copy engine writes them and the tensor cores read them.
//!
//! A swizzled tile is cut into panels of columns, each as wide as the swizzle. A panel is stored by rows,
//! and the 16-byte pieces of each row are permuted, so that those of one column are in different banks.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::Location;

use half::{bf16, f16};

use super::fp8::{E4m3, E5m2};
use super::memory::IS_DEVICE_PASS;
use crate::cpu::operations::copies;
use crate::number::Number;
use crate::tensor_shape::swizzled;

pub(crate) mod sealed {
    use super::Number;

    pub trait Element {
        const NUMBER: Number;
    }

    pub trait Layout {
        /// The bytes within which a row is permuted; 16 for none.
        const SWIZZLE: usize;
        /// Whether that is also the width of a panel. If not, there is one panel.
        const HAS_PANELS: bool;
    }
}

/// A number that a tile may hold: an integer of up to 64 bits, or a float of 8 to 64.
pub trait Element: sealed::Element + Copy + 'static {}

macro_rules! elements {
    ($($type:ty: $number:ident),*) => {$(
        impl Element for $type {}
        impl sealed::Element for $type {
            const NUMBER: Number = Number::$number;
        }
    )*};
}

elements!(u8: U8, i8: S8, u16: U16, i16: S16, u32: U32, i32: S32, u64: U64, i64: S64);
elements!(E4m3: E4m3, E5m2: E5m2, f16: F16, bf16: Bf16, f32: F32, f64: F64);

/// How a tile is stored.
pub trait Layout: sealed::Layout + 'static {}

/// A layout that `wgmma` can read.
pub trait Swizzle: Layout {}

macro_rules! layouts {
    ($($name:ident($swizzle:literal, $has_panels:literal) $(is $trait:ident)?: $doc:literal;)*) => {$(
        #[doc = $doc]
        #[derive(Debug)]
        pub enum $name {}
        impl Layout for $name {}
        $(impl $trait for $name {})?
        impl sealed::Layout for $name {
            const SWIZZLE: usize = $swizzle;
            const HAS_PANELS: bool = $has_panels;
        }
    )*};
}

layouts! {
    RowMajor(16, false): "By rows, as an array of arrays.";
    Interleaved(16, true) is Swizzle: "Panels of 16 bytes, which need no permutation: `wgmma`'s \"no swizzle\".";
    Swizzle32(32, true) is Swizzle: "Panels of 32 bytes.";
    Swizzle64(64, true) is Swizzle: "Panels of 64 bytes.";
    Swizzle128(128, true) is Swizzle: "Panels of 128 bytes, which is the fastest.";
}

/// `ROWS` × `COLS` elements. It exists only in shared memory, so get it by a cast or as a field.
///
/// A row is a whole number of panels, or of 16 bytes. A tile with panels has a multiple of eight rows.
#[derive(Debug)]
#[repr(C, align(1024))]
pub struct SharedTile<T, const ROWS: usize, const COLS: usize, L = Swizzle128>(
    UnsafeCell<MaybeUninit<[[T; COLS]; ROWS]>>,
    PhantomData<L>,
);

/// A whole [`SharedTile`], or some of its rows.
#[derive(Debug)]
pub struct TileRef<'a, T, const ROWS: usize, const COLS: usize, L = Swizzle128> {
    pub(super) start: *mut u8,
    /// From one panel to the next.
    pub(super) panel_bytes: usize,
    marker: PhantomData<&'a SharedTile<T, ROWS, COLS, L>>,
}

impl<T, const ROWS: usize, const COLS: usize, L> Copy for TileRef<'_, T, ROWS, COLS, L> {}

impl<T, const ROWS: usize, const COLS: usize, L> Clone for TileRef<'_, T, ROWS, COLS, L> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element, const ROWS: usize, const COLS: usize, L: Layout> SharedTile<T, ROWS, COLS, L> {
    /// What a copy of the whole tile brings to its `Mbarrier`.
    pub const BYTES: u32 = (ROWS * COLS * size_of::<T>()) as u32;

    /// The columns of a panel.
    pub(crate) const PANEL: usize = {
        let bytes = COLS * size_of::<T>();
        assert!(
            bytes > 0 && bytes.is_multiple_of(L::SWIZZLE),
            "a tile's row must be a multiple of its swizzle, or of 16 bytes"
        );
        assert!(
            ROWS > 0 && (ROWS.is_multiple_of(8) || !L::HAS_PANELS),
            "a swizzled tile has a multiple of eight rows"
        );
        if L::HAS_PANELS { L::SWIZZLE / size_of::<T>() } else { COLS }
    };

    /// All of it.
    #[inline(always)]
    pub fn all(&self) -> TileRef<'_, T, ROWS, COLS, L> {
        let panel_bytes = const { ROWS * Self::PANEL * size_of::<T>() };
        TileRef { start: self.0.get().cast(), panel_bytes, marker: PhantomData }
    }

    /// Rows `index * PART` to `(index + 1) * PART`.
    #[inline(always)]
    #[track_caller]
    pub fn part<const PART: usize>(&self, index: usize) -> TileRef<'_, T, PART, COLS, L> {
        assert!(index < const { ROWS / PART }, "the tile has no such part");
        let TileRef { start, panel_bytes, .. } = self.all();
        let bytes = const { PART * SharedTile::<T, PART, COLS, L>::PANEL * size_of::<T>() };
        TileRef { start: start.wrapping_add(index * bytes), panel_bytes, marker: PhantomData }
    }
}

impl<T: Element, const ROWS: usize, const COLS: usize, L: Layout> TileRef<'_, T, ROWS, COLS, L> {
    /// The address of an element. Those in an aligned 16 bytes of a row lie together.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, row: usize, col: usize) -> *mut T {
        assert!(row < ROWS && col < COLS, "the tile has no such element");
        let panel = SharedTile::<T, ROWS, COLS, L>::PANEL;
        let within = swizzled((row * panel + col % panel) * size_of::<T>(), L::SWIZZLE);
        self.start.wrapping_add(col / panel * self.panel_bytes + within).cast()
    }

    #[inline(always)]
    #[track_caller]
    fn accessed(self, row: usize, col: usize, is_write: bool) -> *mut T {
        let element = self.at(row, col);
        if !IS_DEVICE_PASS {
            copies::access(
                element.expose_provenance(),
                size_of::<T>(),
                is_write,
                Location::caller(),
            );
        }
        element
    }

    /// Reads an element.
    ///
    /// # Safety
    ///
    /// It must have been written, and a barrier or a wait must lie between that and this.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn get(self, row: usize, col: usize) -> T {
        // SAFETY: the same contract.
        unsafe { *self.accessed(row, col, false) }
    }

    /// Writes an element. Before a copy or a `wgmma` reads it, this thread must call
    /// [`fence::proxy_async_shared`](crate::fence::proxy_async_shared).
    ///
    /// # Safety
    ///
    /// No other thread, copy or `wgmma` may be using it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn set(self, row: usize, col: usize, value: T) {
        // SAFETY: the same contract.
        unsafe { *self.accessed(row, col, true) = value };
    }
}
