//! Memory on a device.

use std::fmt;
use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, DevicePtr, DevicePtrMut};

use crate::argument::{BoundSlice, foreign_memory, sealed, stream_for};
use crate::cpu::HostMemory;
use crate::{Device, Error, ErrorKind, SliceArg, SliceArgMut, Zeroable};

enum Storage {
    Cpu(HostMemory),
    Gpu(CudaSlice<u8>),
}

/// An array on a [`Device`], from [`Device::upload`] or [`Device::zeros`].
///
/// It starts at a multiple of 256 bytes.
pub struct DeviceBuffer<T> {
    storage: Storage,
    len: usize,
    device: Device,
    marker: PhantomData<T>,
}

impl Device {
    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<DeviceBuffer<T>, Error> {
        // SAFETY: every element is written before the buffer is returned.
        let mut buffer = unsafe { DeviceBuffer::zeroed(self, values.len()) }?;
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    pub fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<DeviceBuffer<T>, Error> {
        // SAFETY: `T` is `Zeroable`.
        unsafe { DeviceBuffer::zeroed(self, len) }
    }
}

impl<T: Copy> DeviceBuffer<T> {
    /// # Safety
    ///
    /// All zero bytes must be a `T`, or every element must be written before one is read.
    unsafe fn zeroed(device: &Device, len: usize) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= HostMemory::ALIGN, "buffers are aligned to 256 bytes") };
        let too_large = || {
            let message = format!("{device} has no room for {len} × {} bytes", size_of::<T>());
            Error::new(ErrorKind::InvalidInput, message)
        };
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(too_large)?;
        let storage = match device.as_gpu() {
            None => Storage::Cpu(HostMemory::filled(bytes, 0).ok_or_else(too_large)?),
            // An empty buffer still needs an address: a slice is never null.
            Some(gpu) => Storage::Gpu(gpu.zeros(bytes.max(1))?),
        };
        Ok(Self { storage, len, device: device.clone(), marker: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Replaces the elements with `values`, which must be as many.
    pub fn copy_from(&mut self, values: &[T]) -> Result<(), Error> {
        if values.len() != self.len {
            let message =
                format!("cannot copy {} values to a buffer of {}", values.len(), self.len);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let device = self.device.clone();
        let slice = sealed::Bind::bind(self, &device)?;
        // SAFETY: the buffer has room for as many values, and is borrowed mutably.
        unsafe { device.write(slice.address, values) }
    }

    /// The elements, once the work before them on the device's stream is done.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut this = self;
        let slice = sealed::Bind::bind(&mut this, &self.device)?;
        // SAFETY: the buffer holds `len` valid elements.
        unsafe { self.device.read(slice.address, self.len) }
    }

    /// The device address of the first element, for kernels that take raw pointers.
    ///
    /// cukiln cannot see such uses, so keeping the buffer alive and unaliased is up to you.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        match &mut self.storage {
            Storage::Cpu(memory) => memory.as_ptr().cast(),
            Storage::Gpu(slice) => {
                let stream = slice.stream().clone();
                slice.device_ptr_mut(&stream).0 as *mut T
            }
        }
    }
}

impl<T: Copy> SliceArg<T> for &DeviceBuffer<T> {}
impl<T: Copy> SliceArgMut<T> for DeviceBuffer<T> {}

impl<T> sealed::Bind for &DeviceBuffer<T> {
    #[inline]
    fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
        match &self.storage {
            Storage::Cpu(memory) => bind_on_cpu(memory, self.len, device),
            Storage::Gpu(slice) => {
                let stream = stream_for(device, slice.context())?;
                Ok(BoundSlice::on_gpu(slice.device_ptr(stream), self.len))
            }
        }
    }
}

impl<T> sealed::Bind for DeviceBuffer<T> {
    #[inline]
    fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
        match &mut self.storage {
            Storage::Cpu(memory) => bind_on_cpu(memory, self.len, device),
            Storage::Gpu(slice) => {
                let stream = stream_for(device, slice.context())?;
                Ok(BoundSlice::on_gpu(slice.device_ptr_mut(stream), self.len))
            }
        }
    }
}

fn bind_on_cpu<'a>(
    memory: &HostMemory,
    len: usize,
    device: &Device,
) -> Result<BoundSlice<'a>, Error> {
    if device.is_gpu() {
        return Err(foreign_memory(device));
    }
    Ok(BoundSlice::on_host(memory.as_ptr(), len))
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceBuffer")
            .field("len", &self.len)
            .field("device", &self.device)
            .finish()
    }
}
