//! What kernels call of [`tma`](crate::tma).

mod instructions;
mod maps;

pub use self::maps::{TensorMap, TensorMapMut};
use super::mbarrier::Mbarrier;

/// Starts a copy of `bytes` from global to shared memory, which it brings to `barrier`.
///
/// # Safety
///
/// Both addresses and `bytes` must be multiples of 16, and valid. Nothing may use `shared` or write
/// `global` until a wait for the barrier's current phase, which must expect those bytes.
#[inline(always)]
#[track_caller]
pub unsafe fn copy_to_shared<T>(shared: *mut T, global: *const T, bytes: u32, barrier: &Mbarrier) {
    // SAFETY: the same contract.
    unsafe { instructions::copy_to_shared(shared.cast(), global.cast(), bytes, barrier.address()) }
}

/// Starts a copy of `bytes` from shared to global memory.
///
/// # Safety
///
/// Both addresses and `bytes` must be multiples of 16, and valid. The rest is as for [`TensorMapMut::store`].
#[inline(always)]
#[track_caller]
pub unsafe fn copy_to_global<T>(global: *mut T, shared: *const T, bytes: u32) {
    // SAFETY: the same contract.
    unsafe { instructions::copy_to_global(global.cast(), shared.cast(), bytes) }
}

/// Starts a copy of `bytes` from this block's shared memory to that of another block of the cluster.
/// `to` and `barrier` are this block's, and stand for the same places there.
///
/// # Safety
///
/// As for [`copy_to_shared`]. The threads that wrote `from` must have called
/// [`fence::proxy_async_shared`](crate::fence::proxy_async_shared), and neither block may end first.
#[inline(always)]
#[track_caller]
pub unsafe fn copy_to_block<T>(
    to: *mut T,
    from: *const T,
    bytes: u32,
    barrier: &Mbarrier,
    block_rank: u32,
) {
    instructions::copy_to_block(to.cast(), from.cast(), bytes, barrier.address(), block_rank);
}

/// Closes a group of the copies to global memory that this thread has started since the last group.
#[inline(always)]
pub fn commit_group() {
    instructions::commit_group();
}

/// Waits until at most `PENDING` of this thread's groups are unfinished.
#[inline(always)]
#[track_caller]
pub fn wait_group<const PENDING: u32>() {
    instructions::wait_group(PENDING);
}

/// Waits until at most `PENDING` of this thread's groups have yet to read their shared memory.
#[inline(always)]
#[track_caller]
pub fn wait_group_read<const PENDING: u32>() {
    instructions::wait_group_read(PENDING);
}
