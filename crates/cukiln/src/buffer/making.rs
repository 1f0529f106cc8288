//! How a device makes buffers, and copies between them.

use std::marker::PhantomData;
use std::sync::Arc;

use super::kinds::{DeviceBuffer, PinnedBuffer};
use super::region::check_lengths;
use crate::allocation::{Allocation, Place};
use crate::cpu::{self, HostMemory};
use crate::{Device, Error, SliceArg, SliceArgMut, Zeroable};

impl Device {
    /// # Safety
    ///
    /// Every element must be written before one is read. On a device, zeros are there already.
    unsafe fn allocate<T>(&self, place: Place, len: usize) -> Result<DeviceBuffer<T>, Error> {
        const { assert!(align_of::<T>() <= HostMemory::ALIGN, "buffers are aligned to 256 bytes") };
        self.refuse_recording("allocate")?;
        let too_large =
            || Error::invalid(format!("{self} has no room for {len} × {} bytes", size_of::<T>()));
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(too_large)?;
        let allocation = Allocation::new(&self.backend, place, bytes)?.ok_or_else(too_large)?;
        Ok(DeviceBuffer { allocation: Arc::new(allocation), len, marker: PhantomData })
    }

    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<DeviceBuffer<T>, Error> {
        // SAFETY: every element is written before the buffer is returned.
        let mut buffer = unsafe { self.allocate(Place::Device, values.len()) }?;
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    pub fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<DeviceBuffer<T>, Error> {
        // SAFETY: `T` is `Zeroable`.
        unsafe { self.allocate(Place::Device, len) }
    }

    /// A buffer of `len` times `value`, of any `Copy` type. Only one value crosses the bus.
    pub fn filled<T: Copy>(&self, value: T, len: usize) -> Result<DeviceBuffer<T>, Error> {
        // SAFETY: every element is written before the buffer is returned, and is read only after that.
        let mut buffer = unsafe { self.allocate(Place::Device, len) }?;
        let mut done = len.min(1);
        buffer.slice_mut(..done)?.copy_from(&[value][..done])?;
        while done < len {
            let (more, (front, mut back)) = (done.min(len - done), buffer.split_at_mut(done)?);
            self.copy(&front.slice(..more)?, &mut back.slice_mut(..more)?)?;
            done += more;
        }
        Ok(buffer)
    }

    /// Page-locked host memory that holds `len` times `value`.
    pub fn pinned<T: Copy>(&self, value: T, len: usize) -> Result<PinnedBuffer<T>, Error> {
        // SAFETY: the memory is the host's and new, and every element is written here.
        unsafe {
            let buffer = self.allocate::<T>(Place::Pinned, len)?;
            let start = std::ptr::with_exposed_provenance_mut::<T>(buffer.allocation.address);
            (0..len).for_each(|index| start.add(index).write(value));
            Ok(PinnedBuffer(buffer))
        }
    }

    /// Copies between two buffers or slices of one length, on the device or pinned. It is queued, and
    /// waited for, as a launch is.
    pub fn copy<T: Copy>(
        &self,
        mut from: impl SliceArg<T>,
        to: &mut impl SliceArgMut<T>,
    ) -> Result<(), Error> {
        let (source, target) = (from.bind(self)?, to.bind(self)?);
        check_lengths(source.len, target.len)?;
        let (from, to, bytes) = (source.address, target.address, source.len * size_of::<T>());
        let Some(gpu) = self.as_gpu() else {
            let backend = self.backend.clone();
            return self.run_on_cpu(move || {
                let _launches = cpu::exclude_launches()?;
                // SAFETY: the two are borrowed apart, or a graph keeps them and no kernel runs.
                unsafe { backend.copy_now(from, to, bytes) }
            });
        };
        // SAFETY: the two are borrowed apart, and later uses and their freeing wait for the copy.
        let copy = || unsafe { gpu.copy(from, to, bytes) }.and_then(|()| gpu.finish(None));
        self.recording.as_ref().map_or_else(copy, |recording| recording.add(|_| copy()))
    }
}
