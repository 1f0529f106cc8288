//! Shared memory that safe code can use. It is written only inside [`phase`], each element by one
//! thread, and read only through the views that a phase returns.

use std::marker::PhantomData;
use std::ops::Deref;

use super::layout::{Layout, Tile};
use super::meeting::{meet_to_read, meet_to_write};
use super::memory::IS_DEVICE_PASS;
use super::ranks;
use super::shared::{DynamicSharedArray, storage_of};
use crate::cpu;

/// A block's shared memory, as a kernel's parameter.
///
/// `A` is `[T; N]` or a [`Tile`], for which the launcher takes nothing, or `[T]`, for which it takes
/// the length. Nothing can read it until a [`phase`] has filled it.
///
/// ```
/// # use cukiln::prelude::*;
/// # #[cuda_module]
/// # mod kernels {
/// # use super::*;
/// #[kernel]
/// pub fn reverse(input: &[u32], mut output: DisjointSlice<u32>, mut staged: SharedMemory<[u32; 64]>) {
///     let staged = block::phase(staged.fill(|i| input[i]));
///     output.iter_mut().for_each(|(i, out)| *out = staged[63 - i]);
/// }
/// # }
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct SharedMemory<'a, A: Layout + ?Sized> {
    memory: *mut A,
    /// One bit, which no other of the kernel's shared memories has.
    id: u32,
    marker: PhantomData<&'a mut A>,
}

/// Shared memory that a [`phase`] has filled. It dereferences to the array, slice or tile.
#[derive(Debug)]
pub struct SharedView<'a, A: Layout + ?Sized> {
    memory: *mut A,
    id: u32,
    marker: PhantomData<&'a mut A>,
}

/// What a [`phase`] carries out: the result of [`SharedMemory::fill`] or the like, or a tuple of those.
pub trait Writes: sealed::Pending {}

pub(crate) mod sealed {
    pub trait Pending {
        type Output;

        /// The ids of the memories.
        fn ids(&self) -> u32;

        /// Writes this thread's elements.
        ///
        /// # Safety
        ///
        /// Nobody may be reading the memories. The result may be used only once every thread of the
        /// block has made this call on them.
        unsafe fn write(self) -> Self::Output;
    }
}

impl<A: Layout> SharedMemory<'_, A> {
    /// # Safety
    ///
    /// A thread may call this once for each `NUMBER`, and the block's other threads must do the same.
    #[inline(always)]
    pub(crate) unsafe fn of_parameter<const NUMBER: usize>() -> Self {
        let memory = storage_of::<A, (Parameter, [(); NUMBER]), 0>();
        Self { memory, id: 1 << NUMBER, marker: PhantomData }
    }
}

struct Parameter;

impl<T: Send + Sync + 'static> SharedMemory<'_, [T]> {
    /// # Safety
    ///
    /// As for `of_parameter`, and the launch must have set these elements aside for it.
    #[inline(always)]
    pub(crate) unsafe fn of_dynamic_parameter<const NUMBER: usize>(offset: u32, len: u32) -> Self {
        let start = DynamicSharedArray::<T>::offset(offset as usize);
        let memory = std::ptr::slice_from_raw_parts_mut(start, len as usize);
        Self { memory, id: 1 << NUMBER, marker: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.memory.len()
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<'a, A: Layout + ?Sized> SharedMemory<'a, A> {
    /// For a [`phase`]: sets each element to `value(index)`.
    ///
    /// The block's threads take the elements in turn, by [`rank`](super::block::rank), so a block of any size
    /// fills them all. A tile's index is `[row, col]`.
    #[inline(always)]
    pub fn fill<F: FnMut(A::Index) -> A::Element>(&mut self, value: F) -> Fill<'_, 'a, A, F> {
        Fill { shared: self, value }
    }
}

impl<'a, T: Copy + Send + Sync + 'static, const ROWS: usize, const COLS: usize, const PITCH: usize>
    SharedMemory<'a, Tile<T, ROWS, COLS, PITCH>>
{
    /// For a [`phase`]: loads the part of a matrix, by rows, that starts at `[top, left]`. What lies
    /// outside its `[rows, cols]` becomes `padding`.
    #[inline(always)]
    #[allow(clippy::type_complexity)]
    pub fn load(
        &mut self,
        matrix: &[T],
        [rows, cols]: [usize; 2],
        [top, left]: [usize; 2],
        padding: T,
    ) -> Fill<'_, 'a, Tile<T, ROWS, COLS, PITCH>, impl FnMut([usize; 2]) -> T> {
        self.fill(move |[row, col]| {
            let (row, col) = (top + row, left + col);
            if row < rows && col < cols { matrix[row * cols + col] } else { padding }
        })
    }
}

impl<'a, A: Layout + ?Sized> SharedView<'a, A> {
    /// For a [`phase`]: calls `change` on each element, in the thread that filled it.
    #[inline(always)]
    pub fn update<F: FnMut(A::Index, &mut A::Element)>(
        &mut self,
        change: F,
    ) -> Update<'_, 'a, A, F> {
        Update { view: self, change }
    }
}

impl<A: Layout + ?Sized> Deref for SharedView<'_, A> {
    type Target = A;

    #[inline(always)]
    fn deref(&self) -> &A {
        // SAFETY: a phase filled it. The next write starts with a meeting, to which this thread
        // comes only with a mutable borrow of the view or of its memory.
        unsafe { &*self.memory }
    }
}

/// Calls `action` on each element that this thread owns.
#[inline(always)]
fn each_own<A: Layout + ?Sized>(memory: *mut A, mut action: impl FnMut(A::Index, *mut A::Element)) {
    let (mut number, count) = (ranks::rank(), A::count(memory));
    while number < count {
        let (index, offset) = A::place(number);
        // SAFETY: the element is one of the memory's.
        action(index, unsafe { memory.cast::<A::Element>().add(offset) });
        number += ranks::size();
    }
}

/// What [`SharedMemory::fill`] returns. Its phase gives a [`SharedView`].
#[must_use = "nothing is written until this is passed to block::phase"]
pub struct Fill<'b, 'a, A: Layout + ?Sized, F> {
    shared: &'b mut SharedMemory<'a, A>,
    value: F,
}

impl<A: Layout + ?Sized, F: FnMut(A::Index) -> A::Element> Writes for Fill<'_, '_, A, F> {}

impl<'b, A: Layout + ?Sized, F: FnMut(A::Index) -> A::Element> sealed::Pending
    for Fill<'b, '_, A, F>
{
    type Output = SharedView<'b, A>;

    #[inline(always)]
    fn ids(&self) -> u32 {
        self.shared.id
    }

    #[inline(always)]
    unsafe fn write(mut self) -> SharedView<'b, A> {
        let SharedMemory { memory, id, .. } = *self.shared;
        // SAFETY: no other thread has this element, and the caller rules out readers.
        each_own(memory, |index, element| unsafe { element.write((self.value)(index)) });
        SharedView { memory, id, marker: PhantomData }
    }
}

/// What [`SharedView::update`] returns. Its phase gives `()`.
#[must_use = "nothing is written until this is passed to block::phase"]
pub struct Update<'b, 'a, A: Layout + ?Sized, F> {
    view: &'b mut SharedView<'a, A>,
    change: F,
}

impl<A: Layout + ?Sized, F: FnMut(A::Index, &mut A::Element)> Writes for Update<'_, '_, A, F> {}

impl<A: Layout + ?Sized, F: FnMut(A::Index, &mut A::Element)> sealed::Pending
    for Update<'_, '_, A, F>
{
    type Output = ();

    #[inline(always)]
    fn ids(&self) -> u32 {
        self.view.id
    }

    #[inline(always)]
    unsafe fn write(mut self) {
        // SAFETY: the element has a value, no other thread has it, and the caller rules out readers.
        each_own(self.view.memory, |index, element| (self.change)(index, unsafe { &mut *element }));
    }
}

macro_rules! tuples {
    ($(($($type:ident $field:tt),*))*) => {$(
        impl<$($type: Writes),*> Writes for ($($type,)*) {}

        impl<$($type: Writes),*> sealed::Pending for ($($type,)*) {
            type Output = ($($type::Output,)*);

            #[inline(always)]
            fn ids(&self) -> u32 {
                $(self.$field.ids())|*
            }

            #[inline(always)]
            unsafe fn write(self) -> Self::Output {
                // SAFETY: the same contract.
                unsafe { ($(self.$field.write(),)*) }
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Waits until nobody reads the shared memory, writes it, and waits until all have written.
///
/// `writes` is [`SharedMemory::fill`], [`SharedMemory::load`] or [`SharedView::update`], or a tuple
/// of up to four, which then share the two barriers. The build drops the first where no thread can
/// have a view yet, so rely on it for nothing else.
///
/// # Panics
///
/// Unless every thread of the block makes the call, on the same memories.
#[inline(always)]
#[track_caller]
pub fn phase<W: Writes>(writes: W) -> W::Output {
    let ids = u64::from(writes.ids());
    meet_to_write(ids, std::ptr::null());
    // SAFETY: every thread has met with a mutable borrow of these memories, and has written once all
    // meet again.
    let views = unsafe {
        // A thread that unwound from here could read its view while the others still write.
        if IS_DEVICE_PASS { writes.write() } else { cpu::fail_on_panic(|| writes.write()) }
    };
    meet_to_read(ids, std::ptr::null());
    views
}
