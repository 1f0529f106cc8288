//! Who owns a part, and how owners and their threads take turns.

use self::sealed::Turns;
use crate::library::thread::{
    blockDim_x, blockDim_y, blockIdx_x, blockIdx_y, gridDim_x, gridDim_y, index_2d_col,
    index_2d_row, threadIdx_x, threadIdx_y,
};
use crate::library::{ranks, warp};

/// [`PerThread`], [`PerWarp`] or [`PerBlock`].
pub trait Owner: sealed::Placed {}

/// Each thread owns parts.
#[derive(Debug)]
pub enum PerThread {}

/// Each warp owns parts, and its lanes take their elements in turn.
#[derive(Debug)]
pub enum PerWarp {}

/// Each block owns parts, and its threads take their elements in turn.
#[derive(Debug)]
pub enum PerBlock {}

pub(crate) mod sealed {
    /// One of `step` takers, who gets every `step`th index from `first` on. `first` is less than
    /// `step`, so takers with different `first`s never get the same index.
    #[derive(Clone, Copy)]
    pub struct Turns {
        pub(crate) first: usize,
        pub(crate) step: usize,
    }

    /// Both methods give rows and then columns. They are unique in a launch of one or two dimensions.
    pub trait Placed {
        /// This thread's owner among the launch's owners.
        fn in_grid() -> [Turns; 2];

        /// This thread among its owner's threads.
        fn in_owner() -> [Turns; 2];
    }
}

impl Turns {
    const ALONE: Self = Self { first: 0, step: 1 };

    #[inline(always)]
    fn new(first: u32, step: u32) -> Self {
        Self { first: first as usize, step: step as usize }
    }

    /// This taker's indices below `len`.
    #[inline(always)]
    pub(crate) fn below(self, len: usize) -> impl Iterator<Item = usize> {
        // `step_by` would divide. The sum can wrap only among 2^63 elements, which have no size.
        let mut next = self.first;
        std::iter::from_fn(move || {
            let index = next;
            next = next.wrapping_add(self.step);
            (index < len).then_some(index)
        })
    }

    /// A taker's places in a rectangle, row by row.
    #[inline(always)]
    pub(super) fn within(
        [down, across]: [Self; 2],
        [rows, cols]: [usize; 2],
    ) -> impl Iterator<Item = [usize; 2]> {
        let mut next = [down.first, across.first];
        std::iter::from_fn(move || {
            let place @ [row, col] = next;
            let right = col.wrapping_add(across.step);
            next = if right < cols {
                [row, right]
            } else {
                [row.wrapping_add(down.step), across.first]
            };
            (row < rows && col < cols).then_some(place)
        })
    }
}

impl Owner for PerThread {}

impl sealed::Placed for PerThread {
    #[inline(always)]
    fn in_grid() -> [Turns; 2] {
        [
            Turns { first: index_2d_row(), step: gridDim_y() as usize * blockDim_y() as usize },
            Turns { first: index_2d_col(), step: gridDim_x() as usize * blockDim_x() as usize },
        ]
    }

    #[inline(always)]
    fn in_owner() -> [Turns; 2] {
        [Turns::ALONE; 2]
    }
}

impl Owner for PerWarp {}

impl sealed::Placed for PerWarp {
    #[inline(always)]
    fn in_grid() -> [Turns; 2] {
        let warps = ranks::size().div_ceil(32) as usize;
        let first = blockIdx_x() as usize * warps + warp::warp_id() as usize;
        [Turns::new(blockIdx_y(), gridDim_y()), Turns { first, step: gridDim_x() as usize * warps }]
    }

    #[inline(always)]
    fn in_owner() -> [Turns; 2] {
        [Turns::ALONE, Turns::new(warp::lane_id(), warp::size())]
    }
}

impl Owner for PerBlock {}

impl sealed::Placed for PerBlock {
    #[inline(always)]
    fn in_grid() -> [Turns; 2] {
        [Turns::new(blockIdx_y(), gridDim_y()), Turns::new(blockIdx_x(), gridDim_x())]
    }

    #[inline(always)]
    fn in_owner() -> [Turns; 2] {
        [Turns::new(threadIdx_y(), blockDim_y()), Turns::new(threadIdx_x(), blockDim_x())]
    }
}
