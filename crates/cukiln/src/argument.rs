//! How a launcher turns its arguments into `cuLaunchKernel`'s `kernelParams`: a pointer to each carrier
//! (PTX parameter).

use std::alloc::Layout;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, SyncOnDrop,
};

use crate::allocation::Loan;
use crate::cpu::HostMemory;
use crate::gpu::{self, Function, Gpu};
use crate::{Atomic, Device, Error, LaunchConfig};

/// A slice's address and length. It is dropped once the work that uses it has been queued, and then
/// tells later work what to wait for.
pub struct BoundSlice<'a> {
    pub(crate) address: usize,
    pub(crate) len: usize,
    _order: Ordered<'a>,
}

#[allow(dead_code)] // The fields act when they are dropped.
enum Ordered<'a> {
    Own(Option<Loan<'a>>),
    Cudarc(SyncOnDrop<'a>, Option<Visit<'a>>),
}

impl<'a> BoundSlice<'a> {
    #[inline]
    pub(crate) fn new(address: usize, len: usize, loan: Option<Loan<'a>>) -> Self {
        Self { address, len, _order: Ordered::Own(loan) }
    }

    /// An address on the device.
    #[inline]
    pub(crate) fn as_ptr<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}

/// A use of cudarc's slice on a stream other than its own.
///
/// cudarc remembers only a slice's last reader, and none once its last extra stream is gone. So the
/// use is put between two points of the slice's own stream, on which it is freed.
struct Visit<'a> {
    home: Arc<CudaStream>,
    away: &'a CudaStream,
}

impl<'a> Visit<'a> {
    #[inline]
    fn begin(home: &Arc<CudaStream>, away: &'a CudaStream) -> Result<Option<Self>, Error> {
        if !home.context().is_event_tracking() {
            return Ok(None);
        }
        if gpu::is_per_thread(home) {
            // Only this reaches the stream of the thread that last used the slice.
            home.context().synchronize()?;
        } else if **home == *away {
            return Ok(None);
        }
        away.join(home)?;
        Ok(Some(Self { home: home.clone(), away }))
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let is_reachable = !gpu::is_per_thread(&self.home);
        let ordered =
            if is_reachable { self.home.join(self.away) } else { self.away.synchronize() };
        self.home.context().record_err(ordered);
    }
}

pub(crate) mod sealed {
    use super::{BoundSlice, Device, Error};

    /// These two name the element type, or another crate could claim that a buffer holds its own.
    pub trait Reads<T>: Bind {}
    pub trait Writes<T>: Bind {}

    pub trait Bind {
        fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error>;
    }
}

/// What a launcher takes for a kernel's `&[T]`.
///
/// That is a shared reference to a [`DeviceBuffer`](crate::DeviceBuffer), a
/// [`PinnedBuffer`](crate::PinnedBuffer) or a slice of one, to a [`Tensor`](crate::Tensor), or to cudarc's `CudaSlice`, `CudaView` or
/// `CudaViewMut`. For a slice of atomics it is a mutable reference to a buffer of their numbers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a kernel's `&[{T}]`",
    note = "pass `&buffer`, from `device.upload(..)`; for a slice of atomics, pass `&mut buffer`"
)]
pub trait SliceArg<T>: sealed::Reads<T> {}

/// What a launcher borrows mutably for a kernel's `DisjointSlice<T>`: a
/// [`DeviceBuffer`](crate::DeviceBuffer), a [`PinnedBuffer`](crate::PinnedBuffer), a
/// [`BufferSliceMut`](crate::BufferSliceMut), a [`TensorMut`](crate::TensorMut), or cudarc's `CudaSlice` or `CudaViewMut`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a kernel's `DisjointSlice<{T}>`",
    note = "pass `&mut buffer`, from `device.zeros(..)` or `device.upload(..)`"
)]
pub trait SliceArgMut<T>: sealed::Writes<T> {}

impl<S: sealed::Bind> sealed::Bind for &mut S {
    #[inline]
    fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
        S::bind(self, device)
    }
}

impl<A: Atomic, S: SliceArgMut<A::Value>> SliceArg<A> for &mut S {}
impl<A: Atomic, S: SliceArgMut<A::Value>> sealed::Reads<A> for &mut S {}

/// The device's GPU, if memory of `context` may be used on it.
#[inline]
pub(crate) fn gpu_for<'a>(
    device: &'a Device,
    context: &Arc<CudaContext>,
) -> Result<&'a Gpu, Error> {
    // cudarc orders streams only within one `CudaContext` value, so compare them by identity.
    let gpu = device.as_gpu().filter(|gpu| Arc::ptr_eq(gpu.stream().context(), context));
    gpu.ok_or_else(|| foreign_memory(device))
}

#[cold]
pub(crate) fn foreign_memory(device: &Device) -> Error {
    let message = format!(
        "this buffer belongs to another device or context than {device}; for memory from your own \
         CudaContext, make the device with Device::from_stream"
    );
    Error::invalid(message)
}

#[inline]
fn visit<'a>(
    device: &'a Device,
    home: &Arc<CudaStream>,
) -> Result<(&'a CudaStream, Option<Visit<'a>>), Error> {
    let stream = gpu_for(device, home.context())?.stream();
    if device.recording.is_some() {
        return Err(Error::invalid(
            "a graph cannot keep cudarc's slice alive; use a DeviceBuffer, or BufferSlice::from_raw_parts",
        ));
    }
    Ok((stream, Visit::begin(home, stream)?))
}

macro_rules! cudarc_arguments {
    ($trait:ident + $seal:ident by $method:ident: $($type:ty),*) => {$(
        impl<T: Copy> $trait<T> for $type {}
        impl<T: Copy> sealed::$seal<T> for $type {}

        impl<T> sealed::Bind for $type {
            #[inline]
            fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
                #[allow(unused_imports)] // `CudaSlice` has `stream` itself.
                use cudarc::driver::DeviceSlice;
                let ((stream, visit), len) = (visit(device, self.stream())?, self.len());
                let (address, order) = self.$method(stream);
                // An empty allocation has no address, but a slice is never null.
                let address = if address == 0 { HostMemory::ALIGN } else { address as usize };
                Ok(BoundSlice { address, len, _order: Ordered::Cudarc(order, visit) })
            }
        }
    )*};
}

cudarc_arguments!(SliceArg + Reads by device_ptr: &CudaSlice<T>, &CudaView<'_, T>, &CudaViewMut<'_, T>);
cudarc_arguments!(SliceArgMut + Writes by device_ptr_mut: CudaSlice<T>, CudaViewMut<'_, T>);

/// An argument that is ready to launch. It must stay in place until the launch returns.
pub(crate) enum Bound<'a> {
    /// A value of no size.
    Nothing,
    Value(*const u8, Layout),
    /// A buffer, as a C kernel takes it.
    Address(BoundSlice<'a>),
    Slice(BoundSlice<'a>),
}

impl Bound<'_> {
    pub(crate) fn is_buffer(&self) -> bool {
        matches!(self, Self::Address(_) | Self::Slice(_))
    }

    /// Gives a pointer to each carrier.
    #[inline]
    pub(crate) fn each_carrier(&self, mut take: impl FnMut(*const u8, Layout)) {
        const WORD: Layout = Layout::new::<usize>();
        let to = |field: &usize| std::ptr::from_ref(field).cast();
        match self {
            Self::Nothing => {}
            Self::Value(value, layout) => take(*value, *layout),
            Self::Address(slice) => take(to(&slice.address), WORD),
            Self::Slice(slice) => {
                take(to(&slice.address), WORD);
                take(to(&slice.len), WORD);
            }
        }
    }
}

/// Launches `function` on `device`, whose GPU is `gpu`, or adds the launch to its graph.
///
/// # Safety
///
/// `parameters` must be what the entry reads, and the kernel must be safe to run on them.
#[inline]
pub(crate) unsafe fn launch_on_gpu(
    (device, gpu): (&Device, &Gpu),
    function: &Function,
    config: LaunchConfig,
    parameters: &[*const u8],
    has_buffers: bool,
) -> Result<(), Error> {
    // SAFETY: the same contract.
    let launch = || unsafe { gpu.launch(function, config, parameters, has_buffers) };
    match &device.recording {
        None => launch(),
        Some(recording) => recording.add(|contents| {
            contents.images.push(function.image().clone());
            launch()
        }),
    }
}
