//! A matrix in tiles of one size.

use std::marker::PhantomData;

use super::owner::sealed::Turns;
use super::owner::{Owner, PerThread};
use crate::library::layout::Tile;
use crate::library::ranks::assume;
use crate::library::thread::require_2d_launch;

/// A kernel's output matrix, by rows, in tiles. The launcher takes [`Tiles`](crate::parts::Tiles).
///
/// Owners take the tiles in turn, along x for columns and y for rows, so a launch of any size covers
/// them all. It may have two dimensions. Every pair here is rows and then columns.
#[derive(Debug)]
pub struct DisjointTiles<'a, T, O: Owner> {
    start: *mut T,
    size: [usize; 2],
    stride: usize,
    tile_size: [usize; 2],
    counts: [usize; 2],
    marker: PhantomData<(&'a mut [T], *mut O)>,
}

impl<T, O: Owner> DisjointTiles<'_, T, O> {
    /// # Safety
    ///
    /// `start` must point to a matrix, with rows that do not overlap, that during a launch is reached
    /// only through copies of the result, one a thread. A tile must not be empty.
    #[inline]
    pub(crate) unsafe fn from_raw_parts(
        start: *mut T,
        size: [usize; 2],
        stride: usize,
        tile_size: [usize; 2],
    ) -> Self {
        let counts = [0, 1].map(|axis| size[axis].div_ceil(tile_size[axis]));
        Self { start, size, stride, tile_size, counts, marker: PhantomData }
    }

    /// The size of the matrix.
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The size of every tile but those at the matrix's far edges, which may be smaller.
    #[inline(always)]
    pub fn tile_size(&self) -> [usize; 2] {
        self.tile_size
    }

    /// The tiles of this thread, or of its warp or block.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = DisjointTile<'_, T, O>> {
        require_2d_launch();
        let Self { start, size: [rows, cols], stride, tile_size: [height, width], counts, .. } =
            *self;
        Turns::within(O::in_grid(), counts).map(move |[down, across]| {
            let origin @ [top, left] = [down * height, across * width];
            // SAFETY: `counts` are of the tiles that start within the matrix.
            let start = unsafe {
                assume(!start.is_null());
                start.add(top * stride + left)
            };
            let size = [height.min(rows - top), width.min(cols - left)];
            DisjointTile { start, origin, size, stride, marker: PhantomData }
        })
    }
}

/// One tile of [`DisjointTiles`].
#[derive(Debug)]
pub struct DisjointTile<'a, T, O: Owner> {
    start: *mut T,
    origin: [usize; 2],
    size: [usize; 2],
    stride: usize,
    marker: PhantomData<(&'a mut [T], *mut O)>,
}

impl<T, O: Owner> DisjointTile<'_, T, O> {
    /// The row and column in the matrix of the tile's first element.
    #[inline(always)]
    pub fn origin(&self) -> [usize; 2] {
        self.origin
    }

    /// The tile's rows and columns.
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// This thread's elements, each with its row and column in the tile.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = ([usize; 2], &mut T)> {
        let Self { start, size, stride, .. } = *self;
        Turns::within(O::in_owner(), size).map(move |place @ [row, col]| {
            // SAFETY: each place is in the tile and comes once, and no other thread of the owner gets it.
            (place, unsafe { &mut *start.add(row * stride + col) })
        })
    }

    /// Stores this thread's elements from a shared tile, which must be no smaller.
    #[inline(always)]
    #[track_caller]
    pub fn store<const ROWS: usize, const COLS: usize, const PITCH: usize>(
        &mut self,
        tile: &Tile<T, ROWS, COLS, PITCH>,
    ) where
        T: Copy,
    {
        assert!(self.size[0] <= ROWS && self.size[1] <= COLS, "the shared tile is too small");
        for ([row, col], element) in self.iter_mut() {
            *element = tile[row][col];
        }
    }
}

impl<T> DisjointTile<'_, T, PerThread> {
    /// A row of the tile, or `None` past its end.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> Option<&mut [T]> {
        let [rows, cols] = self.size;
        if row >= rows {
            return None;
        }
        // SAFETY: the row is in the tile, no other thread has the tile, and `self` stays borrowed.
        Some(unsafe { std::slice::from_raw_parts_mut(self.start.add(row * self.stride), cols) })
    }
}
