//! Allocations and copies on a GPU's stream.

use cudarc::driver::{result, sys};

use super::stream::{Gpu, Mode};
use crate::Error;

impl Gpu {
    /// Queues a copy between any two kinds of memory.
    ///
    /// # Safety
    ///
    /// Both addresses must be valid for `bytes`, and not otherwise written, until the copy is over.
    pub(crate) unsafe fn copy(&self, from: usize, to: usize, bytes: usize) -> Result<(), Error> {
        if bytes == 0 {
            return Ok(());
        }
        self.refuse_foreign_capture()?;
        self.call(|stream| {
            // SAFETY: the same contract.
            unsafe { sys::cuMemcpyAsync(to as u64, from as u64, bytes, stream) }.result()
        })
    }

    /// Queues an allocation of zeros.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<usize, Error> {
        self.refuse_foreign_capture()?;
        // SAFETY: the stream is alive, and the memory is fresh and of that size.
        let address = self.call(|stream| unsafe {
            let is_pooled = self.stream.context().has_async_alloc();
            let address = if is_pooled {
                result::malloc_async(stream, bytes)
            } else {
                result::malloc_sync(bytes)
            }?;
            result::memset_d8_async(address, 0, bytes, stream).map(|()| address as usize)
        })?;
        if self.mode == Mode::PerThread { self.finish(None).map(|()| address) } else { Ok(address) }
    }

    /// # Safety
    ///
    /// `address` must be from [`Self::allocate`], with every use of it ordered before this on the stream.
    pub(crate) unsafe fn free(&self, address: usize) -> Result<(), Error> {
        self.refuse_foreign_capture()?;
        // SAFETY: the same contract.
        self.call(|stream| unsafe {
            if self.stream.context().has_async_alloc() {
                return result::free_async(address as u64, stream);
            }
            result::stream::synchronize(stream).and_then(|()| result::free_sync(address as u64))
        })
    }
}
