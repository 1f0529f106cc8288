//! An output in chunks of one length.

use std::marker::PhantomData;

use super::owner::{Owner, PerThread};
use crate::library::ranks::assume;
use crate::library::thread::require_1d_launch;

/// A kernel's output in chunks, such as the rows of a matrix. The launcher takes [`Chunks`](crate::parts::Chunks).
///
/// Owners take the chunks in turn, so a launch of any size covers them all. It must be
/// one-dimensional.
#[derive(Debug)]
pub struct DisjointChunks<'a, T, O: Owner> {
    start: *mut T,
    len: usize,
    chunk_len: usize,
    count: usize,
    marker: PhantomData<(&'a mut [T], *mut O)>,
}

impl<T, O: Owner> DisjointChunks<'_, T, O> {
    /// # Safety
    ///
    /// `start` must point to `len` elements that, during a launch, are reached only through copies of
    /// the result, one a thread. `chunk_len` must not be 0.
    #[inline]
    pub(crate) unsafe fn from_raw_parts(start: *mut T, len: usize, chunk_len: usize) -> Self {
        Self { start, len, chunk_len, count: len.div_ceil(chunk_len), marker: PhantomData }
    }

    /// The length of every chunk but the last, which may be shorter.
    #[inline(always)]
    pub fn chunk_len(&self) -> usize {
        self.chunk_len
    }

    /// The chunks of this thread, or of its warp or block.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = DisjointChunk<'_, T, O>> {
        require_1d_launch();
        let Self { start, len, chunk_len, count, .. } = *self;
        O::in_grid()[1].below(count).map(move |index| {
            let offset = index * chunk_len;
            // SAFETY: `count` is the number of chunks that start within the buffer.
            let start = unsafe {
                assume(!start.is_null());
                start.add(offset)
            };
            DisjointChunk { start, len: chunk_len.min(len - offset), index, marker: PhantomData }
        })
    }
}

/// One chunk of [`DisjointChunks`].
#[derive(Debug)]
pub struct DisjointChunk<'a, T, O: Owner> {
    start: *mut T,
    len: usize,
    index: usize,
    marker: PhantomData<(&'a mut [T], *mut O)>,
}

impl<T, O: Owner> DisjointChunk<'_, T, O> {
    /// Which chunk of the output this is.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of elements, which is never 0.
    #[inline(always)]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// This thread's elements, each with its index in the chunk.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let start = self.start;
        // SAFETY: each index is in bounds and comes once, and no other thread of the owner gets it.
        O::in_owner()[1].below(self.len).map(move |at| (at, unsafe { &mut *start.add(at) }))
    }
}

impl<T> DisjointChunk<'_, T, PerThread> {
    /// The whole chunk.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: no other thread has this chunk, and `self` stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}
