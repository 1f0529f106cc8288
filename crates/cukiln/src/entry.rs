//! How a kernel's entry gets its arguments back from `cuLaunchKernel`'s `kernelParams`.

use crate::block::Layout;
use crate::{DisjointSlice, SharedMemory, View};

/// A type that a kernel may take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value, as it is not `Copy`",
    label = "every thread gets a copy of this argument",
    note = "pass data in a buffer, as `&[T]` or `DisjointSlice<T>`; a type parameter needs a `Copy` bound"
)]
pub trait KernelValue: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> KernelValue for T {}

/// A field of a view that borrows nothing.
#[inline]
pub fn copy_of<T: KernelValue>(value: &T) -> T {
    *value
}

/// Takes a kernel's arguments from its carriers, in order.
///
/// Each method is unsafe for one reason: the next carriers must be what a launcher passes
/// for an argument of that kind and type.
///
/// The second field borrows a local of the entry, so no argument can outlive the launch.
pub struct ParameterReader<'a>(pub *const *const u8, pub &'a ());

#[allow(clippy::missing_safety_doc)] // See the type.
impl<'a> ParameterReader<'a> {
    #[inline(always)]
    unsafe fn next<T>(&mut self) -> *const T {
        if const { size_of::<T>() == 0 } {
            return const { align_of::<T>() } as *const T;
        }
        // SAFETY: a value that has a size has a carrier.
        unsafe {
            let carrier = *self.0;
            self.0 = self.0.add(1);
            carrier as *const T
        }
    }

    /// A `#[grid_constant]` argument.
    #[inline(always)]
    pub unsafe fn in_place<T: KernelValue>(&mut self) -> &'a T {
        // SAFETY: the same contract.
        unsafe { &*self.next() }
    }

    /// An argument by value.
    #[inline(always)]
    pub unsafe fn value<T: KernelValue + 'a>(&mut self) -> T {
        // SAFETY: the same contract.
        unsafe { *self.in_place() }
    }

    /// A `&[T]` argument.
    #[inline(always)]
    pub unsafe fn slice<T>(&mut self) -> &'a [T] {
        // SAFETY: the launcher borrows the buffer until the launch is over.
        unsafe { std::slice::from_raw_parts(self.value(), self.value()) }
    }

    /// A `DisjointSlice<T>` argument.
    #[inline(always)]
    pub unsafe fn disjoint<T, Space>(&mut self) -> DisjointSlice<'a, T, Space> {
        // SAFETY: the launcher borrows the buffer mutably, and each thread makes one slice of it.
        unsafe { DisjointSlice::from_raw_parts(self.value(), self.value()) }
    }

    /// A [`View`].
    #[inline(always)]
    pub unsafe fn view<V: View<'a>>(&mut self) -> V {
        // SAFETY: the launcher borrows its buffers as the view does, and each thread makes one copy.
        unsafe { self.next::<V>().read() }
    }

    /// A reference to a tensor map.
    #[inline(always)]
    pub unsafe fn view_in_place<V: View<'a>>(&mut self) -> &'a V {
        // SAFETY: the launcher borrows its buffers as the view does.
        unsafe { &*self.next() }
    }

    /// The kernel's `SharedMemory` of this number, which has no carrier.
    #[inline(always)]
    pub unsafe fn shared<A: Layout, const NUMBER: usize>(&mut self) -> SharedMemory<'a, A> {
        // SAFETY: the entry reads each parameter once.
        unsafe { SharedMemory::of_parameter::<NUMBER>() }
    }

    /// The same for a slice, whose carrier is what `reserve_shared` returned.
    #[inline(always)]
    pub unsafe fn dynamic_shared<T: Send + Sync + 'static, const NUMBER: usize>(
        &mut self,
    ) -> SharedMemory<'a, [T]> {
        // SAFETY: the entry reads each parameter once, and the launcher set the elements aside.
        unsafe {
            let extent = self.value::<u64>();
            SharedMemory::of_dynamic_parameter::<NUMBER>(extent as u32, (extent >> 32) as u32)
        }
    }
}
