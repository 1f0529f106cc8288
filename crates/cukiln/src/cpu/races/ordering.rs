//! What orders two accesses.

use std::collections::HashMap;
use std::sync::Mutex;

use super::access::Access;
use crate::lock::lock;

/// For each block of a launch, the barriers that it had passed at its latest fence.
#[derive(Default)]
pub(super) struct Fences(Mutex<HashMap<u64, u32>>);

impl Fences {
    pub(super) fn note(&self, block: u64, barriers: u32) {
        lock(&self.0).insert(block, barriers);
    }

    /// Whether nothing orders two accesses.
    ///
    /// `core`'s atomics cannot be seen. So a fence is taken to publish what its whole block does up to
    /// its next barrier, to every thread.
    pub(super) fn is_unordered(&self, earlier: &Access, later: &Access) -> bool {
        let is_after_warp_barrier =
            earlier.rank / 32 == later.rank / 32 && earlier.warp_barriers != later.warp_barriers;
        let is_ordered_in_block = earlier.rank == later.rank
            || earlier.barriers != later.barriers
            || is_after_warp_barrier;
        !(earlier.block == later.block && is_ordered_in_block)
            && lock(&self.0).get(&earlier.block).is_none_or(|fence| *fence < earlier.barriers)
    }
}
