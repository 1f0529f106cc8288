//! What buffers and their slices have in common.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::kinds::{BufferSlice, BufferSliceMut, DeviceBuffer, PinnedBuffer};
use crate::argument::{BoundSlice, sealed};
use crate::vector::Vector;
use crate::{Device, Error, SliceArg, SliceArgMut};

macro_rules! readable {
    ($($name:ident$(<$lifetime:lifetime>)? lends for $loan:lifetime),*) => {$(
        impl<$($lifetime,)? T: Copy> $name<$($lifetime,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.region().len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The elements in `range`, which must lie within these.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<$loan, T>, Error> {
                Ok(BufferSlice(self.region().slice(range)?, PhantomData))
            }

            /// The whole 16-byte vectors in the elements, which must start at a multiple of 16 bytes.
            pub fn as_vectors<V: Vector<Element = T>>(&self) -> Result<BufferSlice<$loan, V>, Error> {
                Ok(BufferSlice(self.region().vectors()?, PhantomData))
            }

            /// The elements, once the queued work that writes them is over.
            pub fn to_vec(&self) -> Result<Vec<T>, Error> {
                self.region().to_vec()
            }
        }

        impl<$($lifetime,)? T: Copy> SliceArg<T> for &$name<$($lifetime,)? T> {}
        impl<$($lifetime,)? T: Copy> sealed::Reads<T> for &$name<$($lifetime,)? T> {}

        impl<$($lifetime,)? T> sealed::Bind for &$name<$($lifetime,)? T> {
            #[inline]
            fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
                self.region().bind(device, false)
            }
        }

        impl<$($lifetime,)? T> fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (len, device) = (self.region().len, Device::new(self.region().home().clone()));
                f.debug_struct(stringify!($name)).field("len", &len).field("device", &device).finish()
            }
        }
    )*};
}

readable!(
    DeviceBuffer lends for '_,
    PinnedBuffer lends for '_,
    BufferSlice<'s> lends for 's,
    BufferSliceMut<'s> lends for '_
);

macro_rules! writable {
    ($($type:ty),*) => {$(
        impl<T: Copy> $type {
            /// The elements in `range`, which must lie within these.
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<BufferSliceMut<'_, T>, Error> {
                Ok(BufferSliceMut(self.region().slice(range)?, PhantomData))
            }

            /// The elements before `middle`, and the rest. Two streams can write the two at once.
            pub fn split_at_mut(&mut self, middle: usize) -> Result<(BufferSliceMut<'_, T>, BufferSliceMut<'_, T>), Error> {
                let (front, back) = (self.region().slice(..middle)?, self.region().slice(middle..)?);
                Ok((BufferSliceMut(front, PhantomData), BufferSliceMut(back, PhantomData)))
            }

            /// [`Self::as_vectors`], to write.
            pub fn as_vectors_mut<V: Vector<Element = T>>(&mut self) -> Result<BufferSliceMut<'_, V>, Error> {
                Ok(BufferSliceMut(self.region().vectors()?, PhantomData))
            }

            /// Replaces the elements with `values`, which must be as many.
            pub fn copy_from(&mut self, values: &[T]) -> Result<(), Error> {
                self.region().copy_from(values)
            }
        }

        impl<T: Copy> SliceArgMut<T> for $type {}
        impl<T: Copy> sealed::Writes<T> for $type {}

        impl<T> sealed::Bind for $type {
            #[inline]
            fn bind<'a>(&'a mut self, device: &'a Device) -> Result<BoundSlice<'a>, Error> {
                self.region().bind(device, true)
            }
        }
    )*};
}

writable!(DeviceBuffer<T>, PinnedBuffer<T>, BufferSliceMut<'_, T>);
