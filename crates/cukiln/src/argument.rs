//! How arguments get from a launcher to a kernel's entry.
//!
//! Both ends use `cuLaunchKernel`'s `kernelParams`: a pointer to each carrier (PTX parameter).

use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, SyncOnDrop,
};

use crate::cpu::HostMemory;
use crate::{Atomic, Device, DisjointSlice, Error, ErrorKind};

/// A slice's address and length. When it is dropped, cudarc records the event that later uses await.
pub struct BoundSlice<'a> {
    pub(crate) address: usize,
    pub(crate) len: usize,
    _order: Option<SyncOnDrop<'a>>,
}

impl<'a> BoundSlice<'a> {
    pub(crate) fn on_host(address: *const u8, len: usize) -> Self {
        Self { address: address.expose_provenance(), len, _order: None }
    }

    #[inline]
    pub(crate) fn on_gpu((address, order): (u64, SyncOnDrop<'a>), len: usize) -> Self {
        // An empty allocation has no address, but a slice is never null.
        let address = if address == 0 { HostMemory::ALIGN } else { address as usize };
        Self { address, len, _order: Some(order) }
    }
}

pub(crate) mod sealed {
    use super::{BoundSlice, Device, Error};

    pub trait Bind {
        fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error>;
    }
}

/// What a launcher takes for a kernel's `&[T]`.
///
/// That is a shared reference to a [`DeviceBuffer`] or to cudarc's `CudaSlice`, `CudaView` or
/// `CudaViewMut`. For a slice of atomics it is a mutable reference to a buffer of their numbers.
///
/// [`DeviceBuffer`]: crate::DeviceBuffer
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a kernel's `&[{T}]`",
    note = "pass `&buffer`, from `device.upload(..)`; for a slice of atomics, pass `&mut buffer`"
)]
pub trait SliceArg<T>: sealed::Bind {}

/// What a launcher borrows mutably for a kernel's `DisjointSlice<T>`: a
/// [`DeviceBuffer`](crate::DeviceBuffer), or cudarc's `CudaSlice` or `CudaViewMut`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a kernel's `DisjointSlice<{T}>`",
    note = "pass `&mut buffer`, from `device.zeros(..)` or `device.upload(..)`"
)]
pub trait SliceArgMut<T>: sealed::Bind {}

impl<S: sealed::Bind> sealed::Bind for &mut S {
    #[inline]
    fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
        S::bind(self, device)
    }
}

impl<A: Atomic, S: SliceArgMut<A::Value>> SliceArg<A> for &mut S {}

/// The device's stream, if memory of `context` may be used on it.
#[inline]
pub(crate) fn stream_for<'a>(
    device: &'a Device,
    context: &Arc<CudaContext>,
) -> Result<&'a CudaStream, Error> {
    // cudarc orders streams only within one `CudaContext` value, so compare them by identity.
    let stream = device.stream().filter(|stream| Arc::ptr_eq(stream.context(), context));
    stream.map(Arc::as_ref).ok_or_else(|| foreign_memory(device))
}

#[cold]
pub(crate) fn foreign_memory(device: &Device) -> Error {
    let message = format!(
        "this buffer belongs to another device or context than {device}; for memory from your own \
         CudaContext, make the device with Device::from_stream"
    );
    Error::new(ErrorKind::InvalidInput, message)
}

macro_rules! cudarc_arguments {
    ($trait:ident by $method:ident: $($type:ty),*) => {$(
        impl<T: Copy> $trait<T> for $type {}

        impl<T> sealed::Bind for $type {
            #[inline]
            fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
                #[allow(unused_imports)] // `CudaSlice` has `stream` itself.
                use cudarc::driver::DeviceSlice;
                let (stream, len) = (stream_for(device, self.stream().context())?, self.len());
                Ok(BoundSlice::on_gpu(self.$method(stream), len))
            }
        }
    )*};
}

cudarc_arguments!(SliceArg by device_ptr: &CudaSlice<T>, &CudaView<'_, T>, &CudaViewMut<'_, T>);
cudarc_arguments!(SliceArgMut by device_ptr_mut: CudaSlice<T>, CudaViewMut<'_, T>);

/// A type that a kernel may take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value, as it is not `Copy`",
    label = "every thread gets a copy of this argument",
    note = "pass data in a buffer, as `&[T]` or `DisjointSlice<T>`; a type parameter needs a `Copy` bound"
)]
pub trait KernelValue: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> KernelValue for T {}

/// An argument that is ready to launch. It must stay in place until the launch returns.
pub(crate) enum Bound<'a> {
    /// A value of no size.
    Nothing,
    Value(*const u8),
    /// A buffer, as a C kernel takes it.
    Address(BoundSlice<'a>),
    Slice(BoundSlice<'a>),
}

impl Bound<'_> {
    /// Gives a pointer to each carrier.
    #[inline]
    pub(crate) fn each_carrier(&self, mut take: impl FnMut(*const u8)) {
        let to = |field: &usize| std::ptr::from_ref(field).cast();
        match self {
            Self::Nothing => {}
            Self::Value(value) => take(*value),
            Self::Address(slice) => take(to(&slice.address)),
            Self::Slice(slice) => {
                take(to(&slice.address));
                take(to(&slice.len));
            }
        }
    }
}

/// Takes a kernel's arguments from its carriers, in order.
///
/// Each method is unsafe for one reason: the next carriers must be what a launcher passes
/// for an argument of that kind and type.
///
/// The second field borrows a local of the entry, so no argument can outlive the launch.
pub struct ParameterReader<'a>(pub *const *const u8, pub &'a ());

#[allow(clippy::missing_safety_doc)] // See the type.
impl<'a> ParameterReader<'a> {
    /// A `#[grid_constant]` argument.
    #[inline(always)]
    pub unsafe fn in_place<T: KernelValue>(&mut self) -> &'a T {
        // SAFETY: a value of no size needs no storage. Any other has a carrier.
        unsafe {
            if const { size_of::<T>() == 0 } {
                return &*(const { align_of::<T>() } as *const T);
            }
            let carrier = *self.0;
            self.0 = self.0.add(1);
            &*(carrier as *const T)
        }
    }

    /// An argument by value.
    #[inline(always)]
    pub unsafe fn value<T: KernelValue + 'a>(&mut self) -> T {
        // SAFETY: the same contract.
        unsafe { *self.in_place() }
    }

    /// A `&[T]` argument.
    #[inline(always)]
    pub unsafe fn slice<T>(&mut self) -> &'a [T] {
        // SAFETY: the launcher borrows the buffer until the launch is over.
        unsafe { std::slice::from_raw_parts(self.value(), self.value()) }
    }

    /// A `DisjointSlice<T>` argument.
    #[inline(always)]
    pub unsafe fn disjoint<T, Space>(&mut self) -> DisjointSlice<'a, T, Space> {
        // SAFETY: the launcher borrows the buffer mutably, and each thread makes one slice of it.
        unsafe { DisjointSlice::from_raw_parts(self.value(), self.value()) }
    }
}
