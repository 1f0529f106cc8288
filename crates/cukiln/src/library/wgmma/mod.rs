//! Hopper's asynchronous matrix products, which a warpgroup issues together.
//!
//! Sums are either an [`Accumulator`], which the thread can read, or [`InFlight`], which products can
//! be added to. Only a wait turns the second into the first.

mod descriptor;
mod instructions;
mod registers;

use std::panic::Location;

use self::descriptor::DEPTH;
pub use self::descriptor::{Descriptor, KMajor, Major, MnMajor};
pub use self::instructions::{Multiplies, Sum};
pub use self::registers::{Accumulator, Fragment, Half, Position};
use self::registers::{Registers, unrolled};
use super::hint;
use super::memory::IS_DEVICE_PASS;
use crate::cpu::operations::warpgroups;

mod sealed {
    use super::{Major, Multiplies};

    pub trait Left {
        type Element;

        /// Readies it for the fence.
        fn pin(&mut self);

        /// Issues the instruction of this number along K.
        unsafe fn issue<const N: usize, MajorB: Major, B, S>(
            &self,
            step: usize,
            sums: *mut S,
            adds: u32,
            b: (*mut u8, u64),
        ) where
            Self::Element: Multiplies<B, S>;
    }
}

/// A product's A, of 64 × `K` elements of `T`: a [`Descriptor`] or a [`Fragment`].
#[diagnostic::on_unimplemented(message = "`{Self}` is no matrix of 64 rows and {K} columns")]
pub trait Left<T, const K: usize>: sealed::Left<Element = T> {}

impl<T, const K: usize, M: Major> Left<T, K> for Descriptor<'_, T, 64, K, M> {}
impl<T: Copy, const K: usize> Left<T, K> for Fragment<T, K> {}

impl<T, const K: usize, M: Major> sealed::Left for Descriptor<'_, T, 64, K, M> {
    type Element = T;

    #[inline(always)]
    fn pin(&mut self) {}

    #[inline(always)]
    #[track_caller]
    unsafe fn issue<const N: usize, MajorB: Major, B, S>(
        &self,
        step: usize,
        sums: *mut S,
        adds: u32,
        b: (*mut u8, u64),
    ) where
        T: Multiplies<B, S>,
    {
        // SAFETY: the same contract.
        unsafe { T::from_shared::<N, M, MajorB>(sums, adds, (self.start, self.of_step(step)), b) }
    }
}

impl<T: Copy, const K: usize> sealed::Left for Fragment<T, K> {
    type Element = T;

    #[inline(always)]
    fn pin(&mut self) {
        instructions::pin_words(const { K * size_of::<T>() / 8 }, self.0.start().cast());
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn issue<const N: usize, MajorB: Major, B, S>(
        &self,
        step: usize,
        sums: *mut S,
        adds: u32,
        b: (*mut u8, u64),
    ) where
        T: Multiplies<B, S>,
    {
        // SAFETY: the same contract.
        unsafe { T::from_registers::<N, MajorB>(sums, adds, self.0.word(4 * step), b) }
    }
}

/// 64 × `N` sums that products may be writing.
#[derive(Debug)]
#[must_use = "only a wait gives the sums"]
pub struct InFlight<S, const N: usize> {
    sums: Registers<S, N>,
    /// 0 while the sums are zero, so that the next product need not read them.
    adds: u32,
    /// For the CPU executor: how many groups the thread had committed after its last product.
    groups: u32,
}

impl<S: Sum, const N: usize> Accumulator<S, N> {
    /// Readies the sums for more products.
    #[inline(always)]
    pub fn start(self) -> InFlight<S, N> {
        InFlight { sums: self.0, adds: 1, groups: 0 }
    }
}

impl<S: Sum, const N: usize> InFlight<S, N> {
    /// Sums that start at zero.
    #[inline(always)]
    pub fn zeros() -> Self {
        Self {
            sums: Registers::from_fn(
                #[inline(always)]
                |_| S::ZERO,
            ),
            adds: 0,
            groups: 0,
        }
    }

    /// Starts adding `a × b`, as one group: a fence, an instruction for each 32 bytes of K, and a commit.
    ///
    /// # Safety
    ///
    /// The whole warpgroup must make this call, with the same tiles. Each thread must have waited for
    /// what wrote them, and nothing may write them until every warp has waited for this group.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn mma<A, B, const K: usize, M: Major>(
        &mut self,
        mut a: impl Left<A, K>,
        b: Descriptor<'_, B, N, K, M>,
    ) where
        A: Multiplies<B, S>,
    {
        const {
            assert!(N.is_multiple_of(8) && N <= 256, "wgmma's N is a multiple of 8, up to 256");
            assert!(
                !S::IS_INTEGER || N <= 32 || N.is_multiple_of(16),
                "for integers, an N above 32 is a multiple of 16"
            );
            assert!(
                (K * size_of::<A>()).is_multiple_of(DEPTH),
                "wgmma's K is a multiple of 32 bytes"
            );
        };
        a.pin();
        S::pin::<N>(self.sums.start());
        instructions::fence();
        unrolled!(step < K * size_of::<A>() / DEPTH => {
            // SAFETY: the same contract, and there are `N / 2` sums.
            unsafe { a.issue::<N, M, B, S>(step, self.sums.start(), self.adds, (b.start, b.of_step(step))) };
            self.adds = 1;
        });
        instructions::commit_group();
        if !IS_DEVICE_PASS {
            self.groups = warpgroups::committed_groups();
        }
    }

    /// Waits until at most `PENDING` groups are unfinished, as [`wait_group`] does, and gives the sums.
    ///
    /// # Safety
    ///
    /// All 32 lanes must make this call together, and must have started at least `PENDING` groups on
    /// other sums since the last on these.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn wait<const PENDING: u32>(mut self) -> Accumulator<S, N> {
        instructions::wait_group(PENDING);
        if !IS_DEVICE_PASS {
            warpgroups::require_retired(self.groups, Location::caller());
        }
        S::pin::<N>(self.sums.start());
        Accumulator(self.sums)
    }
}

/// Waits until at most `PENDING` groups are unfinished. The others no longer read their tiles.
///
/// # Safety
///
/// All 32 lanes must make this call together.
#[inline(always)]
#[track_caller]
pub unsafe fn wait_group<const PENDING: u32>() {
    instructions::wait_group(PENDING);
}
