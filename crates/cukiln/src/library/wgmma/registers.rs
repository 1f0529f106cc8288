//! Matrices of 64 rows in the registers of a warpgroup.
//!
//! Each warp has 16 rows. Each four lanes have two of those, eight apart, and take turns along them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use half::{bf16, f16};

use super::instructions::Sum;
use crate::library::tile::{Element, Layout, TileRef};
use crate::library::{bf16x2, f16x2, hint, warpgroup, wmma};

/// Runs the body for each `$index` below the constant `$count`. Only an unrolled loop can index registers.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {{
        let mut $index = 0;
        while $index < const { $count } {
            hint::unroll(0);
            $body;
            $index += 1;
        }
    }};
}
pub(super) use unrolled;

/// Room for a thread's `COLS / 2` values of up to four bytes. Stable Rust cannot halve an array's length.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(4))]
pub(super) struct Registers<T, const COLS: usize>(MaybeUninit<[u16; COLS]>, PhantomData<T>);

impl<T: Copy, const COLS: usize> Registers<T, COLS> {
    #[inline(always)]
    pub(super) fn from_fn(mut value: impl FnMut(usize) -> T) -> Self {
        const { assert!(size_of::<T>() <= 4, "a register has four bytes") };
        let mut this = Self(MaybeUninit::uninit(), PhantomData);
        // SAFETY: there is room for that many.
        unrolled!(index < COLS / 2 => unsafe { *this.start().add(index) = value(index) });
        this
    }

    #[inline(always)]
    pub(super) fn start(&mut self) -> *mut T {
        std::ptr::from_mut(self).cast()
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[T] {
        // SAFETY: every constructor writes that many.
        unsafe { &*std::ptr::slice_from_raw_parts(std::ptr::from_ref(self).cast(), COLS / 2) }
    }

    /// The address of the register of this number.
    #[inline(always)]
    pub(super) fn word(&self, index: usize) -> *const u32 {
        std::ptr::from_ref(self).cast::<u32>().wrapping_add(index)
    }
}

/// Where one of a thread's values lies in its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// 0 to 63.
    pub row: u32,
    /// From 0.
    pub col: u32,
    /// Which of the thread's two rows it is in, 0 or 1. The same rows are in the lanes whose indices
    /// differ in the two lowest bits.
    pub half: usize,
}

impl Position {
    /// That of this thread's first value in an [`Accumulator`]. Each other one's differs from it by
    /// constants, so a mask that compares those differences takes no registers.
    #[inline(always)]
    pub fn first() -> Self {
        Self::of(warpgroup::rank(), 0, 2)
    }

    /// That of a thread's value number `index`, where it has runs of `run` neighbours.
    #[inline(always)]
    fn of(thread: u32, index: usize, run: usize) -> Self {
        let (half, first) = (index / run % 2, index / (2 * run) * 4 * run + index % run);
        let row = thread / 32 * 16 + thread % 32 / 4 + 8 * half as u32;
        Self { row, col: thread % 4 * run as u32 + first as u32, half }
    }
}

/// 64 × `N` sums that no `wgmma` is using. `N` is a multiple of 8, up to 256.
#[derive(Clone, Copy, Debug)]
pub struct Accumulator<S, const N: usize>(pub(super) Registers<S, N>);

impl<S: Sum, const N: usize> Accumulator<S, N> {
    /// Has `value` give each of this thread's values.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(Position) -> S) -> Self {
        const { assert!(N > 0 && N.is_multiple_of(8), "an accumulator has a multiple of 8 columns") };
        let thread = warpgroup::rank();
        Self(Registers::from_fn(
            #[inline(always)]
            |index| value(Position::of(thread, index, 2)),
        ))
    }

    /// Visits this thread's values, from left to right.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(Position, &mut S)) {
        let thread = warpgroup::rank();
        // SAFETY: it has that many values.
        unrolled!(index < N / 2 => visit(Position::of(thread, index, 2), unsafe { &mut *self.0.start().add(index) }));
    }
}

mod sealed {
    pub trait Half {
        fn pack(low: f32, high: f32) -> u32;
    }
}

/// `f16` or `bf16`.
pub trait Half: sealed::Half + Element {}

macro_rules! halves {
    ($($type:ty: $pack:path),*) => {$(
        impl Half for $type {}
        impl sealed::Half for $type {
            #[inline(always)]
            fn pack(low: f32, high: f32) -> u32 {
                $pack(low, high)
            }
        }
    )*};
}

halves!(f16: f16x2::cvt_f16x2_f32, bf16: bf16x2::cvt_bf16x2_f32);

impl<const N: usize> Accumulator<f32, N> {
    /// The nearest halves, to store or to use as the next product's A.
    #[inline(always)]
    pub fn narrow<T: Half>(&self) -> Fragment<T, N> {
        let (mut halves, sums) = (Registers(MaybeUninit::uninit(), PhantomData), self.0.values());
        let pairs = Registers::<T, N>::start(&mut halves).cast::<u32>();
        // SAFETY: these are all its values, and it is aligned for them.
        unrolled!(index < N / 4 => unsafe { *pairs.add(index) = T::pack(sums[2 * index], sums[2 * index + 1]) });
        Fragment(halves)
    }
}

/// 64 × `COLS` elements, as `wgmma` takes A from registers. A row is a multiple of 32 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<T, const COLS: usize>(pub(super) Registers<T, COLS>);

impl<T: Element, const COLS: usize> Fragment<T, COLS> {
    /// Has `value` give each of this thread's values.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(Position) -> T) -> Self {
        const {
            assert!(
                (COLS * size_of::<T>()).is_multiple_of(32),
                "a fragment's row is a multiple of 32 bytes"
            )
        };
        let thread = warpgroup::rank();
        Self(Registers::from_fn(
            #[inline(always)]
            |index| value(Position::of(thread, index, 4 / size_of::<T>())),
        ))
    }
}

impl<T: Half, const COLS: usize> Fragment<T, COLS> {
    /// Writes this warp's 16 rows of columns `index * PART` to `(index + 1) * PART`, with `stmatrix`.
    /// `index` should be a constant, if only after unrolling.
    ///
    /// # Safety
    ///
    /// All 32 lanes must make this call together. The rest is as for [`TileRef::set`].
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store<const PART: usize, L: Layout>(
        &self,
        index: usize,
        tile: TileRef<'_, T, 16, PART, L>,
    ) {
        const { assert!(PART.is_multiple_of(16), "stmatrix stores 16 columns at a time") };
        assert!(index < const { COLS / PART }, "the fragment has no such part");
        let lane = warpgroup::rank() as usize % 32;
        unrolled!(step < PART / 16 => {
            let (row, words) = (tile.at(lane % 16, 16 * step + lane / 16 * 8), self.0.word(index * PART / 4 + 4 * step));
            // SAFETY: the same contract, and the fragment has those registers.
            unsafe { wmma::stmatrix_x4(row.cast(), [*words, *words.add(1), *words.add(2), *words.add(3)]) }
        });
    }
}
