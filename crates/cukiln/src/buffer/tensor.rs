//! Slices of a buffer that have a shape, and a name for messages.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use super::kinds::{BufferSlice, BufferSliceMut};
use crate::argument::{BoundSlice, sealed};
use crate::vector::Vector;
use crate::{Device, Error, SliceArg, SliceArgMut};

/// An array to read, with its elements in row-major order and no gaps. It is what a function that is
/// exported to Python takes, and a launcher takes it as it takes a [`BufferSlice`].
#[derive(Clone, Copy)]
pub struct Tensor<'a, T> {
    name: &'a str,
    elements: BufferSlice<'a, T>,
    shape: &'a [usize],
}

/// A [`Tensor`] to read and write.
pub struct TensorMut<'a, T> {
    name: &'a str,
    elements: BufferSliceMut<'a, T>,
    shape: &'a [usize],
}

#[cold]
fn refused(name: &str, problem: impl Display) -> Error {
    Error::invalid(format!("`{name}` {problem}"))
}

#[cold]
fn misaligned<V>(name: &str) -> Error {
    refused(name, format_args!("must start at a multiple of {} bytes", align_of::<V>()))
}

macro_rules! tensors {
    ($($tensor:ident of $slice:ident),*) => {$(
        impl<'a, T: Copy> $tensor<'a, T> {
            /// `elements` in a shape that has as many. Errors call it `name`.
            pub fn new(name: &'a str, elements: $slice<'a, T>, shape: &'a [usize]) -> Result<Self, Error> {
                if shape.iter().fold(1usize, |len, size| len.saturating_mul(*size)) != elements.len() {
                    return Err(refused(name, format_args!("has {} elements, and cannot have the shape {shape:?}", elements.len())));
                }
                Ok(Self { name, elements, shape })
            }

            /// The size of each dimension, outermost first.
            pub fn shape(&self) -> &'a [usize] {
                self.shape
            }

            /// The shape, which must have that rank: `let [rows, cols] = x.dims()?`.
            pub fn dims<const RANK: usize>(&self) -> Result<[usize; RANK], Error> {
                let Self { name, shape, .. } = self;
                (*shape).try_into().map_err(|_| refused(name, format_args!("must have rank {RANK}, but has the shape {shape:?}")))
            }

            /// Fails unless it has this shape.
            pub fn expect_shape(&self, expected: &[usize]) -> Result<(), Error> {
                let Self { name, shape, .. } = self;
                if *shape != expected {
                    return Err(refused(name, format_args!("must have the shape {expected:?}, but has {shape:?}")));
                }
                Ok(())
            }

            /// As [`BufferSlice::as_vectors`], with this tensor's name in the error.
            pub fn as_vectors<V: Vector<Element = T>>(&self) -> Result<BufferSlice<'_, V>, Error> {
                self.elements.as_vectors().map_err(|_| misaligned::<V>(self.name))
            }
        }

        impl<'a, T> Deref for $tensor<'a, T> {
            type Target = $slice<'a, T>;

            fn deref(&self) -> &Self::Target {
                &self.elements
            }
        }

        impl<T: Copy> SliceArg<T> for &$tensor<'_, T> {}
        impl<T: Copy> sealed::Reads<T> for &$tensor<'_, T> {}

        impl<T> sealed::Bind for &$tensor<'_, T> {
            #[inline]
            fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
                self.elements.region().bind(device, false)
            }
        }

        impl<T> std::fmt::Debug for $tensor<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let Self { name, elements, shape } = self;
                f.debug_struct(stringify!($tensor)).field("name", name).field("shape", shape).field("elements", elements).finish()
            }
        }
    )*};
}

tensors!(Tensor of BufferSlice, TensorMut of BufferSliceMut);

impl<T: Copy> TensorMut<'_, T> {
    /// [`Self::as_vectors`], to write.
    pub fn as_vectors_mut<V: Vector<Element = T>>(
        &mut self,
    ) -> Result<BufferSliceMut<'_, V>, Error> {
        self.elements.as_vectors_mut().map_err(|_| misaligned::<V>(self.name))
    }
}

impl<T> DerefMut for TensorMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.elements
    }
}

impl<T: Copy> SliceArgMut<T> for TensorMut<'_, T> {}
impl<T: Copy> sealed::Writes<T> for TensorMut<'_, T> {}

impl<T> sealed::Bind for TensorMut<'_, T> {
    #[inline]
    fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
        self.elements.bind(device)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::F32x4;

    #[test]
    fn each_refusal_names_the_tensor() {
        let buffer = Device::cpu().zeros::<f32>(7).unwrap();
        let elements = buffer.slice(1..).unwrap();
        let x = Tensor::new("x", elements, &[2, 3]).unwrap();
        assert_eq!(x.dims().unwrap(), [2, 3]);
        x.expect_shape(&[2, 3]).unwrap();
        let errors = [
            Tensor::new("x", elements, &[usize::MAX, 2]).unwrap_err(),
            x.dims::<1>().unwrap_err(),
            x.expect_shape(&[3, 2]).unwrap_err(),
            x.as_vectors::<F32x4>().unwrap_err(),
        ];
        let expected = [
            "`x` has 6 elements, and cannot have the shape [18446744073709551615, 2]",
            "`x` must have rank 1, but has the shape [2, 3]",
            "`x` must have the shape [3, 2], but has [2, 3]",
            "`x` must start at a multiple of 16 bytes",
        ];
        assert_eq!(errors.map(|error| error.to_string()), expected);
    }
}
