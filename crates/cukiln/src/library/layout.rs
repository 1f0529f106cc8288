//! What safe shared memory may hold.

use std::mem::MaybeUninit;
use std::ops::Index;

use self::sealed::Elements;

/// A matrix in shared memory, indexed as `tile[row][col]`.
///
/// Its rows start `PITCH` elements apart. One more than `COLS` puts a column's elements in different
/// banks.
#[repr(transparent)]
pub struct Tile<T, const ROWS: usize, const COLS: usize, const PITCH: usize = COLS>(
    [[MaybeUninit<T>; PITCH]; ROWS],
);

/// What [`SharedMemory`](crate::SharedMemory) may hold: an array, a slice or a [`Tile`], of elements that threads may share.
#[diagnostic::on_unimplemented(
    message = "shared memory cannot hold `{Self}`",
    note = "it holds `[T; N]`, `[T]` or `Tile<T, ROWS, COLS>`, where `T` is `Send + Sync + 'static`"
)]
pub trait Layout: Elements {}

mod sealed {
    pub trait Elements: 'static {
        type Element;
        /// How a closure is told which element it gives.
        type Index;

        fn count(memory: *mut Self) -> u32;

        /// The index of an element, and its distance from the first.
        fn place(number: u32) -> (Self::Index, usize);
    }
}

impl<T: Send + Sync + 'static, const N: usize> Layout for [T; N] {}

impl<T: 'static, const N: usize> Elements for [T; N] {
    type Element = T;
    type Index = usize;

    #[inline(always)]
    fn count(_: *mut Self) -> u32 {
        const { assert!(N <= i32::MAX as usize, "no block has this much shared memory") };
        N as u32
    }

    #[inline(always)]
    fn place(number: u32) -> (usize, usize) {
        (number as usize, number as usize)
    }
}

impl<T: Send + Sync + 'static> Layout for [T] {}

impl<T: 'static> Elements for [T] {
    type Element = T;
    type Index = usize;

    #[inline(always)]
    fn count(memory: *mut Self) -> u32 {
        memory.len() as u32
    }

    #[inline(always)]
    fn place(number: u32) -> (usize, usize) {
        (number as usize, number as usize)
    }
}

impl<T: Send + Sync + 'static, const ROWS: usize, const COLS: usize, const PITCH: usize> Layout
    for Tile<T, ROWS, COLS, PITCH>
{
}

impl<T: 'static, const ROWS: usize, const COLS: usize, const PITCH: usize> Elements
    for Tile<T, ROWS, COLS, PITCH>
{
    type Element = T;
    type Index = [usize; 2];

    #[inline(always)]
    fn count(_: *mut Self) -> u32 {
        const { assert!(PITCH >= COLS, "a tile's PITCH cannot be less than its COLS") };
        const {
            assert!(
                ROWS.saturating_mul(COLS) <= i32::MAX as usize,
                "no block has this much shared memory"
            )
        };
        (ROWS * COLS) as u32
    }

    #[inline(always)]
    fn place(number: u32) -> ([usize; 2], usize) {
        let (row, col) = ((number / COLS as u32) as usize, (number % COLS as u32) as usize);
        ([row, col], row * PITCH + col)
    }
}

impl<T, const ROWS: usize, const COLS: usize, const PITCH: usize> Index<usize>
    for Tile<T, ROWS, COLS, PITCH>
{
    type Output = [T; COLS];

    #[inline(always)]
    #[track_caller]
    fn index(&self, row: usize) -> &[T; COLS] {
        // SAFETY: only a view gives a reference to a tile, so each row starts with `COLS` elements.
        unsafe { &*self.0[row].as_ptr().cast() }
    }
}
