//! Memory that the threads of a block share.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};
use std::panic::Location;

use cukiln_formats::descriptor::{MemoryHeader, Space};

use super::memory::{self, IS_DEVICE_PASS, PerPass, per_pass};
use crate::cpu::{self, Element};

/// `N` elements of shared memory, aligned to `ALIGN` bytes if that is more than `T` needs.
///
/// It must be the whole of a `static mut`. Each block has its own copy, which starts
/// uninitialised. The `unsafe` around a use promises that an element is written before it is read,
/// and that a barrier lies between a write and another thread's access.
///
/// ```
/// # use cukiln::prelude::*;
/// static mut TILE: SharedArray<f32, 256> = SharedArray::UNINIT;
/// ```
///
/// [`SharedMemory`](crate::SharedMemory) needs no `unsafe`. A static cannot depend on a function's generic parameters; [`shared_array!`](crate::shared_array)
/// can.
#[repr(C)]
pub struct SharedArray<T, const N: usize, const ALIGN: usize = 0> {
    /// The `UnsafeCell` stops rustc from promoting it to a constant, which safe code could index.
    contents: UnsafeCell<PerPass<MemoryHeader, MaybeUninit<Elements<T, N>>>>,
    marker: PhantomData<*mut T>,
}

/// The CPU executor's storage. `repr(align)` cannot take a const parameter, so it is page-aligned.
/// The executor finds such statics by their alignment and first contents.
#[repr(C, align(4096))]
struct Elements<T, const N: usize>([T; N]);

impl<T, const N: usize> Elements<T, N> {
    const POISONED: MaybeUninit<Self> = {
        let mut elements = MaybeUninit::<Self>::uninit();
        // SAFETY: a `MaybeUninit` may hold any bytes.
        unsafe { cpu::poison(elements.as_mut_ptr().cast(), size_of::<Self>()) };
        elements
    };
}

const fn header_for<T>(len: usize, align: usize) -> MemoryHeader {
    assert!(align == 0 || align.is_power_of_two(), "ALIGN must be a power of two");
    let align = if align > align_of::<T>() { align } else { align_of::<T>() };
    MemoryHeader::new(Space::Shared, size_of::<T>() * len, align)
}

impl<T: Copy, const N: usize, const ALIGN: usize> SharedArray<T, N, ALIGN> {
    /// The initialiser for the static.
    #[allow(clippy::declare_interior_mutable_const)]
    pub const UNINIT: Self = Self {
        contents: UnsafeCell::new(per_pass(header_for::<T>(N, ALIGN), Elements::<T, N>::POISONED)),
        marker: PhantomData,
    };

    /// The address of the first element, given `&raw mut TILE`. A cast of that gives the same.
    ///
    /// # Safety
    ///
    /// `shared` must point to the static.
    #[inline(always)]
    pub unsafe fn as_raw_mut_ptr(shared: *mut Self) -> *mut T {
        if IS_DEVICE_PASS {
            // SAFETY: the header comes first, and the caller vouches for the pointer.
            return unsafe { memory::address(shared.cast()).cast() };
        }
        let bytes = std::ptr::slice_from_raw_parts_mut(shared.cast(), size_of::<[T; N]>());
        if cpu::with_thread(|thread| thread.has_teammates()) {
            cpu::unsupported(
                "a `static mut` SharedArray, which blocks that run at once would share; use shared_array!",
            );
        }
        // SAFETY: the elements come first, and the caller vouches for the pointer.
        cpu::with_thread(|thread| unsafe { thread.shared().use_static(bytes, ALIGN) });
        shared.cast()
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        // SAFETY: `self` is a valid `SharedArray`, and nothing writes through the pointer to it.
        unsafe { Self::as_raw_mut_ptr(std::ptr::from_ref(self).cast_mut()) }
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        // SAFETY: `self` is a valid `SharedArray`.
        unsafe { Self::as_raw_mut_ptr(self) }
    }
}

/// The shared memory that [`shared_array!`](crate::shared_array) made. Index it like an array.
#[derive(Debug)]
pub struct SharedRef<T, const N: usize>(*mut T);

impl<T: Copy + 'static, const N: usize> SharedRef<T, N> {
    /// # Safety
    ///
    /// See [`shared_array!`](crate::shared_array).
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __at_site<Site: 'static, const ALIGN: usize>() -> Self {
        Self(storage_of::<[T; N], Site, ALIGN>().cast())
    }
}

/// The block's one `A` for this `Site`, which starts uninitialised.
#[inline(always)]
pub(super) fn storage_of<A: 'static, Site: 'static, const ALIGN: usize>() -> *mut A {
    let header =
        const { &header_for::<A>(1, ALIGN).identified_by(TypeId::of::<(Site, A, [(); ALIGN])>()) };
    // SAFETY: the constant is a whole header.
    unsafe { memory::address(header) }.cast()
}

impl<T, const N: usize> SharedRef<T, N> {
    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        self.0
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0
    }
}

macro_rules! index_as_array {
    ($type:ty, $($generics:tt)*) => {
        impl<T: Copy, $($generics)*> Index<usize> for $type {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: usize) -> &T {
                // SAFETY: the storage has `N` elements, and whoever got at `self` promised that
                // there is no race.
                unsafe {
                    let start = self.as_ptr();
                    if !IS_DEVICE_PASS && index < N {
                        cpu::borrow(Element::of_shared(start.cast_mut(), index), Location::caller());
                    }
                    &(*start.cast::<[T; N]>())[index]
                }
            }
        }

        impl<T: Copy, $($generics)*> IndexMut<usize> for $type {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, index: usize) -> &mut T {
                // SAFETY: as for `index`.
                unsafe {
                    let start = self.as_mut_ptr();
                    if !IS_DEVICE_PASS && index < N {
                        cpu::borrow_mut(Element::of_shared(start, index), Location::caller());
                    }
                    &mut (*start.cast::<[T; N]>())[index]
                }
            }
        }
    };
}

index_as_array!(SharedArray<T, N, ALIGN>, const N: usize, const ALIGN: usize);
index_as_array!(SharedRef<T, N>, const N: usize);

/// Shared memory whose type and length may be generic: `shared_array!(T, N)`, or
/// `shared_array!(T, N, align = 16)`.
///
/// Each block has one array for each use of the macro and each `T` and `N`.
///
/// # Safety
///
/// An element must be written before it is read, and a barrier must lie between a write and
/// another thread's access. The result must not outlive the thread.
#[macro_export]
macro_rules! shared_array {
    ($element:ty, $len:expr $(,)?) => {
        $crate::shared_array!($element, $len, align = 0)
    };
    ($element:ty, $len:expr, align = $align:expr $(,)?) => {{
        struct __CukilnSite;
        $crate::SharedRef::<$element, { $len }>::__at_site::<__CukilnSite, { $align }>()
    }};
}

/// Codegen aligns the memory further in a shard that calls this.
#[inline(never)]
fn align_for_tiles() {}

#[inline(never)]
fn dynamic_address() -> *mut u8 {
    cpu::with_thread(|thread| thread.dynamic_shared())
}

/// The shared memory that [`LaunchConfig::shared_mem_bytes`](crate::LaunchConfig) asks for,
/// aligned to 128 bytes. A kernel that takes it as a `T` that needs more, as a tile does, gets 1,024.
#[derive(Debug)]
pub struct DynamicSharedArray<T>(PhantomData<T>);

impl<T> DynamicSharedArray<T> {
    /// The start of the memory.
    #[inline(always)]
    pub fn get() -> *mut T {
        if const { align_of::<T>() > 128 } {
            align_for_tiles();
        }
        dynamic_address().cast()
    }

    /// The address `byte_offset` bytes into the memory.
    #[inline(always)]
    pub fn offset(byte_offset: usize) -> *mut T {
        Self::get().wrapping_byte_add(byte_offset)
    }
}
