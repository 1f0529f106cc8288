//! The slice that a kernel's threads write together.

use std::marker::PhantomData;
use std::panic::Location;

use super::memory::IS_DEVICE_PASS;
use super::parts::owner::PerThread;
use super::parts::owner::sealed::Placed;
use super::thread::{Index1D, ThreadIndex, require_1d_launch};
use crate::cpu::{self, Element};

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
    #[track_caller]
    pub fn get_mut(&mut self, index: ThreadIndex<Space>) -> Option<&mut T> {
        // SAFETY: no other thread has this index.
        unsafe { self.get_mut_at(index.get()) }
    }

    /// Any element, or `None` past the end: for writes that no [part](crate::parts) describes.
    ///
    /// # Safety
    ///
    /// No other thread may use the element, unless a barrier lies between the two uses.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn get_mut_at(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: it is in bounds, and the caller rules out a race.
        if index < self.len { Some(unsafe { self.get_unchecked_mut(index) }) } else { None }
    }

    /// Any element, with no check.
    ///
    /// # Safety
    ///
    /// As for [`Self::get_mut_at`], and `index` must be less than the length.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the caller vouches for the bounds and rules out a race.
        unsafe { element(self.start, index, Location::caller()) }
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        if !IS_DEVICE_PASS {
            cpu::take_address(self.start);
        }
        self.start
    }
}

impl<T> DisjointSlice<'_, T> {
    /// This thread's elements in a grid-stride loop, each with its index: that of
    /// [`index_1d`](super::thread::index_1d), and then every one that is the launch's size further.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        require_1d_launch();
        let (start, location) = (self.start, Location::caller());
        // SAFETY: each index is in bounds and comes once, and no other thread gets it.
        let own = move |index| (index, unsafe { element(start, index, location) });
        PerThread::in_grid()[1].below(self.len).map(own)
    }
}

/// # Safety
///
/// The element must be in the slice at `start`, and this thread's alone for `'a`.
#[inline(always)]
unsafe fn element<'a, T>(
    start: *mut T,
    index: usize,
    location: &'static Location<'static>,
) -> &'a mut T {
    // SAFETY: the same contract.
    unsafe {
        if !IS_DEVICE_PASS {
            cpu::borrow_mut(Element::of_buffer(start, index), location);
        }
        &mut *start.add(index)
    }
}
