//! Tensor maps, as a kernel sees them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;

use super::instructions;
use crate::library::hint;
use crate::library::mbarrier::Mbarrier;
use crate::library::tile::{Element, Layout, SharedTile, TileRef};
use crate::number::Number;

/// Describes a tensor of `RANK` dimensions in global memory, which is copied a `Tile` at a time.
///
/// A kernel takes it as `&TensorMap<SharedTile<..>, RANK>`, and its launcher takes a
/// [`Tensor`](crate::tma::Tensor). Coordinates have the outermost first, as `[row, col]` has. The
/// innermost must be at a multiple of 16 bytes. What lies outside the tensor is read as zero.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct TensorMap<Tile, const RANK: usize = 2>(MaybeUninit<[u64; 16]>, PhantomData<fn(&Tile)>);

/// A [`TensorMap`] that can also write. What lies outside the tensor is not written.
#[derive(Debug)]
#[repr(transparent)]
pub struct TensorMapMut<Tile, const RANK: usize = 2>(TensorMap<Tile, RANK>);

impl<Tile, const RANK: usize> Deref for TensorMapMut<Tile, RANK> {
    type Target = TensorMap<Tile, RANK>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Runs `$copy` for each panel of `$tile`, with `$origin` and `$panel` at its start. It is no closure,
/// which would lose the caller's location.
macro_rules! each_panel {
    ($tile:ident, $origin:ident, |$panel:ident| $copy:expr) => {{
        let (width, mut index, mut $origin) = (SharedTile::<T, ROWS, COLS, L>::PANEL, 0, $origin);
        while index < const { COLS / SharedTile::<T, ROWS, COLS, L>::PANEL } {
            hint::unroll(0);
            let $panel = $tile.start.wrapping_add(index * $tile.panel_bytes);
            // SAFETY: the caller vouches for the tile, and the launcher made the map for its panels.
            unsafe { $copy };
            (index, $origin[RANK - 1]) = (index + 1, $origin[RANK - 1].wrapping_add(width as i32));
        }
    }};
}

impl<T: Element, const ROWS: usize, const COLS: usize, L: Layout, const RANK: usize>
    TensorMap<SharedTile<T, ROWS, COLS, L>, RANK>
{
    #[inline(always)]
    fn address(&self) -> *const u8 {
        std::ptr::from_ref(self).cast()
    }

    /// Fetches the map itself ahead of its first use.
    #[inline(always)]
    pub fn prefetch(&self) {
        instructions::prefetch(self.address());
    }

    /// Starts a copy of the window at `origin` into `tile`, which brings [`SharedTile::BYTES`] to `barrier`.
    ///
    /// # Safety
    ///
    /// Nothing may use the tile until a wait for the barrier's current phase, which must expect those bytes.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(
        &self,
        origin: [i32; RANK],
        tile: TileRef<'_, T, ROWS, COLS, L>,
        barrier: &Mbarrier,
    ) {
        each_panel!(tile, origin, |panel| instructions::load(
            RANK,
            self.address(),
            origin.as_ptr(),
            panel,
            barrier.address()
        ));
    }

    /// The same, into that tile and barrier of each of the cluster's blocks whose rank's bit is in `blocks`.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`], in each of those blocks.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_multicast(
        &self,
        origin: [i32; RANK],
        tile: TileRef<'_, T, ROWS, COLS, L>,
        barrier: &Mbarrier,
        blocks: u16,
    ) {
        each_panel!(tile, origin, |panel| instructions::load_multicast(
            RANK,
            self.address(),
            origin.as_ptr(),
            panel,
            barrier.address(),
            blocks
        ));
    }
}

macro_rules! stores {
    ($($name:ident $(for $($number:ident)|+)?: $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// # Safety
        ///
        /// Each thread that wrote the tile must have called
        /// [`fence::proxy_async_shared`](crate::fence::proxy_async_shared), with a barrier since. Nothing
        /// may write the tile, and the block may not end, until [`wait_group_read`](super::wait_group_read)
        /// covers this. No coordinate may be negative. Only reductions may use the same elements at once.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name(&self, origin: [i32; RANK], tile: TileRef<'_, T, ROWS, COLS, L>) {
            $(const { assert!(matches!(T::NUMBER, $(Number::$number)|+), "the copy engine lacks this reduction for this type") };)?
            each_panel!(tile, origin, |panel| instructions::$name(RANK, self.address(), origin.as_ptr(), panel));
        }
    )*};
}

impl<T: Element, const ROWS: usize, const COLS: usize, L: Layout, const RANK: usize>
    TensorMapMut<SharedTile<T, ROWS, COLS, L>, RANK>
{
    stores! {
        store: "Starts a copy of `tile` to the window at `origin`.";
        reduce_add for U32 | S32 | U64 | F16 | Bf16 | F32:
            "Starts adding `tile` to the window at `origin`: `u32`, `i32`, `u64`, `f16`, `bf16` or `f32`.";
        reduce_min for U32 | S32 | U64 | S64 | F16 | Bf16:
            "Starts keeping the lesser elements: integers of 32 or 64 bits, `f16` or `bf16`.";
        reduce_max for U32 | S32 | U64 | S64 | F16 | Bf16:
            "Starts keeping the greater elements, for the types of [`Self::reduce_min`].";
        reduce_and for U32 | S32 | U64: "Starts a bitwise and: `u32`, `i32` or `u64`.";
        reduce_or for U32 | S32 | U64: "Starts a bitwise or: `u32`, `i32` or `u64`.";
        reduce_xor for U32 | S32 | U64: "Starts a bitwise xor: `u32`, `i32` or `u64`.";
    }
}
