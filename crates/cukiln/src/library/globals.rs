//! Statics that live on the device and that the host can set.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ops::Deref;
use std::panic::RefUnwindSafe;

use cukiln_formats::descriptor::{MemoryHeader, Space};

use super::memory::{self, IS_DEVICE_PASS, PerPass, per_pass};
use crate::{Zeroable, cpu};

/// A [`ConstantMemory`] or a [`DeviceGlobal`].
pub trait Global: sealed::HasHeader {
    /// What it holds.
    type Value: Zeroable;
}

pub(crate) mod sealed {
    pub trait HasHeader {
        fn header(&self) -> &super::MemoryHeader;
    }
}

/// A global's layout in the device pass, from which codegen makes the variable in GPU memory.
#[repr(C)]
struct Described<T> {
    header: MemoryHeader,
    first_value: T,
}

/// A global's layout in the host pass, where the CPU executor uses the value in place.
#[repr(C)]
struct InPlace<T> {
    value: UnsafeCell<T>,
    header: MemoryHeader,
}

// SAFETY: the executor changes the value only between launches, under a lock that each launch holds.
unsafe impl<T: Sync> Sync for InPlace<T> {}

impl<T: RefUnwindSafe> RefUnwindSafe for InPlace<T> {}

const fn header_offset<T>() -> usize {
    if IS_DEVICE_PASS { 0 } else { std::mem::offset_of!(InPlace<T>, header) }
}

macro_rules! global {
    ($(#[$doc:meta])* $name:ident in $space:ident $(of $bound:ident)?) => {
        $(#[$doc])*
        #[repr(C)]
        pub struct $name<T>(PerPass<Described<T>, InPlace<T>>);

        impl<T: Zeroable $(+ $bound)?> $name<T> {
            /// Starts as all zero bytes.
            // SAFETY: `Zeroable` promises that those are a `T`.
            #[allow(clippy::declare_interior_mutable_const)]
            pub const UNINIT: Self = Self::new(unsafe { std::mem::zeroed() });

            /// Starts as `value`.
            pub const fn new(value: T) -> Self {
                let header = MemoryHeader::new(Space::$space, size_of::<T>(), align_of::<T>());
                // SAFETY: `per_pass` keeps one of the two copies, and forgets the other.
                let copy = UnsafeCell::new(unsafe { std::ptr::read(&value) });
                Self(per_pass(Described { header, first_value: value }, InPlace { value: copy, header }))
            }

            #[doc(hidden)]
            pub const fn __identified_by<Site: 'static>(mut self) -> Self {
                // SAFETY: the header lies at that offset.
                unsafe {
                    let header = (&raw mut self).byte_add(header_offset::<T>()).cast::<MemoryHeader>();
                    *header = (*header).identified_by(TypeId::of::<Site>());
                }
                self
            }

            #[inline(always)]
            fn storage(&self) -> *mut T {
                let start = std::ptr::from_ref(self);
                if IS_DEVICE_PASS {
                    // SAFETY: `self` starts with its header, and its first value follows.
                    return unsafe { memory::address(start.cast()).cast() };
                }
                let header = sealed::HasHeader::header(self);
                // SAFETY: `self` starts with the value that its header describes.
                cpu::with_thread(|thread| unsafe { thread.globals().use_static(start.cast(), header) })
                    .cast()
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
            fn header(&self) -> &MemoryHeader {
                // SAFETY: the header lies at that offset, and never changes.
                unsafe { &*std::ptr::from_ref(self).byte_add(header_offset::<T>()).cast() }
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
