//! The slice that a kernel's threads write together.

use std::marker::PhantomData;

use super::thread::{Index1D, ThreadIndex};

/// A buffer of which each thread may write its own element.
///
/// `Space` says how threads map to elements. It is part of the type because two mappings could
/// give two threads the same element.
#[derive(Debug)]
pub struct DisjointSlice<'a, T, Space = Index1D> {
    start: *mut T,
    len: usize,
    marker: PhantomData<(&'a mut [T], *mut Space)>,
}

impl<T, Space> DisjointSlice<'_, T, Space> {
    /// # Safety
    ///
    /// `start` must point to `len` elements that, during the launch, are reached only through
    /// slices of this type with this `start`, one a thread.
    #[inline(always)]
    pub(crate) unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self { start, len, marker: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's element, or `None` past the end.
    #[inline(always)]
    pub fn get_mut(&mut self, index: ThreadIndex<Space>) -> Option<&mut T> {
        let index = index.get();
        // SAFETY: it is in bounds, no other thread has this index, and `self` stays borrowed.
        if index < self.len { Some(unsafe { &mut *self.start.add(index) }) } else { None }
    }

    /// Any element, or `None` past the end: for kernels that write several elements a thread.
    ///
    /// # Safety
    ///
    /// No other thread may use the element, unless a barrier lies between the two uses.
    #[inline(always)]
    pub unsafe fn get_mut_at(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: it is in bounds, and the caller rules out a race.
        if index < self.len { Some(unsafe { &mut *self.start.add(index) }) } else { None }
    }

    /// Any element, with no check.
    ///
    /// # Safety
    ///
    /// As for [`Self::get_mut_at`], and `index` must be less than the length.
    #[inline(always)]
    pub unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the caller vouches for the bounds and rules out a race.
        unsafe { &mut *self.start.add(index) }
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.start
    }
}
