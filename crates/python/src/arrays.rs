//! Borrows a framework's array through DLPack.

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg};
use pyo3::intern;
use pyo3::prelude::*;

use crate::call::{Array, Kind, Parameter};
use crate::failure::Exception;
use crate::place::{Order, Place};
use crate::stop::Stop;

/// The driver's other name for the default stream, whose handle is 0.
const LEGACY_STREAM: usize = 1;

/// Keeps an array's memory alive.
pub(crate) struct Loan {
    tensor: ImportedDlpack,
    /// The stream on which its owner uses it now, if that can be known.
    stream: Option<usize>,
}

struct Stream(usize);

// SAFETY: it is the default stream, or the one that the array's own framework has just named.
unsafe impl DlpackStream for Stream {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(self.0 as *mut _))
    }
}

fn place_of(device: DLDevice) -> Option<Place> {
    match device.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => Some(Place::Cpu),
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
            device.device_id.try_into().ok().map(Place::Gpu)
        }
        _ => None,
    }
}

/// CuPy has a current stream, but DLPack's Python protocol has no way to ask for it.
fn cupy_stream(object: &Bound<'_, PyAny>, ordinal: usize) -> PyResult<Option<usize>> {
    let py = object.py();
    let modules = py.import(intern!(py, "sys"))?.getattr(intern!(py, "modules"))?;
    let Ok(cupy) = modules.get_item(intern!(py, "cupy")) else { return Ok(None) };
    if !object.is_instance(&cupy.getattr(intern!(py, "ndarray"))?)? {
        return Ok(None);
    }
    let cuda = cupy.getattr(intern!(py, "cuda"))?;
    let stream = cuda.call_method1(intern!(py, "get_current_stream"), (ordinal,))?;
    stream.getattr(intern!(py, "ptr"))?.extract()
}

impl Loan {
    fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Some(api) = ExchangeApi::from_object(object.as_borrowed())? {
            let (tensor, stream) = api.import_managed_no_sync(object.as_borrowed())?.into_parts();
            return Ok(Self {
                tensor: ImportedDlpack::Versioned(tensor),
                stream: Some(stream.addr()),
            });
        }
        let request = ImportRequest::new(object.as_borrowed())?;
        let Some(Place::Gpu(ordinal)) = place_of(request.device()?) else {
            return Ok(Self { tensor: request.import(None, None)?, stream: None });
        };
        let stream = cupy_stream(object, ordinal)?;
        Ok(Self { tensor: request.import(Some(&Stream(stream.unwrap_or(0))), None)?, stream })
    }

    /// DLPack before 1.0, which JAX speaks, cannot say that an array may be written.
    fn is_writable(&self) -> bool {
        matches!(self.tensor, ImportedDlpack::Versioned(_))
            && !self.tensor.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED)
    }
}

/// What PyTorch lends with no word of warning, although the memory does not hold the tensor's values.
fn pytorch_problem(object: &Bound<'_, PyAny>, array: &Array) -> PyResult<Option<&'static str>> {
    let py = object.py();
    let Some(is_negated) = object.getattr_opt(intern!(py, "is_neg"))? else { return Ok(None) };
    if is_negated.call0()?.is_truthy()? {
        return Ok(Some("is negated lazily; call resolve_neg() on it"));
    }
    // A fake tensor or a wrapper has the address 0, plus its offset. Real memory seldom lies this low.
    if array.address < 1 << 40 && !array.shape.contains(&0) {
        let offset: usize = object.call_method0(intern!(py, "storage_offset"))?.extract()?;
        return Ok(
            (offset * array.dtype.element_size() == array.address).then_some("has no memory")
        );
    }
    Ok(None)
}

/// The array behind an argument, if its layout and its owner allow what `parameter` does.
pub(crate) fn borrow(
    parameter: &Parameter,
    object: &Bound<'_, PyAny>,
) -> Result<(Array, Loan), Stop> {
    let with = |exception: Exception, problem: &str| {
        exception.with(format!("`{}` {problem}", parameter.name))
    };
    let refused = |problem: &str| Stop::from(with(Exception::Value, problem));
    let not_lent = |error| {
        Stop::of(object.py(), error, |cause| match object.hasattr("__dlpack__") {
            Ok(true) => with(Exception::Value, &format!("cannot be borrowed: {cause}")),
            _ => with(Exception::Type, &format!("must be an array, but is {}", object.get_type())),
        })
    };
    let loan = Loan::of(object).map_err(not_lent)?;
    let tensor =
        loan.tensor.validate().map_err(|error| refused(&format!("is malformed: {error}")))?;
    let place = place_of(tensor.device())
        .ok_or_else(|| refused("is neither on the CPU nor on an NVIDIA GPU"))?;
    if let Some(strides) = tensor.strides().filter(|strides| !is_dense(tensor.shape(), strides)) {
        let shape = tensor.shape();
        return Err(refused(&format!(
            "must be contiguous in row-major order, but has the strides {strides:?} for the shape {shape:?}"
        )));
    }
    if parameter.kind == Kind::TensorMut && !loan.is_writable() {
        return Err(refused("is written, but its array is read-only"));
    }
    let address = tensor.data_ptr().expose_provenance() + tensor.byte_offset() as usize;
    let shape = tensor.shape().iter().map(|size| *size as usize).collect();
    let array = Array { place, address, dtype: tensor.dtype(), shape };
    match pytorch_problem(object, &array).map_err(not_lent)? {
        Some(problem) => Err(refused(problem)),
        None => Ok((array, loan)),
    }
}

/// A stride that is never stepped by may be anything, and frameworks differ in what they make it.
fn is_dense(shape: &[i64], strides: &[i64]) -> bool {
    let step = |inner: i64, (size, stride): (&i64, &i64)| {
        inner.checked_mul(*size).filter(|_| *size == 1 || *stride == inner)
    };
    shape.contains(&0) || shape.iter().zip(strides).rev().try_fold(1, step).is_some()
}

/// The one stream of all the arrays' owners, if there is one.
pub(crate) fn order(loans: &[Loan]) -> Order {
    let orders = loans.iter().map(|loan| match loan.stream {
        Some(LEGACY_STREAM) => Order::Stream(0),
        stream => stream.map_or(Order::Waits, Order::Stream),
    });
    orders.reduce(|a, b| if a == b { a } else { Order::Waits }).unwrap_or(Order::Waits)
}
