//! How `wgmma` finds a matrix in shared memory.

use std::marker::PhantomData;

use crate::library::tile::{Element, Swizzle, TileRef};

pub(super) mod sealed {
    pub trait Major {
        /// PTX's `imm-trans`.
        const TRANSPOSED: u32;
    }
}

/// Which dimension of an operand runs along its tile's rows.
pub trait Major: sealed::Major {}

/// Each of the tile's rows runs along K. That is A by rows, or B by columns.
#[derive(Clone, Copy, Debug)]
pub enum KMajor {}

/// Each of the tile's rows runs along M or N. That is A by columns, or B by rows.
#[derive(Clone, Copy, Debug)]
pub enum MnMajor {}

impl Major for KMajor {}
impl Major for MnMajor {}

impl sealed::Major for KMajor {
    const TRANSPOSED: u32 = 0;
}

impl sealed::Major for MnMajor {
    const TRANSPOSED: u32 = 1;
}

/// A tile as an operand: A, of `MN` × `K`, or B, of `K` × `MN`. [`TileRef::k_major`] and
/// [`TileRef::mn_major`] make one.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<'a, T, const MN: usize, const K: usize, M> {
    pub(super) start: *mut u8,
    swizzle: usize,
    panel_bytes: usize,
    marker: PhantomData<(&'a T, M)>,
}

/// The bytes along K of one instruction.
pub(super) const DEPTH: usize = 32;

impl<T, const MN: usize, const K: usize, M: Major> Descriptor<'_, T, MN, K, M> {
    /// PTX's descriptor for the instruction of this number along K, with an address that counts from `start`.
    #[inline(always)]
    pub(super) fn of_step(&self, step: usize) -> u64 {
        let (swizzle, panel, eight_rows) = (self.swizzle, self.panel_bytes, 8 * self.swizzle);
        let (offset, leading, stride) = match (M::TRANSPOSED, swizzle) {
            (0, _) => (step * DEPTH / swizzle * panel + step * DEPTH % swizzle, panel, eight_rows),
            (_, 16) => (step * 2 * eight_rows, eight_rows, panel),
            _ => (step * 2 * eight_rows, panel, eight_rows),
        };
        // 1, 2 and 3 stand for 128, 64 and 32 bytes.
        let mode = u64::from(8 - swizzle.trailing_zeros()) % 4;
        (offset >> 4 | leading >> 4 << 16 | stride >> 4 << 32) as u64 | mode << 62
    }
}

impl<'a, T: Element, const ROWS: usize, const COLS: usize, L: Swizzle>
    TileRef<'a, T, ROWS, COLS, L>
{
    /// The tile as an operand whose K is the tile's columns, which must be a multiple of 32 bytes.
    #[inline(always)]
    pub fn k_major(self) -> Descriptor<'a, T, ROWS, COLS, KMajor> {
        Descriptor {
            start: self.start,
            swizzle: L::SWIZZLE,
            panel_bytes: self.panel_bytes,
            marker: PhantomData,
        }
    }

    /// The tile as an operand whose K is the tile's rows, which must be a multiple of 16.
    #[inline(always)]
    pub fn mn_major(self) -> Descriptor<'a, T, COLS, ROWS, MnMajor> {
        const { assert!(size_of::<T>() == 2, "wgmma transposes only f16 and bf16") };
        Descriptor {
            start: self.start,
            swizzle: L::SWIZZLE,
            panel_bytes: self.panel_bytes,
            marker: PhantomData,
        }
    }
}
