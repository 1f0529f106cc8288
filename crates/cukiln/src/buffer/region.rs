//! The elements that a buffer or a slice stands for.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use crate::allocation::{Access, Allocation, Place};
use crate::argument::{BoundSlice, foreign_memory, gpu_for};
use crate::backend::Backend;
use crate::vector::Vector;
use crate::{Device, Error, cpu};

#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Cukiln(&'a Arc<Allocation>),
    /// Another library, which uses it on this device's stream.
    Other(&'a Device),
}

/// Whoever holds one has borrowed its elements, and says by `is_write` how.
pub(super) struct Region<'a, T> {
    pub(super) owner: Owner<'a>,
    pub(super) address: usize,
    pub(super) len: usize,
    marker: PhantomData<fn() -> T>,
}

impl<T> Clone for Region<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Region<'_, T> {}

impl<'a, T> Region<'a, T> {
    #[inline]
    pub(super) fn new(owner: Owner<'a>, address: usize, len: usize) -> Self {
        Self { owner, address, len, marker: PhantomData }
    }

    #[inline]
    pub(super) fn home(self) -> &'a Backend {
        match self.owner {
            Owner::Cukiln(allocation) => &allocation.home,
            Owner::Other(device) => &device.backend,
        }
    }

    #[inline]
    pub(super) fn access(self, allocation: &Allocation, is_write: bool) -> Access {
        let start = self.address - allocation.address;
        Access { bytes: start..start + self.len * size_of::<T>(), is_write }
    }

    pub(super) fn slice(self, range: impl RangeBounds<usize>) -> Result<Self, Error> {
        // Wider, so that no bound overflows.
        let start = match range.start_bound() {
            Bound::Included(start) => *start as u128,
            Bound::Excluded(start) => *start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => *end as u128 + 1,
            Bound::Excluded(end) => *end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::invalid(format!(
                "a buffer of {} has no elements {start}..{end}",
                self.len
            )));
        }
        Ok(Self::new(
            self.owner,
            self.address + start as usize * size_of::<T>(),
            (end - start) as usize,
        ))
    }

    pub(super) fn vectors<V: Vector<Element = T>>(self) -> Result<Region<'a, V>, Error> {
        if !self.address.is_multiple_of(align_of::<V>()) {
            return Err(Error::invalid(format!(
                "these elements do not start at a multiple of {} bytes",
                align_of::<V>()
            )));
        }
        Ok(Region::new(self.owner, self.address, self.len / (size_of::<V>() / size_of::<T>())))
    }

    /// Readies it for work that is about to be queued on `device`.
    #[inline]
    pub(super) fn bind(self, device: &'a Device, is_write: bool) -> Result<BoundSlice<'a>, Error> {
        let queued = match (self.owner, device.as_gpu(), &device.recording) {
            (Owner::Cukiln(allocation), Some(gpu), None) => {
                Some((allocation, gpu, self.access(allocation, is_write)))
            }
            _ => None,
        };
        if !queued
            .as_ref()
            .is_some_and(|(allocation, gpu, access)| allocation.is_settled(gpu, access))
        {
            self.prepare(device, is_write)?;
        }
        let loan = queued.and_then(|(allocation, gpu, access)| allocation.loan(gpu, access));
        Ok(BoundSlice::new(self.address, self.len, loan))
    }

    /// Checks that `device` may use it, and has the device wait for other streams or keep it for a graph.
    #[cold]
    fn prepare(self, device: &Device, is_write: bool) -> Result<(), Error> {
        let gpu = match self.home().as_gpu() {
            Some(home) => Some(gpu_for(device, home.stream().context())?),
            None if device.is_gpu() => return Err(foreign_memory(device)),
            None => None,
        };
        match (self.owner, &device.recording, gpu) {
            (Owner::Cukiln(allocation), None, Some(gpu)) => {
                allocation.wait_on(gpu, &self.access(allocation, is_write))
            }
            (Owner::Cukiln(allocation), Some(recording), _) => {
                recording.keep(allocation, self.access(allocation, is_write))
            }
            (Owner::Other(owner), recording, Some(gpu)) => {
                let runs_on = recording.as_ref().and_then(|it| it.target.as_gpu()).unwrap_or(gpu);
                if owner.as_gpu().is_some_and(|own| own.stream_id() == runs_on.stream_id()) {
                    return Ok(());
                }
                Err(Error::invalid(
                    "another library's memory can be used only on the stream that it was borrowed for",
                ))
            }
            (_, _, None) => Ok(()),
        }
    }

    /// Calls `copy` with the device that may reach the elements now.
    fn on_host<R>(
        self,
        is_write: bool,
        copy: impl FnOnce(&Backend) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if let Owner::Cukiln(allocation) = self.owner
            && allocation.place == Place::Pinned
        {
            // The host copies by itself, and so waits for no unrelated work.
            allocation.wait_on_host(&self.access(allocation, is_write))?;
            return copy(&Backend::Cpu(Arc::default()));
        }
        let device = Device::new(match self.owner {
            Owner::Cukiln(allocation) => allocation.backend_for(&self.access(allocation, is_write)),
            Owner::Other(device) => device.backend.clone(),
        });
        // A graph's replay holds no borrow.
        let _launches = (!device.is_gpu()).then(cpu::exclude_launches).transpose()?;
        let _bound = self.bind(&device, is_write)?;
        copy(&device.backend)
    }
}

impl<T: Copy> Region<'_, T> {
    pub(super) fn to_vec(self) -> Result<Vec<T>, Error> {
        // SAFETY: it holds `len` valid elements.
        self.on_host(false, |backend| unsafe { backend.read(self.address, self.len) })
    }

    /// The elements must be borrowed mutably.
    pub(super) fn copy_from(self, values: &[T]) -> Result<(), Error> {
        check_lengths(values.len(), self.len)?;
        // SAFETY: it has room for as many values.
        self.on_host(true, |backend| unsafe { backend.write(self.address, values) })
    }
}

pub(super) fn check_lengths(from: usize, to: usize) -> Result<(), Error> {
    if from == to {
        Ok(())
    } else {
        Err(Error::invalid(format!("cannot copy {from} values to a buffer of {to}")))
    }
}
