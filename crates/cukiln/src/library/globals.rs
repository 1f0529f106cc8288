//! Statics that live on the device and that the host can set.

use std::any::TypeId;
use std::ops::Deref;

use cukiln_formats::descriptor::{MemoryHeader, Space};

use super::memory;
use crate::Zeroable;

/// A [`ConstantMemory`] or a [`DeviceGlobal`].
pub trait Global: sealed::HasHeader {
    /// What it holds.
    type Value: Zeroable;
}

pub(crate) mod sealed {
    pub trait HasHeader {
        /// Points to the whole static.
        fn header(&self) -> *const super::MemoryHeader;
    }
}

macro_rules! global {
    ($(#[$doc:meta])* $name:ident in $space:ident $(of $bound:ident)?) => {
        $(#[$doc])*
        #[repr(C)]
        pub struct $name<T> {
            header: MemoryHeader,
            first_value: T,
        }

        impl<T: Zeroable $(+ $bound)?> $name<T> {
            /// Starts as all zero bytes.
            // SAFETY: `Zeroable` promises that those are a `T`.
            pub const UNINIT: Self = Self::new(unsafe { std::mem::zeroed() });

            /// Starts as `value`.
            pub const fn new(value: T) -> Self {
                let header = MemoryHeader::new(Space::$space, size_of::<T>(), align_of::<T>());
                Self { header, first_value: value }
            }

            #[doc(hidden)]
            pub const fn __identified_by<Site: 'static>(mut self) -> Self {
                self.header = self.header.identified_by(TypeId::of::<Site>());
                self
            }

            #[inline(always)]
            fn storage(&self) -> *mut T {
                // SAFETY: `self` starts with its header, and its first value follows.
                unsafe { memory::address(std::ptr::from_ref(self).cast()).cast() }
            }
        }

        impl<T: Zeroable $(+ $bound)?> Deref for $name<T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                // SAFETY: the storage holds a `T` and is never freed. The host writes it only
                // between launches.
                unsafe { &*self.storage() }
            }
        }

        impl<T: Zeroable> Global for $name<T> {
            type Value = T;
        }

        impl<T> sealed::HasHeader for $name<T> {
            fn header(&self) -> *const MemoryHeader {
                std::ptr::from_ref(self).cast()
            }
        }
    };
}

global! {
    /// A value in the GPU's constant memory. Kernels read it, and the host sets it with
    /// [`Device::set_global`](crate::Device::set_global).
    ///
    /// ```
    /// # use cukiln::prelude::*;
    /// #[constant]
    /// static WEIGHTS: ConstantMemory<[f32; 3]> = ConstantMemory::new([0.25, 0.5, 0.25]);
    /// ```
    ConstantMemory in Constant of Copy
}

global! {
    /// A value in the GPU's global memory that lasts from launch to launch. Kernels change it
    /// through atomics or [`Self::as_mut_ptr`].
    ///
    /// ```
    /// # use cukiln::prelude::*;
    /// #[device]
    /// static HITS: DeviceGlobal<std::sync::atomic::AtomicU32> = DeviceGlobal::UNINIT;
    /// ```
    DeviceGlobal in Global
}

impl<T: Zeroable + Copy> ConstantMemory<T> {
    /// A copy of the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        **self
    }
}

impl<T: Zeroable> DeviceGlobal<T> {
    /// The value's address.
    #[inline(always)]
    pub fn as_mut_ptr(&self) -> *mut T {
        self.storage()
    }
}
