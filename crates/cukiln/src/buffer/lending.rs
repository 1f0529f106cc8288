//! Lets cudarc, and its cuBLAS and other libraries, take buffers and their slices.
//!
//! cudarc's traits cannot return an error, so what a launcher would refuse is a panic here.

use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

use super::kinds::{BufferSlice, BufferSliceMut, DeviceBuffer};
use super::region::{Owner, Region};
use crate::gpu::Gpu;
use crate::recording::Recording;
use crate::{Error, ErrorKind};

fn gpu_of<T>(region: Region<'_, T>) -> &Gpu {
    region.home().as_gpu().expect("cudarc cannot take a buffer of the CPU executor")
}

fn lend<'a, T>(
    region: Region<'a, T>,
    stream: &'a CudaStream,
    is_write: bool,
) -> (CUdeviceptr, SyncOnDrop<'a>) {
    let (home, recording) = (gpu_of(region), Recording::of(stream));
    let must_wait = match (region.owner, recording) {
        (Owner::Cukiln(allocation), None) => {
            allocation.lend(home, stream, &region.access(allocation, is_write))
        }
        (Owner::Cukiln(allocation), Some(recording)) => {
            recording.keep(allocation, region.access(allocation, is_write)).map(|()| false)
        }
        (Owner::Other(_), recording) => {
            let target = recording.as_ref().and_then(|it| it.target.as_gpu());
            let is_own = **home.stream() == *target.map_or(stream, |gpu| gpu.stream());
            is_own
                .then_some(false)
                .ok_or_else(|| Error::invalid("it was borrowed for another stream"))
        }
    };
    let must_wait = match must_wait {
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            panic!("cannot lend this buffer to cudarc: {error}")
        }
        Ok(must_wait) => must_wait,
        // The use could not be ordered, so the host waits before it and after. If the context has failed,
        // cudarc's own call returns that error.
        Err(_) => {
            let context = home.stream().context();
            context.record_err(context.synchronize());
            true
        }
    };
    (region.address as CUdeviceptr, SyncOnDrop::Sync(must_wait.then_some(stream)))
}

macro_rules! lend_to_read {
    ($($type:ty),*) => {$(
        impl<T> DeviceSlice<T> for $type {
            fn len(&self) -> usize {
                self.region().len
            }

            fn stream(&self) -> &Arc<CudaStream> {
                gpu_of(self.region()).stream()
            }
        }

        impl<T> DevicePtr<T> for $type {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                lend(self.region(), stream, false)
            }
        }
    )*};
}

macro_rules! lend_to_write {
    ($($type:ty),*) => {$(
        impl<T> DevicePtrMut<T> for $type {
            fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                lend(self.region(), stream, true)
            }
        }
    )*};
}

lend_to_read!(DeviceBuffer<T>, BufferSlice<'_, T>, BufferSliceMut<'_, T>);
lend_to_write!(DeviceBuffer<T>, BufferSliceMut<'_, T>);
