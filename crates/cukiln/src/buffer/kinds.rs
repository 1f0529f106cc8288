//! The two kinds of buffer and the two kinds of slice, with what is particular to each.

use std::marker::PhantomData;
use std::sync::Arc;

use super::region::{Owner, Region};
use crate::allocation::Allocation;
use crate::{Device, Error};

type Invariant<T> = fn(T) -> T;

/// An array on a [`Device`], from [`Device::upload`], [`Device::zeros`] or [`Device::filled`].
///
/// It starts at a multiple of 256 bytes. Any thread may use or drop it, with any stream of its GPU: it
/// is freed once all the work that uses it is over.
pub struct DeviceBuffer<T> {
    pub(super) allocation: Arc<Allocation>,
    pub(super) len: usize,
    /// Invariant, or a graph could copy short-lived references to a buffer of `'static` ones.
    pub(super) marker: PhantomData<(T, Invariant<T>)>,
}

/// An array in page-locked host memory, from [`Device::pinned`].
///
/// A [copy](Device::copy) to or from it can run beside the host and other streams. A kernel can take it
/// too, and then reaches it across the bus.
pub struct PinnedBuffer<T>(pub(super) DeviceBuffer<T>);

/// Some elements of a buffer, to read.
pub struct BufferSlice<'a, T>(pub(super) Region<'a, T>, pub(super) PhantomData<&'a [T]>);

/// Some elements of a buffer, to read and write.
pub struct BufferSliceMut<'a, T>(pub(super) Region<'a, T>, pub(super) PhantomData<&'a mut [T]>);

impl<T> DeviceBuffer<T> {
    #[inline]
    pub(super) fn region(&self) -> Region<'_, T> {
        Region::new(Owner::Cukiln(&self.allocation), self.allocation.address, self.len)
    }
}

impl<T: Copy> DeviceBuffer<T> {
    /// The device address of the first element, for kernels that take raw pointers.
    ///
    /// cukiln cannot see such uses, so keeping the buffer alive and unaliased is up to you.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        if let Some(home) = self.allocation.home.as_gpu() {
            // Uses on the buffer's own stream are in order. Where that fails, the next call says why.
            _ = self.allocation.lend(
                home,
                home.stream(),
                &self.region().access(&self.allocation, true),
            );
        }
        std::ptr::with_exposed_provenance_mut(self.allocation.address)
    }
}

impl<T> PinnedBuffer<T> {
    #[inline]
    pub(super) fn region(&self) -> Region<'_, T> {
        self.0.region()
    }

    fn once_idle(&self, is_write: bool) -> Result<*mut [T], Error> {
        let DeviceBuffer { allocation, len, .. } = &self.0;
        allocation.wait_on_host(&self.region().access(allocation, is_write))?;
        Ok(std::ptr::slice_from_raw_parts_mut(
            std::ptr::with_exposed_provenance_mut(allocation.address),
            *len,
        ))
    }

    /// The elements in place, once the queued work that writes them is over.
    ///
    /// # Safety
    ///
    /// No copy that another library starts on them may outlast the borrow. cudarc's safe copies return
    /// early for page-locked memory.
    pub unsafe fn as_slice(&self) -> Result<&[T], Error> {
        // SAFETY: nothing writes them now, and to queue a write takes a mutable borrow.
        self.once_idle(false).map(|elements| unsafe { &*elements })
    }

    /// The elements in place, once all queued work that uses them is over.
    ///
    /// # Safety
    ///
    /// As for [`Self::as_slice`].
    pub unsafe fn as_mut_slice(&mut self) -> Result<&mut [T], Error> {
        // SAFETY: nothing uses them now, and `self` stays borrowed.
        self.once_idle(true).map(|elements| unsafe { &mut *elements })
    }
}

impl<T> Clone for BufferSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for BufferSlice<'_, T> {}

impl<'a, T> BufferSlice<'a, T> {
    /// Borrows memory that another library owns, for `device`'s stream alone.
    ///
    /// # Safety
    ///
    /// `address` must be aligned and not null, and point to `len` valid elements that `device` can reach.
    /// Its owner's writes, and its freeing, must be ordered on that stream with the work that is queued
    /// through the slice, and with each replay of a graph that holds such work.
    pub unsafe fn from_raw_parts(device: &'a Device, address: *const T, len: usize) -> Self {
        Self(Region::new(Owner::Other(device), address.expose_provenance(), len), PhantomData)
    }

    #[inline]
    pub(super) fn region(&self) -> Region<'a, T> {
        self.0
    }
}

impl<'a, T> BufferSliceMut<'a, T> {
    /// Borrows memory that another library owns, for `device`'s stream alone.
    ///
    /// # Safety
    ///
    /// As for [`BufferSlice::from_raw_parts`], for the owner's reads too. No other argument of a launch
    /// may overlap it.
    pub unsafe fn from_raw_parts(device: &'a Device, address: *mut T, len: usize) -> Self {
        Self(Region::new(Owner::Other(device), address.expose_provenance(), len), PhantomData)
    }

    #[inline]
    pub(super) fn region(&self) -> Region<'_, T> {
        self.0
    }
}
