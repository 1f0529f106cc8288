//! The copy engine's intrinsics. `rank` and `pending` must be constants.

use std::panic::Location;

use crate::cpu::operations::copies::{self, Far, Reduction};
use crate::tensor_shape::{MAX_RANK, TensorShape};

/// # Safety
///
/// `map` must be a tensor map for the CPU executor, and `origin` have `rank` coordinates.
unsafe fn window(rank: usize, map: *const u8, origin: *const i32) -> Far {
    let mut reversed = [0; MAX_RANK];
    // SAFETY: the same contract.
    let (shape, origin) =
        unsafe { (map.cast::<TensorShape>().read(), std::slice::from_raw_parts(origin, rank)) };
    reversed[..rank].copy_from_slice(origin);
    reversed[..rank].reverse();
    Far::Tensor(shape, reversed)
}

#[inline(never)]
#[track_caller]
pub(super) unsafe fn load(
    rank: usize,
    map: *const u8,
    origin: *const i32,
    to: *mut u8,
    barrier: *mut u8,
) {
    // SAFETY: the launch borrows the map's buffer.
    unsafe {
        copies::load(
            to.expose_provenance(),
            window(rank, map, origin),
            barrier.addr(),
            None,
            Location::caller(),
        )
    }
}

#[inline(never)]
#[track_caller]
pub(super) unsafe fn load_multicast(
    rank: usize,
    map: *const u8,
    origin: *const i32,
    to: *mut u8,
    barrier: *mut u8,
    blocks: u16,
) {
    // SAFETY: as in `load`.
    unsafe {
        copies::load(
            to.expose_provenance(),
            window(rank, map, origin),
            barrier.addr(),
            Some(blocks),
            Location::caller(),
        )
    }
}

macro_rules! stores {
    ($($name:ident: $reduction:expr;)*) => {$(
        #[inline(never)]
        #[track_caller]
        pub(super) unsafe fn $name(rank: usize, map: *const u8, origin: *const i32, from: *mut u8) {
            // SAFETY: the launch borrows the map's buffer mutably.
            unsafe { copies::store(window(rank, map, origin), from.expose_provenance(), $reduction, Location::caller()) }
        }
    )*};
}

stores! {
    store: None;
    reduce_add: Some(Reduction::Add);
    reduce_min: Some(Reduction::Min);
    reduce_max: Some(Reduction::Max);
    reduce_and: Some(Reduction::And);
    reduce_or: Some(Reduction::Or);
    reduce_xor: Some(Reduction::Xor);
}

#[inline(never)]
pub(super) fn prefetch(map: *const u8) {
    let _ = map;
}

fn bytes_at(address: *const u8, len: u32) -> Far {
    Far::Bytes { address: address.expose_provenance(), len: len as usize }
}

#[inline(never)]
#[track_caller]
pub(super) unsafe fn copy_to_shared(to: *mut u8, from: *const u8, bytes: u32, barrier: *mut u8) {
    // SAFETY: the caller vouches for `from`.
    unsafe {
        copies::load(
            to.expose_provenance(),
            bytes_at(from, bytes),
            barrier.addr(),
            None,
            Location::caller(),
        )
    }
}

#[inline(never)]
#[track_caller]
pub(super) unsafe fn copy_to_global(to: *mut u8, from: *const u8, bytes: u32) {
    // SAFETY: the caller vouches for `to`.
    unsafe {
        copies::store(bytes_at(to, bytes), from.expose_provenance(), None, Location::caller())
    }
}

#[inline(never)]
#[track_caller]
pub(super) fn copy_to_block(
    to: *mut u8,
    from: *const u8,
    bytes: u32,
    barrier: *mut u8,
    block_rank: u32,
) {
    let from = (from.expose_provenance(), bytes as usize);
    copies::send(to.expose_provenance(), from, barrier.addr(), block_rank, Location::caller());
}

#[inline(never)]
pub(super) fn commit_group() {
    copies::commit();
}

#[inline(never)]
#[track_caller]
pub(super) fn wait_group(pending: u32) {
    copies::wait(pending, true, Location::caller());
}

#[inline(never)]
#[track_caller]
pub(super) fn wait_group_read(pending: u32) {
    copies::wait(pending, false, Location::caller());
}
