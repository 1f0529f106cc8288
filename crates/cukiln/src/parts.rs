//! Outputs that are cut into parts, each of which one thread, warp or block owns.
//!
//! The kernel's signature says who owns a part, and the launch gives the parts' size. So every
//! thread cuts the output in the same way, and no two can reach the same element.
//!
//! ```
//! use cukiln::parts::{Chunks, PerBlock};
//! use cukiln::prelude::*;
//!
//! #[cuda_module]
//! mod kernels {
//!     use super::*;
//!
//!     #[kernel]
//!     pub fn number(mut rows: DisjointChunks<usize, PerBlock>) {
//!         for mut row in rows.iter_mut() {
//!             let tens = 10 * row.index();
//!             row.iter_mut().for_each(|(col, out)| *out = tens + col);
//!         }
//!     }
//! }
//!
//! fn main() -> Result<(), cukiln::Error> {
//!     let device = Device::cpu();
//!     let mut output = device.zeros(6)?;
//!     kernels::load(&device)?.number(LaunchConfig::linear(2, 2), Chunks::new(&mut output, 3))?;
//!     assert_eq!(output.to_vec()?, [0, 1, 2, 10, 11, 12]);
//!     Ok(())
//! }
//! ```

use crate::argument::BoundSlice;
pub use crate::library::parts::chunks::DisjointChunk;
pub use crate::library::parts::owner::{Owner, PerBlock, PerThread, PerWarp};
pub use crate::library::parts::tiles::DisjointTile;
use crate::{Device, DisjointChunks, DisjointTiles, Error, SliceArgMut, View, ViewArg};

/// What a launcher takes for a kernel's [`DisjointChunks`].
#[derive(Debug)]
pub struct Chunks<'a, Buffer> {
    buffer: &'a mut Buffer,
    chunk_len: usize,
}

impl<'a, Buffer> Chunks<'a, Buffer> {
    /// `buffer` in chunks of `chunk_len` elements. A launch refuses a length of 0.
    pub fn new(buffer: &'a mut Buffer, chunk_len: usize) -> Self {
        Self { buffer, chunk_len }
    }
}

// SAFETY: it borrows its buffer for `'a`, and holds only `T`s there.
unsafe impl<'a, T, O: Owner> View<'a> for DisjointChunks<'a, T, O> {
    type Contents = T;
}

// SAFETY: the buffer is borrowed mutably, and a chunk is not empty.
unsafe impl<T, O: Owner, Buffer: SliceArgMut<T>> ViewArg<DisjointChunks<'static, T, O>>
    for Chunks<'_, Buffer>
{
    type Loans<'a>
        = BoundSlice<'a>
    where
        Self: 'a;

    #[inline]
    unsafe fn lend<'a>(
        &'a mut self,
        device: &'a Device,
        view: *mut DisjointChunks<'static, T, O>,
    ) -> Result<BoundSlice<'a>, Error> {
        let chunk_len = self.chunk_len;
        if chunk_len == 0 {
            return Err(Error::invalid("a chunk cannot have 0 elements"));
        }
        let slice = self.buffer.bind(device)?;
        // SAFETY: the buffer stays borrowed for the launch, and the caller gives room for the view.
        unsafe {
            view.write_unaligned(DisjointChunks::from_raw_parts(
                slice.as_ptr(),
                slice.len,
                chunk_len,
            ))
        };
        Ok(slice)
    }
}

/// What a launcher takes for a kernel's [`DisjointTiles`].
#[derive(Debug)]
pub struct Tiles<'a, Buffer> {
    buffer: &'a mut Buffer,
    size: [usize; 2],
    stride: usize,
    tile_size: [usize; 2],
}

impl<'a, Buffer> Tiles<'a, Buffer> {
    /// `buffer` as a matrix of `size`, in tiles of `tile_size`. A launch refuses an empty tile, and
    /// a matrix that the buffer cannot hold.
    pub fn new(buffer: &'a mut Buffer, size: [usize; 2], tile_size: [usize; 2]) -> Self {
        Self { buffer, size, stride: size[1], tile_size }
    }

    /// The same, with rows that start `stride` elements apart. A launch refuses rows that overlap.
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }
}

#[inline]
fn check(len: usize, size: [usize; 2], stride: usize, tile_size: [usize; 2]) -> Result<(), Error> {
    let [rows, cols] = size;
    let end = || (rows - 1).checked_mul(stride)?.checked_add(cols);
    let problem = if tile_size.contains(&0) {
        "a tile cannot be empty".to_owned()
    } else if stride < cols {
        "its rows would overlap".to_owned()
    } else if !size.contains(&0) && end().is_none_or(|end| end > len) {
        format!("the buffer has {len} elements")
    } else {
        return Ok(());
    };
    let message = format!(
        "cannot cut a matrix of {size:?} with stride {stride} into tiles of {tile_size:?}: {problem}"
    );
    Err(Error::invalid(message))
}

// SAFETY: it borrows its buffer for `'a`, and holds only `T`s there.
unsafe impl<'a, T, O: Owner> View<'a> for DisjointTiles<'a, T, O> {
    type Contents = T;
}

// SAFETY: the buffer is borrowed mutably, and holds the matrix, whose rows do not overlap.
unsafe impl<T, O: Owner, Buffer: SliceArgMut<T>> ViewArg<DisjointTiles<'static, T, O>>
    for Tiles<'_, Buffer>
{
    type Loans<'a>
        = BoundSlice<'a>
    where
        Self: 'a;

    #[inline]
    unsafe fn lend<'a>(
        &'a mut self,
        device: &'a Device,
        view: *mut DisjointTiles<'static, T, O>,
    ) -> Result<BoundSlice<'a>, Error> {
        let Self { size, stride, tile_size, .. } = *self;
        let slice = self.buffer.bind(device)?;
        check(slice.len, size, stride, tile_size)?;
        // SAFETY: the buffer stays borrowed for the launch, and the caller gives room for the view.
        unsafe {
            view.write_unaligned(DisjointTiles::from_raw_parts(
                slice.as_ptr(),
                size,
                stride,
                tile_size,
            ))
        };
        Ok(slice)
    }
}
