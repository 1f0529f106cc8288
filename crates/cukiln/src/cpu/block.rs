//! What the threads of one block, and the blocks of one launch, have in common.

use cukiln_formats::descriptor::EntryFn;

use super::memory::HostMemory;
use super::statics::{Globals, Shared};
use crate::LaunchConfig;

pub(super) struct Launch<'a> {
    pub(super) name: &'a str,
    pub(super) entry: EntryFn,
    pub(super) parameters: &'a [*const u8],
    pub(super) config: LaunchConfig,
    /// The size of each thread's stack. Its pages take memory only once they are touched.
    pub(super) stack_bytes: usize,
    pub(super) globals: &'a Globals,
}

pub(super) struct Block<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) index: [u32; 3],
    pub(super) shared: Shared,
    pub(super) dynamic_shared: HostMemory,
}

impl Block<'_> {
    /// The `threadIdx` of the block's thread number `rank`.
    pub(super) fn thread_index(&self, rank: u32) -> [u32; 3] {
        let (width, height, _) = self.launch.config.block_dim;
        [rank % width, rank / width % height, rank / (width * height)]
    }
}
