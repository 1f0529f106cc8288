//! Kernel arguments that hold buffers beside other values.

use crate::argument::BoundSlice;
use crate::{Device, DisjointSlice, Error, SliceArg, SliceArgMut};

/// A kernel's argument that borrows buffers for `'a`. Get it from `#[derive(View)]`.
///
/// # Safety
///
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no view",
    note = "a view is `&[T]`, `DisjointSlice`, `DisjointChunks`, `DisjointTiles`, or a struct with #[derive(View)]"
)]
pub unsafe trait View<'a> {
    /// All that it holds or points to, which the build searches for host addresses.
    #[doc(hidden)]
    type Contents;
}

/// What a launcher takes for the view `V`.
///
/// # Safety
///
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a kernel's `{V}`",
    note = "pass `Chunks` or `Tiles` for those parts, `NameArg {{ .. }}` for a struct `Name`, and `&buffer` or \
            `&mut buffer` for its slices"
)]
pub unsafe trait ViewArg<V> {
    /// What must live until the launch is queued.
    #[doc(hidden)]
    type Loans<'a>
    where
        Self: 'a;

    /// Writes the view, with the device's addresses.
    ///
    /// # Safety
    ///
    /// `view` must be valid for writes. Only a launch on `device` may read it, while the result lives.
    #[doc(hidden)]
    unsafe fn lend<'a>(
        &'a mut self,
        device: &'a Device,
        view: *mut V,
    ) -> Result<Self::Loans<'a>, Error>;
}

// SAFETY: it borrows its buffer for `'a`, and holds only `T`s there.
unsafe impl<'a, T> View<'a> for &'a [T] {
    type Contents = T;
}

// SAFETY: as above.
unsafe impl<'a, T, Space> View<'a> for DisjointSlice<'a, T, Space> {
    type Contents = T;
}

// SAFETY: the buffer is borrowed as a kernel's own `&[T]` borrows it.
unsafe impl<T, Buffer: SliceArg<T>> ViewArg<&'static [T]> for Buffer {
    type Loans<'a>
        = BoundSlice<'a>
    where
        Self: 'a;

    #[inline]
    unsafe fn lend<'a>(
        &'a mut self,
        device: &'a Device,
        view: *mut &'static [T],
    ) -> Result<BoundSlice<'a>, Error> {
        let slice = self.bind(device)?;
        let elements = std::ptr::slice_from_raw_parts(slice.as_ptr::<T>(), slice.len);
        // SAFETY: the caller gives room. It is written as a raw pointer, as it may dangle on the host.
        unsafe { view.cast::<*const [T]>().write_unaligned(elements) };
        Ok(slice)
    }
}

// SAFETY: the buffer is borrowed mutably.
unsafe impl<T, Space, Buffer: SliceArgMut<T>> ViewArg<DisjointSlice<'static, T, Space>>
    for &mut Buffer
{
    type Loans<'a>
        = BoundSlice<'a>
    where
        Self: 'a;

    #[inline]
    unsafe fn lend<'a>(
        &'a mut self,
        device: &'a Device,
        view: *mut DisjointSlice<'static, T, Space>,
    ) -> Result<BoundSlice<'a>, Error> {
        let slice = Buffer::bind(self, device)?;
        // SAFETY: the caller gives room, and each thread of the launch gets one copy.
        unsafe { view.write_unaligned(DisjointSlice::from_raw_parts(slice.as_ptr(), slice.len)) };
        Ok(slice)
    }
}
