//! What runs a device's work.

use std::sync::Arc;

use crate::Error;
use crate::cpu::Cpu;
use crate::gpu::Gpu;

#[derive(Clone)]
pub(crate) enum Backend {
    Cpu(Arc<Cpu>),
    Gpu(Gpu),
}

impl Backend {
    #[inline]
    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        match self {
            Self::Gpu(gpu) => Some(gpu),
            Self::Cpu(_) => None,
        }
    }

    /// Copies, and waits for that.
    ///
    /// # Safety
    ///
    /// Both addresses must be valid for `bytes` and apart, and nothing else may write them.
    pub(crate) unsafe fn copy_now(
        &self,
        from: usize,
        to: usize,
        bytes: usize,
    ) -> Result<(), Error> {
        let Some(gpu) = self.as_gpu() else {
            // SAFETY: the same contract.
            unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
            return Ok(());
        };
        // SAFETY: the same contract, and the copy is over when this returns.
        unsafe { gpu.copy(from, to, bytes) }?;
        gpu.synchronize(None)
    }

    /// # Safety
    ///
    /// `address` must have room for `values` on this device, and nothing else may be using it.
    pub(crate) unsafe fn write<T: Copy>(&self, address: usize, values: &[T]) -> Result<(), Error> {
        // SAFETY: the same contract.
        unsafe { self.copy_now(values.as_ptr().expose_provenance(), address, size_of_val(values)) }
    }

    /// # Safety
    ///
    /// `address` must hold `len` valid values on this device.
    pub(crate) unsafe fn read<T: Copy>(&self, address: usize, len: usize) -> Result<Vec<T>, Error> {
        let mut values = Vec::<T>::with_capacity(len);
        // SAFETY: the vector has room for that many, which the copy initialises.
        unsafe {
            self.copy_now(address, values.as_mut_ptr().expose_provenance(), len * size_of::<T>())?;
            values.set_len(len);
        }
        Ok(values)
    }
}
