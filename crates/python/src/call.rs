//! A call's arguments, as Python or XLA gave them, and the checks that make tensors of them.

use std::ops::Range;

use cukiln::{BufferSlice, BufferSliceMut, Device, Tensor, TensorMut};
use dlpark::ffi::DLDataType;

use crate::element::{self, Element};
use crate::failure::{Exception, Failure};
use crate::place::Place;

/// An array with no elements may have no address, but a slice is never null.
const ADDRESS_OF_NOTHING: usize = 256;

/// How a function takes an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Kind {
    Tensor,
    TensorMut,
    Float,
    Int,
    Bool,
}

/// One of a function's parameters after its device.
#[allow(missing_docs)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
}

pub(crate) enum Value {
    Array(Array),
    Float(f64),
    Int(i128),
    Bool(bool),
}

/// Elements in row-major order, with no gaps.
pub(crate) struct Array {
    pub(crate) place: Place,
    pub(crate) address: usize,
    pub(crate) dtype: DLDataType,
    pub(crate) shape: Vec<usize>,
}

impl Array {
    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn bytes(&self) -> Range<usize> {
        self.address..self.address + self.len() * self.dtype.element_size()
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.bytes(), other.bytes());
        own.start.max(other.start) < own.end.min(other.end)
    }
}

/// Where all the arrays lie, if none that is written overlaps another.
pub(crate) fn check_arrays(parameters: &[Parameter], values: &[Value]) -> Result<Place, Failure> {
    let arrays = parameters.iter().zip(values).filter_map(|(parameter, value)| match value {
        Value::Array(array) => Some((parameter, array)),
        _ => None,
    });
    let (first, Array { place, .. }) = arrays.clone().next().expect("the macro asks for a tensor");
    if let Some((stray, array)) = arrays.clone().find(|(_, array)| array.place != *place) {
        let (name, first) = (stray.name, first.name);
        let message = format!("`{name}` is on {}, but `{first}` is on {place}", array.place);
        return Err(Exception::Value.with(message));
    }
    for (written, array) in arrays.clone().filter(|(it, _)| it.kind == Kind::TensorMut) {
        let mut others = arrays.clone().filter(|(it, _)| it.name != written.name);
        if let Some((other, _)) = others.find(|(_, other)| array.overlaps(other)) {
            let message = format!("`{}` is written, and overlaps `{}`", written.name, other.name);
            return Err(Exception::Value.with(message));
        }
    }
    Ok(*place)
}

/// What the macro's code takes a function's arguments from, each by its parameter's index.
pub struct Call<'a> {
    pub(crate) device: &'a Device,
    pub(crate) parameters: &'a [Parameter],
    /// Each is of its parameter's kind, and the arrays have passed [`check_arrays`].
    pub(crate) values: &'a [Value],
}

impl<'a> Call<'a> {
    /// The arrays' device, on their stream.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    fn array(&self, index: usize) -> (&'a str, &'a Array) {
        let Value::Array(array) = &self.values[index] else { unreachable!("it is of its kind") };
        (self.parameters[index].name, array)
    }

    /// Which of `dtypes` an array has.
    pub fn choose(&self, index: usize, dtypes: &[DLDataType]) -> Result<usize, Failure> {
        let (name, Array { dtype, .. }) = self.array(index);
        dtypes.iter().position(|it| it.matches(*dtype)).ok_or_else(|| {
            let wanted = Vec::from_iter(dtypes.iter().copied().map(element::name)).join(" or ");
            let found = element::name(*dtype);
            Exception::Type.with(format!("`{name}` must have the dtype {wanted}, but has {found}"))
        })
    }

    fn elements<T: Element>(&self, index: usize) -> Result<(*mut T, usize), Failure> {
        self.choose(index, &[T::DTYPE])?;
        let (name, array) = self.array(index);
        let address = if array.len() == 0 { ADDRESS_OF_NOTHING } else { array.address };
        let problem = match address {
            0 => "has no memory".to_owned(),
            _ if address.is_multiple_of(align_of::<T>()) => {
                return Ok((std::ptr::with_exposed_provenance_mut(address), array.len()));
            }
            _ => format!("must start at a multiple of {} bytes", align_of::<T>()),
        };
        Err(Exception::Value.with(format!("`{name}` {problem}")))
    }

    /// An argument to read.
    pub fn tensor<T: Element>(&self, index: usize) -> Result<Tensor<'a, T>, Failure> {
        let ((name, array), (start, len)) = (self.array(index), self.elements(index)?);
        // SAFETY: they are aligned numbers, which their owner orders with this device's work.
        let elements = unsafe { BufferSlice::from_raw_parts(self.device, start, len) };
        Ok(Tensor::new(name, elements, &array.shape)?)
    }

    /// # Safety
    ///
    /// The parameter must be a [`Kind::TensorMut`], and be taken only once.
    pub unsafe fn tensor_mut<T: Element>(&self, index: usize) -> Result<TensorMut<'a, T>, Failure> {
        let ((name, array), (start, len)) = (self.array(index), self.elements(index)?);
        // SAFETY: as in `tensor`, and no other argument overlaps it.
        let elements = unsafe { BufferSliceMut::from_raw_parts(self.device, start, len) };
        Ok(TensorMut::new(name, elements, &array.shape)?)
    }

    /// A `float`.
    pub fn float(&self, index: usize) -> f64 {
        let Value::Float(value) = self.values[index] else { unreachable!("it is of its kind") };
        value
    }

    /// An `int`, which must fit.
    pub fn int<T: TryFrom<i128>>(&self, index: usize) -> Result<T, Failure> {
        let Value::Int(value) = self.values[index] else { unreachable!("it is of its kind") };
        let (name, ty) = (self.parameters[index].name, std::any::type_name::<T>());
        let unfit = |_| Exception::Value.with(format!("`{name}` must fit in {ty}, but is {value}"));
        value.try_into().map_err(unfit)
    }

    /// A `bool`.
    pub fn bool(&self, index: usize) -> bool {
        matches!(self.values[index], Value::Bool(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: [Parameter; 3] = [
        Parameter { name: "a", kind: Kind::Tensor },
        Parameter { name: "b", kind: Kind::Tensor },
        Parameter { name: "out", kind: Kind::TensorMut },
    ];

    fn check(arrays: [(Place, Range<usize>); 3]) -> Result<Place, String> {
        let values = arrays.map(|(place, words)| {
            let (address, shape) = (4 * words.start, vec![words.len()]);
            Value::Array(Array { place, address, dtype: f32::DTYPE, shape })
        });
        check_arrays(&PARAMETERS, &values).map_err(|failure| failure.message)
    }

    #[test]
    fn a_written_array_is_refused_exactly_where_it_shares_an_element() {
        let ranges = || (1..6).flat_map(|start| (start..6).map(move |end| start..end));
        for (read, written) in ranges().flat_map(|a| ranges().map(move |b| (a.clone(), b))) {
            let shares = read.clone().any(|word| written.contains(&word));
            let expected = if shares {
                Err("`out` is written, and overlaps `a`".to_owned())
            } else {
                Ok(Place::Cpu)
            };
            assert_eq!(check([read.clone(), read, written].map(|it| (Place::Cpu, it))), expected);
        }
    }

    #[test]
    fn an_array_on_another_gpu_is_named() {
        let arrays = [(Place::Gpu(1), 1..2), (Place::Gpu(1), 2..3), (Place::Gpu(0), 3..4)];
        assert_eq!(check(arrays).unwrap_err(), "`out` is on GPU 0, but `a` is on GPU 1");
    }
}
